package clients

import (
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"github.com/oliver006/redis_exporter/exporter"
	"github.com/prometheus/client_golang/prometheus"
	"github.com/redis/go-redis/v9"
	"github.com/sirupsen/logrus"
	logtest "github.com/sirupsen/logrus/hooks/test"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestRedisExporterScrapesWithoutAnError(t *testing.T) {
	ctx, addr := t.Context(), start(t)
	c := dial(t, redis.Options{Addr: addr})
	result(t, c.ConfigSet(ctx, "slowlog-log-slower-than", "0"))
	result(t, c.ConfigSet(ctx, "slowlog-max-len", "2"))
	require.Error(t, c.Do(ctx, "SET", "visits", "", "BAD").Err())
	result(t, c.Set(ctx, "visits", 42, time.Hour))
	result(t, c.RPush(ctx, "queue", "a", "b", "c"))
	result(t, c.XGroupCreateMkStream(ctx, "orders", "packers", "$"))

	log := logtest.NewGlobal()
	scraper, err := exporter.NewRedisExporter("redis://"+addr, exporter.Options{
		Namespace: "redis", Registry: prometheus.NewRegistry(), ConnectionTimeouts: patience,
		CheckKeys: "visits,que*", CheckStreams: "orders", CheckKeysBatchSize: 100,
		SetClientName: true, ExportClientList: true, InclConfigMetrics: true,
	})
	require.NoError(t, err)
	page := httptest.NewRecorder()
	scraper.ServeHTTP(page, httptest.NewRequest(http.MethodGet, "/metrics", nil))

	for _, entry := range log.AllEntries() {
		assert.Greater(t, entry.Level, logrus.WarnLevel, entry.Message)
	}
	for _, line := range []string{
		`redis_up 1`,
		`redis_exporter_last_scrape_error{err=""} 0`,
		`redis_aof_enabled 1`,
		`redis_connected_clients 2`,
		`redis_slowlog_length 2`,
		`redis_commands_total{cmd="set"} 2`,
		`redis_commands_failed_calls_total{cmd="set"} 1`,
		`redis_commands_latencies_usec_count{cmd="set"} 2`,
		`redis_latency_percentiles_usec_count{cmd="set"} 2`,
		`redis_db_keys{db="db0"} 3`,
		`redis_db_keys_expiring{db="db0"} 1`,
		`redis_key_value{db="db0",key="visits"} 42`,
		`redis_key_size{db="db0",key="queue"} 3`,
		`redis_stream_groups{db="db0",stream="orders"} 1`,
	} {
		assert.True(t, strings.Contains(page.Body.String(), "\n"+line+"\n"), "the page lacks %s", line)
	}
}
