//go:build linux

package bench

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/sorrel-db/sorrel/internal/command/all"
)

func TestEveryCommandIsTimedOrExcused(t *testing.T) {
	registry := all.Commands()
	timed, rows := map[string]bool{}, map[string]bool{}
	for _, trial := range trials(registry, drillSets(registry)) {
		assert.False(t, rows[trial.name()], "two rows are named %s", trial.name())
		rows[trial.name()] = true
		for _, spec := range trial.specs {
			timed[commandName(spec)] = true
		}
	}
	stale := untimed()
	for spec := range registry.Each() {
		name := commandName(spec)
		delete(stale, name)
		if _, excused := excuse(spec); spec.Run != nil {
			assert.NotEqual(t, excused, timed[name], "%s needs either a drill or a reason in commands_rows.go", name)
		}
	}
	assert.Empty(t, stale, "reasons for commands that do not exist")
}
