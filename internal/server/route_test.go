package server

import (
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/sorrel-db/sorrel/internal/cluster/route"
	"github.com/sorrel-db/sorrel/internal/cluster/topology"
	"github.com/sorrel-db/sorrel/internal/mem"
	"github.com/sorrel-db/sorrel/internal/slot"
)

// outOfOffice leaves a router to route, with no duties.
type outOfOffice struct{ route.Control }

func (outOfOffice) InOffice(uint64) bool { return false }

// startRouted starts a server that owns every slot, and has no bus.
func startRouted(tb testing.TB) *fixture {
	tb.Helper()
	f := start(tb, Options{}, "cluster-enabled yes")
	state, _ := topology.Found(topology.Card{Name: "self", ID: 1, Timeout: time.Second}, "boot", "shard").
		Apply(topology.AddSlots{Node: "self", Slots: slot.Every()})
	f.shared.Cluster.Attach(outOfOffice{})
	f.shared.Cluster.Update(route.Picture{State: state, Self: "self"})
	return f
}

func TestFrozenSlotMakesCommandsWaitUnseen(t *testing.T) {
	f := startRouted(t)
	d := f.openSession(t)
	d.exchange("SET {b}kept 1\r\nRPUSH {b}l 1\r\n")
	for _, c := range []struct{ request, before, after string }{
		{"GET other\r\nINCR {b}n\r\nPING\r\n", "$-1\r\n", ":1\r\n+PONG\r\n"},
		{"MULTI\r\nINCR {b}n\r\nEXEC\r\n", "+OK\r\n+QUEUED\r\n", "*1\r\n:2\r\n"},
		{"EVAL \"return redis.call('incr','{b}n')\" 0\r\n", "", ":3\r\n"},
		{"SORT {b}l BY {b}*\r\n", "", "*1\r\n" + bulk("1")},
		{"DELMATCH *n\r\n", "", ":1\r\n"},
		{"MULTI\r\nGET other\r\nFLUSHALL\r\nEXEC\r\n", "+OK\r\n+QUEUED\r\n+QUEUED\r\n", "*2\r\n$-1\r\n+OK\r\n"},
	} {
		thaw, err := f.shared.Cluster.Freeze(t.Context(), slot.SetOf(slot.Of([]byte("b"))))
		require.NoError(t, err)
		require.Equal(t, c.before, d.exchange(c.request), c.request)
		thaw()
		require.Equal(t, c.after, d.exchange("\r\n"), c.request)
	}
}

func TestFrozenSlotServesNoWaiter(t *testing.T) {
	f := startRouted(t)
	holder, waiter := f.dial(), f.dial()
	holder.do("LOCK.ACQUIRE", "b", "me", "10")
	waiter.Queue("LOCK.ACQUIRE", "b", "you", "1000", "WAIT", "1000")
	require.NoError(t, waiter.Flush())
	f.await("the waiter", func() bool { return strings.Contains(holder.do("INFO", "clients").Text, "blocked_clients:1") })
	thaw, err := f.shared.Cluster.Freeze(t.Context(), slot.SetOf(slot.Of([]byte("b"))))
	require.NoError(t, err)
	f.clock.Advance(20 * time.Millisecond)
	f.await("the lease to end", func() bool { return holder.do("DBSIZE").Text == "0" })
	thaw()
	_, err = waiter.Receive()
	require.NoError(t, err)
	require.Equal(t, "you", holder.do("GET", "b").Text)
}

func TestRoutingAllocatesNothing(t *testing.T) {
	if mem.Checked {
		t.Skip("the checker keeps its records on the Go heap")
	}
	d := startRouted(t).openSession(t)
	pipeline := strings.Repeat(encode("SET", "{k}1", "v")+encode("MGET", "{k}1", "{k}2")+encode("PING")+
		encode("MULTI")+encode("INCR", "n")+encode("EXEC"), 50)
	require.NotContains(t, d.exchange(pipeline), "-E")
	require.Zero(t, testing.AllocsPerRun(20, func() {
		d.output = d.output[:0]
		d.feed(pipeline)
	}))
}

// BenchmarkRouted is BenchmarkSession for a cluster's node.
func BenchmarkRouted(b *testing.B) {
	for _, row := range benchRows() {
		if row.name != "MGET" { // its keys are in several slots
			b.Run(row.name, func(b *testing.B) { row.run(b, startRouted(b), nil) })
		}
	}
}
