package compare

import (
	"slices"
	"strings"

	"github.com/sorrel-db/sorrel/internal/resptest"
)

// Redis gives any sorted set that it sorts the large encoding for good, and Sorrel
// does not. OBJECT ENCODING and ZSCAN would show that, so sorts are of copies.
const copyPrefix = "copy:"

func sortRule() rule {
	// With the usual elements, these name some of the usual keys and fields.
	patterns := mostly(among("*", "key:*", "*->x", "*->1", "key:*->x", "#", "nosort"), anyPattern)
	return rule{
		pools: pools{"BY": patterns, "GET": patterns, "key": func(d *draw) string { return copyPrefix + oneOf(d, keys()[:4]...) }},
		avoid: func(r Request) bool {
			return len(r) < 2 || !strings.HasPrefix(r[1], copyPrefix) || hasWord(r, "STORE") && leavesTies(r)
		},
		prelude: func(r Request) Request { return Request{"COPY", strings.TrimPrefix(r[1], copyPrefix), r[1], "REPLACE"} },
		agree:   sortedAlike,
		witness: func(r Request) Request { return Request{"TYPE", r[1]} },
	}
}

func hasWord(request Request, keyword string) bool {
	return slices.ContainsFunc(request, func(word string) bool { return strings.EqualFold(word, keyword) })
}

// leavesTies finds a sort by other keys' text, in which nothing orders the elements of equal weight.
func leavesTies(request Request) bool { return hasWord(request, "BY") && hasWord(request, "ALPHA") }

// sortedAlike allows any order where Redis defines none.
func sortedAlike(x exchange) bool {
	unsortedSet := x.witness.Text == "set" && slices.ContainsFunc(followers(x.request, "BY"), func(pattern string) bool {
		head, _, _ := strings.Cut(pattern, "\x00")
		return !strings.Contains(head, "*")
	})
	// Text is collated up to a NUL, so different elements can tie, and only a list has an order to keep.
	// GET hides the elements that do.
	hasNUL := slices.ContainsFunc(slices.Concat(x.want.Elems, x.got.Elems), func(r resptest.Reply) bool { return strings.Contains(r.Text, "\x00") })
	mayTie := x.witness.Text != "list" && hasWord(x.request, "ALPHA") && (hasNUL || hasWord(x.request, "GET"))
	switch {
	case x.want.Kind != resptest.Array || !leavesTies(x.request) && !unsortedSet && !mayTie:
		return false
	case hasWord(x.request, "LIMIT"):
		return x.got.Kind == resptest.Array && len(x.got.Elems) == len(x.want.Elems)
	default:
		return unordered(1)(x)
	}
}

// followers returns the words that come straight after a keyword.
func followers(request Request, keyword string) (words []string) {
	for i, word := range request[1:] {
		if strings.EqualFold(request[i], keyword) {
			words = append(words, word)
		}
	}
	return words
}
