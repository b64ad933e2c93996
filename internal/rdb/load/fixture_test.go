package load_test

import (
	"encoding/json"
	"flag"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/sorrel-db/sorrel"
	"github.com/sorrel-db/sorrel/internal/command/commandtest"
	"github.com/sorrel-db/sorrel/internal/peer"
	"github.com/sorrel-db/sorrel/internal/peer/peertest"
	"github.com/sorrel-db/sorrel/internal/rdb/rdbtest"
)

var writer = flag.String("writer", "", "rewrite the chosen fixture with the server at this path")

// serve starts Sorrel on a snapshot.
func serve(t *testing.T, file []byte) commandtest.Client {
	t.Helper()
	dir := t.TempDir()
	require.NoError(t, os.WriteFile(filepath.Join(dir, "dump.rdb"), file, 0o600))
	return commandtest.Dial(t, commandtest.Start(t, sorrel.Options{Dir: dir, Config: "appendonly no\nsave \"\""}).Addr())
}

// save fills a peer, and returns its snapshot and a connection to it.
func save(t *testing.T, program string, features rdbtest.Features, large int, args ...string) ([]byte, commandtest.Client) {
	t.Helper()
	p := peertest.Start(t, program, args...)
	c := commandtest.Dial(t, p.Addr)
	rdbtest.Fill(t, c.Conn, features, large)
	require.Equal(t, "OK", c.Ask("SAVE").Text)
	return readFile(t, p.Dir, "dump.rdb"), c
}

func TestLoadsWhatPeersSave(t *testing.T) {
	for program, features := range map[string]rdbtest.Features{peer.Redis: rdbtest.OfRedis, peer.Valkey: rdbtest.OfValkey} {
		for _, settings := range []string{"--maxmemory-policy allkeys-lru", "--maxmemory-policy allkeys-lfu --rdbcompression no --rdbchecksum no"} {
			t.Run(program+" "+settings, func(t *testing.T) {
				file, from := save(t, program, features, 1500, strings.Fields(settings)...)
				rdbtest.RequireSame(t, rdbtest.Contents(t, from.Conn), rdbtest.Contents(t, serve(t, file).Conn))
			})
		}
	}
}

// Each fixture is a server's snapshot, and what a current peer holds once it has loaded that. To rewrite one:
//
//	go test ./internal/rdb/load -run TestFixtures/redis-6.2 -writer path/to/redis-server
func TestFixtures(t *testing.T) {
	for name, features := range map[string]rdbtest.Features{
		"redis-6.2": 0, "redis-7.2": 0, "redis-8.8": rdbtest.OfRedis, "valkey-9.1": rdbtest.OfValkey,
	} {
		t.Run(name, func(t *testing.T) {
			if *writer != "" {
				record(t, name, features)
			}
			var want map[string]string
			require.NoError(t, json.Unmarshal(readFile(t, "testdata", name+".json"), &want))
			rdbtest.RequireSame(t, want, rdbtest.Contents(t, serve(t, readFile(t, "testdata", name+".rdb")).Conn))
		})
	}
}

func record(t *testing.T, name string, features rdbtest.Features) {
	t.Helper()
	file, _ := save(t, *writer, features, 600)
	path, err := filepath.Abs(filepath.Join("testdata", name))
	require.NoError(t, err)
	require.NoError(t, os.WriteFile(path+".rdb", file, 0o600))
	reader := peer.Redis
	if strings.HasPrefix(name, "valkey") {
		reader = peer.Valkey
	}
	p := peertest.Start(t, reader, "--dir", filepath.Dir(path), "--dbfilename", name+".rdb")
	contents, err := json.MarshalIndent(rdbtest.Contents(t, commandtest.Dial(t, p.Addr).Conn), "", "\t")
	require.NoError(t, err)
	require.NoError(t, os.WriteFile(path+".json", append(contents, '\n'), 0o600))
}
