package server

import (
	"errors"
	"net/netip"
	"sync"
	"time"
)

// Within one window, so many visitors' logins may fail from each of so many networks.
const (
	failureWindow = time.Minute
	maxFailures   = 10
	maxFailers    = 256
)

// ErrTooManyTries refuses a visitor's login without a look at the password.
var ErrTooManyTries = errors.New("too many sign-ins have failed; try again in a minute")

// attempts bound how fast visitors can guess passwords, whichever page asks for them.
type attempts struct {
	mu          sync.Mutex
	failures    map[netip.Prefix]int
	windowStart time.Time
}

// try calls logIn unless too many have failed. Attempts take turns, so that many at once cannot pass the limit.
func (a *attempts) try(from netip.Addr, now time.Time, logIn func() error) error {
	a.mu.Lock()
	defer a.mu.Unlock()
	if a.failures == nil || now.Sub(a.windowStart) >= failureWindow {
		a.failures, a.windowStart = map[netip.Prefix]int{}, now
	}
	network, _ := from.Prefix(min(from.BitLen(), 64)) // one host may have a whole IPv6 network
	if failed := a.failures[network]; failed >= maxFailures || failed == 0 && len(a.failures) >= maxFailers {
		return ErrTooManyTries
	}
	err := logIn()
	if err != nil {
		a.failures[network]++
	}
	return err
}
