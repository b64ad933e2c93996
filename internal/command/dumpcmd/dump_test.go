package dumpcmd_test

import (
	"strconv"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/sorrel-db/sorrel"
	"github.com/sorrel-db/sorrel/internal/command/commandtest"
)

// A script gets a payload whole, where a client gets it as it is encoded.
func TestAPayloadInPiecesIsTheSame(t *testing.T) {
	c := commandtest.Dial(t, commandtest.Start(t, sorrel.Options{}).Addr())
	var words []string
	for i := range 20_000 {
		words = append(words, strconv.Itoa(i*7919), "word"+strconv.Itoa(i))
	}
	for _, fill := range []string{"RPUSH", "HSET"} {
		c.Ask(append([]string{fill, fill}, words...)...)
		replies, err := c.Pipeline([][]string{{"PING"}, {"DUMP", fill}, {"EVAL", "return redis.call('DUMP', KEYS[1])", "1", fill}})
		require.NoError(t, err)
		require.Equal(t, replies[2].Text, replies[1].Text)
		require.Equal(t, "OK", c.Ask("RESTORE", fill+":copy", "0", replies[1].Text).Text)
	}
	require.Equal(t, c.Ask("LRANGE", "RPUSH", "0", "-1"), c.Ask("LRANGE", "RPUSH:copy", "0", "-1"))
	require.Equal(t, "20000", c.Ask("HLEN", "HSET:copy").Text)
}

// Numbers are longer in a page than in a listpack, so the page grows as it is filled, and its offsets must still fit.
func TestAStreamOfNumbersIsRestored(t *testing.T) {
	c := commandtest.Dial(t, commandtest.Start(t, sorrel.Options{}).Addr())
	c.Ask("CONFIG", "SET", "stream-node-max-entries", "0", "stream-node-max-bytes", "32000")
	var adds [][]string
	for i := range 1000 {
		add := []string{"XADD", "numbers", strconv.Itoa(1+i) + "-9000000000000000000"}
		for range 8 {
			add = append(add, "n", strconv.Itoa(-9000000000000000000+i))
		}
		adds = append(adds, add)
	}
	_, err := c.Pipeline(adds)
	require.NoError(t, err)
	payload := c.Ask("DUMP", "numbers").Text
	require.Equal(t, "OK", c.Ask("RESTORE", "copy", "0", payload).Text)
	require.Equal(t, "1000", c.Ask("XLEN", "copy").Text)
	require.Equal(t, c.Ask("XRANGE", "numbers", "-", "+"), c.Ask("XRANGE", "copy", "-", "+"))
	require.Equal(t, payload, c.Ask("DUMP", "copy").Text)
}
