// Package await lets any number of clients wait for tests to pass, without a goroutine each.
// Whoever changes what the tests look at has them all tried again.
package await

import "sync"

// A Set is safe for concurrent use. Its zero value is empty.
type Set struct {
	mu  sync.Mutex
	all map[*waiter]struct{}
}

type waiter struct {
	test func() bool
	end  func()
}

// When calls end, from any goroutine, once a test passes. It is tried now, and at each Check.
// Neither function may block, and end may be called twice.
func (s *Set) When(test func() bool, end func()) (cancel func()) {
	w := &waiter{test, end}
	s.mu.Lock()
	if s.all == nil {
		s.all = map[*waiter]struct{}{}
	}
	s.all[w] = struct{}{}
	s.mu.Unlock()
	if test() {
		end()
	}
	return func() {
		s.mu.Lock()
		defer s.mu.Unlock()
		delete(s.all, w)
	}
}

// Check ends the waits whose tests pass. The caller holds no lock that a test takes.
func (s *Set) Check() {
	var ready []*waiter
	s.mu.Lock()
	for w := range s.all {
		if w.test() {
			ready = append(ready, w)
			delete(s.all, w)
		}
	}
	s.mu.Unlock()
	for _, w := range ready {
		w.end()
	}
}
