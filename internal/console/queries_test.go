package console

import (
	"fmt"
	"net/http"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"
	"unicode/utf8"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/sorrel-db/sorrel/internal/buffer"
	"github.com/sorrel-db/sorrel/internal/journal"
	"github.com/sorrel-db/sorrel/internal/mem"
	"github.com/sorrel-db/sorrel/internal/resp"
	"github.com/sorrel-db/sorrel/internal/server"
)

func numberedWords(n int, formats ...string) (words []string) {
	for i := range n {
		for _, format := range formats {
			words = append(words, fmt.Sprintf(format, i))
		}
	}
	return words
}

func TestEveryTypeHasAPreview(t *testing.T) {
	b := start(t, "")
	b.Converse(`
		SET string <b>é PX 5000 => OK
		RPUSH list a b => 2
		HSET hash f v => 1
		SADD set 7 => 1
		ZADD zset 2.5 a -inf b => 2
		XADD stream 1-1 f v g w => "1-1"
		BF.ADD MBbloom-- a => 1`)
	b.Ask("XADD", "stream", "2-1", "\xff", "")
	for kind, want := range map[string][][]string{
		"string": {{"<b>é"}},
		"list":   {{"0", "a"}, {"1", "b"}},
		"hash":   {{"f", "v"}},
		"set":    {{"7"}},
		"zset":   {{"0", "b", "-inf"}, {"1", "a", "2.5"}},
		"stream": {{"2-1", `"\xff"`, `""`}, {"1-1", "f", "v"}, {"", "g", "w"}},
	} {
		view := b.view(kind, "")
		assert.Equal(t, want, view.Value.cells())
		assert.Equal(t, kind, view.Key.Type)
		assert.Equal(t, b.Ask("MEMORY", "USAGE", kind).Text, fmt.Sprint(*view.Key.Bytes))
		assert.Equal(t, []string{kind}, b.names(object{"type": kind}))
	}
	k := b.view("string", "").Key
	assert.Equal(t, []int64{5000, 5}, []int64{*k.TTL, *k.Length})
	assert.Contains(t, b.view("MBbloom--", "").Value.cells(), []string{"Number of items inserted", "1"})
}

func TestPagesCoverAValueOnce(t *testing.T) {
	const n = 1000
	b, members := start(t, ""), numberedWords(n, "m%d")
	b.Ask(append([]string{"RPUSH", "list"}, members...)...)
	b.Ask(append([]string{"SADD", "set"}, members...)...)
	b.Ask(append([]string{"HSET", "hash"}, numberedWords(n, "f%d", "m%d")...)...)
	b.Ask(append([]string{"ZADD", "zset"}, numberedWords(n, "%d", "m%d")...)...)
	b.Ask("EVAL", "for i = 0, ARGV[1] - 1 do redis.call('XADD', KEYS[1], '*', 'f', 'm' .. i) end", "1", "stream", strconv.Itoa(n))
	long := "a" + strings.Repeat("€", stringPage)
	b.Ask("SET", "string", long)

	column := func(name string, at int) (cells []string) {
		for cursor := ""; ; {
			page := b.view(name, cursor).Value
			require.LessOrEqual(t, len(page.Rows), 2*pageSize)
			for _, row := range page.cells() {
				cells = append(cells, row[at])
			}
			if cursor = page.Cursor; cursor == "" {
				return cells
			}
		}
	}
	for name, at := range map[string]int{"list": 1, "set": 0, "hash": 1, "zset": 1, "stream": 2} {
		assert.Equal(t, slices.Sorted(slices.Values(members)), slices.Sorted(slices.Values(column(name, at))), name)
	}
	assert.Equal(t, long, strings.Join(column("string", 0), ""))
}

func TestAHugeElementIsNeverCopied(t *testing.T) {
	b, huge := start(t, ""), strings.Repeat("x", 8<<20)
	for _, request := range [][]string{{"SET", "string"}, {"RPUSH", "list"}, {"HSET", "hash", "f"}, {"SADD", "set"}, {"XADD", "stream", "*", "f"}} {
		b.Ask(append(request, huge)...)
	}
	b.Ask("SET", huge, "v")
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	for _, name := range []string{"list", "hash", "set", "stream"} {
		row := b.view(name, "").Value.Rows[0]
		assert.Equal(t, text{Text: huge[:maxElement], Size: 8 << 20}, row[len(row)-1], name)
	}
	assert.Len(t, b.view("string", "").Value.Rows[0][0].Text, stringPage)
	runtime.ReadMemStats(&after)
	assert.Less(t, after.TotalAlloc-before.TotalAlloc, uint64(len(huge)))
	assert.Equal(t, []key{{Name: text{Text: huge[:maxName], Size: 8 << 20}}}, answer[keyPage](b, "keys", object{"match": "x*"}).Keys)

	b.Ask(append([]string{"XADD", "wide", "1-1"}, numberedWords(maxEntryFields+5, "f%d", "v%d")...)...)
	assert.Equal(t, []string{"", "", "… 5 more fields"}, b.view("wide", "").Value.cells()[maxEntryFields])
}

func TestBinaryNames(t *testing.T) {
	b := start(t, "")
	for name, shown := range map[string]string{
		"": `""`, "a\x00\xff": `"a\x00\xff"`, "a ": `"a "`, "a\nb": `"a\nb"`, `"a"`: `"\"a\""`, "a\u202eb": `"a\u202eb"`, `é \ 日本`: `é \ 日本`,
	} {
		b.Converse("FLUSHALL => OK")
		b.Ask("SET", name, "v")
		assert.Equal(t, []string{name}, b.names(nil))
		assert.Equal(t, text{Text: shown, Quoted: shown != name}, b.view(name, "").Key.Name)
	}
	b.Converse("SELECT 3 => OK")
	b.Ask("MSET", "id:\xff1", "v", "id:\xfe1", "v")
	assert.Equal(t, []string{"id:\xff1"}, b.names(object{"db": 3, "match": `"id:\xff*"`}))
}

func FuzzNamesReadBack(f *testing.F) {
	for _, seed := range []string{"", "a", `"`, " a", "\xe2\x82", "\u202e"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, name string) {
		shown := reply{Value: resp.Value{Text: name}}.name()
		require.True(t, utf8.ValidString(shown.Text))
		if shown.Quoted {
			shown.Text, _ = strconv.Unquote(shown.Text)
		}
		require.Equal(t, name, shown.Text)
		require.NotEmpty(t, reply{Value: resp.Value{Text: name, N: 1 << 20}}.name().Text)
	})
}

func TestALargeKeyspaceIsReadInSteps(t *testing.T) {
	const n = 30_000
	b := start(t, "")
	b.Ask(append([]string{"MSET"}, numberedWords(n, "k%d", "%d")...)...)
	b.Ask("SET", "big", strings.Repeat("x", 1000))
	first := answer[keyPage](b, "keys", nil)
	assert.InDelta(t, pageSize, len(first.Keys), pageSize)
	assert.NotContains(t, b.names(object{"cursor": first.Cursor}), string(first.Keys[0].ID))
	assert.NotEmpty(t, answer[keyPage](b, "keys", object{"match": "none"}).Cursor, "a search that finds nothing must still pause")

	var leaders []string
	for cursor, scanned := "", 0; scanned <= n; {
		step := answer[keyPage](b, "bigkeys", object{"cursor": cursor, "match": "*[g0]"})
		leaders = append(leaders, step.Keys[0].Name.Text)
		require.LessOrEqual(t, len(step.Keys), keysReported)
		if cursor, scanned = step.Cursor, scanned+step.Scanned; cursor == "" {
			assert.Equal(t, n/10+1, scanned)
			break
		}
	}
	assert.Contains(t, leaders, "big")
}

func TestTheConsoleLeavesNoTrace(t *testing.T) {
	for policy, usage := range map[string]string{"allkeys-lru": "IDLETIME", "allkeys-lfu": "FREQ"} {
		b := start(t, "maxclients 1\nslowlog-log-slower-than 0\nmaxmemory-policy "+policy)
		b.Converse("SET k v => OK\nHOTKEYS START METRICS 1 NET => OK")
		b.clock.Advance(30 * time.Second)
		used := b.Ask("OBJECT", usage, "k").String()
		state := func() []any {
			info := answer[map[string]string](b, "info", nil)
			return []any{
				info["total_commands_processed"], info["keyspace_hits"], info["keyspace_misses"], info["total_net_input_bytes"],
				info["total_connections_received"], info["total_error_replies"], info["connected_clients"], info["cmdstat_scan"],
				answer[any](b, "slowlog", nil), answer[any](b, "hotkeys", nil), answer[any](b, "latency", nil),
			}
		}
		before := state()
		b.names(nil)
		b.view("k", "")
		answer[any](b, "bigkeys", nil)
		assert.Equal(t, http.StatusNotFound, b.status("key", object{"key": []byte("missing")}))
		assert.Equal(t, before, state())
		assert.Equal(t, used, b.Ask("OBJECT", usage, "k").String())
	}
}

func TestReports(t *testing.T) {
	b := start(t, "slowlog-log-slower-than 0")
	assert.Nil(t, answer[any](b, "hotkeys", nil))
	b.Converse("CLIENT SETNAME <i> => OK\nHOTKEYS START METRICS 1 NET => OK\nSET k v => OK")

	assert.Equal(t, "keys=1,expires=0,avg_ttl=0,subexpiry=0", answer[map[string]string](b, "info", nil)["db0"])
	calls := 0
	for _, n := range answer[map[string]int](b, "latency", nil) {
		calls += n
	}
	assert.Equal(t, 3, calls)
	newest := answer[[]struct {
		Words []text
		Name  string
	}](b, "slowlog", nil)[0]
	assert.Equal(t, []text{{Text: "SET"}, {Text: "k"}, {Text: "v"}}, newest.Words)
	assert.Equal(t, "<i>", newest.Name)
	listed := answer[struct{ Clients []map[string]string }](b, "clients", nil).Clients
	require.Len(t, listed, 1)
	assert.Subset(t, listed[0], map[string]string{"name": "<i>", "addr": b.LocalAddr(), "tot-cmds": "3"})
	survey := answer[object](b, "hotkeys", nil)
	assert.Equal(t, true, survey["active"])
	assert.Equal(t, []any{object{"amount": 32.0, "key": object{"id": "aw==", "name": object{"text": "k"}}}}, survey["bytes"])
	assert.NotContains(t, survey, "micros")
}

func TestAValueIsShownOnlyOnceItIsSafe(t *testing.T) {
	var j *journal.Journal
	b := startWith(t, "", server.Options{Journal: func(heap *mem.Heap) *journal.Journal {
		j = journal.New(buffer.NewPool(heap), 1<<20)
		return j
	}})
	b.Send("SET k v")
	require.Eventually(t, func() bool { return j.End() > 0 }, 10*time.Second, time.Millisecond)
	assert.Contains(t, b.impatient().post("key", object{"key": []byte("k")}).Body.String(), "not answered in time")
	j.MarkSafe(j.End())
	assert.Equal(t, [][]string{{"v"}}, b.view("k", "").Value.cells())
}

func TestQueriesWaitForAPauseAndAreBounded(t *testing.T) {
	b := start(t, "")
	b.Converse("CLIENT PAUSE 1000 ALL => OK")
	assert.Contains(t, b.impatient().post("keys", nil).Body.String(), "may be paused")

	statuses := make(chan int)
	crowd := func() {
		for range maxQueries + 1 {
			go func() { statuses <- b.send(http.MethodPost, "/console/api/keys", []byte("{}")).Code }()
		}
		require.Equal(t, http.StatusServiceUnavailable, <-statuses)
	}
	crowd()
	b.clock.Advance(2 * time.Second)
	for range maxQueries {
		assert.Equal(t, http.StatusOK, <-statuses)
	}

	b.Converse("CLIENT PAUSE 1000 ALL => OK")
	crowd()
	require.NoError(t, b.server.Close())
	for range maxQueries {
		assert.Equal(t, http.StatusServiceUnavailable, <-statuses)
	}
	assert.Contains(t, b.post("info", nil).Body.String(), "the server is stopping")
}
