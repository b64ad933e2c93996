package compare

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/sorrel-db/sorrel/internal/resptest"
)

func integer(text string) resptest.Reply { return resptest.Reply{Kind: resptest.Integer, Text: text} }
func bulk(text string) resptest.Reply    { return resptest.Reply{Kind: resptest.Bulk, Text: text} }

func list(texts ...string) resptest.Reply {
	reply := resptest.Reply{Kind: resptest.Array}
	for _, text := range texts {
		reply.Elems = append(reply.Elems, bulk(text))
	}
	return reply
}

func page(cursor string, texts ...string) resptest.Reply {
	return resptest.Reply{Kind: resptest.Array, Elems: []resptest.Reply{bulk(cursor), list(texts...)}}
}

func TestAgreementsAllowOnlyWhatMayVary(t *testing.T) {
	failure := func(text string) resptest.Reply { return resptest.Reply{Kind: resptest.Error, Text: text} }
	for name, c := range map[string]struct {
		agree     agreement
		want      resptest.Reply
		good, bad []resptest.Reply
	}{
		"exact":     {nil, integer("1"), []resptest.Reply{integer("1")}, []resptest.Reply{bulk("1")}},
		"errors":    {func(exchange) bool { return true }, failure("ERR a"), nil, []resptest.Reply{failure("ERR b"), bulk("a")}},
		"pairs":     {unordered(2), list("a", "1", "b", "2"), []resptest.Reply{list("b", "2", "a", "1")}, []resptest.Reply{list("b", "1", "a", "2")}},
		"span":      {timeSpan(second), integer("5"), []resptest.Reply{integer("4")}, []resptest.Reply{integer("-1"), integer("500"), bulk("5")}},
		"no span":   {timeSpan(second), integer("-1"), nil, []resptest.Reply{integer("-2"), integer("0")}},
		"relative":  {deadline(second), integer("15000000000"), []resptest.Reply{integer("15000000001")}, []resptest.Reply{integer("15000001000")}},
		"absolute":  {deadline(millisecond), integer("4102444800000"), nil, []resptest.Reply{integer("4102444800001")}},
		"fields":    {exceptFields("id"), list("id", "1", "v", "1"), []resptest.Reply{list("id", "2", "v", "1")}, []resptest.Reply{list("id", "1", "v", "2")}},
		"choice":    {randomChoice, bulk("a"), []resptest.Reply{bulk("b")}, []resptest.Reply{bulk("z"), {Kind: resptest.Bulk, Nil: true}}},
		"encoding":  {stringEncoding, bulk("embstr"), []resptest.Reply{bulk("int")}, []resptest.Reply{bulk("raw"), bulk("listpack")}},
		"scan":      {scanPage(1), page("0", "a", "b"), []resptest.Reply{page("0", "b", "a"), page("9", "b")}, []resptest.Reply{page("0", "a"), page("9", "c"), page("x")}},
		"scan part": {scanPage(1), page("4", "a"), []resptest.Reply{page("0", "a", "c")}, []resptest.Reply{page("0", "c"), page("9", "z")}},
	} {
		x := exchange{request: Request{"SCAN", "0"}, want: c.want, witness: list("a", "b", "c")}
		for _, x.got = range c.good {
			assert.True(t, rule{agree: c.agree}.accepts(x), "%s: %v", name, x.got)
		}
		for _, x.got = range c.bad {
			assert.False(t, rule{agree: c.agree}.accepts(x), "%s: %v", name, x.got)
		}
	}
}
