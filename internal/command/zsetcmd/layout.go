package zsetcmd

import (
	"github.com/sorrel-db/sorrel/internal/resp"
	"github.com/sorrel-db/sorrel/internal/value/zset"
)

// A layout is the form of a reply that lists members.
type layout uint8

const (
	namesOnly layout = iota
	flat             // a name, its score, the next name
	pairs            // an array for each name and its score
)

// layoutFor returns the layout of a command that has the option WITHSCORES.
func layoutFor(out *resp.Writer, withScores bool) layout {
	switch {
	case !withScores:
		return namesOnly
	case out.Protocol == resp.RESP3:
		return pairs
	}
	return flat
}

// start begins a list of n members.
func (l layout) start(out *resp.Writer, n int) {
	if l == flat {
		n *= 2
	}
	out.Array(n)
}

func (l layout) write(out *resp.Writer, name []byte, score float64) {
	if l == pairs {
		out.Array(2)
	}
	if out.Bulk(name); l != namesOnly {
		out.Float(score)
	}
}

// list writes the members of a span.
func (l layout) list(out *resp.Writer, z zset.Set, span zset.Span, dir zset.Direction) {
	l.start(out, span.Len())
	for name, score := range z.Walk(span, dir) {
		l.write(out, name, score)
	}
}

func writeScore(out *resp.Writer, score float64, found bool) {
	if found {
		out.Float(score)
	} else {
		out.Null()
	}
}
