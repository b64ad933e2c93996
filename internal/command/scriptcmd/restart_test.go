package scriptcmd_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/sorrel-db/sorrel"
	"github.com/sorrel-db/sorrel/internal/command/commandtest"
)

func TestCloseEndsARunawayAndSavesNoHalfOfIt(t *testing.T) {
	const library = "#!lua name=l\nredis.register_function('f', function(keys, args) redis.call(args[1], keys[1]) if args[2] then" + forever + " end end)"
	for _, c := range []struct {
		name, config, command string
		isBusy, writes        bool
	}{
		{"a writer, with the log", "appendonly yes\nsave 3600 1", "incr", false, true},
		{"a writer, with snapshots", "appendonly no\nsave 3600 1", "incr", true, true},
		{"a reader, with snapshots", "appendonly no\nsave 3600 1", "get", true, false},
	} {
		t.Run(c.name, func(t *testing.T) {
			t.Parallel()
			opts := sorrel.Options{Dir: t.TempDir(), Config: c.config, Clock: sorrel.NewClock(time.Now())}
			server, err := sorrel.Start(opts)
			require.NoError(t, err)
			runner, other := commandtest.Dial(t, server.Addr()), commandtest.Dial(t, server.Addr())
			other.Ask("FUNCTION", "LOAD", library)
			other.Ask("FCALL", "f", "1", "k", "incr")
			if c.writes {
				require.Equal(t, "OK", other.Ask("SAVE").Text)
			}
			runner.Queue("FCALL", "f", "1", "k", c.command, "spin")
			require.NoError(t, runner.Flush())
			require.Eventually(t, func() bool { return !other.Ask("FUNCTION", "STATS").Elems[1].Nil }, 10*time.Second, time.Millisecond)
			if c.isBusy {
				opts.Clock.Advance(time.Minute)
			}
			require.Equal(t, c.writes, server.Close() != nil, "the lack of a final snapshot is reported")

			again := commandtest.Dial(t, commandtest.Start(t, opts).Addr())
			require.Equal(t, "1", again.Ask("GET", "k").Text)
			require.True(t, again.Ask("FCALL", "f", "1", "k", "get").Nil)
		})
	}
}
