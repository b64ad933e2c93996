package stream_test

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/sorrel-db/sorrel/internal/clock"
	"github.com/sorrel-db/sorrel/internal/value"
	"github.com/sorrel-db/sorrel/internal/value/stream"
	"github.com/sorrel-db/sorrel/internal/value/valuetest"
)

type entry struct {
	id    stream.ID
	words string
}

type pending struct {
	id    stream.ID
	owner string
	time  clock.Time
}

// A model is a stream with one group, beside plain slices.
type model struct {
	cell    *value.Cell
	ids     []stream.ID // all that were ever added
	entries []entry
	queue   []pending // in the order in which they were set
}

func (m *model) stream() stream.Stream { return stream.Open(m.cell) }

func (m *model) group() stream.Group {
	g, _ := m.stream().Group([]byte("g"))
	return g
}

func (m *model) anyID(t *rapid.T) stream.ID { return rapid.SampledFrom(m.ids).Draw(t, "id") }

func (m *model) isPending(id stream.ID) bool {
	return slices.ContainsFunc(m.queue, func(p pending) bool { return p.id == id })
}

func (m *model) unqueue(id stream.ID) {
	m.queue = slices.DeleteFunc(m.queue, func(p pending) bool { return p.id == id })
}

func (m *model) add(t *rapid.T) {
	var pairs [][]byte
	for range 2 * rapid.IntRange(1, 2).Draw(t, "fields") {
		word := rapid.SampledFrom([]string{"f", "f", "", "12345", "-7", "long"}).Draw(t, "word")
		if word == "long" {
			word = strings.Repeat("x", rapid.SampledFrom([]int{70, 300, 300, 70_000}).Draw(t, "length"))
		}
		pairs = append(pairs, []byte(word))
	}
	step := rapid.SampledFrom([]stream.ID{{Seq: 1}, {Seq: 70}, {Ms: 1}, {Ms: 1 << 40, Seq: 1 << 50}}).Draw(t, "step")
	for range rapid.IntRange(1, max(1, 2000/max(50, stream.EntryBytes(pairs)))).Draw(t, "times") {
		last := m.stream().History().LastID
		id := stream.ID{Ms: last.Ms + step.Ms, Seq: last.Seq + step.Seq}
		if step.Ms > 0 {
			id.Seq = step.Seq
		}
		m.stream().Append(id, pairs)
		m.ids, m.entries = append(m.ids, id), append(m.entries, entry{id, fmt.Sprintf("%s", pairs)})
	}
}

func (m *model) remove(t *rapid.T) {
	id, before := m.anyID(t), len(m.entries)
	m.entries = slices.DeleteFunc(m.entries, func(e entry) bool { return e.id == id })
	require.Equal(t, len(m.entries) < before, m.stream().Delete(id))
	require.False(t, m.stream().Has(id))
}

func (m *model) trim(t *rapid.T) {
	trim := stream.Trim{
		ByID: rapid.Bool().Draw(t, "by ID"), MinID: m.anyID(t), MaxLen: rapid.Int64Range(0, 300).Draw(t, "length"),
		Policy: rapid.SampledFrom([]stream.Policy{stream.KeepRefs, stream.DeleteRefs, stream.OnlyAcked}).Draw(t, "policy"),
	}
	// Where OnlyAcked stops short of a length depends on the pages, so recordings cover that.
	trim.ByID = trim.ByID || trim.Policy == stream.OnlyAcked
	var removed int64
	length := int64(len(m.entries))
	m.entries = slices.DeleteFunc(m.entries, func(e entry) bool {
		if trim.ByID && !e.id.Less(trim.MinID) || !trim.ByID && length-removed <= trim.MaxLen ||
			trim.Policy == stream.OnlyAcked && m.isPending(e.id) {
			return false
		}
		if removed++; trim.Policy == stream.DeleteRefs {
			m.unqueue(e.id)
		}
		return true
	})
	got, _ := m.stream().Trim(&trim)
	require.Equal(t, removed, got)
}

func (m *model) deliver(t *rapid.T) {
	p := pending{owner: rapid.SampledFrom([]string{"", "a", "consumer-1", "consumer-2"}).Draw(t, "owner")}
	owner, found := m.group().Consumer([]byte(p.owner))
	if p.owner != "" {
		if p.time = clock.Time(rapid.IntRange(1, 3).Draw(t, "time")); !found {
			owner = m.group().AddConsumer([]byte(p.owner), 0)
		}
	}
	for _, p.id = range rapid.SliceOfN(rapid.SampledFrom(m.ids), 1, 50).Draw(t, "IDs") {
		m.group().SetPending(stream.Pending{ID: p.id, Owner: owner, Time: p.time})
		m.unqueue(p.id)
		m.queue = append(m.queue, p)
	}
}

func (m *model) ack(t *rapid.T) {
	id := m.anyID(t)
	require.Equal(t, m.isPending(id), m.group().Ack(id))
	m.unqueue(id)
}

func (m *model) dismiss(*rapid.T) {
	if c, found := m.group().Consumer([]byte("consumer-1")); found {
		m.group().RemoveConsumer(c)
		m.queue = slices.DeleteFunc(m.queue, func(p pending) bool { return p.owner == "consumer-1" })
	}
}

func (m *model) clone(*rapid.T) {
	root := stream.Type().Clone(m.cell)
	stream.Type().Free(m.cell)
	m.cell.Root = root
}

func read(r *stream.Reader) (entries []entry) {
	for r.Next() {
		var words []string
		for range r.Fields {
			name, value := r.Field()
			words = append(words, string(name), string(value))
		}
		entries = append(entries, entry{r.ID, fmt.Sprint(words)})
	}
	return entries
}

func walk(w stream.Walk) (all []pending) {
	for w.Next() {
		all = append(all, pending{w.ID, string(w.Owner.Name()), w.Time})
	}
	return all
}

func (m *model) check(t *rapid.T) {
	s, low, high := m.stream(), m.anyID(t), m.anyID(t)
	require.EqualValues(t, len(m.entries), s.Len())
	if len(m.entries) > 0 {
		require.Equal(t, [2]stream.ID{m.entries[0].id, m.entries[len(m.entries)-1].id}, [2]stream.ID{s.FirstID(), s.TopID()})
	}
	want := slices.DeleteFunc(slices.Clone(m.entries), func(e entry) bool { return e.id.Less(low) || high.Less(e.id) })
	var r stream.Reader
	r.Forward(s, low, high)
	require.True(t, slices.Equal(want, read(&r)), "forward")
	r.Backward(s, low, high)
	slices.Reverse(want)
	require.True(t, slices.Equal(want, read(&r)), "backward")

	queue := slices.SortedStableFunc(slices.Values(m.queue), func(a, b pending) int { return cmp.Compare(a.time, b.time) })
	require.Equal(t, queue, walk(m.group().ByTime()))
	slices.SortFunc(queue, func(a, b pending) int { return cmp.Or(cmp.Compare(a.id.Ms, b.id.Ms), cmp.Compare(a.id.Seq, b.id.Seq)) })
	require.Equal(t, queue, walk(m.group().ByID(stream.Consumer{}, stream.ID{})))
	m.group().EachConsumer(func(c stream.Consumer) {
		own := slices.DeleteFunc(slices.Clone(queue), func(p pending) bool { return p.owner != string(c.Name()) })
		require.True(t, slices.Equal(own, walk(m.group().ByID(c, stream.ID{}))), "entries of %s", c.Name())
	})
}

func TestStreamAgreesWithSlices(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		m := model{cell: &value.Cell{Env: valuetest.NewEnv(value.Limits{
			StreamNodeEntries: rapid.SampledFrom([]int{0, 1, 3, 100}).Draw(t, "node entries"),
			StreamNodeBytes:   rapid.SampledFrom([]int64{0, 100, 4096}).Draw(t, "node bytes"),
		})}}
		m.stream().Create().AddGroup([]byte("g"), stream.Position{LastID: stream.MaxID()})
		m.add(t)
		t.Repeat(map[string]func(*rapid.T){
			"add": m.add, "add more": m.add, "remove": m.remove, "trim": m.trim,
			"deliver": m.deliver, "ack": m.ack, "dismiss": m.dismiss, "clone": m.clone, "": m.check,
		})
		m.cell.Mem.Drain()
		require.InDelta(t, m.cell.Heap.Used(), stream.Type().Bytes(m.cell), 0)
		stream.Type().Free(m.cell)
		valuetest.Close(t, m.cell.Env)
	})
}

func TestMessagesAreForgottenByAgeAndByNumber(t *testing.T) {
	cell := &value.Cell{Env: valuetest.NewEnv(value.Limits{StreamIdempotenceSeconds: 1, StreamIdempotenceEntries: 100})}
	s := stream.Open(cell).Create()
	message := func(n uint64) (producer, id []byte) {
		return fmt.Append(nil, "producer-", n%2), fmt.Append(nil, "message-", n)
	}
	remembersFrom := func(first uint64) {
		t.Helper()
		for n := range uint64(300) {
			id, found := s.Recall(message(n))
			require.Equal(t, n >= first, found && id.Ms == n, n)
		}
	}
	for n := range uint64(300) {
		producer, id := message(n)
		s.Remember(producer, id, stream.ID{Ms: n})
	}
	remembersFrom(100)
	stream.Type().Expire(cell, 1250, 20, nil)
	remembersFrom(120)
	stream.Type().Expire(cell, 1299, 1000, nil)
	remembersFrom(299)
	require.EqualValues(t, 1299, cell.Due)
	require.Equal(t, 1, s.Idempotence().Producers)
	stream.Type().Free(cell)
	valuetest.Close(t, cell.Env)
}

func benchStream(b *testing.B, entries uint64) (stream.Stream, [][]byte) {
	b.Helper()
	cell := &value.Cell{Env: valuetest.NewEnv(value.Limits{StreamNodeEntries: 100, StreamNodeBytes: 4096})}
	b.Cleanup(func() { require.NoError(b, cell.Heap.Close()) })
	s, pairs := stream.Open(cell).Create(), [][]byte{[]byte("field"), []byte("sixteen-byte-val")}
	for n := range entries {
		s.Append(stream.ID{Ms: 1 + n}, pairs)
	}
	b.Cleanup(func() { stream.Type().Free(cell); cell.Mem.Drain() })
	return s, pairs
}

func BenchmarkAppendAndTrim(b *testing.B) {
	s, pairs := benchStream(b, 1e6)
	for n := uint64(2e6); b.Loop(); n++ {
		s.Append(stream.ID{Ms: n}, pairs)
		s.Trim(&stream.Trim{MaxLen: 1e6, Approximate: true})
	}
}

func BenchmarkReadTen(b *testing.B) {
	s, _ := benchStream(b, 1e6)
	var r stream.Reader
	for n := uint64(0); b.Loop(); n = (n + 7919) % 1e6 {
		for r.Forward(s, stream.ID{Ms: n}, stream.ID{Ms: n + 9}); r.Next(); {
			r.Field()
		}
	}
}

func BenchmarkDeliverAndAck(b *testing.B) {
	s, _ := benchStream(b, 0)
	g := s.AddGroup([]byte("g"), stream.Position{})
	c := g.AddConsumer([]byte("c"), 0)
	for n := uint64(0); b.Loop(); n++ {
		g.SetPending(stream.Pending{ID: stream.ID{Ms: n + 1000}, Owner: c})
		g.Ack(stream.ID{Ms: n})
	}
}
