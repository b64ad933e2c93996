package limitcmd_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/sorrel-db/sorrel"
	"github.com/sorrel-db/sorrel/internal/command/commandtest"
)

// A model is a limiter written for plainness. It counts time in milliseconds.
type model interface {
	request(cost int) []string
	answer(cost int) string
	advance(ms int)
}

// windowModel has the age of each unit that counts, oldest first.
type windowModel struct {
	limit, span int
	ages        []int
}

func (m *windowModel) request(cost int) []string {
	return strings.Fields(fmt.Sprint("WINDOW.HIT k ", m.limit, m.span, " COST ", cost))
}

func (m *windowModel) advance(ms int) {
	for i := range m.ages {
		m.ages[i] += ms
	}
	m.ages = slices.DeleteFunc(m.ages, func(age int) bool { return age >= m.span })
}

func (m *windowModel) answer(cost int) string {
	room := m.limit - len(m.ages)
	switch {
	case cost <= room:
		m.ages = append(m.ages, make([]int, cost)...)
		return fmt.Sprintf("[1, %d, 0]", room-cost)
	case cost > m.limit:
		return fmt.Sprintf("[0, %d, -1]", room)
	}
	return fmt.Sprintf("[0, %d, %d]", room, m.span-m.ages[cost-room-1])
}

// funnelModel holds drops. A unit is a thousand of them, and as many leak out each millisecond as units do each second.
type funnelModel struct{ burst, perSecond, drops int }

func (m *funnelModel) request(cost int) []string {
	return strings.Fields(fmt.Sprint("CL.THROTTLE k ", m.burst, 7*m.perSecond, 7, cost))
}

func (m *funnelModel) advance(ms int) { m.drops = max(0, m.drops-ms*m.perSecond) }

func (m *funnelModel) answer(cost int) string {
	seconds := func(drops int) int { return (drops + 1000*m.perSecond - 1) / (1000 * m.perSecond) }
	size, refused, retry := 1000*(m.burst+1), 1, -1
	if spill := m.drops + 1000*cost - size; spill <= 0 {
		m.drops, refused = m.drops+1000*cost, 0
	} else if 1000*cost <= size {
		retry = seconds(spill)
	}
	return fmt.Sprintf("[%d, %d, %d, %d, %d]", refused, m.burst+1, (size-m.drops)/1000, retry, seconds(m.drops))
}

func TestLimitersMatchTheirModels(t *testing.T) {
	s := commandtest.NewStage(t, sorrel.Options{})
	rapid.Check(t, func(t *rapid.T) {
		s.Ask("DEL", "k")
		limit := rapid.IntRange(0, 40).Draw(t, "limit")
		var m model = &windowModel{limit: limit, span: rapid.IntRange(1, 300).Draw(t, "window")}
		if rapid.Bool().Draw(t, "funnel") {
			m = &funnelModel{burst: limit, perSecond: rapid.SampledFrom([]int{1, 8, 64, 1000, 2500}).Draw(t, "rate")}
		}
		for range 20 {
			ms, cost := rapid.IntRange(0, 100).Draw(t, "ms"), rapid.IntRange(0, limit+2).Draw(t, "cost")
			s.Advance(int64(ms))
			m.advance(ms)
			require.Equal(t, m.answer(cost), s.Ask(m.request(cost)...).String())
		}
	})
}

// The calls of one instant are all alike, so in any order they must get the model's answers between them.
func TestLimitersMatchTheirModelsUnderConcurrency(t *testing.T) {
	for _, m := range []model{&windowModel{limit: 2000, span: 900}, &funnelModel{burst: 50, perSecond: 2000}} {
		s, random := commandtest.NewStage(t, sorrel.Options{}), rand.New(rand.NewPCG(1, 0))
		clients := make([]commandtest.Client, 4)
		for i := range clients {
			clients[i] = commandtest.Dial(t, s.Addr())
		}
		for round := range 700 {
			ms, cost := random.IntN(4), 1+random.IntN(2)
			if round == 600 {
				ms = 800 // most of a long history leaves at once
			}
			s.Advance(int64(ms))
			m.advance(ms)
			want, got := make([]string, len(clients)), make([]string, len(clients))
			var calls sync.WaitGroup
			for i, c := range clients {
				want[i] = m.answer(cost)
				request := m.request(cost)
				calls.Go(func() { got[i] = c.Ask(request...).String() })
			}
			calls.Wait()
			require.ElementsMatch(t, want, got, "round %d", round)
		}
	}
}
