package aclcmd_test

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/sorrel-db/sorrel"
	"github.com/sorrel-db/sorrel/internal/command/commandtest"
	"github.com/sorrel-db/sorrel/internal/peer"
	"github.com/sorrel-db/sorrel/internal/peer/peertest"
)

func TestSettingsMayNameWhatOnlyRedisHas(t *testing.T) {
	const rules = "-@all +get +psync +arget|k +cluster|info -cluster|reset -arset +json.get -@search"
	c := commandtest.Dial(t, commandtest.Start(t, sorrel.Options{
		Config: "rename-command ARDEL ''\nrename-command VADD add\nuser app on ~* " + rules,
	}).Addr())
	require.Contains(t, c.Ask("ACL", "LIST").Elems[0].Text, rules)
	require.Equal(t, "OK", c.Ask("ACL", "DRYRUN", "app", "CLUSTER", "INFO").Text)
	require.Contains(t, c.Ask("ACL", "DRYRUN", "app", "SET", "k", "v").Text, "no permissions")
	require.Contains(t, c.Ask("ADD", "k").Text, "unknown command")
	for _, misspelt := range []string{"-flushal", "-@dngerous", "-config|sett", "-bf.ad", "+json.a b"} {
		require.Contains(t, c.Ask("ACL", "SETUSER", "app", misspelt).Text, "Unknown command", misspelt)
	}
}

func TestRulesMayNameEveryCommandOfRedis(t *testing.T) {
	theirs := commandtest.Dial(t, peertest.Start(t, peer.Redis).Addr)
	ours := commandtest.Dial(t, commandtest.Start(t, sorrel.Options{}).Addr())
	for _, name := range theirs.Ask("COMMAND", "LIST").Elems {
		require.Equal(t, "OK", ours.Ask("ACL", "SETUSER", "u", "reset", "+"+name.Text, "-"+name.Text).Text)
	}
}
