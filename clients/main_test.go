package clients

import (
	"context"
	"flag"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"testing"
	"time"

	"github.com/redis/go-redis/v9"
	"github.com/stretchr/testify/require"

	"github.com/sorrel-db/sorrel/internal/peer"
)

const (
	// librariesEnv names the environment variable that holds the folder of scripts/clients.
	librariesEnv = "SORREL_CLIENTS"
	// patience bounds every wait. Only a test that fails waits so long.
	patience = time.Minute
	poll     = 5 * time.Millisecond
)

var program = flag.String("server", "", "the `program` to test: a path, or a name in $"+peer.FolderEnv+" (default: build Sorrel)")

func TestMain(m *testing.M) {
	flag.Parse()
	if err := runWithProgram(m); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}

func runWithProgram(m *testing.M) error {
	if *program == "" {
		folder, err := os.MkdirTemp("", "sorrel-clients-")
		if err != nil {
			return err
		}
		defer func() { _ = os.RemoveAll(folder) }()
		*program = filepath.Join(folder, "sorrel")
		if out, err := exec.Command("go", "build", "-C", "..", "-o", *program, "./cmd/sorrel").CombinedOutput(); err != nil {
			return fmt.Errorf("build Sorrel: %w\n%s", err, out)
		}
	}
	m.Run()
	return nil
}

// launch runs a server until the test ends.
func launch(tb testing.TB, cpus []int, program string, args ...string) *peer.Process {
	tb.Helper()
	server, err := peer.StartOn(cpus, program, args...)
	require.NoError(tb, err)
	tb.Cleanup(func() {
		if tb.Failed() {
			tb.Logf("the server's log:\n%s", server.Log())
		}
		require.NoError(tb, server.Stop())
	})
	return server
}

// start gives a test a server of its own, with the append-only file on, and returns its address.
func start(t *testing.T) string {
	t.Helper()
	t.Parallel()
	return launch(t, nil, *program, "--appendonly", "yes").Addr
}

// dial returns a go-redis client that hides no failure by trying again.
func dial(t *testing.T, options redis.Options) *redis.Client {
	t.Helper()
	options.MaxRetries, options.ReadTimeout = -1, patience
	client := redis.NewClient(&options)
	t.Cleanup(func() { _ = client.Close() })
	return client
}

// result returns the value of a go-redis command that must succeed.
func result[T any](t *testing.T, command interface{ Result() (T, error) }) T {
	t.Helper()
	value, err := command.Result()
	require.NoError(t, err)
	return value
}

func receive[T any](t *testing.T, from <-chan T) (value T) {
	t.Helper()
	select {
	case value = <-from:
	case <-time.After(patience):
		t.Fatal("nothing came")
	}
	return value
}

// libraries returns the folder of the libraries that are not in Go.
func libraries(tb testing.TB) string {
	tb.Helper()
	folder := os.Getenv(librariesEnv)
	if folder == "" {
		tb.Skipf("needs the libraries: export %s=$(scripts/clients)", librariesEnv)
	}
	return folder
}

// interpret runs a program that finds the server through its environment, and must succeed.
func interpret(tb testing.TB, addr string, limit time.Duration, interpreter string, args ...string) {
	tb.Helper()
	host, port, err := net.SplitHostPort(addr)
	require.NoError(tb, err)
	ctx, cancel := context.WithTimeout(tb.Context(), limit)
	defer cancel()
	cmd := exec.CommandContext(ctx, interpreter, args...)
	cmd.Env = append(os.Environ(), "SERVER_HOST="+host, "SERVER_PORT="+port, "NODE_PATH="+filepath.Join(libraries(tb), "node_modules"))
	cmd.WaitDelay = time.Second
	out, err := cmd.CombinedOutput()
	require.NoError(tb, err, "%s", out)
}
