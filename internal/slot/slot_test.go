package slot

import (
	"encoding/json"
	"slices"
	"testing"

	"pgregory.net/rapid"
)

func TestTags(t *testing.T) {
	for key, want := range map[string]string{
		"": "", "a": "a", "x{a}y": "a", "{a}{b}": "a", "{}{b}": "{}{b}", "{{a}}": "{a", "}a{": "}a{", "{a": "{a",
	} {
		if got := Tag([]byte(key)); string(got) != want {
			t.Errorf("Tag(%q) = %q, want %q", key, got, want)
		}
	}
	if got := Of([]byte("x{123456789}")); got != 0x31C3 { // the check value of CRC-16/XMODEM
		t.Errorf("Of = %#x, want 0x31C3", got)
	}
}

func TestChecksumIsTheRemainderOfALongDivision(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		text := rapid.SliceOfN(rapid.Byte(), 0, 40).Draw(t, "text")
		var want uint32
		for _, b := range append(slices.Clone(text), 0, 0) {
			for bit := 7; bit >= 0; bit-- {
				if want = want<<1 | uint32(b>>bit&1); want >= 1<<16 {
					want ^= 1<<16 | polynomial
				}
			}
		}
		if got := checksum(text); uint32(got) != want {
			t.Fatalf("got %#x, want %#x", got, want)
		}
	})
}

func TestSetAlgebra(t *testing.T) {
	edges := []Slot{0, 1, 2, 3, 4, 5, 6, Count - 3, Count - 2, Count - 1}
	ranges := rapid.SliceOfN(rapid.Custom(func(t *rapid.T) Range {
		a, b := rapid.SampledFrom(edges).Draw(t, "a"), rapid.SampledFrom(edges).Draw(t, "b")
		return Range{min(a, b), max(a, b)}
	}), 0, 4)
	rapid.Check(t, func(t *rapid.T) {
		given := ranges.Draw(t, "a")
		a, b := FromRanges(given...), FromRanges(ranges.Draw(t, "b")...)
		for _, s := range edges {
			inA, inB := slices.ContainsFunc(given, func(r Range) bool { return r.First <= s && s <= r.Last }), b.Has(s)
			if a.Has(s) != inA || a.Union(b).Has(s) != (inA || inB) || a.Intersect(b).Has(s) != (inA && inB) || a.Minus(b).Has(s) != (inA && !inB) {
				t.Fatalf("wrong about %d in %v and %v", s, a, b)
			}
		}
		if !a.Union(a.Complement()).Equal(Every()) || a.Len() != len(slices.Collect(a.All())) || a.Empty() != (a.Len() == 0) {
			t.Fatalf("wrong about the extent of %v", a)
		}
	})
}

func FuzzSetText(f *testing.F) {
	for _, seed := range []string{"", "7", "0-16383", "9 1-3 4", "3-1", "16384", "-1"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		var set, again Set
		if set.UnmarshalText([]byte(text)) != nil {
			return
		}
		encoded, _ := json.Marshal(set)
		if err := json.Unmarshal(encoded, &again); err != nil || !again.Equal(set) || set.Len() > Count {
			t.Fatalf("%q became %s, then %v (%v)", text, encoded, again, err)
		}
	})
}
