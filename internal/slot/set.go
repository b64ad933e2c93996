package slot

import (
	"cmp"
	"fmt"
	"iter"
	"slices"
	"strconv"
	"strings"
)

// A Range is the slots from First to Last, both included.
type Range struct{ First, Last Slot }

// Len returns the number of slots in the range.
func (r Range) Len() int { return int(r.Last-r.First) + 1 }

// String returns the range as CLUSTER NODES shows it: "0-99", or "7" for one slot.
func (r Range) String() string {
	if r.First == r.Last {
		return strconv.Itoa(int(r.First))
	}
	return fmt.Sprintf("%d-%d", r.First, r.Last)
}

// A Set is an immutable set of slots. The zero value is empty. In JSON it is a string, such as "0-99 200".
type Set struct {
	ranges []Range // ascending, with a gap between any two; nil if there is none
}

// Every returns the set of all slots.
func Every() Set { return FromRanges(Range{0, Count - 1}) }

// SetOf returns the set of the given slots.
func SetOf(slots ...Slot) Set {
	ranges := make([]Range, len(slots))
	for i, s := range slots {
		ranges[i] = Range{s, s}
	}
	return FromRanges(ranges...)
}

// FromRanges returns the set of the slots in any of the ranges, which may overlap and be in any order.
func FromRanges(ranges ...Range) Set {
	var merged []Range
	for _, r := range slices.SortedFunc(slices.Values(ranges), func(a, b Range) int { return cmp.Compare(a.First, b.First) }) {
		if last := len(merged) - 1; last >= 0 && r.First <= merged[last].Last+1 {
			merged[last].Last = max(merged[last].Last, r.Last)
		} else {
			merged = append(merged, r)
		}
	}
	return Set{merged}
}

// Has reports whether the slot is in the set.
func (s Set) Has(slot Slot) bool {
	i, _ := slices.BinarySearchFunc(s.ranges, slot, func(r Range, slot Slot) int { return cmp.Compare(r.Last, slot) })
	return i < len(s.ranges) && s.ranges[i].First <= slot
}

// Empty reports whether the set has no slot.
func (s Set) Empty() bool { return len(s.ranges) == 0 }

// Len returns the number of slots.
func (s Set) Len() (n int) {
	for _, r := range s.ranges {
		n += r.Len()
	}
	return n
}

// Equal reports whether both sets have the same slots.
func (s Set) Equal(other Set) bool { return slices.Equal(s.ranges, other.ranges) }

// Ranges returns the fewest ranges that make up the set, in order. The caller must not change them.
func (s Set) Ranges() []Range { return s.ranges }

// All yields the slots in order.
func (s Set) All() iter.Seq[Slot] {
	return func(yield func(Slot) bool) {
		for _, r := range s.ranges {
			for slot := r.First; slot <= r.Last; slot++ {
				if !yield(slot) {
					return
				}
			}
		}
	}
}

// Union returns the slots that are in either set.
func (s Set) Union(other Set) Set { return FromRanges(slices.Concat(s.ranges, other.ranges)...) }

// Intersect returns the slots that are in both sets.
func (s Set) Intersect(other Set) Set { return s.Minus(other.Complement()) }

// Minus returns the slots of s that are not in other.
func (s Set) Minus(other Set) Set { return s.Complement().Union(other).Complement() }

// Complement returns the slots that are not in the set.
func (s Set) Complement() Set {
	var gaps []Range
	var next Slot
	for _, r := range s.ranges {
		if r.First > next {
			gaps = append(gaps, Range{next, r.First - 1})
		}
		next = r.Last + 1
	}
	if next < Count {
		gaps = append(gaps, Range{next, Count - 1})
	}
	return Set{gaps}
}

// String returns the ranges, with spaces between them.
func (s Set) String() string {
	words := make([]string, len(s.ranges))
	for i, r := range s.ranges {
		words[i] = r.String()
	}
	return strings.Join(words, " ")
}

// MarshalText implements encoding.TextMarshaler.
func (s Set) MarshalText() ([]byte, error) { return []byte(s.String()), nil }

// UnmarshalText implements encoding.TextUnmarshaler.
func (s *Set) UnmarshalText(text []byte) error {
	var ranges []Range
	for word := range strings.FieldsSeq(string(text)) {
		from, to, isRange := strings.Cut(word, "-")
		if !isRange {
			to = from
		}
		first, errFirst := strconv.ParseUint(from, 10, 16)
		last, errLast := strconv.ParseUint(to, 10, 16)
		if errFirst != nil || errLast != nil || first > last || last >= Count {
			return fmt.Errorf("%.40q is not a range of slots", word)
		}
		ranges = append(ranges, Range{Slot(first), Slot(last)})
	}
	*s = FromRanges(ranges...)
	return nil
}
