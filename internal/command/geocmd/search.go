package geocmd

import (
	"math/bits"
	"sync"

	"github.com/sorrel-db/sorrel/internal/command"
	"github.com/sorrel-db/sorrel/internal/keyspace"
	"github.com/sorrel-db/sorrel/internal/notify"
	"github.com/sorrel-db/sorrel/internal/resp"
	"github.com/sorrel-db/sorrel/internal/value"
	"github.com/sorrel-db/sorrel/internal/value/geo"
	"github.com/sorrel-db/sorrel/internal/value/zset"
)

const (
	circleSyntax  = "radius:float <" + unitSyntax + ">"
	choiceSyntax  = "[ASC|DESC] [COUNT count:int [ANY]]"
	detailsSyntax = "[WITHCOORD] [WITHDIST] [WITHHASH]"
	searchSyntax  = "<FROMMEMBER member|FROMLONLAT " + pointSyntax + "> " +
		"<BYRADIUS " + circleSyntax + "|BYBOX width:float height:float <" + unitSyntax + ">> " + choiceSyntax

	searchComplexity = "O(log N + M log M), in a set of N with M members in or near the shape"
	noDetails        = " is not compatible with WITHDIST, WITHHASH and WITHCOORD options"
)

// A searcher runs one server's searches.
type searcher struct {
	spare sync.Pool // of *results
	large command.Loft[scratch]
}

func (s *searcher) geoSearch() command.Spec {
	return command.Spec{
		Name:   "GEOSEARCH",
		Arity:  command.AtLeast(7),
		Flags:  command.ReadOnly,
		Keys:   []command.KeySpec{source(1)},
		Member: 3, // where FROMMEMBER comes first
		Doc: command.Doc{
			Summary:    "Returns the members within a circle or a box.",
			Syntax:     "key " + searchSyntax + " " + detailsSyntax,
			Complexity: searchComplexity,
			Since:      "6.2.0",
		},
		Run: func(c *command.Call) error {
			var q query
			if err := q.parseSearch(c, searchOptions); err != nil {
				return err
			}
			s.reply(c, &q)
			return nil
		},
	}
}

func (s *searcher) geoSearchStore() command.Spec {
	return command.Spec{
		Name:  "GEOSEARCHSTORE",
		Arity: command.AtLeast(8),
		Flags: command.Write | command.DenyOOM,
		Keys:  []command.KeySpec{command.KeyAt(1, command.OW|command.Update), source(2)},
		Doc: command.Doc{
			Summary:    "Stores the members within a circle or a box, scored by place or by distance.",
			Syntax:     "destination:key source:key " + searchSyntax + " [STOREDIST]",
			Complexity: searchComplexity,
			Since:      "6.2.0",
		},
		Run: func(c *command.Call) error {
			var q query
			if err := q.parseSearch(c, searchOptions|storeDistances); err != nil {
				return err
			}
			s.store(c, &q, c.Keys[0], notify.GeoSearchStore)
			return nil
		},
	}
}

// parseSearch reads a request that is its keys, of which the source is the last, and then options.
func (q *query) parseSearch(c *command.Call, allowed options) (err error) {
	if q.set, err = read(c, c.Keys[len(c.Keys)-1]); err != nil {
		return err
	}
	if err := q.parse(c.Args[1+len(c.Keys):], allowed); err != nil {
		return err
	}
	switch {
	case allowed&storeDistances != 0 && q.has(details):
		return resp.Error("ERR GEOSEARCHSTORE" + noDetails)
	case !q.has(fromMember | fromPoint):
		return resp.Error("ERR exactly one of FROMMEMBER or FROMLONLAT can be specified for " + string(c.Args[0]))
	case !q.has(byRadius | byBox):
		return resp.Error("ERR exactly one of BYRADIUS and BYBOX can be specified for " + string(c.Args[0]))
	}
	return q.settle()
}

func (s *searcher) reply(c *command.Call, q *query) {
	r := s.find(c, q)
	defer s.recycle(r)
	out, detailCount := c.Out, bits.OnesCount(uint(q.given&details))
	out.Array(len(r.matches))
	for _, m := range r.matches {
		if detailCount > 0 {
			out.Array(1 + detailCount)
		}
		out.Bulk(r.name(m))
		if q.has(withDist) {
			writeDistance(out, r.search.RoughDistance(m.Hit, q.unit/distanceScale)/q.unit)
		}
		if q.has(withHash) {
			out.Int(int64(m.Score))
		}
		if q.has(withCoord) {
			writePoint(out, geo.At(m.Score))
		}
	}
}

func (s *searcher) store(c *command.Call, q *query, destination keyspace.Key, event notify.Event) {
	r := s.find(c, q)
	defer s.recycle(r)
	cell := c.Tx.Replace(destination, value.SortedSet)
	combiner := zset.CombinerOf(cell.Env)
	defer combiner.Reset()
	b := combiner.Blank()
	b.Grow(len(r.matches))
	for _, m := range r.matches {
		score := m.Score
		if q.has(storeDistances) {
			score = r.search.Distance(m.Hit) / q.unit
		}
		b.Add(r.name(m), score)
	}
	b.Store(cell)
	if len(r.matches) > 0 {
		c.Tx.Announce(event, destination)
	}
	c.Out.Int(int64(len(r.matches)))
}

// find returns a query's matches in the order of its reply.
func (s *searcher) find(c *command.Call, q *query) *results {
	r, ok := s.spare.Get().(*results)
	if !ok {
		r = &results{loft: &s.large}
	}
	r.gather(q)
	c.Tx.Spend(len(r.names) + len(r.matches)*matchCost)
	r.arrange(q.order, q.count)
	return r
}

// recycle keeps the memory of results for another search.
func (s *searcher) recycle(r *results) {
	if r.scratch != &r.own {
		s.large.Keep(r.scratch)
	}
	const maxNameBytes = 1 << 20
	if r.scratch = nil; cap(r.own.names) <= maxNameBytes {
		s.spare.Put(r)
	}
}
