package clustercmd_test

import (
	"context"
	"fmt"
	"os/exec"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/sorrel-db/sorrel/internal/cluster/clustertest"
	"github.com/sorrel-db/sorrel/internal/peer"
	"github.com/sorrel-db/sorrel/internal/peer/peertest"
	"github.com/sorrel-db/sorrel/internal/resptest"
	"github.com/sorrel-db/sorrel/internal/slot"
)

// manage runs redis-cli --cluster, and requires that it succeeds.
func manage(t *testing.T, format string, args ...any) string {
	t.Helper()
	program, err := peer.Find("redis-cli")
	require.NoError(t, err)
	words := strings.Fields("--cluster " + fmt.Sprintf(format, args...) + " --cluster-yes")
	cmd := exec.CommandContext(t.Context(), program, words...)
	cmd.Stdin = strings.NewReader(strings.Repeat("yes\n", 4)) // fix asks all the same
	output, err := cmd.CombinedOutput()
	require.NoError(t, err, "%v\n%s", words, output)
	return string(output)
}

// A follower is the least of a cluster client: it follows redirections, and repeats what is refused.
type follower struct {
	first string
	conns map[string]*resptest.Conn
}

func (f *follower) do(args ...string) (reply resptest.Reply, err error) {
	addr, asks := f.first, false
	for deadline := time.Now().Add(20 * time.Second); time.Now().Before(deadline); {
		if f.conns[addr] == nil {
			if f.conns[addr], err = resptest.Dial("tcp", addr); err != nil {
				return reply, err
			}
		}
		if asks {
			_, _ = f.conns[addr].Do("ASKING") // a failure shows in the next reply
		}
		if reply, err = f.conns[addr].Do(args...); err != nil || reply.Kind != resptest.Error {
			return reply, err
		}
		switch words := strings.Fields(reply.Text); words[0] {
		case "MOVED", "ASK":
			addr, asks = words[2], words[0] == "ASK"
		case "TRYAGAIN", "CLUSTERDOWN":
			addr, asks = f.first, false
			time.Sleep(time.Millisecond)
		default:
			return reply, fmt.Errorf("%v: %s", args, reply.Text)
		}
	}
	return reply, fmt.Errorf("%v is still refused: %s", args, reply.Text)
}

// count raises three counters in each of the first slots until it is stopped, and checks that each is always what it has made it.
func count(t *testing.T, addr string, slots int) (stop func()) {
	t.Helper()
	var keys []string
	for i, found := 0, make([]int, slots); len(keys) < 3*slots; i++ {
		key := "n" + strconv.Itoa(i)
		if s := int(slot.Of([]byte(key))); s < slots && found[s] < 3 {
			keys = append(keys, key)
			found[s]++
		}
	}
	ctx, cancel := context.WithCancel(t.Context())
	var writers sync.WaitGroup
	for own := range slices.Chunk(keys, len(keys)/2) {
		writers.Go(func() {
			f := follower{addr, map[string]*resptest.Conn{}}
			for round, last := 1, false; !last && !t.Failed(); round++ {
				last = ctx.Err() != nil
				for _, key := range own {
					reply, err := f.do("INCR", key)
					if !assert.NoError(t, err) || !assert.Equal(t, strconv.Itoa(round), reply.Text, key) {
						break
					}
				}
			}
			for _, conn := range f.conns {
				_ = conn.Close() // its node may have hung up
			}
		})
	}
	stop = func() { cancel(); writers.Wait() }
	t.Cleanup(stop)
	return stop
}

func TestRedisCLIManagesTheCluster(t *testing.T) {
	peertest.Require(t)
	t.Parallel()
	c := clustertest.Start(t, 8, "cluster-node-timeout 5000")
	var founders []string
	for _, n := range c[:6] {
		founders = append(founders, n.Addr)
	}
	first, added, addedReplica := c[0], c[6], c[7]
	check := func(want ...string) {
		t.Helper()
		report := manage(t, "check %s --cluster-search-multiple-owners", first.Addr)
		for _, text := range append(want, "All nodes agree", "All 16384 slots covered") {
			require.Contains(t, report, text)
		}
	}
	manage(t, "create %s --cluster-replicas 1", strings.Join(founders, " "))
	c[:6].AwaitReady()
	require.Equal(t, 3, strings.Count(manage(t, "info %s", first.Addr), "| 1 slaves"))

	stop := count(t, first.Addr, 20)
	manage(t, "add-node %s %s", added.Addr, first.Addr)
	added.Await("CLUSTER INFO", "cluster_known_nodes:7")
	manage(t, "add-node %s %s --cluster-slave --cluster-master-id %s", addedReplica.Addr, first.Addr, added.Name())
	c.AwaitReady()
	manage(t, "reshard %s --cluster-from %s --cluster-to %s --cluster-slots 10", first.Addr, first.Name(), added.Name())
	c.AwaitReady()
	check("slots:[0-9] (10 slots)")

	// Reshards that stopped after none, one, two and all of a slot's keys.
	for moved := range 4 {
		s := strconv.Itoa(11 + moved)
		added.OK("CLUSTER SETSLOT " + s + " IMPORTING " + first.Name())
		first.OK("CLUSTER SETSLOT " + s + " MIGRATING " + added.Name())
		for range moved {
			first.OK(migration(added.Addr, strings.Trim(first.Ask("CLUSTER GETKEYSINSLOT "+s+" 1"), `[]"`)))
		}
	}
	added.OK("CLUSTER SETSLOT 16 IMPORTING " + first.Name())
	first.OK("CLUSTER SETSLOT 17 MIGRATING " + added.Name())
	manage(t, "fix %s", first.Addr)
	c.AwaitReady()
	check("60 keys in 4 masters")

	// Slots without an owner, with keys and without.
	first.OK("CLUSTER DELSLOTSRANGE 18 19 5000 5000")
	for _, n := range c {
		n.Await("CLUSTER INFO", "cluster_slots_assigned:16381")
	}
	manage(t, "fix %s", first.Addr)
	c.AwaitReady()
	check()

	manage(t, "rebalance %s --cluster-weight %s=0 --cluster-threshold 0.1", first.Addr, added.Name())
	c.AwaitReady()
	stop()
	require.Equal(t, "0", added.Ask("DBSIZE"))
	manage(t, "del-node %s %s", first.Addr, addedReplica.Name())
	manage(t, "del-node %s %s", first.Addr, added.Name())
	for _, n := range c[6:] {
		n.Await("CLUSTER INFO", "cluster_known_nodes:1\r")
	}
	c[:6].AwaitReady()
	check("60 keys in 3 masters")
}
