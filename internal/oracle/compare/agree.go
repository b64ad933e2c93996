package compare

import (
	"slices"
	"strconv"

	"github.com/sorrel-db/sorrel/internal/resptest"
)

// An exchange is a request, the reference's reply and that of the server under test.
type exchange struct {
	request   Request
	want, got resptest.Reply
	witness   resptest.Reply // the reference's reply to the rule's witness
}

// An agreement reports whether two replies that are not the same bytes are both right.
type agreement func(x exchange) bool

func (r rule) accepts(x exchange) bool {
	if x.want.Equal(x.got) {
		return true
	}
	return r.agree != nil && x.want.Kind != resptest.Error && x.got.Kind != resptest.Error && r.agree(x)
}

// unordered lets elements come in any order, in groups of a size: 2 for pairs.
func unordered(size int) agreement {
	return func(x exchange) bool { return x.want.Sorted(size).Equal(x.got.Sorted(size)) }
}

// scalars requires the same structure, types and nulls, and asks about each pair of scalars that differ.
func scalars(agree func(want, got resptest.Reply) bool) agreement {
	var walk func(want, got resptest.Reply) bool
	walk = func(want, got resptest.Reply) bool {
		return want.Kind == got.Kind && want.Nil == got.Nil &&
			(want.Text == got.Text || agree(want, got)) && slices.EqualFunc(want.Elems, got.Elems, walk)
	}
	return func(x exchange) bool { return walk(x.want, x.got) }
}

// numbers asks about each pair of integers that differ. All else must match.
func numbers(agree func(want, got int64) bool) agreement {
	return scalars(func(want, got resptest.Reply) bool {
		w, wantErr := strconv.ParseInt(want.Text, 10, 64)
		g, gotErr := strconv.ParseInt(got.Text, 10, 64)
		return wantErr == nil && gotErr == nil && agree(w, g)
	})
}

// anyPositive is for figures that are each server's own, such as IDs and sizes in memory.
func anyPositive() agreement {
	return numbers(func(want, got int64) bool { return want > 0 && got > 0 })
}

// exceptFields compares a map, or a flat list of pairs, but for the values of some fields.
func exceptFields(names ...string) agreement {
	mask := func(r resptest.Reply) resptest.Reply {
		r.Elems = slices.Clone(r.Elems)
		for i := 1; i < len(r.Elems); i += 2 {
			if slices.Contains(names, r.Elems[i-1].Text) {
				r.Elems[i] = resptest.Reply{Kind: r.Elems[i].Kind}
			}
		}
		return r
	}
	return func(x exchange) bool { return mask(x.want).Equal(mask(x.got)) }
}

// randomChoice allows any of the witness's elements in place of another.
func randomChoice(x exchange) bool {
	return scalars(func(_, got resptest.Reply) bool { return slices.ContainsFunc(x.witness.Elems, got.Equal) })(x)
}

// scanPage compares pages of a scan whose cursor is the given word of the request. Cursors and the
// size of a page are each server's own. But a page holds only what exists, and
// one that is a whole scan holds all that the other server's does.
func scanPage(cursorWord int) agreement {
	return func(x exchange) bool {
		if x.got.Kind != x.want.Kind || len(x.got.Elems) != 2 {
			return false
		}
		whole := func(page resptest.Reply) bool { return x.request[cursorWord] == "0" && page.Elems[0].Text == "0" }
		cursor, page := x.got.Elems[0], x.got.Elems[1]
		_, err := strconv.ParseUint(cursor.Text, 10, 64)
		return err == nil && cursor.Kind == resptest.Bulk && page.Kind == resptest.Array && subset(page, x.witness) &&
			(!whole(x.want) || subset(page, x.want.Elems[1])) && (!whole(x.got) || subset(x.want.Elems[1], page))
	}
}

func subset(part, all resptest.Reply) bool {
	return !slices.ContainsFunc(part.Elems, func(elem resptest.Reply) bool { return !slices.ContainsFunc(all.Elems, elem.Equal) })
}
