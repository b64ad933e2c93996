//go:build !memcheck

package mem

// Checked reports whether this build checks every use of a block.
const Checked = false

type checker struct{}

func (*checker) allocated(*Heap, Ref, int) {}
func (*checker) freed(*Heap, Ref, int)     {}
func (*checker) access(Ref, int)           {}
func (*checker) leaks() error              { return nil }
