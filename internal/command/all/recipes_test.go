package all_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/sorrel-db/sorrel/internal/command"
	"github.com/sorrel-db/sorrel/internal/command/all"
)

// Redis cannot vouch for these. A rule such as -@sortedset must cover them, or they would be a way round it.
func TestRecipesAreInTheCategoriesOfTheirKeys(t *testing.T) {
	got := map[string]string{}
	for spec := range all.Commands().Each() {
		if spec.Group() == command.Recipes {
			got[spec.FullName()] = strings.Join(spec.Categories().Names(), " ")
		}
	}
	require.Equal(t, map[string]string{
		"lock.acquire": "write string fast blocking",
		"lock.extend":  "write string fast",
		"lock.release": "write string fast",
		"delay.add":    "write sortedset fast",
		"delay.take":   "write sortedset slow blocking",
		"window.hit":   "write list fast",
		"cl.throttle":  "write string fast",
		"delmatch":     "keyspace write slow dangerous",
	}, got)
}
