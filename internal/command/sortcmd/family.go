// Package sortcmd has SORT and SORT_RO.
//
// A sort copies the elements, weighs them, orders them, and fetches what the GET
// patterns name for those within the LIMIT. The keys that patterns name are known
// only on the way, so a sort that has such patterns is open-ended, and claims keys
// twice: for BY, and then for GET.
//
// Taking the whole keyspace for any pattern would be simpler, but would make every client wait.
package sortcmd

import "github.com/sorrel-db/sorrel/internal/command"

// Family returns the commands.
func Family() command.Family {
	specs := []command.Spec{sort, sortRO}
	for i := range specs {
		specs[i].Run = newHandler()
	}
	return command.Family{
		Group: "generic",
		ACL:   command.ACLSet | command.ACLSortedSet | command.ACLList | command.ACLDangerous,
		Specs: specs,
	}
}

const (
	readingSyntax = "key [BY by-pattern:pattern] [LIMIT offset:int count:int] [GET get-pattern:pattern]... [ASC|DESC] [ALPHA]"
	complexity    = "O(N*log(N)) for N elements"
)

var (
	sourceKey = command.KeyAt(1, command.RO|command.Access)
	// The keys of patterns are not among a request's words.
	patternKeys = command.KeySpec{
		Flags: command.RO | command.Access,
		Step:  1,
		Find:  func([][]byte) (first, end int, ok bool) { return 0, 0, true },
	}
	destinationKey = command.KeySpec{Flags: command.OW | command.Update, Step: 1, Find: findDestination}
)

var sort = command.Spec{
	Name:  "SORT",
	Arity: command.AtLeast(2),
	Flags: command.Write | command.DenyOOM | command.Roams,
	Keys:  []command.KeySpec{sourceKey, patternKeys, destinationKey},
	Doc: command.Doc{
		Summary:    "Puts the elements of a list, set or sorted set in order, and returns them or stores them as a list.",
		Syntax:     readingSyntax + " [STORE destination:key]",
		Complexity: complexity,
		Since:      "1.0.0",
	},
}

var sortRO = command.Spec{
	Name:  "SORT_RO",
	Arity: command.AtLeast(2),
	Flags: command.ReadOnly | command.Roams,
	Keys:  []command.KeySpec{sourceKey, patternKeys},
	Doc: command.Doc{
		Summary:    "Does what SORT does, but cannot STORE.",
		Syntax:     readingSyntax,
		Complexity: complexity,
		Since:      "7.0.0",
	},
}
