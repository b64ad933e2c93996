//go:build linux

package bench

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"
	"time"
)

const (
	growthFactor = 10
	// growthSlack allows for logarithms, and for data that outgrows a cache.
	growthSlack = 2
)

// spurt is a trial at two sizes.
type spurt struct{ smaller, larger finding }

// growth compares what commands cost at two sizes with what they are said to.
func (b *bench) growth(ctx context.Context) error {
	f := &fleet{bench: b}
	turn := b.Duration / drillTurnDivisor
	spurts, errFirst := f.runSpurts(ctx, slices.DeleteFunc(b.chosenTrials(), func(t trial) bool { return !t.canGrow() }), turn)
	var suspects []trial
	spurts = slices.DeleteFunc(spurts, func(s spurt) bool {
		if s.isTooFast() {
			suspects = append(suspects, s.larger.trial)
		}
		return s.isTooFast()
	})
	again, errAgain := f.runSpurts(ctx, suspects, secondLook*turn)
	return errors.Join(errFirst, errAgain, f.stop(), b.reportGrowth(append(spurts, again...)))
}

// canGrow reports whether the trial has a size. That of a drill with no large variant is the keyspace's.
func (t trial) canGrow() bool {
	return t.variant != smallVariant || t.onlySmall && t.fixture.add != ""
}

// growthScales differ in the arguments of a trial that has many, and otherwise in its data.
func (b *bench) growthScales(t trial) (smaller, larger scale) {
	usual := b.drillScale()
	if t.variant == manyVariant {
		width := min(manyWidth, usual.size/(4*growthFactor))
		return scale{usual.size, width}, scale{usual.size, width * growthFactor}
	}
	size := max(minDrillSize, usual.size/5/fewElements*fewElements)
	return scale{size, 1}, scale{size * growthFactor, 1}
}

// runSpurts runs all at one size and then all at the other, so that trials can share data.
func (f *fleet) runSpurts(ctx context.Context, chosen []trial, turn time.Duration) ([]spurt, error) {
	spurts, errs := make([]spurt, len(chosen)), make([]error, len(chosen))
	for i, t := range chosen {
		smaller, _ := f.growthScales(t)
		if spurts[i].smaller, errs[i] = f.runTrial(ctx, t, route{}, smaller, turn); ctx.Err() != nil {
			return nil, ctx.Err()
		}
	}
	var whole []spurt
	for i, t := range chosen {
		if _, larger := f.growthScales(t); errs[i] == nil {
			spurts[i].larger, errs[i] = f.runTrial(ctx, t, route{}, larger, turn)
		}
		if ctx.Err() != nil {
			return nil, ctx.Err()
		}
		if errs[i] == nil {
			whole = append(whole, spurts[i])
		}
	}
	return whole, errors.Join(errs...)
}

// own is how many times the first server's cost grew.
func (s spurt) own() float64 { return s.larger.costs[0] / s.smaller.costs[0] }

// peers is the same for the best of the rest, or NaN.
func (s spurt) peers() float64 { return s.own() * s.larger.ratio() / s.smaller.ratio() }

// stated is how many times the cost may grow by the command's complexity.
func (s spurt) stated() float64 {
	if t := s.larger.trial; t.variant == manyVariant || t.isLinear && (t.variant == largeVariant || t.onlySmall) {
		return growthFactor
	}
	return min(growthFactor, max(1, float64(s.larger.bytes)/float64(s.smaller.bytes)))
}

func (s spurt) excess() float64 { return s.own() / s.stated() }

func (s spurt) isTooFast() bool {
	return s.excess() > growthSlack && (math.IsNaN(s.peers()) || s.own() > s.peers()*thinMargin)
}

func (b *bench) reportGrowth(spurts []spurt) error {
	if len(spurts) == 0 {
		return nil
	}
	b.rowsRun += len(spurts)
	slices.SortStableFunc(spurts, func(x, y spurt) int { return cmp.Compare(y.excess(), x.excess()) })
	var rows strings.Builder
	flagged := 0
	for _, s := range spurts {
		flag := ""
		if s.isTooFast() {
			flag, flagged = " **too fast**", flagged+1
		} else if !b.AllRows {
			continue
		}
		fmt.Fprintf(&rows, "| %-*s | %s | %s | %s%s | %s | %s | %s |\n", nameWidth, s.larger.name(),
			formatFigures(s.smaller.costs), formatFigures(s.larger.costs), formatRatio(s.own()), flag,
			formatRatio(s.peers()), formatRatio(s.stated()), s.larger.subject().Doc.Complexity)
	}
	text := fmt.Sprintf("\n### Growth\n\nAt %d times the size, %d of %d rows grow over %d times as fast as stated, and faster than the better peer.\n",
		growthFactor, flagged, len(spurts), growthSlack)
	if rows.Len() > 0 {
		text += "\n| Row | Smaller, ns/request | Larger, ns/request | Growth | Peer's | Stated | Complexity |\n" +
			"| --- | --: | --: | --: | --: | --: | --- |\n" + rows.String()
	}
	_, err := fmt.Fprint(b.out, text)
	return err
}
