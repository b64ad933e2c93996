package clients

import (
	"path/filepath"
	"strconv"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/sorrel-db/sorrel/internal/bench/host"
	"github.com/sorrel-db/sorrel/internal/peer"
	"github.com/sorrel-db/sorrel/internal/peer/peertest"
)

// BenchmarkBullMQJob reports the server's CPU time for a job that is added, made active and completed.
// As in sorrel-bench, the server has the last CPU and persistence is off.
func BenchmarkBullMQJob(b *testing.B) {
	peertest.Require(b)
	cpus, err := host.CPUs()
	require.NoError(b, err)
	for _, atOnce := range []string{"1", "64"} {
		for _, program := range []string{*program, peer.Redis, peer.Valkey} {
			b.Run("at-once="+atOnce+"/server="+filepath.Base(program), func(b *testing.B) {
				server := launch(b, cpus[len(cpus)-1:], program)
				cpuAfter := func(jobs int) time.Duration {
					interpret(b, server.Addr, time.Hour, "node", "node/jobs.js", strconv.Itoa(jobs), atOnce)
					used, err := host.CPUTime(server.PID)
					require.NoError(b, err)
					return used
				}
				warm := cpuAfter(1) // has compiled the scripts
				b.ReportMetric(float64(cpuAfter(b.N)-warm)/float64(b.N), "server-ns/op")
				b.ReportMetric(0, "ns/op") // would time Node.js
			})
		}
	}
}
