//go:build unix

package cli

import (
	"flag"
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/cockroachdb/datadriven"
	"github.com/stretchr/testify/require"

	"github.com/sorrel-db/sorrel/internal/peer"
)

// The files in testdata hold what redis-cli prints when it talks to Redis. Sorrel's client must print
// the same when it talks to Sorrel. With SORREL_PEERS set they are checked, or with -rewrite recorded.
//
//	run [formats|terminal]   each line is the arguments of one run, and after "<" its input
//	type [args=(...)]        each line is typed at the prompt
func TestRecorded(t *testing.T) {
	for _, file := range []string{"testdata/formats", "testdata/options", "testdata/terminal"} {
		t.Run(file+"/redis-cli", func(t *testing.T) {
			if os.Getenv(peer.FolderEnv) == "" {
				t.Skip(peer.FolderEnv + " is not set")
			}
			path, err := peer.Find("redis-cli")
			require.NoError(t, err)
			server, err := peer.Start(peer.Redis)
			require.NoError(t, err)
			defer func() { require.NoError(t, server.Stop()) }()
			datadriven.RunTest(t, file, subject{path, server.Addr}.play)
		})
		t.Run(file+"/sorrel", func(t *testing.T) {
			if flag.Lookup("rewrite").Value.String() == "true" {
				t.Skip("only redis-cli is recorded")
			}
			addr, _ := serve(t, "")
			datadriven.RunTest(t, file, subject{addr: addr}.play)
		})
	}
}

// A subject is a client, which is this one if it has no path, and its server.
type subject struct{ path, addr string }

func (s subject) play(t *testing.T, d *datadriven.TestData) string {
	t.Helper()
	if d.Cmd == "type" {
		return s.typeLines(t, d)
	}
	formats := [][]string{nil}
	if d.HasArg("formats") {
		formats = [][]string{{"--raw"}, {"--no-raw"}, {"--csv"}, {"--json"}}
	}
	var text strings.Builder
	for line := range strings.SplitSeq(d.Input, "\n") {
		args, err := splitLine(strings.ReplaceAll(line, "ADDRESS", s.addr))
		require.NoError(t, err)
		var input string
		if i := slices.Index(args, "<"); i >= 0 {
			args, input = args[:i], args[i+1]
		}
		text.WriteString(line + "\n")
		for _, format := range formats {
			got := s.run(t, at(s.addr, slices.Concat(format, args)...), input, d.HasArg("terminal"))
			if text.WriteString("    " + quote(got.stdout)); got.stderr != "" {
				text.WriteString(" stderr " + quote(got.stderr))
			}
			if got.status != 0 {
				fmt.Fprintf(&text, " exit %d", got.status)
			}
			text.WriteString("\n")
		}
	}
	return text.String()
}

func (s subject) run(t *testing.T, args []string, input string, onTerminal bool) outcome {
	t.Helper()
	switch {
	case onTerminal:
		return onScreen(t, program(t, s.path, args)).end()
	case s.path == "":
		return runWith(input, args)
	}
	var stdout, stderr strings.Builder
	cmd := program(t, s.path, args)
	cmd.Stdin, cmd.Stdout, cmd.Stderr = strings.NewReader(input), &stdout, &stderr
	require.NoError(t, cmd.Start())
	_ = cmd.Wait() // the status says it all
	return outcome{stdout.String(), stderr.String(), cmd.ProcessState.ExitCode()}
}

// typeLines uses a terminal without line editing, which each client draws in its own way.
func (s subject) typeLines(t *testing.T, d *datadriven.TestData) string {
	t.Helper()
	var args []string
	d.MaybeScanArgs(t, "args", &args)
	user := onScreen(t, program(t, s.path, at(s.addr, args...), "TERM=dumb"))
	for line := range strings.SplitSeq(d.Input+"\nquit", "\n") {
		user.expect(s.addr, "> ")
		user.press(line + "\n")
	}
	got := user.end()
	require.Zero(t, got.status)
	return strings.ReplaceAll(got.stdout, s.addr, "ADDRESS")
}
