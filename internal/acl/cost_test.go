package acl

import (
	"testing"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"
)

func TestCostCoversEveryPattern(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		us := newTestUsers(Settings{})
		rule := rapid.StringMatching(`[~&]k[ab?*]{0,8}|\(~[ab?*]{2,8}\)`)
		require.NoError(t, us.Set(new(worker), "u", rapid.SliceOf(rule).Draw(t, "rules")))
		rules, name, work := us.Find("u").Rules(), make([]byte, rapid.IntRange(0, 1000).Draw(t, "length")), 0
		for _, s := range rules.selectors {
			for _, p := range append(s.keys.clone().patterns, s.channels.patterns...) {
				work += p.matcher.Cost(len(name))
			}
		}
		require.GreaterOrEqual(t, rules.Cost().Of(name), work)
	})
}
