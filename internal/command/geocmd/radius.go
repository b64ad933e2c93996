package geocmd

import (
	"bytes"
	"slices"

	"github.com/sorrel-db/sorrel/internal/command"
	"github.com/sorrel-db/sorrel/internal/keyspace"
	"github.com/sorrel-db/sorrel/internal/notify"
	"github.com/sorrel-db/sorrel/internal/resp"
)

// A radiusForm is one of the deprecated searches, whose centre and radius have fixed places.
type radiusForm struct {
	byMember bool
	allowed  options
}

func (s *searcher) geoRadiusForms() []command.Spec {
	return []command.Spec{
		s.geoRadius("GEORADIUS", "3.2.0", radiusForm{allowed: commonOptions | storeKey}),
		s.geoRadius("GEORADIUS_RO", "3.2.10", radiusForm{allowed: commonOptions}),
		s.geoRadius("GEORADIUSBYMEMBER", "3.2.0", radiusForm{byMember: true, allowed: commonOptions | storeKey}),
		s.geoRadius("GEORADIUSBYMEMBER_RO", "3.2.10", radiusForm{byMember: true, allowed: commonOptions}),
	}
}

func (s *searcher) geoRadius(name, since string, form radiusForm) command.Spec {
	spec := command.Spec{
		Name:  name,
		Arity: command.AtLeast(form.firstOption()),
		Flags: command.ReadOnly,
		Keys:  []command.KeySpec{source(1)},
		Doc:   command.Doc{Complexity: searchComplexity, Since: since, DeprecatedSince: "6.2.0", ReplacedBy: "GEOSEARCH"},
		Run:   func(c *command.Call) error { return s.runRadius(c, form) },
	}
	verb, centre, centreSyntax, storeSyntax := "Returns", "a point", pointSyntax, ""
	if form.byMember {
		centre, centreSyntax, spec.Member = "a member", "member", 2
	}
	if form.allowed&storeKey != 0 {
		verb, storeSyntax = "Returns or stores", " [STORE key|STOREDIST key]"
		spec.Flags = command.Write | command.DenyOOM
		spec.Keys = append(spec.Keys, form.destination("STORE"), form.destination("STOREDIST"))
		spec.Doc.ReplacedBy += " or GEOSEARCHSTORE"
	}
	spec.Doc.Summary = verb + " the members within a distance of " + centre + "."
	spec.Doc.Syntax = "key " + centreSyntax + " " + circleSyntax + " " + detailsSyntax + " " + choiceSyntax + storeSyntax
	return spec
}

func (f radiusForm) firstOption() int {
	if f.byMember {
		return 5
	}
	return 6
}

// destination declares the key after a keyword. If that is repeated, the last one counts.
func (f radiusForm) destination(keyword string) command.KeySpec {
	key := command.KeyAt(f.firstOption(), command.OW|command.Update)
	key.Keyword = keyword
	key.Find = func(args [][]byte) (first, end int, ok bool) {
		for i := f.firstOption(); i+1 < len(args); i++ {
			if command.Is(args[i], keyword) {
				first, end = i+1, i+2
			}
			_, values := identify(args[i], f.allowed)
			i += values
		}
		return first, end, true
	}
	return key
}

func (s *searcher) runRadius(c *command.Call, form radiusForm) error {
	var q query
	if err := q.parseRadius(c, form); err != nil {
		return err
	}
	if !q.has(storeKey) {
		s.reply(c, &q)
		return nil
	}
	i := slices.IndexFunc(c.Keys, func(k keyspace.Key) bool { return bytes.Equal(k.Name, q.destination) })
	s.store(c, &q, c.Keys[i], notify.GeoRadiusStore)
	return nil
}

func (q *query) parseRadius(c *command.Call, form radiusForm) (err error) {
	if q.set, err = read(c, c.Keys[0]); err != nil {
		return err
	}
	if form.byMember {
		err = q.centreOn(c.Args[2])
	} else {
		q.centre, err = parsePoint(c.Args[2:])
	}
	// Around a member of a missing key, Redis does not look at the radius.
	if err == nil && (!form.byMember || q.set.Len() > 0) {
		err = q.parseCircle(c.Args[form.firstOption()-2:])
	}
	if err != nil {
		return err
	}
	if err := q.parse(c.Args[form.firstOption():], form.allowed); err != nil {
		return err
	}
	if q.has(storeKey) && q.has(details) {
		return resp.Error("ERR STORE option in GEORADIUS" + noDetails)
	}
	return q.settle()
}
