package hll

import "github.com/sorrel-db/sorrel/internal/value"

// An outcome is how an attempt to raise a sparse register ended. Only the first can have changed it.
type outcome int

const (
	raised   outcome = iota // or it was high enough
	outgrown                // the sketch must become dense first
	damaged                 // the runs end before the register
)

// A sparseEditor raises registers of a sparse sketch.
//
// Registers can be coded as runs in many ways. Redis's depends on the order of
// the changes, each of which splits one run and tidies up only close to it. This does the same.
type sparseEditor struct {
	*value.Cell
	resume    place      // where the search for the next register can start, if that is a later one
	landmarks *landmarks // may be nil
}

func (e *sparseEditor) runs() []byte { return e.Packed[headerSize:] }

func (e *sparseEditor) raise(index int, rank uint8) outcome {
	if rank > maxSparseRank {
		return outgrown
	}
	runs := e.runs()
	p, before := seek(runs, e.resume, index)
	if p.at == before && before > 0 {
		p, before = seek(runs, place{}, index)
	}
	e.Spend(p.at - e.resume.at)
	if p.at == len(runs) {
		return damaged
	}
	if before < p.at {
		previous, _ := readRun(runs, before)
		e.resume = place{before, p.first - previous.length}
	}
	old, end := readRun(runs, p.at)
	if old.rank >= rank {
		return raised
	}

	var buf [2*maxRunSize + 1]byte
	parts := run{old.rank, index - p.first}.appendTo(buf[:0])
	parts = run{rank, 1}.appendTo(parts)
	parts = run{old.rank, p.first + old.length - index - 1}.appendTo(parts)
	if growth := len(parts) - (end - p.at); growth > 0 && int64(len(e.Packed)+growth) > e.Limits.HLLSparseBytes {
		return outgrown
	}
	e.replace(p.at, end, parts)
	e.coalesce(before)
	markStale(e.Cell)
	return raised
}

func (e *sparseEditor) replace(from, to int, runs []byte) {
	e.Spend(len(e.runs()) - to)
	e.landmarks.replaced(from, to, len(runs))
	copy(e.Splice(headerSize+from, to-from, len(runs)), runs)
}

// coalesce joins neighbours of one rank, for a few steps from an offset.
func (e *sparseEditor) coalesce(at int) {
	const steps = 5
	for range steps {
		runs := e.runs()
		if at+1 >= len(runs) {
			return
		}
		r, next := readRun(runs, at)
		if r.rank > 0 {
			if after, end := readRun(runs, next); after.rank == r.rank && r.length+after.length <= maxRankedRun {
				var buf [1]byte
				e.replace(at, end, run{r.rank, r.length + after.length}.appendTo(buf[:0]))
				continue
			}
		}
		at = next
	}
}

// MakeDense converts a sketch that is sparse. It reports false, and changes nothing, if that is damaged.
func MakeDense(c *value.Cell) (ok bool) {
	if IsDense(c.Packed) {
		return true
	}
	c.Spend(ReadCost(c.Packed))
	var u Union
	if ok = u.Include(c.Packed); ok {
		u.storeDense(c)
	}
	return ok
}
