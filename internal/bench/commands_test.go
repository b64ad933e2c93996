//go:build linux

package bench

import (
	"math"
	"regexp"
	"runtime"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/sorrel-db/sorrel/internal/command/all"
	"github.com/sorrel-db/sorrel/internal/peer/peertest"
)

func TestEveryCommandIsTimedOrExcused(t *testing.T) {
	registry := all.Commands()
	timed, rows := map[string]bool{}, map[string]bool{}
	for _, trial := range trials(registry, drillSets(registry)) {
		assert.False(t, rows[trial.name()], "two rows are named %s", trial.name())
		rows[trial.name()] = true
		for _, spec := range trial.specs {
			timed[spec.Title()] = true
		}
	}
	stale := untimed()
	for spec := range registry.Each() {
		name := spec.Title()
		delete(stale, name)
		if spec.Run != nil {
			assert.NotEqual(t, isExcused(spec), timed[name], "%s needs either a drill or a reason in commands_rows.go", name)
		}
	}
	assert.Empty(t, stale, "reasons for commands that do not exist")
}

func TestDrillsThatDoNothingFail(t *testing.T) {
	peertest.Require(t)
	b := &bench{Options: Options{Servers: []string{redisName}, Rounds: 1}}
	var err error
	b.programs, err = findPrograms(t.Context(), b.Options, "")
	require.NoError(t, err)
	f := &fleet{bench: b}
	defer func() { require.NoError(t, f.stop()) }()

	for text, complaint := range map[string]string{
		"GET {new}": "null, empty or zero",
		"DEL {new}": "made only 0 changes",
		"LLEN {k}":  "WRONGTYPE",
	} {
		row := trials(all.Commands(), []drillSet{{stringFixture(), []drill{do(text)}}})[0]
		_, err := f.runTrial(t.Context(), row, route{}, b.drillScale(), time.Millisecond)
		assert.ErrorContains(t, err, complaint)
	}
}

func TestGrowthIsFlaggedPastTheStatedAndThePeers(t *testing.T) {
	grown := func(d drill, bytes int, costs ...float64) spurt {
		row := trial{drill: d, variant: largeVariant}
		return spurt{finding{row, []float64{100, 200}, 10}, finding{row, costs, bytes}}
	}
	assert.True(t, grown(drill{}, 10, 900, 300).isTooFast())
	assert.True(t, grown(drill{}, 10, 900, math.NaN()).isTooFast(), "with no peer")
	assert.True(t, grown(drill{}.linear(), 10, 9000, 2000).isTooFast(), "quadratic")
	assert.False(t, grown(drill{}, 10, 150, 200).isTooFast(), "logarithmic")
	assert.False(t, grown(drill{}, 10, 900, 1800).isTooFast(), "as the peer does")
	assert.False(t, grown(drill{}, 100, 900, 300).isTooFast(), "with its reply")
	assert.False(t, grown(drill{}.linear(), 10, 900, 300).isTooFast(), "as stated")
}

func TestSweepsRunAgainstRedis(t *testing.T) {
	peertest.Require(t)
	if runtime.NumCPU() < 2 {
		t.Skip("needs two CPUs")
	}
	var out strings.Builder
	require.NoError(t, Run(t.Context(), Options{
		Suites: []string{"commands", "interfaces", "growth", "scaling"},
		Rows:   regexp.MustCompile("^HDEL many|^GET, one hot key"), AllRows: true,
		Servers: []string{redisName},
		Rounds:  1, Duration: 10 * time.Millisecond, Keys: minKeys,
	}, &out))
	for _, title := range []string{"Commands", "Through MULTI", "Through Lua", "Through RESP3", "Through TLS", "Growth"} {
		assert.Regexp(t, "### "+title+`[^#]*\| HDEL many +\| \d`, out.String())
	}
	assert.Regexp(t, `\| GET, one hot key +\| +\d`, out.String())
}
