package list

import (
	"bytes"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strconv"
	"testing"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/sorrel-db/sorrel/internal/mem"
	"github.com/sorrel-db/sorrel/internal/value"
	"github.com/sorrel-db/sorrel/internal/value/valuetest"
)

func newList() List { return Of(&value.Cell{Env: valuetest.NewEnv(value.Limits{})}) }

func closeList(t require.TestingT, l List) {
	if l.cell.Root != 0 {
		Type().Free(l.cell)
	}
	valuetest.Close(t, l.cell.Env)
}

// shapes make elements that lead to each form of run and page.
var shapes = map[string]func(n int) []byte{
	"alike":   func(n int) []byte { return fmt.Appendf(nil, "id:%05d", n%7) },
	"digits":  func(n int) []byte { return strconv.AppendInt(nil, int64(n%5*99999999/7), 10) },
	"short":   func(n int) []byte { return bytes.Repeat([]byte{'a'}, n%4) },
	"wide":    func(n int) []byte { return fmt.Appendf(nil, "%250d", n%3) },
	"long":    func(n int) []byte { return bytes.Repeat([]byte{'b'}, 250+n%4*1300) },
	"numbers": func(n int) []byte { return strconv.AppendInt(nil, int64(n), 10) },
}

type model struct {
	list List
	want [][]byte
}

func drawElements(t *rapid.T, most int) [][]byte {
	name := rapid.SampledFrom([]string{"alike", "digits", "short", "wide", "long", "numbers", "huge"}).Draw(t, "shape")
	if name == "huge" {
		return [][]byte{make([]byte, rapid.SampledFrom([]int{maxRunBytes - 3, maxRunBytes, 70000}).Draw(t, "size"))}
	}
	random := rand.New(rand.NewPCG(rapid.Uint64().Draw(t, "seed"), 0))
	elements := make([][]byte, min(most, rapid.SampledFrom([]int{1, 3, 20, 130, 600}).Draw(t, "count")))
	for i := range elements {
		elements[i] = shapes[name](random.IntN(1000))
	}
	return elements
}

func drawEnd(t *rapid.T) End { return End(rapid.Bool().Draw(t, "end")) }

func (m *model) drawIndex(t *rapid.T) int {
	if len(m.want) == 0 {
		t.Skip("empty")
	}
	index := rapid.IntRange(0, len(m.want)-1).Draw(t, "index")
	if drawEnd(t) == Right {
		return len(m.want) - 1 - index
	}
	return index
}

func (m *model) Push(t *rapid.T) {
	end := drawEnd(t)
	for _, s := range drawElements(t, math.MaxInt) {
		m.list.Push(end, s)
		m.want = slices.Insert(m.want, end.of(len(m.want)), s)
	}
}

func (m *model) PushAll(t *rapid.T) {
	end, elements := drawEnd(t), drawElements(t, math.MaxInt)
	m.list.PushAll(end, elements)
	if end == Left {
		slices.Reverse(elements)
	}
	m.want = slices.Insert(m.want, end.of(len(m.want)), elements...)
}

func (m *model) Insert(t *rapid.T) {
	index := m.drawIndex(t)
	for _, s := range drawElements(t, 130) {
		m.list.Insert(index, s)
		m.want = slices.Insert(m.want, index, s)
	}
}

func (m *model) Set(t *rapid.T) {
	index, s := m.drawIndex(t), drawElements(t, 1)[0]
	m.list.Set(index, s)
	m.want[index] = s
}

func (m *model) Cut(t *rapid.T) {
	index := m.drawIndex(t)
	n := rapid.IntRange(0, len(m.want)-index).Draw(t, "n")
	m.list.Cut(index, n)
	m.want = slices.Delete(m.want, index, index+n)
}

func (m *model) Pop(t *rapid.T) {
	end := drawEnd(t)
	for range min(len(m.want), rapid.IntRange(1, 300).Draw(t, "n")) {
		var c Cursor
		index := end.of(len(m.want) - 1)
		require.True(t, bytes.Equal(m.want[index], c.SeekEnd(m.list, end)))
		c.Delete()
		m.want = slices.Delete(m.want, index, index+1)
	}
}

func (m *model) Rotate(t *rapid.T) {
	from, to := drawEnd(t), drawEnd(t)
	for range min(m.drawIndex(t)+1, 40) {
		var c Cursor
		index := from.of(len(m.want) - 1)
		s := m.want[index]
		require.True(t, bytes.Equal(s, c.SeekEnd(m.list, from)))
		c.MoveTo(m.list, to)
		m.want = slices.Insert(slices.Delete(m.want, index, index+1), to.of(len(m.want)-1), s)
	}
}

func (m *model) FindAndRemove(t *rapid.T) {
	s, from := m.want[m.drawIndex(t)], drawEnd(t)
	limit := rapid.SampledFrom([]int{1, 2, 50, math.MaxInt}).Draw(t, "limit")
	matches := func(among int) (indexes []int) {
		for i := range min(among, len(m.want)) {
			if from == Right {
				i = len(m.want) - 1 - i
			}
			if bytes.Equal(m.want[i], s) && len(indexes) < limit {
				indexes = append(indexes, i)
			}
		}
		return indexes
	}
	among := m.drawIndex(t) + 1
	require.Equal(t, matches(among), slices.Collect(m.list.Find(s, from, limit, among)))

	indexes := matches(math.MaxInt)
	require.Len(t, indexes, m.list.Remove(s, from, limit))
	for _, i := range slices.Backward(slices.Sorted(slices.Values(indexes))) {
		m.want = slices.Delete(m.want, i, i+1)
	}
}

func (m *model) Clone(t *rapid.T) {
	if m.list.cell.Root == 0 {
		t.Skip("packed")
	}
	clone := Type().Clone(m.list.cell)
	Type().Free(m.list.cell)
	m.list.cell.Root = clone
}

func (m *model) Check(t *rapid.T) {
	l := m.list
	require.Len(t, m.want, l.Len())
	require.Equal(t, len(m.want) == 0, l.cell.IsEmpty())
	if len(m.want) == 0 {
		return
	}
	var forward, backward Cursor
	forward.SeekEnd(l, Left)
	backward.SeekEnd(l, Right)
	for i, want := range m.want {
		if i > 0 {
			forward.Next()
			backward.Previous()
		}
		if !bytes.Equal(want, forward.Element()) || !bytes.Equal(m.want[len(m.want)-1-i], backward.Element()) {
			t.Fatalf("the elements differ %d from an end", i)
		}
	}
	if l.cell.Root != 0 {
		require.Empty(t, l.cell.Packed)
		l.cell.Mem.Drain()
		require.EqualValues(t, l.cell.Heap.Used(), Type().Bytes(l.cell))
		require.Equal(t, l.root().used, checkPages(t, l))
	}
}

// checkPages returns the bytes in use.
func checkPages(t require.TestingT, l List) (used int) {
	var f leaf
	for index := 0; index < l.Len(); index += f.count {
		l.load(&f, index)
		require.LessOrEqual(t, f.count, maxPageElements)
		require.True(t, f.count == 1 || len(f.bytes) <= maxRunBytes, "a page is too large")
		require.True(t, index == 0 || f.last || int(f.page.size) == mem.BlockSize(len(f.bytes)), "a middle page has room")
		used += len(f.bytes)
	}
	return used
}

func TestAgreesWithSlice(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		m := &model{list: newList()}
		t.Repeat(rapid.StateMachineActions(m))
		closeList(t, m.list)
	})
}

func filled(shape string, n int) List {
	l := newList()
	for i := range n {
		l.Push(Right, shapes[shape](i))
	}
	return l
}

func TestDeepTreeKeepsItsOrder(t *testing.T) {
	const n = 5 * maxChildren * maxChildren // at two to a page, three levels of branches
	l, random := newList(), rand.New(rand.NewPCG(1, 2))
	defer closeList(t, l)
	element := func(i int) []byte { return fmt.Appendf(nil, "%-3500d", i) }
	var want []int
	for i := range n {
		index := random.IntN(i + 1)
		l.Insert(index, element(i))
		want = slices.Insert(want, index, i)
	}
	for len(want) > 0 {
		var c Cursor
		index := random.IntN(len(want))
		require.Equal(t, element(want[index]), c.Seek(l, index))
		count := min(len(want)-index, random.IntN(40))
		l.Cut(index, count)
		want = slices.Delete(want, index, index+count)
		require.Len(t, want, l.Len())
	}
}

func TestOverheadStaysLow(t *testing.T) {
	const n = 50_000
	overhead := func(l List) float64 { return float64(l.root().owned-l.root().used) / float64(l.Len()) }
	l, random := filled("alike", n), rand.New(rand.NewPCG(1, 2))
	defer closeList(t, l)
	require.Equal(t, n*len(shapes["alike"](0)), l.root().used, "elements of one length have no tags")
	require.Less(t, overhead(l), 0.35)

	for range n / 10 {
		l.Insert(random.IntN(l.Len()), shapes["alike"](0))
	}
	require.Less(t, overhead(l), 0.5, "after insertions")
	for i := range 6 {
		l.Remove(shapes["alike"](i), i%2 == 0, math.MaxInt)
	}
	require.Less(t, overhead(l), 0.5, "after removals")
	l.Drop(Left, l.Len()-10)
	require.Zero(t, l.cell.Root, "a short list is packed again")
}

func BenchmarkList(b *testing.B) {
	for _, shape := range []string{"alike", "numbers"} {
		for _, n := range []int{8, 1_000_000} {
			l, s := filled(shape, n), shapes[shape](n/2)
			var c Cursor
			run := func(name string, op func(i int)) {
				b.Run(fmt.Sprint(shape, "/", n, "/", name), func(b *testing.B) {
					for i := range b.N {
						op(i)
					}
				})
			}
			run("index", func(i int) { c.Seek(l, i*7919%n) })
			run("range8", func(int) {
				c.Seek(l, 0)
				for range 7 {
					c.Next()
				}
			})
			for name, end := range map[string]End{"left": Left, "right": Right} {
				run("push-"+name+"-pop", func(int) {
					l.Push(end, s)
					c.SeekEnd(l, !end)
					c.Delete()
				})
			}
			closeList(b, l)
		}
	}
}
