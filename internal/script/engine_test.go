package script

import (
	"fmt"
	"log/slog"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/sorrel-db/sorrel/internal/buffer"
	"github.com/sorrel-db/sorrel/internal/clock"
	"github.com/sorrel-db/sorrel/internal/mem"
	"github.com/sorrel-db/sorrel/internal/resp"
)

// rig is an engine with a small memory limit, and a host whose every command is one function.
type rig struct {
	unmetered
	*Engine
	out         resp.Writer
	command     func(out *resp.Writer)
	uncommitted int
}

func newRig(t *testing.T) *rig {
	t.Helper()
	heap := mem.NewHeap()
	pool := buffer.NewPool(heap)
	r := &rig{out: resp.NewWriter(pool), command: (*resp.Writer).OK, Engine: New(Options{
		Clock: clock.System{}, Log: slog.New(slog.DiscardHandler), MayRoam: func(Usage) bool { return true },
		BusyAfter: func() time.Duration { return 0 },
	})}
	r.memoryLimit = 4 << 20
	t.Cleanup(func() {
		pool.Drain()
		require.NoError(t, heap.Close())
	})
	return r
}

func (r *rig) Call(_ *Run, _ [][]byte, out *resp.Writer) error {
	r.command(out)
	return nil
}

func (*rig) Permits([][]byte) (bool, error) { return true, nil }
func (*rig) CountError(string)              {}
func (*rig) SetJournalled(bool)             {}
func (r *rig) IsLong() bool                 { return r.uncommitted > 0 }
func (r *rig) Uncommitted() int             { return r.uncommitted }

func (r *rig) request() *Request {
	return &Request{Host: r, Command: make([][]byte, FirstKey), Out: &r.out}
}

// answer returns all that a run wrote, followed by its error.
func (r *rig) answer(err error) string {
	var text []byte
	for _, part := range r.out.Front(nil, r.out.Len()) {
		text = append(text, part...)
	}
	if r.out.Truncate(0); err != nil {
		text = append(text, err.Error()...)
	}
	return string(text)
}

func (r *rig) eval(source string) string {
	s, err := r.Compile([]byte(source), Evictable, r)
	if err == nil {
		err = r.Eval(s, r.request())
	}
	return r.answer(err)
}

func (r *rig) fcall(name string) string {
	lease := r.Catalog().Function([]byte(name)).Lease()
	defer lease.End()
	return r.answer(r.Engine.Call(&lease, r.request()))
}

func TestHungryScriptsEndInAnError(t *testing.T) {
	r := newRig(t)
	r.command = func(out *resp.Writer) {
		out.Array(1 << 20)
		for range 1 << 20 {
			out.BulkString("member")
		}
	}
	for _, source := range []string{
		"local t = {} for i = 1, 1e9 do t[i] = {i} end",
		"local s = 'x' while true do s = s .. s end",
		"local t = {} for i = 1, 60 do t = {t, t} end return t",
		"local t = {ok = ('x'):rep(1e6)} return {t, t, t, t, t, t, t, t}",
		"return redis.call('huge')",
	} {
		require.Regexp(t, "^ERR not enough memory", r.eval(source), source)
		require.Equal(t, ":1\r\n", r.eval("return 1"))
	}
}

func TestALibrarysStateCountsWhicheverFunctionRuns(t *testing.T) {
	r := newRig(t)
	require.NoError(t, r.LoadLibrary(`#!lua name=l
		local hoard
		redis.register_function('keep', function() hoard = ('x'):rep(3e6) end)
		redis.register_function('need', function() collectgarbage() return #('y'):rep(2e6) end)`))
	require.Equal(t, ":2000000\r\n", r.fcall("need"))
	require.Equal(t, "$-1\r\n", r.fcall("keep"))
	require.Contains(t, r.fcall("need"), "not enough memory")
}

func TestALibraryStartsAfreshAfterAPanic(t *testing.T) {
	r := newRig(t)
	require.NoError(t, r.LoadLibrary("#!lua name=l\nlocal n = 0 redis.register_function('f', function() n = n + 1 redis.call('x') return n end)"))
	require.Equal(t, ":1\r\n", r.fcall("f"))
	r.command = func(*resp.Writer) { panic("broken") }
	require.Panics(t, func() { r.fcall("f") })
	r.command = (*resp.Writer).OK
	require.Equal(t, ":1\r\n", r.fcall("f"))
}

func TestALibrarysBodyIsTimed(t *testing.T) {
	_, err := newRig(t).NewLibrary("#!lua name=l\nwhile true do end", time.Nanosecond, unmetered{})
	require.EqualError(t, err, "ERR Error registering functions: ERR FUNCTION LOAD timeout")
}

func TestCacheEvictsTheLeastRecentlyUsed(t *testing.T) {
	r := newRig(t)
	add := func(n int, retention Retention) []byte {
		s, err := r.Compile(fmt.Append(nil, "return ", n), retention, r)
		require.NoError(t, err)
		return []byte(s.Name)
	}
	loaded, promoted, used, oldest := add(-1, UntilFlushed), add(-2, Evictable), add(-3, Evictable), add(-4, Evictable)
	add(-2, UntilFlushed)
	for n := range maxEvictable - 2 {
		add(n, Evictable)
	}
	require.NotNil(t, r.Find(used))
	add(maxEvictable, Evictable)
	require.Nil(t, r.Find(oldest))
	for _, name := range [][]byte{loaded, promoted, used} {
		require.NotNil(t, r.Find(name))
	}
	stats := r.Stats()
	require.Equal(t, maxEvictable+2, stats.Scripts)
	require.EqualValues(t, 1, stats.Evicted)
}

func TestCacheIsBoundedInBytes(t *testing.T) {
	var c cache
	for n := range byte(10) {
		c.add(&Script{Traits: Traits{Name: "name"}, digest: digest{n}, size: maxEvictableBytes / 4}, Evictable)
	}
	require.Equal(t, 4, c.count)
	require.NotNil(t, c.find(digest{6}))
}

func FuzzHeaders(f *testing.F) {
	for _, seed := range []string{"return 1", "#!lua flags=no-writes,allow-oom\r\nreturn 1", "#!LUA name=\"a\"\n", "#!\n", "#!lua 'x\n"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, source string) {
		keepsLines := func(body string) {
			require.True(t, strings.HasSuffix(source, body))
			require.Equal(t, strings.Count(source, "\n"), strings.Count(body, "\n"))
		}
		if flags, body, err := parseScriptHeader(source); err == nil {
			keepsLines(body)
			require.Equal(t, body == source, flags == Undeclared)
		}
		if name, body, err := parseLibraryHeader(source); err == nil {
			keepsLines(body)
			require.Regexp(t, `^\w+$`, name)
		}
	})
}

func TestARunawayWriterEndsAtTheMemoryLimit(t *testing.T) {
	r := newRig(t)
	r.command = func(out *resp.Writer) {
		r.uncommitted += 1 << 20
		out.OK()
	}
	require.Contains(t, r.eval("while true do pcall(redis.call, 'incr', 'k') end"), errUncommitted.Error())
	require.Equal(t, r.memoryLimit+1<<20, r.uncommitted)
}

func TestOnlyALibraryWithoutStateForgets(t *testing.T) {
	r := newRig(t)
	for local, forgets := range map[string]bool{
		"local x = 1": true, "local x = function() return 'text' end": true, "local x = redis": true,
		"local x = {}": false, "local x x = 1": false, "local t = {} local x = function() return t end": false,
	} {
		require.NoError(t, r.LoadLibrary("#!lua name=l\n"+local+" redis.register_function('f', function() return x end)"))
		require.Equal(t, forgets, r.Catalog().Library("l").machine.Load().forgets, local)
	}
}

func TestALeasedMachineStaysWithItsLibrary(t *testing.T) {
	r := newRig(t)
	load := func(start string) {
		require.NoError(t, r.LoadLibrary("#!lua name=l\nlocal n = "+start+" redis.register_function('f', function() n = n + 1 return n end)"))
	}
	load("0")
	require.Equal(t, ":1\r\n", r.fcall("f"))
	lease := r.Catalog().Function([]byte("f")).Lease()
	load("10")
	load("20")
	require.Equal(t, ":2\r\n", r.answer(r.Engine.Call(&lease, r.request())))
	lease.End()
	require.Equal(t, ":21\r\n", r.fcall("f"))
}
