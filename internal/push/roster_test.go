package push_test

import (
	"slices"
	"testing"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/sorrel-db/sorrel/internal/push"
)

type member struct{ left bool }

func (m *member) HasLeft() bool { return m.left }

func TestRosterAgreesWithAList(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		var roster push.Roster[*member]
		var present []*member
		for _, choice := range rapid.SliceOf(rapid.IntRange(-20, 20)).Draw(t, "steps") {
			earlier := roster.Members()
			unchanged := slices.Clone(earlier)
			if choice < 0 || len(present) == 0 {
				present = append(present, new(member))
				roster.Add(present[len(present)-1])
			} else {
				at := choice % len(present)
				present[at].left = true
				present = slices.Delete(present, at, at+1)
				roster.NoteLeaver()
			}
			require.True(t, slices.Equal(unchanged, earlier))
			require.True(t, slices.Equal(present, slices.DeleteFunc(slices.Clone(roster.Members()), (*member).HasLeft)))
			require.Equal(t, len(present), roster.Len())
			require.LessOrEqual(t, len(roster.Members()), 2*len(present))
		}
	})
}
