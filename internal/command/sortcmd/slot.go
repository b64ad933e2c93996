package sortcmd

import (
	"bytes"

	"github.com/sorrel-db/sorrel/internal/resp"
	"github.com/sorrel-db/sorrel/internal/slot"
)

// checkSlots refuses, in a cluster, a pattern that may name a key in another slot than the source's.
func (o *options) checkSlots(source slot.Slot) error {
	const denied = "ERR %s option of SORT denied in Cluster mode when keys formed by the pattern may be in different slots."
	if o.by.namesKey && !o.by.staysIn(source) {
		return resp.Errorf(denied, "BY")
	}
	for _, p := range o.gets {
		if !p.isElement && !p.staysIn(source) {
			return resp.Errorf(denied, "GET")
		}
	}
	return nil
}

// staysIn reports whether the slot is decided before any wildcard. Like Redis, it counts those of globs too.
func (p *pattern) staysIn(s slot.Slot) bool {
	fixed := p.prefix
	if wild := bytes.IndexAny(fixed, `?[\`); wild >= 0 {
		fixed = fixed[:wild]
	}
	isWhole := !p.namesKey && len(fixed) == len(p.prefix)
	return (isWhole || len(slot.Tag(fixed)) < len(fixed)) && slot.Of(fixed) == s
}
