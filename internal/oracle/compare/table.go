package compare

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/sorrel-db/sorrel/internal/command"
	"github.com/sorrel-db/sorrel/internal/command/syntax"
)

// groups lists those that need more than their declarations.
func groups() []group {
	return []group{
		bitmapGroup(),
		bloomGroup(),
		connectionGroup(),
		genericGroup(),
		geoGroup(),
		hashGroup(),
		hyperLogLogGroup(),
		listGroup(),
		pubSubGroup(),
		sentinelGroup(),
		scriptingGroup(),
		serverGroup(),
		setGroup(),
		sortedSetGroup(),
		streamGroup(),
		stringGroup(),
		transactionsGroup(),
	}
}

// A group is what is special about the commands of one [command.Group].
type group struct {
	name    command.Group
	pools   pools
	rules   map[string]rule // by the command's full name, such as "client|kill"
	readers []reader        // together they show all that a key of the group's type holds
}

type reader func(key string) Request

// reading returns a reader that puts the key between a command's name and its other arguments.
func reading(name string, args ...string) reader {
	return func(key string) Request { return append(Request{name, key}, args...) }
}

// A rule is what is special about one command.
type rule struct {
	excluded string // why it is never sent
	// avoid picks out requests that Redis itself mishandles, which are never sent.
	avoid  func(Request) bool
	weight int // replaces the frequency that its declaration suggests, which is 2 to about 40
	pools  pools
	// arguments takes the place of the syntax, where that cannot describe a useful request. It makes its own mistakes.
	arguments func(d *draw) []string
	// prelude returns a request that sets the scene, and comes just before in the episode.
	prelude func(Request) Request
	// sequel returns the requests that come just after.
	sequel func(d *draw) []Request
	// agree compares replies that may vary. It sees no errors.
	agree agreement
	// witness returns a request to send just before, whose reply agree may consult: what a random choice is among, say.
	witness          func(Request) Request
	switchesProtocol bool
	// opensBatch holds a request back until all before it have been answered.
	opensBatch bool
}

// A subject is a command or subcommand, with all that is known about trying it.
type subject struct {
	rule
	spec  *command.Spec
	name  []string
	args  []syntax.Arg
	pools []pools // the most particular first
}

// A Table knows how to try each command of a registry.
type Table struct {
	commands *command.Registry
	subjects []*subject
	bySpec   map[*command.Spec]*subject
	readers  []reader
}

// NewTable fails if the groups' rules do not fit the registry.
func NewTable(commands *command.Registry) (*Table, error) {
	t := &Table{commands: commands, bySpec: map[*command.Spec]*subject{}}
	rules, groupPools := map[string]rule{}, map[command.Group]pools{}
	for _, g := range groups() {
		maps.Copy(rules, g.rules)
		groupPools[g.name] = g.pools
		t.readers = append(t.readers, g.readers...)
	}
	for _, spec := range runnable(commands.All()) {
		name := spec.FullName()
		args, err := syntax.Parse(spec.Doc.Syntax)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", name, err)
		}
		r, ruled := rules[name]
		delete(rules, name)
		switch {
		case strings.HasSuffix(name, "|help"):
			r.excluded = "the prose is Sorrel's own"
		case spec.Group() == command.Recipes:
			r.excluded = "the command is Sorrel's own"
		case spec.Flags&command.Blocking != 0 && !ruled:
			return nil, fmt.Errorf("%s could block for ever: give it a rule that bounds its timeout or excludes it", name)
		}
		s := &subject{
			rule: r, spec: spec, name: strings.Split(strings.ToUpper(name), "|"), args: args,
			pools: []pools{r.pools, groupPools[spec.Group()], sharedPools()},
		}
		t.subjects, t.bySpec[spec] = append(t.subjects, s), s
	}
	if len(rules) > 0 {
		return nil, fmt.Errorf("rules for commands that do not exist: %v", slices.Sorted(maps.Keys(rules)))
	}
	return t, nil
}

// runnable returns the commands and subcommands that have a handler.
func runnable(specs []command.Spec) []*command.Spec {
	var found []*command.Spec
	for i := range specs {
		if specs[i].Run != nil {
			found = append(found, &specs[i])
		}
		found = append(found, runnable(specs[i].Subcommands)...)
	}
	return found
}

// ruleFor returns the rule of the command that a request runs, if it runs one.
func (t *Table) ruleFor(request Request) rule {
	if s := t.bySpec[t.commands.Resolve(asBytes(request))]; s != nil {
		return s.rule
	}
	return rule{}
}

func asBytes(request Request) [][]byte {
	words := make([][]byte, len(request))
	for i, word := range request {
		words[i] = []byte(word)
	}
	return words
}
