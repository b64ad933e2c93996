package servercmd_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/sorrel-db/sorrel"
	"github.com/sorrel-db/sorrel/internal/command"
	"github.com/sorrel-db/sorrel/internal/command/all"
	"github.com/sorrel-db/sorrel/internal/command/commandtest"
	"github.com/sorrel-db/sorrel/internal/command/syntax"
	"github.com/sorrel-db/sorrel/internal/peer"
	"github.com/sorrel-db/sorrel/internal/peer/peertest"
	"github.com/sorrel-db/sorrel/internal/resptest"
)

func connect(t *testing.T, opts sorrel.Options) commandtest.Client {
	t.Helper()
	return commandtest.Dial(t, commandtest.Start(t, opts).Addr())
}

// everySpec returns the commands and their subcommands.
func everySpec() []command.Spec {
	var specs []command.Spec
	for _, spec := range all.Commands().All() {
		specs = append(append(specs, spec), spec.Subcommands...)
	}
	return specs
}

func namesKey(arg syntax.Arg) bool {
	return arg.Kind == syntax.Key || slices.ContainsFunc(arg.Args, namesKey)
}

func TestDeclarationsAreWhole(t *testing.T) {
	for _, spec := range everySpec() {
		name, doc := spec.FullName(), spec.Doc
		args, err := syntax.Parse(doc.Syntax)
		assert.NoError(t, err, name)
		assert.Equal(t, strings.ToUpper(spec.Name), spec.Name)
		assert.Regexp(t, `^[A-Z].*\.$`, doc.Summary, name)
		assert.Regexp(t, `^\d+\.\d+\.\d+$`, doc.Since, name)
		assert.NotEmpty(t, doc.Complexity, name)
		assert.NotEmpty(t, spec.Group(), name)
		assert.Equal(t, doc.DeprecatedSince == "", doc.ReplacedBy == "", name)
		assert.Equal(t, len(spec.Keys) > 0, slices.ContainsFunc(args, namesKey), "%s: keys and syntax disagree", name)
		assert.True(t, spec.Run != nil || len(spec.Subcommands) > 0 && !spec.Arity.Allows(1), "%s has no handler", name)
	}
}

// field returns the value of a map's field, or the zero reply.
func field(m resptest.Reply, name string) resptest.Reply {
	for pair := range slices.Chunk(m.Elems, 2) {
		if pair[0].Text == name {
			return pair[1]
		}
	}
	return resptest.Reply{}
}

// declaration returns COMMAND INFO without the notes on keys, or the subcommands, which are compared by themselves.
func declaration(c commandtest.Client, name string) string {
	const keySpecs, subcommands = 8, 9
	entry := c.Ask("COMMAND", "INFO", name).Elems[0]
	if entry.Nil {
		return "unknown"
	}
	for i, keys := range entry.Elems[keySpecs].Elems {
		if keys.Elems[0].Text == "notes" {
			entry.Elems[keySpecs].Elems[i].Elems = keys.Elems[2:]
		}
	}
	entry.Elems[subcommands].Elems = nil
	return entry.String()
}

func TestDeclarationsMatchRedis(t *testing.T) {
	redis := commandtest.Dial(t, peertest.Start(t, peer.Redis).Addr)
	ours := connect(t, sorrel.Options{})
	// Bloom filters come from a module, which the reference server lacks, and the recipes and the sentinels' orders are Sorrel's own.
	specs := slices.DeleteFunc(everySpec(), func(spec command.Spec) bool {
		return spec.Group() == "bf" || spec.Group() == "sentinel" || spec.Group() == command.Recipes
	})
	for _, protocol := range []string{"2", "3"} {
		redis.Ask("HELLO", protocol)
		ours.Ask("HELLO", protocol)
		for _, spec := range specs {
			assert.Equal(t, declaration(redis, spec.FullName()), declaration(ours, spec.FullName()))
		}
	}
	for _, spec := range specs {
		name := spec.FullName()
		want, got := field(redis.Ask("COMMAND", "DOCS", name), name), field(ours.Ask("COMMAND", "DOCS", name), name)
		for _, fact := range []string{"since", "group", "deprecated_since"} {
			assert.Equal(t, field(want, fact).Text, field(got, fact).Text, "%s: %s", name, fact)
		}
	}
}

func TestCommandCoversEveryCommand(t *testing.T) {
	c, commands := connect(t, sorrel.Options{}), len(all.Commands().All())
	require.Len(t, c.Ask("COMMAND").Elems, commands)
	require.Len(t, c.Ask("COMMAND", "INFO").Elems, commands)
	require.Len(t, c.Ask("COMMAND", "DOCS").Elems, 2*commands)
	require.Len(t, c.Ask("COMMAND", "LIST").Elems, len(everySpec()))
}

func TestCommandDocs(t *testing.T) {
	c := connect(t, sorrel.Options{})
	c.Ask("HELLO", "3")
	docs := c.Ask("COMMAND", "DOCS", "nosuch", "MEMORY|usage", "config", "quit")
	require.Len(t, docs.Elems, 6)
	require.Equal(t, `[{"name": "key", "type": "key", "display_text": "key", "key_spec_index": 0}, `+
		`{"name": "count", "type": "integer", "display_text": "count", "token": "SAMPLES", "flags": ~[optional]}]`,
		field(field(docs, "memory|usage"), "arguments").String())
	require.Equal(t, `[{"name": "parameter-block", "type": "block", "flags": ~[multiple], "arguments": [`+
		`{"name": "parameter", "type": "string", "display_text": "parameter"}, `+
		`{"name": "value", "type": "string", "display_text": "value"}]}]`,
		field(field(field(field(docs, "config"), "subcommands"), "config|set"), "arguments").String())
	require.Equal(t, "~[deprecated]", field(field(docs, "quit"), "doc_flags").String())
}

func TestHelp(t *testing.T) {
	c := connect(t, sorrel.Options{})
	for _, spec := range all.Commands().All() {
		if len(spec.Subcommands) > 0 && spec.Name != "CLUSTER" { // which refuses even that
			lines := c.Ask(spec.FullName(), "help").Elems
			require.Len(t, lines, 1+2*len(spec.Subcommands))
			require.Equal(t, `+"`+spec.Name+` <subcommand> [<arg> [value] [opt] ...]. Subcommands are:"`, lines[0].String())
		}
	}
	lines := c.Ask("MEMORY", "HELP").Elems
	require.Equal(t, "USAGE key [SAMPLES count]", lines[1].Text)
	require.Regexp(t, `^    Gives the bytes`, lines[2].Text)
}
