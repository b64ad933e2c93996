package bus

import "sync"

// An outbox is the frames that wait for one link. It is safe for concurrent use.
type outbox struct {
	filled chan struct{}

	mu     sync.Mutex
	frames [][]byte
	bytes  int64
}

// FrameCost is about what a frame takes besides its bytes.
const FrameCost = 32

func newOutbox() *outbox { return &outbox{filled: make(chan struct{}, 1)} }

// put reports false if the frame was dropped. An empty outbox takes one of any size.
func (o *outbox) put(frame []byte, limit int64) bool {
	o.mu.Lock()
	defer o.mu.Unlock()
	cost := int64(len(frame) + FrameCost)
	if o.bytes > 0 && o.bytes+cost > limit {
		return false
	}
	o.frames, o.bytes = append(o.frames, frame), o.bytes+cost
	o.signal()
	return true
}

func (o *outbox) signal() {
	select {
	case o.filled <- struct{}{}:
	default:
	}
}

func (o *outbox) take() (frames [][]byte) {
	o.mu.Lock()
	defer o.mu.Unlock()
	frames, o.frames, o.bytes = o.frames, nil, 0
	return frames
}

func (o *outbox) size() int64 {
	o.mu.Lock()
	defer o.mu.Unlock()
	return o.bytes
}
