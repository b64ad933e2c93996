//go:build memcheck

package mem

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestCheckerCatchesMisuse(t *testing.T) {
	h := NewHeap()
	c := h.NewCache()
	ref := c.Alloc(40)
	stale := h.Bytes(ref, 40)
	assert.Panics(t, func() { h.Bytes(ref, 41) }, "overrun")
	assert.Panics(t, func() { c.Free(ref, 80) }, "wrong size")
	c.Free(ref, 40)
	assert.EqualValues(t, freedPoison, stale[39])
	assert.Panics(t, func() { h.Bytes(ref, 1) }, "use after free")
	assert.Panics(t, func() { c.Free(ref, 40) }, "double free")
	c.Alloc(40)
	assert.EqualError(t, h.Close(), "mem: 1 blocks leaked")
}
