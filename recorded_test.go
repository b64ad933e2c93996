package sorrel_test

import (
	"flag"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/sorrel-db/sorrel"
	"github.com/sorrel-db/sorrel/internal/oracle"
)

const recordings = "testdata"

var record = flag.Bool("record", false, "replace the answers under testdata with those of a real Redis")

// TestRecorded checks Sorrel against the answers that Redis gave.
func TestRecorded(t *testing.T) {
	if *record {
		oracle.Record(t, recordings)
		return
	}
	oracle.Replay(t, recordings, startForReplay)
}

// TestRecordingsMatchRedis catches answers that are stale, unstable or edited.
func TestRecordingsMatchRedis(t *testing.T) {
	oracle.Verify(t, recordings)
}

func startForReplay(t *testing.T, config string) oracle.Server {
	t.Helper()
	clock := sorrel.NewClock(time.Date(2026, time.January, 1, 0, 0, 0, 0, time.UTC))
	server, err := sorrel.Start(sorrel.Options{Config: config, Clock: clock})
	require.NoError(t, err)
	t.Cleanup(func() { require.NoError(t, server.Close()) })
	return oracle.Server{Addr: server.Addr(), Advance: clock.Advance}
}
