package config

import (
	"errors"
	"fmt"
	"math"
	"math/bits"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/sorrel-db/sorrel/internal/num"
)

// A syntax says how values of one type are written. Its errors are worded as
// Redis words them, and never quote the value, which may be a password.
type syntax[T any] struct {
	parse   func(text string) (T, error)
	format  func(T) string
	list    bool   // a value is several words
	accepts string // for the manual
}

// where narrows a syntax to the values that pass check.
func (s syntax[T]) where(check func(T) error) syntax[T] {
	parse := s.parse
	s.parse = func(text string) (T, error) {
		v, err := parse(text)
		if err == nil {
			err = check(v)
		}
		return v, err
	}
	return s
}

// clamped makes a syntax move values into a range instead of refusing them.
func clamped[T int | int64](s syntax[T], lo, hi T) syntax[T] {
	parse := s.parse
	s.parse = func(text string) (T, error) {
		v, err := parse(text)
		return min(max(v, lo), hi), err
	}
	return s
}

var anyText = syntax[string]{
	parse:   func(text string) (string, error) { return text, nil },
	format:  verbatim,
	accepts: "text",
}

func verbatim(text string) string { return text }

var yesNo = syntax[bool]{
	parse: func(text string) (bool, error) {
		yes := strings.EqualFold(text, "yes")
		if !yes && !strings.EqualFold(text, "no") {
			return false, errors.New("argument must be 'yes' or 'no'")
		}
		return yes, nil
	},
	format: func(yes bool) string {
		if yes {
			return "yes"
		}
		return "no"
	},
	accepts: "yes, no",
}

// The ranges that many settings share.
var (
	count      = integer(0, math.MaxInt32)
	positive   = integer(1, math.MaxInt32)
	signed     = integer(math.MinInt32, math.MaxInt32)
	largeCount = integer(0, math.MaxInt64)
	portNumber = integer(0, math.MaxUint16)
	size       = sizeFrom(0)
)

func integer(lo, hi int) syntax[int] {
	return syntax[int]{
		parse: func(text string) (int, error) {
			n, ok := num.ParseInt([]byte(text))
			if !ok {
				return 0, errors.New("argument couldn't be parsed into an integer")
			}
			if n < int64(lo) || n > int64(hi) {
				return 0, outOfRange(lo, hi)
			}
			return int(n), nil
		},
		format:  strconv.Itoa,
		accepts: fmt.Sprintf("%d to %d", lo, hi),
	}
}

func outOfRange[T int | int64](lo, hi T) error {
	return fmt.Errorf("argument must be between %d and %d inclusive", lo, hi)
}

var seconds = syntax[time.Duration]{
	parse: func(text string) (time.Duration, error) {
		n, err := count.parse(text)
		return time.Duration(n) * time.Second, err
	},
	format:  func(d time.Duration) string { return strconv.Itoa(int(d / time.Second)) },
	accepts: "seconds",
}

const (
	kb = 1 << 10
	mb = 1 << 20
	gb = 1 << 30
)

var (
	units      = map[string]uint64{"": 1, "b": 1, "k": 1e3, "kb": kb, "m": 1e6, "mb": mb, "g": 1e9, "gb": gb}
	errNotSize = errors.New("argument must be a memory value")
)

// sizeFrom is the syntax of a number of bytes, at least lo, with an optional unit.
func sizeFrom(lo int64) syntax[int64] {
	return syntax[int64]{
		parse: func(text string) (int64, error) {
			unit := strings.TrimLeft(text, "0123456789")
			scale, ok := units[strings.ToLower(unit)]
			if !ok {
				return 0, errNotSize
			}
			// As in Redis, no digits at all mean zero.
			n, err := strconv.ParseUint("0"+strings.TrimSuffix(text, unit), 10, 64)
			overflow, n := bits.Mul64(n, scale)
			if err != nil || overflow != 0 || n > math.MaxInt64 || int64(n) < lo {
				return 0, outOfRange(lo, math.MaxInt64)
			}
			return int64(n), nil
		},
		format:  func(n int64) string { return strconv.FormatInt(n, 10) },
		accepts: fmt.Sprintf("size, at least %d", lo),
	}
}

// enum is the syntax of a type whose values index names.
func enum[T ~uint8](names []string) syntax[T] {
	accepts := strings.Join(names, ", ")
	return syntax[T]{
		parse: func(text string) (T, error) {
			i := slices.IndexFunc(names, func(name string) bool { return strings.EqualFold(name, text) })
			if i < 0 {
				return 0, errors.New("argument(s) must be one of the following: " + accepts)
			}
			return T(i), nil
		},
		format:  func(v T) string { return names[v] },
		accepts: accepts,
	}
}

// oneOf is the syntax of a choice that needs no type of its own.
func oneOf(names ...string) syntax[string] {
	choice := enum[uint8](names)
	return syntax[string]{
		parse: func(text string) (string, error) {
			i, err := choice.parse(text)
			return names[i], err
		},
		format: verbatim,
	}
}

// anyOf is the syntax of a set of options; none names the empty set.
func anyOf(none string, options ...string) syntax[string] {
	choice := oneOf(append([]string{none}, options...)...)
	return wordList(func(words []string) ([]string, error) {
		if len(words) == 0 {
			words = []string{""}
		}
		chosen := map[string]bool{}
		for _, word := range words {
			name, err := choice.parse(word)
			if err != nil {
				return nil, err
			}
			chosen[name] = true
		}
		set := slices.DeleteFunc(slices.Clone(options), func(name string) bool { return !chosen[name] })
		if len(set) == 0 {
			return []string{none}, nil
		}
		return set, nil
	})
}

// wordList is the syntax of several words, which normalize checks and respells.
func wordList(normalize func(words []string) ([]string, error)) syntax[string] {
	return syntax[string]{
		parse: func(text string) (string, error) {
			words, err := normalize(strings.Fields(text))
			return strings.Join(words, " "), err
		},
		format: verbatim,
		list:   true,
	}
}

// A redisError is a message that Redis words as a sentence, against Go's custom.
type redisError string

func (e redisError) Error() string { return string(e) }
