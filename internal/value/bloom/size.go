package bloom

import (
	"math"
	"math/bits"

	"github.com/sorrel-db/sorrel/internal/value"
)

// RedisBloom gives a layer the size that would suit independent hashes, and a fraction of one. It can
// then miss its rate: the hashes are rounded up, and in few bits an item's progression too often
// repeats itself or follows another's. So a filter's rate is a budget, which each layer's expected
// error draws on. A new layer has RedisBloom's size if the budget can bear it, and more bits if not.
const (
	// minBudget is the lowest rate that is given more bits. Their number grows as 1/√rate.
	minBudget = 1e-9
	// maxShare is the most of what is left that a layer may take, if others are to follow.
	maxShare = 7.0 / 8
	// margin keeps an enlarged layer within its share, though some fill up more than others.
	margin = 0.9
)

// The format is defined by these roundings, which decide the hashes of a rate that is a power of two.
const (
	ln2        = 0.693147180559945
	ln2Squared = 0.480453013918201
)

// estimateCost is about what it takes to work out a layer's expected error, in bytes copied.
const estimateCost = 4 * value.ElementCost

// planLayer returns an empty layer to go on top of a header's, unless it would be beyond any filter.
func (h header) planLayer(env *value.Env, capacity, errorRate float64) (l layer, ok bool) {
	bitsPerItem := -math.Log(errorRate) / ln2Squared
	if capacity*bitsPerItem > 8*MaxBytes {
		return l, false
	}
	l.setWords((uint64(capacity*bitsPerItem) + 63) / 64)
	put64(l[:], errorRateAt, math.Float64bits(errorRate))
	put64(l[:], bitsPerItemAt, math.Float64bits(bitsPerItem))
	put32(l[:], hashesAt, uint32(hashesFor(bitsPerItem)))
	put64(l[:], capacityAt, uint64(capacity))

	env.Spend(h.layers() * estimateCost)
	most, aim := h.allowance(errorRate)
	// No size would mend a filter that was over its budget when it was loaded.
	if most > 0 && l.expectedError() > most {
		for l.expectedError() > margin*aim && l.bytes() <= MaxBytes {
			env.Spend(estimateCost)
			words := l.bits() / 64
			l.setWords((words + words/64 + 1) | 1)
		}
	}
	return l, l.bytes() <= MaxBytes
}

func hashesFor(bitsPerItem float64) float64 { return math.Ceil(ln2 * bitsPerItem) }

// allowance returns the most error that the next layer may add, and what to aim for if it must be
// enlarged. The aims fall slowly, since halving them would soon make layers of few items vast.
func (h header) allowance(nextRate float64) (most, aim float64) {
	if !h.scales() {
		most = max(nextRate, minBudget)
		return most, most
	}
	firstRate, spent := nextRate, 0.0
	for i := h.layers() - 1; i >= 0; i-- {
		firstRate, spent = h.layer(i).errorRate(), spent+h.layer(i).expectedError()
	}
	left := max(firstRate/tightening, minBudget) - spent
	return maxShare * left, left / float64(h.layers()+2)
}

// expectedError returns the share of absent items that the layer will claim once it is full.
func (l *layer) expectedError() float64 {
	size, hashes := float64(l.bits()), float64(l.hashes())
	fillAfter := func(items float64) float64 { return -math.Expm1(items * hashes * math.Log1p(-1/size)) }
	// Only an item that sets a bit is counted, so a few more than the capacity go in.
	items := float64(l.capacity())
	fill := fillAfter(items * (1 + math.Pow(fillAfter(items), hashes)/2))

	// An upper bound, fitted to simulations. Steps wrap at 2^64, which breaks up
	// short cycles the better, the more steps there are and the larger the size's odd part.
	oddPart := float64(l.bits() >> bits.TrailingZeros64(l.bits()))
	cycles := min(2.3, 2/oddPart+12/hashes)
	return math.Pow(fill, hashes) + cycles*fill/size
}
