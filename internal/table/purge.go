package table

import "github.com/sorrel-db/sorrel/internal/mem"

// Purge is Clear for items that own nothing but their blocks, which it frees too.
func (t *Table) Purge(c *mem.Cache) {
	dir, chute := t.directory(), mem.Chute{Cache: c}
	for hash := Hash(0); dir != 0 && hash < End; {
		seg := dir.segmentOf(c.Heap(), hash)
		hash += seg.span()
		for _, slot := range seg.slots(c.Heap()) {
			chute.Add(slot.Ref())
		}
	}
	chute.Flush()
	t.Clear(c)
}
