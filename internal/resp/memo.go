package resp

import (
	"bytes"
	"sync"
)

// Memos keep replies that never change, as they were first encoded in each protocol.
// The zero value is empty, and it is safe for concurrent use.
type Memos[Key comparable] struct {
	mu      sync.RWMutex
	encoded [RESP3 - RESP2 + 1]map[Key][]byte
}

// Write gives w the replies that compose would write, which it calls only if it has not kept them under the key.
// It returns their size. The caller bounds the number of keys.
func (m *Memos[Key]) Write(w *Writer, key Key, compose func(*Writer)) int {
	if w.Values != nil {
		compose(w)
		return 0
	}
	kept := &m.encoded[w.Protocol-RESP2]
	m.mu.RLock()
	encoded, known := (*kept)[key]
	m.mu.RUnlock()
	if !known {
		encoded = w.encodeAside(compose)
		m.mu.Lock()
		if *kept == nil {
			*kept = map[Key][]byte{}
		}
		(*kept)[key] = encoded
		m.mu.Unlock()
	}
	w.raw(encoded)
	return len(encoded)
}

func (w *Writer) encodeAside(compose func(*Writer)) []byte {
	aside := NewWriter(w.Pool())
	defer aside.Truncate(0)
	aside.Protocol = w.Protocol
	compose(&aside)
	return bytes.Join(aside.Front(nil, aside.Len()), nil)
}
