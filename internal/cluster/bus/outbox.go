package bus

import "sync"

// itemCost is about what a waiting item takes besides its bytes.
const itemCost = 32

// An Outbox is a bounded queue for one sender, which takes all of it at a time. It is safe for concurrent use.
type Outbox[Item any] struct {
	filled chan struct{}

	mu    sync.Mutex
	items []Item
	bytes int64
}

// NewOutbox returns an empty one.
func NewOutbox[Item any]() *Outbox[Item] { return &Outbox[Item]{filled: make(chan struct{}, 1)} }

// Put reports false if an item of so many bytes was dropped. An empty outbox takes one of any size.
func (o *Outbox[Item]) Put(item Item, size int, limit int64) bool {
	o.mu.Lock()
	defer o.mu.Unlock()
	cost := int64(size + itemCost)
	if o.bytes > 0 && o.bytes+cost > limit {
		return false
	}
	o.items, o.bytes = append(o.items, item), o.bytes+cost
	select {
	case o.filled <- struct{}{}:
	default:
	}
	return true
}

// Filled has a token if anything has been put since the last was received.
func (o *Outbox[Item]) Filled() <-chan struct{} { return o.filled }

// Take empties the outbox.
func (o *Outbox[Item]) Take() (items []Item) {
	o.mu.Lock()
	defer o.mu.Unlock()
	items, o.items, o.bytes = o.items, nil, 0
	return items
}

func (o *Outbox[Item]) size() int64 {
	o.mu.Lock()
	defer o.mu.Unlock()
	return o.bytes
}
