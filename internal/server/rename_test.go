package server

import (
	"testing"

	"github.com/stretchr/testify/require"
)

func TestTheJournalHasTheOriginalNames(t *testing.T) {
	primary := start(t, journalled(Options{}, 4<<10), "rename-command RPUSH append-to", "rename-command LPUSH rpush")
	consumer, c := primary.newConsumer(), primary.dial()
	stop := consumer.follow()
	t.Cleanup(stop)
	c.do("APPEND-TO", "list", "b")
	c.do("RPUSH", "list", "a")
	c.do("EVAL", "return redis.call('append-to', 'list', 'c')", "0")
	stop()

	replica := start(t, Options{}).dial()
	consumer.replay(t, replica)
	require.Equal(t, `["a", "b", "c"]`, replica.do("LRANGE", "list", "0", "-1").String())
}
