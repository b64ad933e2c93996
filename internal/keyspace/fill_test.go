package keyspace_test

import (
	"maps"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/sorrel-db/sorrel/internal/keyspace"
	"github.com/sorrel-db/sorrel/internal/slot"
)

func TestFillingASlotIsSettingItsKeys(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		f := newFixture(t, slotted)
		w, all := f.newWorker(), numbered("{a}", 600)
		defer w.Drain()
		if rapid.IntRange(0, 9).Draw(t, "shown") != 0 {
			f.SetHidden(slot.SetOf(slotOf("a")))
		}
		texts, lives := map[string]string{}, map[string]time.Duration{}
		for next := 0; next < len(all); {
			names := slices.Clone(all[next:min(next+rapid.IntRange(1, 300).Draw(t, "keys"), len(all))])
			if next += len(names); rapid.IntRange(0, 4).Draw(t, "repeat") == 0 {
				names = append(names, all[rapid.IntRange(0, next-1).Draw(t, "repeated")])
			}
			size, minutes := rapid.SampledFrom([]int{1, 30, 300, 3000}).Draw(t, "size"), rapid.IntRange(1, 4).Draw(t, "minutes")
			fillings := make([]keyspace.Filling, len(names))
			for i, name := range names {
				texts[name], lives[name] = strings.Repeat(string(rune('a'+i%26)), size), time.Duration(i%minutes)*time.Minute
				if fillings[i].Text = []byte(texts[name]); lives[name] != 0 {
					fillings[i].Expiry = f.in(lives[name])
				}
			}
			w.begin(true, names...)
			w.FillSlot(fillings)
			w.End()
		}

		f.SetHidden(slot.Set{})
		for i, text := range w.get(all...) {
			require.Equal(t, texts[all[i]], text)
		}
		f.clock.Advance(time.Millisecond)
		for passed := range time.Duration(4) {
			maps.DeleteFunc(lives, func(_ string, life time.Duration) bool { return life != 0 && life <= passed*time.Minute })
			summary, volatile := f.Summarize(0), slices.DeleteFunc(slices.Collect(maps.Values(lives)), func(life time.Duration) bool { return life == 0 })
			require.Equal(t, []int{len(lives), len(volatile)}, []int{summary.Keys, summary.Volatile})
			f.clock.Advance(time.Minute)
		}
	})
}
