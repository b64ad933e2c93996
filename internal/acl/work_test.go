package acl

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

type worker struct {
	spent       int
	onStepAside func()
}

func (w *worker) Spend(cost int) { w.spent += cost }
func (w *worker) StepAside()     { w.onStepAside() }

func TestAnEditIsChargedForTheRulesThatItKeeps(t *testing.T) {
	const longJob = 1 << 20
	us := newTestUsers(Settings{})
	cost := func(rules string) int {
		var w worker
		require.NoError(t, us.Set(&w, "u", strings.Fields(rules)))
		return w.spent
	}
	require.Less(t, cost("on >secret ~app:* +get"), longJob/50)
	require.Greater(t, cost(strings.Repeat("(+get) ", 500)), longJob)
	require.Greater(t, cost("off"), longJob)
}

func TestAnEditStepsAsideBeforeItWaits(t *testing.T) {
	us := newTestUsers(Settings{})
	w := &worker{onStepAside: us.editing.Unlock}
	us.editing.Lock()
	require.NoError(t, us.Set(w, "u", nil))
	us.editing.Lock()
	deleted, err := us.Delete(w, []string{"u"})
	require.NoError(t, err)
	require.Equal(t, 1, deleted)
}
