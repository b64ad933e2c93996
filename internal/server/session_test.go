package server

import (
	"fmt"
	"math"
	"net/netip"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/sorrel-db/sorrel/internal/buffer"
	"github.com/sorrel-db/sorrel/internal/mem"
	"github.com/sorrel-db/sorrel/internal/stats"
	"github.com/sorrel-db/sorrel/internal/transport"
)

// A driver is a transport without a socket, so that a test chooses exactly what each read brings.
type driver struct {
	volley  mem.Volley
	flush   func() // if set, comes between running and sending, as in an event loop
	session transport.Session
	parts   [][]byte
	output  []byte
	leaves  int
}

func (d *driver) Leave() { d.leaves++ }

func (*driver) Wake()  {}
func (*driver) Nudge() {}
func (*driver) Abort() {}

func (*driver) HungUp() bool { return false }

func (f *fixture) openSession(tb testing.TB) *driver {
	tb.Helper()
	d := new(driver)
	session, refusal := f.open(d, transport.Peer{})
	require.Empty(tb, refusal)
	tb.Cleanup(session.Close)
	d.session = session
	return d
}

// feed gives the session input, and adds to the output all that it will send.
func (d *driver) feed(input string) {
	for len(input) > 0 {
		n := copy(d.session.ReadSpace(), input)
		d.session.Received(n)
		input = input[n:]
		for state := transport.Runnable; state == transport.Runnable; {
			for d.session.Prefetch(&d.volley) {
				d.volley.Fire()
			}
			if d.session.Run(); d.flush != nil {
				d.flush()
			}
			before := len(d.output)
			d.parts = d.session.Output(d.parts[:0], math.MaxInt32)
			for _, part := range d.parts {
				d.output = append(d.output, part...)
			}
			d.session.Sent(len(d.output) - before)
			if state = d.session.EndTurn(); state == transport.Finished {
				return
			}
		}
	}
}

func (d *driver) exchange(reads ...string) string {
	d.output = d.output[:0]
	for _, input := range reads {
		d.feed(input)
	}
	return string(d.output)
}

func encode(args ...string) string {
	var b strings.Builder
	fmt.Fprintf(&b, "*%d\r\n", len(args))
	for _, arg := range args {
		b.WriteString(bulk(arg))
	}
	return b.String()
}

func bulk(s string) string { return fmt.Sprintf("$%d\r\n%s\r\n", len(s), s) }

func TestRequestsSplitAtEveryByte(t *testing.T) {
	d := start(t, Options{}).openSession(t)
	requests := encode("MSET", "a", "1\r\n", "b", "") + "\r\n*0\r\nECHO 'x y'\r\n" + encode("MGET", "a", "b") + "GET none\n"
	replies := "+OK\r\n" + bulk("x y") + "*2\r\n" + bulk("1\r\n") + bulk("") + "$-1\r\n"
	require.Equal(t, replies, d.exchange(strings.Split(requests, "")...))
	for at := range requests {
		require.Equal(t, replies, d.exchange(requests[:at], requests[at:]), "split at %d", at)

		// The same split, made by the end of the session's buffer.
		padding := strings.Repeat("p", buffer.ChunkSize-at-len("*2\r\n$4\r\nECHO\r\n$65000\r\n\r\n"))
		require.Equal(t, bulk(padding)+replies, d.exchange(encode("ECHO", padding)+requests), "buffer ends at %d", at)
	}
}

func TestDeclaredLengthTakesNoMemory(t *testing.T) {
	for name, header := range map[string]string{"bulk": "*2\r\n$4\r\nECHO\r\n$500000000\r\n", "count": "*2000000000\r\n"} {
		t.Run(name, func(t *testing.T) {
			f := start(t, Options{})
			d := f.openSession(t)
			require.Empty(t, d.exchange(header))
			require.LessOrEqual(t, f.shared.Heap.Used(), int64(buffer.ChunkSize))

			more := strings.Repeat(bulk("v"), 50_000)
			require.Empty(t, d.exchange(more))
			require.Less(t, f.shared.Heap.Used(), int64(maxGrowth*len(more)))
		})
	}
}

func TestGuestIsHeldToSmallRequestsUntilItAuthenticates(t *testing.T) {
	f := start(t, Options{}, "requirepass secret")
	long := strings.Repeat("v", 20_000)
	require.Equal(t, "-ERR Protocol error: unauthenticated bulk length\r\n", f.openSession(t).exchange(encode("ECHO", long)))
	require.Equal(t, "+OK\r\n"+bulk(long), f.openSession(t).exchange(encode("AUTH", "secret")+encode("ECHO", long)))
}

func TestHTTPRequestRunsNoCommand(t *testing.T) {
	f := start(t, Options{})
	require.Empty(t, f.openSession(t).exchange("POST / HTTP/1.1\r\nHost: localhost\r\n\r\nSET k v\r\n"))
	f.dial().expect("0", "DBSIZE")
}

func TestProtectedMode(t *testing.T) {
	// The peers are made up, from the ranges kept for documentation.
	for _, c := range []struct {
		directive, peer string
		admitted        bool
	}{
		{"", "192.0.2.1:5000", false},
		{"", "[2001:db8::1]:5000", false},
		{"", "127.0.0.1:5000", true},
		{"", "[::1]:5000", true},
		{"protected-mode no", "192.0.2.1:5000", true},
		{"requirepass secret", "192.0.2.1:5000", true},
	} {
		f := start(t, Options{}, c.directive)
		session, refusal := f.open(new(driver), transport.Peer{Remote: netip.MustParseAddrPort(c.peer)})
		require.Equal(t, c.admitted, session != nil, c)
		if c.admitted {
			session.Close()
		} else {
			require.Regexp(t, `^-DENIED [^\r\n]+\r\n$`, refusal)
			require.EqualValues(t, 1, f.shared.Stats.Sum(stats.RejectedConnections))
		}
	}
}

func TestHotPathAllocatesNothing(t *testing.T) {
	if mem.Checked {
		t.Skip("the checker keeps its records on the Go heap")
	}
	d := start(t, Options{}).openSession(t)
	for _, c := range []struct{ command, reply string }{
		{"SET KEY value", "+OK\r\n"},
		{"GET KEY", bulk("value")},
		{"SET KEY value EX 100", "+OK\r\n"},
		{"MGET KEY none KEY", "*3\r\n" + bulk("value") + "$-1\r\n" + bulk("value")},
		{"INCR count:KEY", ":1"},
	} {
		var pipeline strings.Builder
		for _, name := range numbered("key", 100) {
			pipeline.WriteString(encode(strings.Fields(strings.ReplaceAll(c.command, "KEY", name))...))
		}
		require.Equal(t, 100, strings.Count(d.exchange(pipeline.String()), c.reply))
		require.Zero(t, testing.AllocsPerRun(100, func() {
			d.output = d.output[:0]
			d.feed(pipeline.String())
		}), c.command)
	}
}

func TestIdleServerHoldsNoMemoryWithoutKeys(t *testing.T) {
	f := start(t, Options{})
	d := f.openSession(t)
	d.exchange(encode("MSET", "a", "1", "b", strings.Repeat("v", 5000)), encode("RPUSH", "c", "x"), encode("DEL", "a", "b", "c"))
	f.await("the lanes to rest", func() bool { return f.shared.Heap.Used() == 0 })
}

// A long string is sent from where it is stored, so a write must not reach a reply that is still waiting.
func TestUnsentReplyKeepsItsValue(t *testing.T) {
	old := strings.Repeat("o", mem.MinLoan+10)
	for _, write := range [][]string{
		{"GETSET", "k", strings.ToUpper(old)},
		{"SETRANGE", "k", "5", "x"},
		{"APPEND", "k", "x"},
		{"SETBIT", "k", "0", "1"},
		{"BITOP", "NOT", "k", "k"},
		{"COPY", "other", "k", "REPLACE"},
		{"DEL", "k"},
		{"FLUSHALL"},
	} {
		t.Run(write[0], func(t *testing.T) {
			d := start(t, Options{}).openSession(t)
			fill := encode("MSET", "k", old, "other", strings.ToUpper(old))
			d.exchange(fill)
			reply, after := d.exchange(encode(write...)), d.exchange(encode("GET", "k"))
			d.exchange(fill)
			// The SETRANGE would reuse the value's memory, had that been freed.
			got := d.exchange(encode("GET", "k") + encode(write...) + encode("SETRANGE", "new", "65545", "n") + encode("GET", "k"))
			require.Equal(t, bulk(old)+reply+":65546\r\n"+after, got)
		})
	}
}
