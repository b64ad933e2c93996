package mem

// Excuse adds to the memory in use that a limit should leave out, or takes from it.
func (h *Heap) Excuse(bytes int64) { h.excused.Add(bytes) }

// Excused returns how much of Used a limit should leave out.
func (h *Heap) Excused() int64 { return h.excused.Load() }

// Bequeathed returns how much of Used is in blocks that only borrowers still have.
func (h *Heap) Bequeathed() int64 { return h.loans.bequeathed.Load() }
