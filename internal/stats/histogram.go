package stats

import (
	"iter"
	"math/bits"
	"time"
)

const (
	// longestTracked is what any longer call counts as in a histogram. It is under 2^longestBits nanoseconds.
	longestTracked = time.Hour
	longestBits    = 42
	// Each doubling of time is cut into 2^stepBits buckets.
	stepBits   = 4
	numBuckets = (longestBits - stepBits + 1) << stepBits
)

// A Histogram counts times, to within a sixteenth. Its zero value is empty.
//
// Monitoring reads one for every command and lane. A command's times lie close together, so all work keeps to the buckets
// between its shortest and its longest. The HdrHistogram library has the same buckets, but visits them all to merge or read.
type Histogram struct {
	total      int64
	first, end int // the buckets outside these are empty
	counts     [numBuckets]int64
}

func bucketOf(d time.Duration) int {
	shift := max(0, bits.Len64(uint64(d))-stepBits-1)
	return shift<<stepBits + int(d>>shift)
}

// startOf returns the shortest time in a bucket.
func startOf(bucket int) time.Duration {
	shift := max(0, bucket>>stepBits-1)
	return time.Duration(bucket-shift<<stepBits) << shift
}

// Total returns how many times there are.
func (h *Histogram) Total() int64 { return h.total }

// record counts a time at least once.
func (h *Histogram) record(d time.Duration, times int64) {
	bucket := bucketOf(min(max(d, 0), longestTracked))
	h.grow(bucket, bucket+1, times)
	h.counts[bucket] += times
}

// grow allows for some more times, in a range of buckets.
func (h *Histogram) grow(first, end int, times int64) {
	if h.total == 0 {
		h.first, h.end = first, end
	}
	h.first, h.end, h.total = min(h.first, first), max(h.end, end), h.total+times
}

func (h *Histogram) add(other *Histogram) {
	if other.total == 0 {
		return
	}
	h.grow(other.first, other.end, other.total)
	for bucket := other.first; bucket < other.end; bucket++ {
		h.counts[bucket] += other.counts[bucket]
	}
}

func (h *Histogram) reset() {
	clear(h.counts[h.first:h.end])
	h.total, h.first, h.end = 0, 0, 0
}

// Buckets yields the shortest time and the count of each bucket that is not empty, in order.
func (h *Histogram) Buckets() iter.Seq2[time.Duration, int64] {
	return func(yield func(time.Duration, int64) bool) {
		for bucket := h.first; bucket < h.end; bucket++ {
			if n := h.counts[bucket]; n > 0 && !yield(startOf(bucket), n) {
				return
			}
		}
	}
}

// Percentile returns the time within which a share of the calls, from 0 to 100, ended. The histogram must not be empty.
func (h *Histogram) Percentile(share float64) time.Duration {
	wanted := int64(share/100*float64(h.total) + 0.5)
	if wanted == 0 {
		return startOf(h.first)
	}
	bucket := h.first
	for ; wanted > 0 && bucket < h.end; bucket++ {
		wanted -= h.counts[bucket]
	}
	return startOf(bucket) - 1
}
