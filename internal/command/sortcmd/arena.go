package sortcmd

// An arena keeps many short strings in few objects.
type arena struct{ chunk []byte }

const minChunk, maxChunk = 256, 1 << 20

// join returns a copy of the parts, one after another. It is never nil.
func (a *arena) join(parts ...[]byte) []byte {
	size := 0
	for _, part := range parts {
		size += len(part)
	}
	if size >= cap(a.chunk)-len(a.chunk) {
		a.chunk = make([]byte, 0, max(size, minChunk, min(2*cap(a.chunk), maxChunk)))
	}
	start := len(a.chunk)
	for _, part := range parts {
		a.chunk = append(a.chunk, part...)
	}
	return a.chunk[start:]
}
