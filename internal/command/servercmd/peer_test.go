package servercmd_test

import (
	"bufio"
	"io"
	"net"
	"os/exec"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/sorrel-db/sorrel"
	"github.com/sorrel-db/sorrel/internal/command/commandtest"
	"github.com/sorrel-db/sorrel/internal/peer"
	"github.com/sorrel-db/sorrel/internal/peer/peertest"
)

func TestOnlyTheExceptedCommandsAreMissing(t *testing.T) {
	redis, ours := commandtest.Dial(t, peertest.Start(t, peer.Redis).Addr), connect(t, sorrel.Options{})
	list := func(c commandtest.Client, filter ...string) (names []string) {
		for _, name := range c.Ask(append([]string{"COMMAND", "LIST"}, filter...)...).Elems {
			names = append(names, name.Text)
		}
		return names
	}
	excepted := slices.Concat(
		list(redis, "FILTERBY", "ACLCAT", "array"),
		list(redis, "FILTERBY", "MODULE", "vectorset"),
	)
	present := list(ours)
	require.ElementsMatch(t, excepted, slices.DeleteFunc(list(redis), func(name string) bool { return slices.Contains(present, name) }))
}

func TestRedisCLIModes(t *testing.T) {
	peertest.Require(t)
	program, err := peer.Find("redis-cli")
	require.NoError(t, err)
	addr := commandtest.Start(t, sorrel.Options{Config: "maxmemory-policy allkeys-lfu\nlfu-log-factor 0"}).Addr()
	host, port, _ := net.SplitHostPort(addr)
	cli := func(args ...string) *exec.Cmd {
		return exec.CommandContext(t.Context(), program, append([]string{"-h", host, "-p", port}, args...)...)
	}
	run := func(cmd *exec.Cmd) string {
		output, err := cmd.CombinedOutput()
		require.NoError(t, err, "%s", output)
		return string(output)
	}

	pipe := cli("--pipe")
	pipe.Stdin = strings.NewReader("SET long " + strings.Repeat("v", 5000) + "\r\nSET hot v\r\nRPUSH list a b c\r\n" + strings.Repeat("GET hot\r\n", 50))
	assert.Contains(t, run(pipe), "errors: 0, replies: 53")
	assert.ElementsMatch(t, []string{"long", "hot", "list"}, strings.Fields(run(cli("--scan"))))
	assert.Regexp(t, `(?s)summary.*?hot key found with counter: 5\d\skeyname: "hot"`, run(cli("--hotkeys")))
	assert.Regexp(t, `Biggest +string found "long" has 5000 bytes`, run(cli("--bigkeys")))
	assert.Regexp(t, `Biggest +string found "long" has 5\d\d\d bytes`, run(cli("--memkeys")))

	// It runs until it is stopped, and prints only as its buffer fills.
	stat := cli("--stat", "-i", "0.001")
	output, err := stat.StdoutPipe()
	require.NoError(t, err)
	require.NoError(t, stat.Start())
	assert.True(t, regexp.MustCompile(`\n3 +[\d.]+[KM] +\d +0 +\d+ \(\+\d+\) +\d+`).MatchReader(bufio.NewReader(io.LimitReader(output, 4096))))
	require.NoError(t, stat.Process.Kill())
	require.Error(t, stat.Wait())
}
