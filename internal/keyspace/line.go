package keyspace

// A Line is a sort of waiter that all want the same of their one key, so that if one must go on
// waiting, so must those behind it. While a queue holds no other sort, a write tries it only that far,
// and only its first waiter is told of an expiry or has to watch the clock. So the cost of
// a hand-over does not grow with the queue.
type Line uint8

// The lines.
const (
	NoLine Line = iota
	ForLock
	ForDueMillis
	ForDueSeconds
)

// HoldLine is for a waiter's Serve, when it has looked at its key and must go on waiting.
func (tx *Tx) HoldLine() { tx.lineHeld = true }

// IsPromised reports whether a key that is missing is owed to somebody who waits for it to go. They are then served at the End.
func (tx *Tx) IsPromised(k Key) bool {
	tx.visit(k.position().shard())
	defer tx.depart()
	s := &tx.ks.shards[k.position().shard()]
	if len(s.waiting) == 0 {
		return false
	}
	if q := s.findQueue(k.In(tx.dbOf(k))); q != nil && q.serveMissing > 0 {
		for p := q.first; p != nil; p = p.next {
			if p.waiter.ServeMissing && p.waiter.state.Load() == waiting {
				tx.stirred = true
				return true
			}
		}
	}
	return false
}

// giveUp is leave for a waiter that may not have been served. If it led a line, the next takes over its watch.
func (s *shard) giveUp(p *place) {
	led := p.queue != nil && p.prev == nil && p.waiter.Line != NoLine
	if s.leave(p); led && p.next != nil {
		p.next.waiter.Poke()
	}
}
