package hll

import "math"

// The estimator's constants, by their names in the literature.
const (
	m     = numRegisters
	alpha = 1 / (2 * math.Ln2)
)

// A histogram counts the registers of each rank.
type histogram [1 << rankBits]int32

// addRuns reports whether the runs cover the registers exactly.
func (h *histogram) addRuns(runs []byte) (ok bool) {
	end := 0
	for at := 0; at < len(runs); {
		var r run
		r, at = readRun(runs, at)
		if end += r.length; end > numRegisters {
			return false
		}
		h[r.rank] += int32(r.length)
	}
	return end == numRegisters
}

// estimate is the improved raw estimator of Otmar Ertl, "New cardinality estimation
// algorithms for HyperLogLog sketches" (2017). Each conversion to float64 keeps
// a product from being fused with a sum, so that all processors round alike.
func (h *histogram) estimate() int64 {
	sum, top := m*tau(1-float64(h[maxRank])/m), maxRank-1
	for sum == 0 && top > 0 && h[top] == 0 {
		top--
	}
	for rank := top; rank > 0; rank-- {
		sum = (sum + float64(h[rank])) / 2
	}
	return estimateFrom(sum, int(h[0]))
}

// estimateFrom takes the sum of 2^-rank over the registers that are not zero.
func estimateFrom(sum float64, zeros int) int64 {
	sum += float64(m * sigma(float64(zeros)/m))
	if count := math.Round(alpha * m * m / sum); count < 1<<63 {
		return int64(count)
	}
	return math.MinInt64 // only for a forged sketch, and what Redis answers on x86-64
}

// sigma corrects for the share x of registers that are still zero.
func sigma(x float64) float64 {
	if x == 1 {
		return math.Inf(1)
	}
	for sum, weight := x, 1.0; ; weight *= 2 {
		x *= x
		next := sum + float64(x*weight)
		if next == sum {
			return sum
		}
		sum = next
	}
}

// tau corrects for the registers that are full, given the share x that are not.
func tau(x float64) float64 {
	if x == 0 || x == 1 {
		return 0
	}
	for sum, weight := 1-x, 0.5; ; weight /= 2 {
		x = math.Sqrt(x)
		next := sum - float64((1-x)*(1-x)*weight)
		if next == sum {
			return sum / 3
		}
		sum = next
	}
}
