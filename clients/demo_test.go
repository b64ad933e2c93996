//go:build unix

package clients

import (
	"bufio"
	"bytes"
	"fmt"
	"os/exec"
	"strings"
	"syscall"
	"testing"

	"github.com/stretchr/testify/require"
)

// A demo is the servers of "sorrel demo".
type demo struct {
	addrs map[string][]string // by kind
	pids  map[string]int      // by address
	lines *bufio.Scanner
}

// startDemo returns once the six servers have been started, and stops them when the test ends.
func startDemo(t *testing.T, name string) demo {
	t.Helper()
	if version, _ := exec.Command(*program, "--version").Output(); !bytes.HasPrefix(version, []byte("Sorrel")) {
		t.Skip("only Sorrel has the demo")
	}
	cmd := exec.Command(*program, "demo", name)
	out, err := cmd.StdoutPipe()
	require.NoError(t, err)
	require.NoError(t, cmd.Start())
	t.Cleanup(func() {
		require.NoError(t, cmd.Process.Signal(syscall.SIGTERM))
		require.NoError(t, cmd.Wait())
	})
	d := demo{map[string][]string{}, map[string]int{}, bufio.NewScanner(out)}
	for len(d.pids) < 6 {
		var kind, addr string
		var pid int
		if _, err := fmt.Sscanf(d.await(t, " pid "), "%s %s pid %d", &kind, &addr, &pid); err == nil {
			d.addrs[kind], d.pids[addr] = append(d.addrs[kind], addr), pid
		}
	}
	return d
}

// await returns the next line of output that has a text.
func (d demo) await(t *testing.T, text string) string {
	t.Helper()
	for d.lines.Scan() {
		if line := d.lines.Text(); strings.Contains(line, text) {
			return line
		}
	}
	t.Fatalf("the demo ended before it said %q", text)
	return ""
}

func (d demo) kill(t *testing.T, addr string) {
	t.Helper()
	require.Contains(t, d.pids, addr)
	require.NoError(t, syscall.Kill(d.pids[addr], syscall.SIGKILL))
}
