package keyspace

import (
	"sync"

	"github.com/sorrel-db/sorrel/internal/mem"
	"github.com/sorrel-db/sorrel/internal/rdb"
	"github.com/sorrel-db/sorrel/internal/value"
)

// An image is a large value that a cut has frozen and not yet written. It goes with the
// value's root, not its key, so a rename or a move needs no care.
type image struct {
	// mu is held by the walker for one step, or by a command for as long as it edits the value.
	mu      sync.Mutex
	cell    value.Cell // the writer's; its Image is nil once the value is thawed
	write   value.Writer
	kind    value.Kind
	orphan  bool  // no key has the value any more; guarded by images.mu
	excused int64 // the bytes of an orphan
}

// images finds the image of a root. That of a value which is being edited is not
// listed, since the root may be freed, and its block be another value's at once.
type images struct {
	mu     sync.Mutex
	byRoot map[mem.Ref]*image
}

// editor is a transaction's hold on the images of the values that its command edits.
type editor struct {
	cut    *Cut
	images []*image // in step with Env.Frozen
	scribe *scribe
}

// freeze is for a value that nobody is editing.
func (ims *images) freeze(t *value.Type, c *value.Cell, as rdb.Type, shelf value.Shelf) *image {
	im := &image{kind: t.Kind}
	im.cell.Root, im.cell.Image = c.Root, value.NewImage(shelf, &im.cell)
	c.Image = im.cell.Image
	im.write, c.Image = t.Freeze(c, as), nil
	ims.list(im)
	return im
}

func (ims *images) list(im *image) {
	ims.mu.Lock()
	defer ims.mu.Unlock()
	if ims.byRoot == nil {
		ims.byRoot = map[mem.Ref]*image{}
	}
	ims.byRoot[im.cell.Root] = im
}

// take unlists the image of a root, and returns it or nil.
func (ims *images) take(root mem.Ref, orphaned bool, excused int64) *image {
	ims.mu.Lock()
	defer ims.mu.Unlock()
	im := ims.byRoot[root]
	if im != nil {
		delete(ims.byRoot, root)
		im.orphan, im.excused = orphaned, excused
	}
	return im
}

// thaw frees an image, and its value too if that was deleted meanwhile.
func (ims *images) thaw(ks *Keyspace, im *image) {
	cache := ks.heap.NewCache()
	defer cache.Drain()
	im.mu.Lock()
	defer im.mu.Unlock()
	im.cell.Image.Free(cache)
	im.cell.Image = nil

	ims.mu.Lock()
	defer ims.mu.Unlock()
	if root := im.cell.Root; im.orphan {
		ks.reclaimLater(garbage{holdings: holdings{root: root, kind: im.kind}, bytes: im.excused})
	} else if ims.byRoot[root] == im {
		delete(ims.byRoot, root)
	}
}

// handOver reports whether a root that has lost its key is frozen. If so, the cut frees it,
// and until then some bytes are excused from the memory limit.
func (ks *Keyspace) handOver(root mem.Ref, excused int64) bool {
	if c := ks.cut.Load(); c == nil || c.images.take(root, true, excused) == nil {
		return false
	}
	ks.heap.Excuse(excused)
	return true
}

// holdImage precedes changes to a cell. If its value is frozen, they then keep what the cut needs.
func (tx *Tx) holdImage(cell *value.Cell) {
	c := tx.ks.cut.Load()
	if c == nil || cell.Root == 0 {
		return
	}
	im := c.images.take(cell.Root, false, 0)
	if im == nil {
		return
	}
	if im.mu.Lock(); im.cell.Image == nil {
		im.mu.Unlock()
		return
	}
	ed := &tx.editor
	if len(ed.images) == 0 {
		ed.cut, ed.scribe = c, c.scribe()
		tx.env.Aside = &ed.scribe.Encoder
	}
	cell.Image = im.cell.Image
	ed.images, tx.env.Frozen = append(ed.images, im), append(tx.env.Frozen, cell)
}

// releaseImages gives the walker back the images that were held after the first few.
func (tx *Tx) releaseImages(kept int) {
	ed, env := &tx.editor, tx.env
	if len(ed.images) == kept {
		return
	}
	for i, im := range ed.images[kept:] {
		cell := env.Frozen[kept+i]
		if im.cell.Root, cell.Image = cell.Root, nil; cell.Root != 0 {
			ed.cut.images.list(im)
		}
		im.mu.Unlock()
	}
	clear(ed.images[kept:])
	if ed.images, env.Frozen = ed.images[:kept], env.Frozen[:kept]; kept == 0 {
		ed.cut.dismiss(ed.scribe)
		ed.cut, ed.scribe, env.Aside = nil, nil, nil
	}
}
