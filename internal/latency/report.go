package latency

import (
	"fmt"
	"math"
	"strconv"
	"time"
)

// The widths of a graph, of a sample's age in it, and of its longest bar.
const pageWidth, ageWidth, barWidth = 80, 10, 60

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

// AppendGraph draws a bar for each sample, oldest first.
func (h History) AppendGraph(text []byte, now time.Time) []byte {
	low, _, high := h.spread()
	text = append(text, h.Event...)
	text = appendMillis(append(text, " - high "...), high)
	text = appendMillis(append(text, ", low "...), low)
	text = appendMillis(append(text, " (all time high "...), h.Worst)
	text = append(appendRun(append(text, ")\n"...), '-', pageWidth), '\n')
	for _, s := range h.Samples {
		age := s.age(now).String()
		text = append(appendRun(text, ' ', ageWidth-len(age)), age...)
		text = appendRun(append(text, " ago "...), '#', int(max(1, s.Millis*barWidth/high)))
		text = append(appendMillis(append(text, ' '), s.Millis), '\n')
	}
	return text
}

func appendMillis(text []byte, millis int64) []byte {
	return append(strconv.AppendInt(text, millis, 10), " ms"...)
}

func appendRun(text []byte, b byte, length int) []byte {
	for range length {
		text = append(text, b)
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
