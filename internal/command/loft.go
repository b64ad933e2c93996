package command

import (
	"sync"
	"weak"
)

// A Loft has the scratch memory of the last large command, until Go next collects. A sync.Pool would have one for each
// processor, and a long job moves between them: each that it filled would cause the collections that drop the others.
type Loft[T any] struct {
	mu   sync.Mutex
	last weak.Pointer[T]
}

// Take returns what was kept, or else a new T.
func (l *Loft[T]) Take() *T {
	l.mu.Lock()
	defer l.mu.Unlock()
	kept := l.last.Value()
	if l.last = (weak.Pointer[T]{}); kept == nil {
		return new(T)
	}
	return kept
}

// Keep leaves a T for the next Take.
func (l *Loft[T]) Keep(scratch *T) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.last = weak.Make(scratch)
}
