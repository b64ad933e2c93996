package hash_test

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/sorrel-db/sorrel/internal/clock"
	"github.com/sorrel-db/sorrel/internal/value"
	"github.com/sorrel-db/sorrel/internal/value/hash"
	"github.com/sorrel-db/sorrel/internal/value/valuetest"
)

type field struct {
	name, text string
	deadline   clock.Time
}

// A machine applies each step to a hash, and to a list of fields in the order of a small one.
type machine struct {
	cell  *value.Cell
	model []field
	now   clock.Time
}

func (m *machine) index(name string) int {
	return slices.IndexFunc(m.model, func(f field) bool { return f.name == name })
}

// find checks a lookup, and returns the field's index in the model or -1.
func (m *machine) find(t *rapid.T, name string, f *hash.Field) int {
	i := m.index(name)
	require.Equal(t, i >= 0, hash.In(m.cell).Find([]byte(name), f))
	if i >= 0 {
		require.Equal(t, m.model[i], field{name, string(f.Value()), f.Deadline})
	}
	return i
}

// place puts a field in the model, instead of the one at an index if that is not -1.
func (m *machine) place(i int, f field) {
	if i >= 0 && m.model[i].deadline == hash.NoDeadline && f.deadline == hash.NoDeadline {
		m.model[i] = f
		return
	}
	if i >= 0 {
		m.model = slices.Delete(m.model, i, i+1)
	}
	at := slices.IndexFunc(m.model, func(g field) bool { return g.deadline == hash.NoDeadline || g.deadline >= f.deadline })
	if at < 0 || f.deadline == hash.NoDeadline {
		at = len(m.model)
	}
	m.model = slices.Insert(m.model, at, f)
}

func drawText(t *rapid.T) string {
	length := rapid.SampledFrom([]int{0, 1, 2, 3, 5, 8, 33, 63, 250, 255, 50_000}).Draw(t, "length")
	return strings.Repeat(rapid.SampledFrom([]string{"7", "x"}).Draw(t, "letter"), length)
}

func (m *machine) drawName(t *rapid.T) string {
	if len(m.model) > 0 && rapid.Bool().Draw(t, "existing") {
		return rapid.SampledFrom(m.model).Draw(t, "field").name
	}
	return drawText(t)
}

func (m *machine) drawDeadline(t *rapid.T) clock.Time {
	return rapid.SampledFrom([]clock.Time{hash.NoDeadline, m.now, m.now + 1, m.now + 2, m.now + 9, hash.MaxDeadline}).Draw(t, "deadline")
}

func (m *machine) set(t *rapid.T, to field) {
	var f hash.Field
	m.place(m.find(t, to.name, &f), to)
	hash.In(m.cell).Set(&f, []byte(to.text), to.deadline)
}

func (m *machine) Set(t *rapid.T) { m.set(t, field{m.drawName(t), drawText(t), m.drawDeadline(t)}) }

func (m *machine) SetMany(t *rapid.T) {
	at, period := m.drawDeadline(t), rapid.IntRange(2, 3).Draw(t, "period")
	for i := range rapid.IntRange(1, 150).Draw(t, "count") {
		m.set(t, field{fmt.Sprint(i), "v", []clock.Time{at, at, m.now + 3}[i%period]})
	}
}

func (m *machine) Update(t *rapid.T) {
	var f hash.Field
	name, text := m.drawName(t), drawText(t)
	if i := m.find(t, name, &f); i >= 0 {
		m.model[i].text = text
	} else {
		m.place(i, field{name: name, text: text})
	}
	hash.In(m.cell).Update(&f, []byte(text))
}

func (m *machine) SetDeadline(t *rapid.T) {
	var f hash.Field
	name, at := m.drawName(t), m.drawDeadline(t)
	if i := m.find(t, name, &f); i >= 0 && at|f.Deadline != hash.NoDeadline {
		m.place(i, field{name, m.model[i].text, at})
		hash.In(m.cell).SetDeadline(&f, at)
	}
}

func (m *machine) Remove(t *rapid.T) {
	var f hash.Field
	if i := m.find(t, m.drawName(t), &f); i >= 0 {
		m.model = slices.Delete(m.model, i, i+1)
		hash.In(m.cell).Remove(&f)
	}
}

func (m *machine) Expire(t *rapid.T) {
	m.now += clock.Time(rapid.IntRange(1, 5).Draw(t, "wait"))
	limit := rapid.SampledFrom([]int{1, 7, 1000}).Draw(t, "limit")
	for m.cell.Due != 0 && m.cell.Due < m.now {
		before := len(m.model)
		hash.Type().Expire(m.cell, m.now, limit, func(name []byte) {
			i := m.index(string(name))
			require.NotZero(t, m.model[i].deadline)
			require.Less(t, m.model[i].deadline, m.now)
			m.model = slices.Delete(m.model, i, i+1)
		})
		require.LessOrEqual(t, before-len(m.model), limit)
	}
}

func (m *machine) Clone(t *rapid.T) {
	if m.cell.Root != 0 {
		size, twin := hash.Type().Bytes(m.cell), hash.Type().Clone(m.cell)
		hash.Type().Free(m.cell)
		m.cell.Root = twin
		require.InDelta(t, size, hash.Type().Bytes(m.cell), 512, "only the index may differ")
	}
}

func (m *machine) Scan(t *rapid.T) {
	var seen []field
	count := rapid.IntRange(1, 20).Draw(t, "count")
	for cursor, first := uint64(0), true; first || cursor != 0; first = false {
		cursor = hash.In(m.cell).Scan(cursor, count, func(name, text []byte) { seen = append(seen, field{name: string(name), text: string(text)}) })
	}
	m.requireListed(t, seen)
}

func (m *machine) Sample(t *rapid.T) {
	s := value.Sample{Count: rapid.IntRange(0, 20).Draw(t, "count"), Repeats: rapid.Bool().Draw(t, "repeats")}
	picks := 0
	hash.In(m.cell).Sample(s, func(name, text []byte) {
		require.Equal(t, m.model[m.index(string(name))].text, string(text))
		picks++
	})
	require.Equal(t, s.Size(len(m.model)), picks)
}

func (m *machine) requireListed(t *rapid.T, listed []field) {
	require.Len(t, listed, len(m.model))
	want, got := map[string]string{}, map[string]string{}
	for i, f := range m.model {
		want[f.name], got[listed[i].name] = f.text, listed[i].text
		require.True(t, m.cell.Root != 0 || f.name == listed[i].name, "out of order")
	}
	require.True(t, maps.Equal(want, got), "the fields differ")
}

func (m *machine) Check(t *rapid.T) {
	var listed []field
	hash.In(m.cell).Each(func(name, text []byte) { listed = append(listed, field{name: string(name), text: string(text)}) })
	m.requireListed(t, listed)
	require.Equal(t, len(m.model), hash.In(m.cell).Len())
	require.Equal(t, len(m.model) == 0, m.cell.IsEmpty())
	require.LessOrEqual(t, len(m.cell.Packed), value.MaxPacked)

	if len(m.model) > 0 && m.model[0].deadline != hash.NoDeadline {
		require.GreaterOrEqual(t, m.cell.Due, m.now)
		require.LessOrEqual(t, m.cell.Due, m.model[0].deadline)
	} else {
		require.Zero(t, m.cell.Due)
	}
	size := 0
	if m.cell.Root != 0 {
		size = hash.Type().Bytes(m.cell)
	}
	m.cell.Mem.Drain()
	require.EqualValues(t, m.cell.Heap.Used(), size)
}

func TestHashAgreesWithAList(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		env := valuetest.NewEnv(value.Limits{
			HashEntries: rapid.SampledFrom([]int{512, 4, 0}).Draw(t, "entries"),
			HashValue:   rapid.SampledFrom([]int64{1 << 20, 255, 8}).Draw(t, "value"),
		})
		m := &machine{cell: &value.Cell{Env: env}, now: 1 << 40}
		t.Repeat(rapid.StateMachineActions(m))
		if m.cell.Root != 0 {
			hash.Type().Free(m.cell)
		}
		valuetest.Close(t, env)
	})
}

// filled returns a hash of numbered fields, and their names.
func filled(tb testing.TB, fields int, at clock.Time) (*value.Cell, [][]byte) {
	tb.Helper()
	cell := &value.Cell{Env: valuetest.NewEnv(value.Limits{HashEntries: 512, HashValue: 64})}
	tb.Cleanup(func() {
		if cell.Root != 0 {
			hash.Type().Free(cell)
		}
		valuetest.Close(tb, cell.Env)
	})
	names := make([][]byte, fields)
	var f hash.Field
	for i := range names {
		names[i] = fmt.Appendf(nil, "field:%06d", i)
		hash.In(cell).Find(names[i], &f)
		hash.In(cell).Set(&f, []byte("a value"), at)
	}
	return cell, names
}

func TestOverheadOfALargeHash(t *testing.T) {
	const fields, ownBytes = 100_000, len("field:000000a value")
	for at, most := range map[clock.Time]int{hash.NoDeadline: 15, 1000: 21} {
		cell, _ := filled(t, fields, at)
		require.LessOrEqual(t, hash.Type().Bytes(cell), fields*(ownBytes+most))
	}
}

type meter int

func (m *meter) Spend(bytes int) { *m += meter(bytes) }

func TestAStepOfExpiryIsShortEvenIfAllDeadlinesMoved(t *testing.T) {
	const limit = 256
	cell, names := filled(t, 50_000, 1000)
	var f hash.Field
	for _, name := range names {
		hash.In(cell).Find(name, &f)
		hash.In(cell).SetDeadline(&f, 2000)
	}
	for cell.Due < 2000 {
		var spent meter
		cell.Meter = &spent
		hash.Type().Expire(cell, 1500, limit, func(name []byte) { t.Fatalf("%s expired early", name) })
		require.Less(t, int(spent), 2*limit*value.ElementCost)
	}
}

func BenchmarkHash(b *testing.B) {
	for _, fields := range []int{8, 1_000_000} {
		cell, names := filled(b, fields, hash.NoDeadline)
		h, text := hash.In(cell), []byte("another")
		var f hash.Field
		b.Run(fmt.Sprint("get/", fields), func(b *testing.B) {
			for i := 0; b.Loop(); i++ {
				h.Find(names[i%fields], &f)
				f.Value()
			}
		})
		b.Run(fmt.Sprint("set/", fields), func(b *testing.B) {
			for i := 0; b.Loop(); i++ {
				h.Find(names[i%fields], &f)
				h.Set(&f, text, hash.NoDeadline)
			}
		})
	}
}
