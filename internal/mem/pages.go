package mem

import (
	"errors"
	"fmt"
	"os"
	"sync"
	"sync/atomic"
	"unsafe"
)

const (
	pagesPerChunk = chunkSize / PageSize
	// trimPages bounds one system call of trim, during which page faults may have to wait.
	trimPages = 256
)

// A pageAllocator hands out runs of pages, best fit first, and merges the ones it gets back.
type pageAllocator struct {
	chunks   *[maxChunks]atomic.Pointer[[chunkSize]byte]
	records  [maxChunks]*[pagesPerChunk]run
	resident atomic.Int64 // pages that are not clean

	mu           sync.Mutex
	mappings     [][]byte
	lastChunk    int
	dirty, clean freeRuns
	unneeded     int // the fewest dirty pages since the last trim
}

func (a *pageAllocator) run(p page) *run {
	return &a.records[p/pagesPerChunk%maxChunks][p%pagesPerChunk]
}

func (a *pageAllocator) alloc(pages int) page {
	a.mu.Lock()
	defer a.mu.Unlock()
	first := a.dirty.find(a, pages)
	if first == 0 {
		if first = a.clean.find(a, pages); first == 0 {
			first = a.mapArena(pages)
		}
		a.resident.Add(int64(pages))
	}
	a.take(first, pages)
	return first
}

func (a *pageAllocator) free(first page) { a.giveBack(first, dirty) }

// take marks the start of a free run as in use, and files the rest again.
func (a *pageAllocator) take(first page, pages int) {
	whole := *a.run(first)
	a.unfile(first)
	a.mark(first, pages, inUse)
	if rest := int(whole.pages) - pages; rest > 0 {
		a.file(first+page(pages), rest, whole.state)
	}
	a.unneeded = min(a.unneeded, a.dirty.pages)
}

// giveBack files a run as free, merged with its neighbours in the same state.
func (a *pageAllocator) giveBack(first page, state runState) {
	a.mu.Lock()
	defer a.mu.Unlock()
	end := first + page(a.run(first).pages)
	if !a.run(first).startsArena && a.run(first-1).state == state {
		first = a.run(first - 1).first
		a.unfile(first)
	}
	if int(end/pagesPerChunk) <= a.lastChunk && !a.run(end).startsArena && a.run(end).state == state {
		a.unfile(end)
		end += page(a.run(end).pages)
	}
	a.file(first, int(end-first), state)
}

func (a *pageAllocator) mark(first page, pages int, state runState) {
	head, tail := a.run(first), a.run(first+page(pages)-1)
	head.pages, head.state = uint32(pages), state
	tail.first, tail.state = first, state
}

func (a *pageAllocator) file(first page, pages int, state runState) {
	a.mark(first, pages, state)
	runs := a.runsIn(state)
	runs.bins[binOf(pages)].push(a, first)
	runs.pages += pages
}

func (a *pageAllocator) unfile(first page) {
	r := a.run(first)
	runs := a.runsIn(r.state)
	runs.bins[binOf(int(r.pages))].remove(a, first)
	runs.pages -= int(r.pages)
}

func (a *pageAllocator) runsIn(state runState) *freeRuns {
	if state == dirty {
		return &a.dirty
	}
	return &a.clean
}

// mapArena maps room for at least the given pages, followed by their records, as one clean run.
func (a *pageAllocator) mapArena(pages int) page {
	const recordsSize = int(unsafe.Sizeof([pagesPerChunk]run{}))
	chunks := (pages + pagesPerChunk - 1) / pagesPerChunk
	if a.lastChunk+chunks >= maxChunks {
		panic(ErrExhausted)
	}
	arena, err := mapMemory(chunks * (chunkSize + recordsSize))
	if err != nil {
		panic(fmt.Errorf("%w: %w", ErrExhausted, err))
	}
	a.mappings = append(a.mappings, arena)

	first := page((a.lastChunk + 1) * pagesPerChunk)
	records := arena[chunks*chunkSize:]
	for i := range chunks {
		a.lastChunk++
		a.records[a.lastChunk] = (*[pagesPerChunk]run)(unsafe.Pointer(&records[i*recordsSize]))
		a.chunks[a.lastChunk].Store((*[chunkSize]byte)(arena[i*chunkSize:]))
	}
	a.run(first).startsArena = true
	a.file(first, chunks*pagesPerChunk, clean)
	return first
}

func (a *pageAllocator) unmapAll() error {
	var errs []error
	for _, arena := range a.mappings {
		errs = append(errs, unmapMemory(arena))
	}
	a.mappings = nil
	return errors.Join(errs...)
}

func (a *pageAllocator) trim() error {
	for {
		first, pages := a.takeUnneeded()
		if first == 0 {
			return nil
		}
		if err := a.cleanse(first, pages); err != nil {
			return err
		}
	}
}

func (a *pageAllocator) cleanse(first page, pages int) error {
	err := a.release(first, pages)
	a.resident.Add(-int64(pages))
	a.giveBack(first, clean)
	return err
}

// takeSurplus takes some of the dirty pages beyond a number, if there are any.
func (a *pageAllocator) takeSurplus(keep int) (page, int) {
	a.mu.Lock()
	defer a.mu.Unlock()
	if a.dirty.pages <= keep {
		return 0, 0
	}
	return a.takeDirty(trimPages)
}

// takeDirty takes up to so many pages of the shortest dirty run, which is the least likely to be of use.
func (a *pageAllocator) takeDirty(most int) (page, int) {
	first := a.dirty.find(a, 1)
	pages := min(int(a.run(first).pages), most)
	a.unneeded = max(0, a.unneeded-pages)
	a.take(first, pages)
	return first, pages
}

// takeUnneeded takes the next pages for trim to release. Having none, it starts a new period.
func (a *pageAllocator) takeUnneeded() (page, int) {
	a.mu.Lock()
	defer a.mu.Unlock()
	if a.unneeded == 0 {
		a.unneeded = a.dirty.pages
		return 0, 0
	}
	return a.takeDirty(min(a.unneeded, trimPages))
}

// release gives the system those of its own pages, which may be larger than ours, that lie within a run.
func (a *pageAllocator) release(first page, pages int) error {
	systemPage := page(max(1, os.Getpagesize()/PageSize))
	end := (first + page(pages)) &^ (systemPage - 1)
	first = (first + systemPage - 1) &^ (systemPage - 1)
	if first >= end {
		return nil
	}
	chunk := a.chunks[first/pagesPerChunk].Load()
	return releaseMemory(unsafe.Slice(&chunk[first%pagesPerChunk*PageSize], int(end-first)*PageSize))
}
