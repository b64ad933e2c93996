//go:build unix

package cli

import "golang.org/x/sys/unix"

const listening = "Reading messages... (press Ctrl-C to quit or any key to type command)"

// keyIsWaiting uses select, since the poll of macOS does not work on terminals.
func keyIsWaiting() bool {
	var readable unix.FdSet
	readable.Set(unix.Stdin)
	ready, err := unix.Select(unix.Stdin+1, &readable, nil, nil, &unix.Timeval{})
	return err == nil && ready > 0
}
