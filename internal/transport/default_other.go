//go:build !linux

package transport

// New returns the fastest transport that the system has.
func New(opts Options) (Transport, error) { return NewPortable(opts) }
