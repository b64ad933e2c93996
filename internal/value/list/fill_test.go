package list

import (
	"testing"

	"pgregory.net/rapid"
)

func TestFillerMakesASoundList(t *testing.T) {
	var f Filler
	rapid.Check(t, func(t *rapid.T) {
		m := &model{list: newList()}
		f.Start(m.list.cell)
		for range rapid.IntRange(0, 4).Draw(t, "runs") {
			elements := drawElements(t, 600)
			f.AddAll(elements)
			m.want = append(m.want, elements...)
		}
		f.Finish()
		m.Check(t)
		m.Push(t)
		m.Check(t)
		closeList(t, m.list)
	})
}
