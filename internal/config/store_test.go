package config_test

import (
	"strconv"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/sorrel-db/sorrel/internal/config"
)

func TestOwnStartOnlySettingMayBeRestated(t *testing.T) {
	store := config.NewStore(config.Default())
	require.NoError(t, store.SetAlone([][]byte{[]byte("event-loops"), []byte("0")}))
	require.ErrorContains(t, store.SetAlone([][]byte{[]byte("event-loops"), []byte("3")}), "immutable")
}

type pair struct{ name, value string }

func pairs(store *config.Store, patterns ...string) (found []pair) {
	for name, value := range store.Get(byteArgs(patterns...)) {
		found = append(found, pair{name, value})
	}
	return found
}

func TestSetLeavesOnlyForWhatMayTakeLong(t *testing.T) {
	store := config.NewStore(config.Default())
	var steps []string
	release := func() {}
	change := config.Change{
		Leave: func() {
			steps = append(steps, "leave")
			release()
		},
		Apply: func(_, _ *config.Config, names []string) (string, error) {
			steps = append(steps, names...)
			return "", nil
		},
	}
	set := func(wantLight bool, wantSteps []string, args ...string) {
		t.Helper()
		steps = nil
		light, err := store.Set(change, byteArgs(args...))
		require.NoError(t, err)
		require.Equal(t, wantLight, light)
		require.Equal(t, wantSteps, steps)
	}
	set(true, nil, "hz", "20", "TIMEOUT", "1", "hash-max-ziplist-entries", "7")
	set(false, []string{"leave", "maxmemory", "timeout"}, "timeout", "2", "MaxMemory", "1gb")
	release = store.Occupy()
	set(true, []string{"leave"}, "timeout", "3")
}

func TestGet(t *testing.T) {
	store := config.NewStore(config.Default())
	for _, tc := range []struct {
		patterns []string
		want     []pair
	}{
		{[]string{"TIMEOUT"}, []pair{{"TIMEOUT", "0"}}},
		{[]string{"TIMEOU?"}, []pair{{"timeout", "0"}}},
		{[]string{"timeout", "TimeOut", "timeou*"}, []pair{{"timeout", "0"}}},
		{[]string{"*-priority"}, []pair{{"replica-priority", "100"}, {"slave-priority", "100"}}},
		{[]string{"key-load-delay"}, []pair{{"key-load-delay", "0"}}},
		{[]string{"key-load-dela?", "include", "user", "gopher-*", "nothing", ""}, nil},
	} {
		require.Equal(t, tc.want, pairs(store, tc.patterns...), "%q", tc.patterns)
	}
}

func TestSetLeavesOldSnapshotsAlone(t *testing.T) {
	store := config.NewStore(config.Default())
	require.NoError(t, store.SetAlone(byteArgs("hz", "20")))
	before := store.Current()
	require.NoError(t, store.SetAlone(byteArgs("HZ", "30", "maxclients", "5", "slave-priority", "7", "save", "")))

	names := []string{"hz", "maxclients", "replica-priority"}
	require.Equal(t, map[string]string{"hz": "20", "maxclients": "10000", "replica-priority": "100"}, values(before, names...))
	require.Equal(t, map[string]string{"hz": "30", "maxclients": "5", "replica-priority": "7"}, values(store.Current(), names...))
}

func TestSetIsAllOrNothing(t *testing.T) {
	const failed = "ERR CONFIG SET failed (possibly related to argument "
	store := config.NewStore(config.Default())
	for want, args := range map[string][]string{
		"ERR syntax error": {"maxclients"},
		"ERR Unknown option or number of arguments for CONFIG SET - 'a  b'":                    {"maxclients", "x", "a\r\nb", "1"},
		failed + "'TIMEOUT') - duplicate parameter":                                            {"TIMEOUT", "2"},
		failed + "'Databases') - can't set immutable config":                                   {"Databases", "1"},
		failed + "'dir') - can't set protected config":                                         {"dir", "."},
		failed + "'maxclients') - argument couldn't be parsed into an integer":                 {"MaxClients", "+1"},
		failed + `'aof-timestamp-enabled') - not supported by Sorrel, which accepts only "no"`: {"aof-timestamp-enabled", "yes"},
	} {
		require.EqualError(t, store.SetAlone(byteArgs(append([]string{"timeout", "1", "hz", "1"}, args...)...)), want)
		require.Equal(t, config.Default(), store.Current())
	}
}

func TestConcurrentSetsLoseNothing(t *testing.T) {
	store := config.NewStore(config.Default())
	var wg sync.WaitGroup
	for _, name := range []string{"timeout", "hz", "maxclients", "repl-timeout"} {
		wg.Go(func() {
			for i := 1; i <= 200; i++ {
				value := strconv.Itoa(i)
				assert.NoError(t, store.SetAlone(byteArgs(name, value)))
				assert.Equal(t, []pair{{name, value}}, pairs(store, name))
			}
		})
	}
	wg.Wait()
}
