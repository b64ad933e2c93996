// The race detector makes a sync.Pool drop what it is given, and the check of declared keys allocates.
//go:build !race && !memcheck

package server

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestATypicalScriptAllocatesOnlyItsStrings(t *testing.T) {
	const repeats = 200
	d := start(t, Options{}).openSession(t)
	d.exchange(encode("SCRIPT", "LOAD", takeScript) + encode("SET", "stock", "1000000"))
	requests := strings.Repeat(encode("EVALSHA", nameOf(takeScript), "1", "stock", "1"), repeats)
	allocations := testing.AllocsPerRun(3, func() {
		d.output = d.output[:0]
		d.feed(requests)
	})
	require.Equal(t, "$6\r\n999200\r\n", d.exchange(encode("GET", "stock")))
	require.Less(t, allocations, 2.5*repeats) // its arguments, and the reply to GET
}
