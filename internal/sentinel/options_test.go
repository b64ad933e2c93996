package sentinel

import (
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/sorrel-db/sorrel/internal/config"
)

const monitorLine = "sentinel monitor m 127.0.0.1 1 2\n"

func parseText(text string) (options, error) {
	cfg, err := config.FromArgs([]string{"--sentinel", "-"}, strings.NewReader(text))
	if err != nil {
		return options{}, err
	}
	return parseOptions(cfg.Sentinel.Directives)
}

func TestReadsAFileThatRedisHasRewritten(t *testing.T) {
	o, err := parseText("\ufeffSENTINEL Down-After-Milliseconds m 5000\r\n\r\nsentinel monitor m db.test 6379 2\r\nsentinel auth-pass m \"a b\"\r\n" +
		"sentinel parallel-syncs m 1\nsentinel failover-timeout m 180000\nsentinel deny-scripts-reconfig yes\nsentinel myid abc\n" +
		"sentinel config-epoch m 3\nsentinel current-epoch 3\nsentinel known-replica m 127.0.0.1 2\nSENTINEL resolve-hostnames YES\n")
	require.NoError(t, err)
	require.Equal(t, "abc", o.id)
	require.Equal(t, &settings{Primary: "db.test:6379", Quorum: 2, Timeout: 5 * time.Second, Login: login{Password: "a b"}}, o.declared["m"])
}

func TestNamesTheLineAtFault(t *testing.T) {
	for line, want := range map[string]string{
		monitorLine:                              "monitor: Duplicate master name.",
		"sentinel monitor n db.test 1 2":         "monitor: Invalid IP address or hostname specified",
		"sentinel monitor n 127.0.0.1 1":         "monitor: wrong number of arguments",
		"sentinel monitor 'a b' 127.0.0.1 1 1":   "monitor: a name must be printable",
		"sentinel quorum other 1":                "quorum: No such master with that name",
		"sentinel down-after-milliseconds m 10":  "down-after-milliseconds: expected a whole number from 300",
		"sentinel notification-script m /bin/ls": "notification-script: not supported by Sorrel",
		"sentinel monitr m":                      "monitr: unknown option",
	} {
		_, err := parseText(monitorLine + line)
		require.ErrorContains(t, err, "standard input:2: sentinel "+want)
	}
	_, err := config.FromArgs([]string{"-"}, strings.NewReader(monitorLine))
	require.ErrorContains(t, err, "needs the option --sentinel")
}

func FuzzOptions(f *testing.F) {
	f.Add(monitorLine + "sentinel quorum m 1")
	f.Fuzz(func(t *testing.T, text string) {
		if strings.Contains(strings.ToLower(text), "include") {
			t.Skip("it would read the machine's files")
		}
		if o, err := parseText(text); err == nil {
			for _, set := range o.declared {
				require.True(t, set.Quorum > 0 && set.Timeout >= minTimeout)
			}
		}
	})
}
