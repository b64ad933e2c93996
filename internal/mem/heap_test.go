package mem

import (
	"bytes"
	"math/rand/v2"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"
)

func TestRoundingIsSlight(t *testing.T) {
	for size := 1; size <= 2*maxSlabBlock; size++ {
		block := BlockSize(size)
		slack := max(granule-1, size>>stepBits, minBlock-size)
		if size > maxSlabBlock {
			slack = PageSize - 1
		}
		if block < size || block > size+slack || BlockSize(block) != block || isLarge(size) != (block%PageSize == 0) {
			t.Fatalf("%d bytes take %d, large: %v", size, block, isLarge(size))
		}
	}
	assert.EqualValues(t, numClasses-1, classOf(maxSlabBlock))
}

type block struct {
	ref  Ref
	size int
	fill byte
}

func allocFilled(c *Cache, size int, fill byte) block {
	b := block{c.Alloc(size), size, fill}
	copy(c.heap.Bytes(b.ref, size), bytes.Repeat([]byte{fill}, size))
	return b
}

func (b block) freeIntact(t assert.TestingT, c *Cache) {
	assert.Equal(t, b.size, bytes.Count(c.heap.Bytes(b.ref, b.size), []byte{b.fill}), "another block overlaps %v", b)
	c.Free(b.ref, b.size)
}

// requireEmpty checks that every page is free, and has merged back into its arena.
func requireEmpty(t require.TestingT, h *Heap) {
	require.Zero(t, h.Used())
	require.NoError(t, h.Trim())
	require.NoError(t, h.Trim())
	require.Zero(t, h.pages.dirty.pages)
	require.Equal(t, h.pages.lastChunk*pagesPerChunk, h.pages.clean.pages)
	if h.pages.lastChunk > 0 {
		require.Zero(t, h.pages.clean.find(&h.pages, 1)%pagesPerChunk)
	}
	require.NoError(t, h.Close())
}

func TestBlocksKeepTheirBytes(t *testing.T) {
	sizes := rapid.OneOf(rapid.IntRange(1, 300), rapid.IntRange(1, 40_000), rapid.IntRange(1, 600_000))
	rapid.Check(t, func(t *rapid.T) {
		h := NewHeap()
		caches := rapid.SampledFrom([]*Cache{h.NewCache(), h.NewCache()})
		used := map[*Cache]bool{}
		var live []block
		t.Repeat(map[string]func(*rapid.T){
			"alloc": func(t *rapid.T) {
				c, size := caches.Draw(t, "cache"), sizes.Draw(t, "size")
				used[c] = true
				for range 1 + min(100, 100_000/size) {
					live = append(live, allocFilled(c, size, byte(len(live))))
				}
			},
			"free": func(t *rapid.T) {
				c, every := caches.Draw(t, "cache"), rapid.IntRange(1, 5).Draw(t, "every")
				used[c] = true
				for i := len(live) - 1; i >= 0; i -= every {
					live[i].freeIntact(t, c)
					live[i] = live[len(live)-1]
					live = live[:len(live)-1]
				}
			},
			"chute": func(t *rapid.T) {
				chute, every := Chute{Cache: caches.Draw(t, "cache")}, rapid.IntRange(1, 5).Draw(t, "every")
				used[chute.Cache] = true
				for i := len(live) - 1; i >= 0; i -= every {
					chute.Add(live[i].ref)
					chute.Add(0)
					live[i] = live[len(live)-1]
					live = live[:len(live)-1]
				}
				chute.Flush()
			},
			"trim": func(t *rapid.T) { require.NoError(t, h.Trim()) },
		})
		last := h.NewCache()
		used[last] = true
		for _, b := range live {
			b.freeIntact(t, last)
		}
		for c := range used {
			c.Drain()
		}
		requireEmpty(t, h)
	})
}

func TestCachesShareAHeap(t *testing.T) {
	h := NewHeap()
	handed := make(chan block, 1000)
	var workers sync.WaitGroup
	for seed := range uint64(4) {
		workers.Go(func() {
			c, random := h.NewCache(), rand.New(rand.NewPCG(seed, 0))
			defer c.Drain()
			for i := range 20_000 {
				handed <- allocFilled(c, 1+random.IntN(1<<random.IntN(16)), byte(i))
				if i%200 == 199 {
					for range 200 {
						(<-handed).freeIntact(t, c)
					}
					assert.NoError(t, h.Trim())
				}
			}
		})
	}
	workers.Wait()
	requireEmpty(t, h)
}

func TestBlockLargerThanAChunk(t *testing.T) {
	h := NewHeap()
	const size = 2*chunkSize + PageSize
	ref := h.AllocPages(size)
	next := h.AllocPages(PageSize)
	h.Bytes(ref, size)[size-1] = 7
	h.Bytes(next, 1)[0] = 9
	assert.EqualValues(t, 7, h.Bytes(ref, size)[size-1])
	h.FreePages(ref, size)
	h.FreePages(next, PageSize)
	requireEmpty(t, h)
}

func TestHeapSurvivesExhaustion(t *testing.T) {
	h := NewHeap()
	assert.PanicsWithError(t, ErrExhausted.Error(), func() { h.AllocPages(maxChunks * chunkSize) })
	h.FreePages(h.AllocPages(PageSize), PageSize)
	requireEmpty(t, h)
}

func TestAnyRefCanBePeekedAt(t *testing.T) {
	h := NewHeap()
	ref := h.AllocPages(PageSize)
	Words[uint64](h, ref, 16)[9] = 42
	assert.EqualValues(t, 42, h.Spot(ref, 7*8).Words()[2])
	assert.Zero(t, h.Spot(0, 0))
	assert.Zero(t, h.Spot(1<<RefBits-1, 0))
	assert.NotPanics(t, func() { _ = *h.Spot(ref, chunkSize-1).Bytes() }, "it crosses the end of the arena")
	h.Prefetch(0, 0)
	h.Prefetch(^Ref(0), 1<<20)
	h.FreePages(ref, PageSize)
	requireEmpty(t, h)
}
