package clustercmd_test

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/sorrel-db/sorrel/internal/cluster/clustertest"
	"github.com/sorrel-db/sorrel/internal/peer/peertest"
)

// redis-cli gives a slot to the node that has most of its keys, and has the others MIGRATE theirs without opening it.
func TestRedisCLIGathersKeysFromOthersSlots(t *testing.T) {
	peertest.Require(t)
	t.Parallel()
	c := clustertest.Create(t, 2, 0, "cluster-node-timeout 5000")
	owner, other := c[0], c[1]
	for tag, strays := range map[string]int{"b": 1, "c": 2} {
		s := owner.Ask("CLUSTER KEYSLOT " + tag)
		owner.OK(fmt.Sprintf("MSET {%s}0 0 {%[1]s}1 1 {%[1]s}2 2", tag))
		other.OK("CLUSTER SETSLOT " + s + " IMPORTING " + owner.Name())
		for i := range strays {
			owner.OK(migration(other.Addr, fmt.Sprintf("{%s}%d", tag, i)))
		}
		other.OK("CLUSTER SETSLOT " + s + " STABLE")
	}
	require.Contains(t, other.Ask(migration(owner.Addr, "{b}2")), "MOVED", "it has no such key")

	manage(t, "fix %s --cluster-search-multiple-owners", owner.Addr)
	owner.Await("EXISTS {b}0 {b}1 {b}2", "3")
	other.Await("EXISTS {c}0 {c}1 {c}2", "3")
	require.Equal(t, []string{"3", "3"}, []string{owner.Ask("DBSIZE"), other.Ask("DBSIZE")})
}

// That tool sends keys to a slot's new owner as soon as it has told some other node of it.
func TestANewOwnerServesOnceSetSlotHasAnswered(t *testing.T) {
	t.Parallel()
	c := clustertest.Create(t, 3, 0, "cluster-node-timeout 5000")
	s := c[0].Ask("CLUSTER KEYSLOT k")
	for _, owner := range c {
		for _, told := range c {
			told.OK("CLUSTER DELSLOTS " + s)
			told.OK("CLUSTER SETSLOT " + s + " NODE " + owner.Name())
			require.Equal(t, "none", owner.Ask("TYPE k"))
		}
	}
}
