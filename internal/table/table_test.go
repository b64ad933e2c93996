package table

import (
	"cmp"
	"maps"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/sorrel-db/sorrel/internal/mem"
)

// A fixture is a table beside a map with the same items. Its Refs are only numbers.
type fixture struct {
	Table
	heap  *mem.Heap
	cache *mem.Cache
	model map[mem.Ref]Hash
	last  mem.Ref
}

func newFixture() *fixture {
	h := mem.NewHeap()
	return &fixture{heap: h, cache: h.NewCache(), model: map[mem.Ref]Hash{}}
}

func (f *fixture) add(hash Hash) {
	f.last++
	f.Insert(f.cache, hash, f.last)
	f.model[f.last] = hash
}

func (f *fixture) drop(ref mem.Ref) {
	f.Remove(f.cache, f.model[ref], ref)
	delete(f.model, ref)
}

func (f *fixture) refs() []mem.Ref { return slices.Sorted(maps.Keys(f.model)) }

func (f *fixture) check(t require.TestingT) {
	all := slices.Collect(f.From(f.heap, 0))
	require.Len(t, all, len(f.model))
	require.Equal(t, len(f.model), f.Len())
	require.True(t, slices.IsSortedFunc(all, func(a, b Slot) int { return cmp.Compare(a.Hash(), b.Hash()) }))
	for ref, hash := range f.model {
		f.PrefetchSlot(f.heap, hash).PrefetchItem(f.heap)
		if !slices.Contains(f.Find(f.heap, hash), makeSlot(hash, ref)) {
			require.Fail(t, "item not found", "hash %#x", hash)
		}
	}
}

func (f *fixture) close(t require.TestingT) {
	f.Clear(f.cache)
	f.cache.Drain()
	require.Zero(t, f.heap.Used())
	require.NoError(t, f.heap.Close())
}

func TestAgreesWithAMap(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		f := newFixture()
		random := rand.New(rand.NewPCG(rapid.Uint64().Draw(t, "seed"), 0))
		t.Repeat(map[string]func(*rapid.T){
			"insert": func(t *rapid.T) {
				for range rapid.IntRange(1, 500).Draw(t, "count") {
					f.add(Hash(random.IntN(int(End))))
				}
			},
			"collide": func(t *rapid.T) {
				hash := rapid.SampledFrom([]Hash{0, 1, End / 2, End - 1}).Draw(t, "hash")
				for range rapid.IntRange(1, 4).Draw(t, "count") {
					f.add(hash)
				}
			},
			"remove": func(t *rapid.T) {
				percent := rapid.IntRange(0, 100).Draw(t, "percent")
				for _, ref := range f.refs() {
					if random.IntN(100) < percent {
						f.drop(ref)
					}
				}
			},
			"replace": func(*rapid.T) {
				for _, ref := range f.refs() {
					f.last++
					f.Replace(f.heap, f.model[ref], ref, f.last)
					f.model[f.last] = f.model[ref]
					delete(f.model, ref)
				}
			},
			"": func(t *rapid.T) { f.check(t) },
		})
		f.close(t)
	})
}

func TestStaysDenseWhileGrowingAndShrinking(t *testing.T) {
	f, random := newFixture(), rand.New(rand.NewPCG(1, 2))
	bytesPerItem := func() float64 {
		f.cache.Drain()
		return float64(f.heap.Used()) / float64(f.Len())
	}
	for f.Len() < 300_000 {
		f.add(Hash(random.IntN(int(End))))
		if f.Len()%10_000 == 0 {
			require.Less(t, bytesPerItem(), 10.3, "at %d items", f.Len())
		}
	}
	f.check(t)
	for _, ref := range f.refs()[100:] {
		f.drop(ref)
		if f.Len()%10_000 == 0 {
			require.Less(t, bytesPerItem(), 22.0, "at %d items", f.Len())
		}
	}
	f.check(t)
	assert.Zero(t, f.directory().depth())
	f.close(t)
}

func TestCursorSurvivesResizing(t *testing.T) {
	f, random := newFixture(), rand.New(rand.NewPCG(3, 4))
	const stable = 2000
	for range stable {
		f.add(Hash(random.IntN(int(End))))
	}
	seen := map[mem.Ref]int{}
	for step, cursor := 0, Hash(0); cursor < End; step++ {
		next := min(cursor+1+Hash(random.IntN(int(End/8))), End)
		for slot := range f.From(f.heap, cursor) {
			if slot.Hash() < next {
				seen[slot.Ref()]++
			}
		}
		cursor = next
		for _, ref := range f.refs()[stable:] {
			f.drop(ref)
		}
		for range step % 2 * random.IntN(60_000) {
			f.add(Hash(random.IntN(int(End))))
		}
	}
	for ref := range mem.Ref(stable) {
		require.Equal(t, 1, seen[ref+1])
	}
	f.close(t)
}

// worstDrift returns how far from home the farthest item is, which bounds the cost of a search.
func (f *fixture) worstDrift() int {
	worst := 0
	for _, hash := range f.model {
		seg := f.directory().segmentOf(f.heap, hash)
		worst = max(worst, seek(seg.slots(f.heap), seg.home(hash), hash)-seg.home(hash))
	}
	return worst
}

// Copying or deleting what a scan returns adds or removes items in hash order.
func TestScanOrderCrowdsNothing(t *testing.T) {
	random := rand.New(rand.NewPCG(5, 6))
	hashes := make([]Hash, 100_000)
	for i := range hashes {
		hashes[i] = Hash(random.IntN(int(End)))
	}
	slices.Sort(hashes)
	for range 2 {
		f := newFixture()
		checkNowAndThen := func() {
			if f.Len()%9_000 == 1 {
				require.LessOrEqual(t, f.worstDrift(), 2*maxDrift)
				require.Contains(t, f.model, f.Random(f.heap).Ref())
			}
		}
		for _, hash := range hashes {
			f.add(hash)
			checkNowAndThen()
		}
		f.check(t)
		assert.Less(t, f.Bytes(f.heap), 11*f.Len())
		for _, ref := range f.refs() {
			f.drop(ref)
			checkNowAndThen()
		}
		f.close(t)
		slices.Reverse(hashes)
	}
}
