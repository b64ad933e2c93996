package latency

import (
	"fmt"
	"math"
	"strings"
	"time"
)

// barWidth is the length of the longest bar in a graph.
const barWidth = 60

// Latest returns the newest sample.
func (h History) Latest() Sample { return h.Samples[len(h.Samples)-1] }

func (h History) spread() (low, mean, high int64) {
	low = math.MaxInt64
	for _, s := range h.Samples {
		low, mean, high = min(low, s.Millis), mean+s.Millis, max(high, s.Millis)
	}
	return low, mean / int64(len(h.Samples)), high
}

func (s Sample) age(now time.Time) time.Duration {
	return time.Duration(now.Unix()-s.Second) * time.Second
}

// Graph draws a bar for each sample, oldest first.
func (h History) Graph(now time.Time) []byte {
	low, _, high := h.spread()
	text := fmt.Appendf(nil, "%s - high %d ms, low %d ms (all time high %d ms)\n%s\n", h.Event, high, low, h.Worst, strings.Repeat("-", 80))
	for _, s := range h.Samples {
		text = fmt.Appendf(text, "%10v ago %s %d ms\n", s.age(now), strings.Repeat("#", int(max(1, s.Millis*barWidth/high))), s.Millis)
	}
	return text
}

// Diagnose describes the histories to a person, and says where to look next.
func (m *Monitor) Diagnose() []byte {
	histories, threshold := m.Histories(), m.threshold.Load()
	var text []byte
	switch {
	case threshold == 0:
		text = append(text, "The latency monitor is off. To turn it on: CONFIG SET latency-monitor-threshold <milliseconds>\n"...)
	case len(histories) == 0:
		text = fmt.Appendf(text, "Nothing has taken %d ms or more.\n", threshold)
	}
	for _, h := range histories {
		_, mean, _ := h.spread()
		text = fmt.Appendf(text, "%s: slow in %d different seconds, last %v ago. Mean %d ms, worst %d ms.\n  %s\n",
			h.Event, len(h.Samples), h.Latest().age(m.clock.Now()), mean, h.Worst, h.Event.advice())
	}
	return text
}

func (e Event) advice() string {
	switch e {
	case FastCommand:
		return "A command that is normally quick was slow. Look for very large values in SLOWLOG GET, and for a lack of CPU or for swapping."
	case ExpireCycle:
		return "Many keys expired together. Commands ran meanwhile. To spread the work, add a random amount to their deadlines."
	case EvictionCycle:
		return "Many keys were evicted together, as after a very large write or a cut in maxmemory. Commands ran meanwhile."
	default:
		return "SLOWLOG GET shows which commands were slow. Clients that needed the same keys waited for them."
	}
}
