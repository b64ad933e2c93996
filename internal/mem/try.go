package mem

import "errors"

// Try runs work that can be left for later, and reports false if [ErrExhausted] cut it short.
func Try(work func()) (done bool) {
	defer func() {
		if cause := recover(); cause != nil {
			if err, ok := cause.(error); !ok || !errors.Is(err, ErrExhausted) {
				panic(cause)
			}
		}
	}()
	work()
	return true
}
