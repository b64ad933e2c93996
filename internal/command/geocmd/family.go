// Package geocmd has the commands that keep places in sorted sets, and search among them.
//
// A request with several faults gets the error that Redis would give, so the order
// of each handler's checks matters. The six searches differ only in how they are
// spelt: each becomes a query, which gathers matches, orders them, and replies or stores.
package geocmd

import "github.com/sorrel-db/sorrel/internal/command"

// Family returns the geo commands.
func Family() command.Family {
	s := new(searcher)
	return command.Family{
		Group: "geo",
		ACL:   command.ACLGeo,
		Specs: append([]command.Spec{geoAdd, geoPos, geoHash, geoDist, s.geoSearch(), s.geoSearchStore()}, s.geoRadiusForms()...),
	}
}
