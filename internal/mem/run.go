package mem

import "math/bits"

// A page is the number of a page in the heap. Page 0 does not exist.
type page uint32

func pageOf(ref Ref) page { return page(ref / refsPerPage) }
func (p page) ref() Ref   { return Ref(p) * refsPerPage }

type runState uint8

const (
	inUse runState = iota
	dirty          // free, and still backed by memory
	clean          // free, and never touched or given back to the system
)

// A run describes consecutive pages. Every page has a record, and the one of a
// run's first page speaks for the run. The last page's has first and state too,
// so that a neighbour can merge with it.
type run struct {
	first      page
	pages      uint32
	prev, next page
	slabState
	state       runState
	startsArena bool // belongs to the page, not the run: nothing merges across it
}

// A runList is a doubly linked list of runs, named by its first.
type runList page

func (l *runList) push(a *pageAllocator, p page) {
	r := a.run(p)
	r.prev, r.next = 0, page(*l)
	if r.next != 0 {
		a.run(r.next).prev = p
	}
	*l = runList(p)
}

func (l *runList) remove(a *pageAllocator, p page) {
	r := a.run(p)
	if r.prev == 0 {
		*l = runList(r.next)
	} else {
		a.run(r.prev).next = r.next
	}
	if r.next != 0 {
		a.run(r.next).prev = r.prev
	}
}

const (
	binBits = 5
	numBins = (32 - binBits) << binBits
)

// freeRuns files free runs by length: exactly up to 64 pages, then in 32 bins to each doubling.
type freeRuns struct {
	bins  [numBins]runList
	pages int
}

func binOf(pages int) int {
	shift := max(0, bits.Len(uint(pages))-1-binBits)
	return shift<<binBits + pages>>shift
}

// find returns about the shortest run of at least the given length, or 0.
func (f *freeRuns) find(a *pageAllocator, pages int) page {
	if f.pages < pages {
		return 0
	}
	for _, list := range f.bins[binOf(pages):] {
		if list != 0 && int(a.run(page(list)).pages) >= pages {
			return page(list)
		}
	}
	return 0
}
