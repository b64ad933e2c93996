package main

import (
	"cmp"
	"flag"
	"fmt"
	"math/rand/v2"
	"net"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/sorrel-db/sorrel/internal/resptest"
	"github.com/sorrel-db/sorrel/internal/slot"
)

const fleetShards = 3

var nodeTimeout = flag.Duration("node-timeout", time.Second, "the cluster-node-timeout of the nodes that faults strike; at most 10s")

// A fleet is a cluster of three primaries and three replicas. Node i stays in shard i modulo 3, whatever its role.
type fleet struct {
	*network
	nodes         []*process
	port, busPort string // of every node
	load          *workload
	// movingFrom is the shard that has the slot of movingTag.
	movingFrom int
}

// homeTags are hash tags that stay in their shards, while movingTag goes from one to the next.
var homeTags = [fleetShards]string{"{b}", "{c}", "{a}"}

const movingTag = "{f}"

func slotOf(key string) int { return int(slot.Of([]byte(key))) }

func newFleet(n *network) *fleet {
	f := &fleet{network: n}
	port, release := holdPort(n.t)
	busPort, releaseBus := holdPort(n.t)
	f.port, f.busPort = port, busPort
	release()
	releaseBus()
	for range 2 * fleetShards {
		p := newProcess(n.t)
		p.host, f.nodes = n.newHost(), append(f.nodes, p)
		f.readdress(p)
		p.start()
	}
	for i, p := range f.nodes[:fleetShards] {
		f.await(p, "PONG", "PING")
		f.await(p, "OK", "CLUSTER", "ADDSLOTSRANGE", fmt.Sprint(i*slot.Count/fleetShards), fmt.Sprint((i+1)*slot.Count/fleetShards-1))
	}
	for _, p := range f.nodes[1:] {
		f.meet(p, f.nodes[0])
	}
	for i, p := range f.nodes[fleetShards:] {
		f.await(p, "OK", "CLUSTER", "REPLICATE", f.nameOf(f.nodes[i]))
	}
	f.awaitWhole()
	return f
}

// readdress gives a node that is not running a new IP address.
func (f *fleet) readdress(p *process) {
	p.configure(f.renumber(p.host), f.port, fmt.Sprintf("cluster-enabled yes\ncluster-port %s\ncluster-node-timeout %d\n"+
		"protected-mode no\nappendonly yes\nsave \"\"\nevent-loops 2\nrepl-diskless-sync-delay 0\n", f.busPort, nodeTimeout.Milliseconds()))
}

// await repeats a request until the answer contains a text, and returns that answer.
func (f *fleet) await(p *process, want string, request ...string) (answer string) {
	f.t.Helper()
	require.EventuallyWithT(f.t, func(t *assert.CollectT) {
		reply := p.askWithin(patience, request...)
		assert.Contains(t, reply.Text, want)
		assert.NotContains(t, []resptest.Kind{0, resptest.Error}, reply.Kind)
		answer = reply.Text
	}, patience, poll, "%q at %s", request, p.addr)
	return answer
}

func (f *fleet) nameOf(p *process) string { return f.await(p, "", "CLUSTER", "MYID") }

func (f *fleet) meet(p, other *process) {
	ip, _, _ := net.SplitHostPort(other.addr)
	f.await(other, "PONG", "PING")
	f.await(p, "OK", "CLUSTER", "MEET", ip, f.port, f.busPort)
}

func (f *fleet) at(addr string) *process {
	if i := slices.IndexFunc(f.nodes, func(p *process) bool { return p.addr == addr }); i >= 0 {
		return f.nodes[i]
	}
	return nil
}

func (f *fleet) partner(p *process) *process {
	return f.nodes[(slices.Index(f.nodes, p)+fleetShards)%len(f.nodes)]
}

// servers returns the primary that a reply to CLUSTER SLOTS gives for a key, and then its in-sync replicas. An unknown address gives nil.
func (f *fleet) servers(slots resptest.Reply, key string) (by []*process) {
	for _, r := range slots.Elems {
		if s := int64(slotOf(key)); number(r.Elems[0]) <= s && s <= number(r.Elems[1]) {
			for _, node := range r.Elems[2:] {
				by = append(by, f.at(net.JoinHostPort(node.Elems[0].Text, node.Elems[1].Text)))
			}
		}
	}
	return by
}

// roles are the nodes' at a time when the cluster was whole.
type roles struct {
	primaries [fleetShards]*process
	leader    *process
}

// awaitWhole waits until all nodes agree on the slots and the leader, none has failed, and every replica is in sync.
func (f *fleet) awaitWhole() (r roles) {
	f.t.Helper()
	require.EventuallyWithT(f.t, func(t *assert.CollectT) {
		slots, leader := f.nodes[0].askWithin(patience, "CLUSTER", "SLOTS"), ""
		for i, tag := range homeTags {
			by := f.servers(slots, tag)
			require.True(t, len(by) == 2 && !slices.Contains(by, nil), "shard %d in %v", i, slots)
			require.Contains(t, by[1].askWithin(patience, "INFO", "replication").Text, "master_link_status:up")
			r.primaries[i] = by[0]
		}
		r.leader = nil
		for _, p := range f.nodes {
			info := p.askWithin(patience, "CLUSTER", "INFO").Text
			leader = cmp.Or(leader, field(info, "cluster_leader"))
			require.Equal(t, []string{"ok", strconv.Itoa(len(f.nodes)), leader},
				[]string{field(info, "cluster_state"), field(info, "cluster_known_nodes"), field(info, "cluster_leader")}, p.addr)
			require.Equal(t, slots.String(), p.askWithin(patience, "CLUSTER", "SLOTS").String(), p.addr)
			if p.askWithin(patience, "CLUSTER", "MYID").Text == leader {
				r.leader = p
			}
		}
		require.NotNil(t, r.leader)
	}, patience, 5*poll, "the cluster is not whole")
	return r
}

func field(info, name string) string {
	_, rest, _ := strings.Cut(info, name+":")
	value, _, _ := strings.Cut(rest, "\r")
	return value
}

// awaitLeadingPrimary promotes the leader, if it is a replica.
func (f *fleet) awaitLeadingPrimary() roles {
	for end := time.Now().Add(patience); ; {
		r := f.awaitWhole()
		if slices.Contains(r.primaries[:], r.leader) {
			return r
		}
		require.True(f.t, time.Now().Before(end), "the leader does not become a primary")
		r.leader.askWithin(patience, "CLUSTER", "FAILOVER") // its effect is checked
		f.load.awaitWrites()
	}
}

// client follows redirections. After an error it asks the next node.
func (f *fleet) client(timeout time.Duration) *client {
	last := rand.IntN(len(f.nodes))
	return &client{
		connect: func() *resptest.Conn {
			last = (last + 1) % len(f.nodes)
			return f.nodes[last].dial(timeout)
		},
		redirect: func(addr string) *resptest.Conn {
			if p := f.at(addr); p != nil {
				return p.dial(timeout)
			}
			return nil
		},
	}
}

// startLoad gives each tag a probe and a lock. Each node also gets a client that never leaves it, and so hears all that it says once deposed.
func (f *fleet) startLoad() {
	f.load = newWorkload(f.t)
	for _, tag := range append(homeTags[:], movingTag) {
		f.load.addProbe(f.client(askTimeout), tag)
		f.load.addLocker(f.client(askTimeout), tag+"lock")
	}
	f.load.addMixed(f.client(askTimeout), movingTag)
	f.load.addMixed(f.client(*nodeTimeout*5), append(homeTags[:], movingTag)...)
	for i, p := range f.nodes {
		f.load.addMixed(&client{connect: func() *resptest.Conn { return p.dial(askTimeout) }}, homeTags[i%fleetShards], movingTag)
	}
	f.load.awaitWrites()
}

// checkCopies requires that each key is in the shard that owns its slot and in no other, and alike on both nodes there.
func (f *fleet) checkCopies() {
	f.t.Helper()
	f.load.paused(func() {
		require.EventuallyWithT(f.t, func(t *assert.CollectT) {
			slots := f.nodes[0].askWithin(patience, "CLUSTER", "SLOTS")
			for _, p := range f.nodes[:fleetShards] {
				held := contents(t, p)
				for key := range held {
					require.Contains(t, f.servers(slots, key), p, "%s has %s", p.addr, key)
				}
				require.True(t, assert.ObjectsAreEqual(held, contents(t, f.partner(p))), "%s differs from its partner", p.addr)
			}
		}, patience, 5*poll)
		f.load.lap()
	})
}

// contents returns all that a node holds, but for locks, which come and go by the clock.
func contents(t require.TestingT, p *process) map[string]resptest.Reply {
	require.Equal(t, "0", field(p.askWithin(patience, "CLUSTER", "INFO").Text, "cluster_slot_migration_hidden_keys"), p.addr)
	require.NotContains(t, p.askWithin(patience, "CLUSTER", "NODES").Text, "[", "a slot is open")
	conn := p.dial(patience)
	require.NotNil(t, conn)
	defer func() { _ = conn.Close() }()
	keys, err := conn.Do("KEYS", "*")
	require.NoError(t, err)
	require.Equal(t, resptest.Array, keys.Kind, keys.Text)
	reads := [][]string{{"READONLY"}}
	for _, key := range keys.Elems {
		if strings.Contains(key.Text, "list") {
			reads = append(reads, []string{"LRANGE", key.Text, "0", "-1"})
		} else if !strings.HasSuffix(key.Text, "lock") {
			reads = append(reads, []string{"GET", key.Text})
		}
	}
	values, err := conn.Pipeline(reads)
	require.NoError(t, err)
	held := map[string]resptest.Reply{}
	for i, read := range reads[1:] {
		require.NotEqual(t, resptest.Error, values[1+i].Kind, "%q at %s: %s", read, p.addr, values[1+i].Text)
		held[read[1]] = values[1+i]
	}
	return held
}
