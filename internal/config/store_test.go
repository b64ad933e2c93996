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
	require.NoError(t, store.Set([][]byte{[]byte("event-loops"), []byte("0")}))
	require.ErrorContains(t, store.Set([][]byte{[]byte("event-loops"), []byte("3")}), "immutable")
}

func TestGet(t *testing.T) {
	store := config.NewStore(config.Default())
	for _, tc := range []struct {
		patterns []string
		want     []config.Pair
	}{
		{[]string{"TIMEOUT"}, []config.Pair{{"TIMEOUT", "0"}}},
		{[]string{"TIMEOU?"}, []config.Pair{{"timeout", "0"}}},
		{[]string{"timeout", "TimeOut", "timeou*"}, []config.Pair{{"timeout", "0"}}},
		{[]string{"*-priority"}, []config.Pair{{"replica-priority", "100"}, {"slave-priority", "100"}}},
		{[]string{"key-load-delay"}, []config.Pair{{"key-load-delay", "0"}}},
		{[]string{"key-load-dela?", "include", "user", "gopher-*", "nothing", ""}, nil},
	} {
		require.Equal(t, tc.want, store.Get(byteArgs(tc.patterns...)), "%q", tc.patterns)
	}
}

func TestSetLeavesOldSnapshotsAlone(t *testing.T) {
	store := config.NewStore(config.Default())
	require.NoError(t, store.Set(byteArgs("hz", "20")))
	before := store.Current()
	require.NoError(t, store.Set(byteArgs("HZ", "30", "maxclients", "5", "slave-priority", "7", "save", "")))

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
		require.EqualError(t, store.Set(byteArgs(append([]string{"timeout", "1", "hz", "1"}, args...)...)), want)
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
				assert.NoError(t, store.Set(byteArgs(name, value)))
				assert.Equal(t, []config.Pair{{name, value}}, store.Get(byteArgs(name)))
			}
		})
	}
	wg.Wait()
}
