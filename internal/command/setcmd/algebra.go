package setcmd

import (
	"cmp"
	"math"

	"github.com/sorrel-db/sorrel/internal/command"
	"github.com/sorrel-db/sorrel/internal/keyspace"
	"github.com/sorrel-db/sorrel/internal/notify"
	"github.com/sorrel-db/sorrel/internal/resp"
	"github.com/sorrel-db/sorrel/internal/value"
	"github.com/sorrel-db/sorrel/internal/value/set"
)

const (
	errTooManyKeys = resp.Error("ERR Number of keys can't be greater than number of args")

	interComplexity = "O(N*K) for K sets, of which the smallest has N members"
	totalComplexity = "O(N) for N members in all of the sets"
)

var (
	sInter      = replying("SINTER", set.Intersection, "Returns the members that all of the sets have.", interComplexity)
	sInterStore = storing("SINTERSTORE", set.Intersection, notify.SInterStore, "Stores the members that all of the sets have.", interComplexity)
	sUnion      = replying("SUNION", set.Union, "Returns the members that any of the sets has.", totalComplexity)
	sUnionStore = storing("SUNIONSTORE", set.Union, notify.SUnionStore, "Stores the members that any of the sets has.", totalComplexity)
	sDiff       = replying("SDIFF", set.Difference, "Returns the members of the first set that no other has.", totalComplexity)
	sDiffStore  = storing("SDIFFSTORE", set.Difference, notify.SDiffStore, "Stores the members of the first set that no other has.", totalComplexity)
)

func replying(name string, op set.Operation, summary, complexity string) command.Spec {
	return command.Spec{
		Name:  name,
		Arity: command.AtLeast(2),
		Flags: command.ReadOnly,
		Keys:  []command.KeySpec{command.KeysFrom(1, 1, command.RO|command.Access)},
		Tips:  anyOrder,
		Doc:   command.Doc{Summary: summary, Syntax: "key...", Complexity: complexity, Since: "1.0.0"},
		Run:   func(c *command.Call) error { return replyWith(c, op) },
	}
}

func replyWith(c *command.Call, op set.Operation) error {
	sets, err := readAll(c, c.Keys, make([]set.Set, 0, usualSets))
	if err != nil {
		return err
	}
	result := op.Apply(set.Of(c.Tx.Scratch()), sets)
	defer result.Discard()
	c.Out.Set(result.Len())
	for member := range result.All() {
		c.Out.Bulk(member)
	}
	return nil
}

func storing(name string, op set.Operation, event notify.Event, summary, complexity string) command.Spec {
	return command.Spec{
		Name:  name,
		Arity: command.AtLeast(3),
		Flags: command.Write | command.DenyOOM,
		Keys: []command.KeySpec{
			command.KeyAt(1, command.OW|command.Update),
			command.KeysFrom(2, 1, command.RO|command.Access),
		},
		Doc: command.Doc{Summary: summary, Syntax: "destination:key key...", Complexity: complexity, Since: "1.0.0"},
		Run: func(c *command.Call) error { return store(c, op, event) },
	}
}

func store(c *command.Call, op set.Operation, event notify.Event) error {
	sets, err := readAll(c, c.Keys[1:], make([]set.Set, 0, usualSets))
	if err != nil {
		return err
	}
	destination := set.Of(c.Tx.Replace(c.Keys[0], value.Set))
	result := op.Apply(destination, sets)
	result.Store()
	c.Tally(destination.Len(), event)
	return nil
}

// usualSets is how many sets can be combined without allocating.
const usualSets = 16

func readAll(c *command.Call, keys []keyspace.Key, sets []set.Set) ([]set.Set, error) {
	for _, k := range keys {
		s, err := read(c, k)
		if err != nil {
			return nil, err
		}
		sets = append(sets, s)
	}
	return sets, nil
}

var sInterCard = command.Spec{
	Name:  "SINTERCARD",
	Arity: command.AtLeast(3),
	Flags: command.ReadOnly,
	Keys:  []command.KeySpec{command.CountedKeys(1, 1, command.RO|command.Access)},
	Doc: command.Doc{
		Summary:    "Counts the members that all of the sets have, perhaps only up to a limit.",
		Syntax:     "numkeys:int key... [LIMIT limit:int]",
		Complexity: interComplexity,
		Since:      "7.0.0",
	},
	Run: runSInterCard,
}

func runSInterCard(c *command.Call) error {
	if _, err := command.NumKeys(c.Args[1]); err != nil {
		return err
	}
	if len(c.Keys) == 0 {
		return errTooManyKeys
	}
	limit, err := parseLimit(c.Args[2+len(c.Keys):])
	if err != nil {
		return err
	}
	sets, err := readAll(c, c.Keys, make([]set.Set, 0, usualSets))
	if err != nil {
		return err
	}
	c.Out.Int(int64(set.CountCommon(set.Of(c.Tx.Scratch()), sets, limit)))
	return nil
}

func parseLimit(args [][]byte) (limit int, err error) {
	for ; len(args) > 0; args = args[2:] {
		if len(args) < 2 || !command.Is(args[0], "LIMIT") {
			return 0, command.ErrSyntax
		}
		if limit, err = command.CountLimit(args[1]); err != nil {
			return 0, err
		}
	}
	return cmp.Or(limit, math.MaxInt), nil
}
