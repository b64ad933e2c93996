package aclcmd_test

import (
	"bytes"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/sorrel-db/sorrel"
	"github.com/sorrel-db/sorrel/internal/client"
	"github.com/sorrel-db/sorrel/internal/command"
	"github.com/sorrel-db/sorrel/internal/command/all"
	"github.com/sorrel-db/sorrel/internal/command/commandtest"
	"github.com/sorrel-db/sorrel/internal/command/syntax"
	"github.com/sorrel-db/sorrel/internal/config"
)

// spell returns the fewest words for some arguments that include a target, which is spelt "theirs".
func spell(args []syntax.Arg, target *syntax.Arg) (words []string) {
	for i := range args {
		arg := &args[i]
		holds := func(a *syntax.Arg) bool { return a == target || slices.Contains(keysIn(a.Args), target) }
		if arg.Optional && !holds(arg) {
			continue
		}
		if arg.Token != "" {
			words = append(words, arg.Token)
		}
		switch {
		case arg == target:
			words = append(words, "theirs")
		case arg.Kind == syntax.Key:
			words = append(words, "mine")
		case arg.Kind == syntax.Block:
			words = append(words, spell(arg.Args, target)...)
		case arg.Kind == syntax.OneOf:
			choice := 0
			for j := range arg.Args {
				if holds(&arg.Args[j]) {
					choice = j
				}
			}
			words = append(words, spell(arg.Args[choice:choice+1], target)...)
		case arg.Kind != syntax.Keyword:
			words = append(words, "1")
		}
	}
	return words
}

func keysIn(args []syntax.Arg) (keys []*syntax.Arg) {
	for i := range args {
		if args[i].Kind == syntax.Key {
			keys = append(keys, &args[i])
		}
		keys = append(keys, keysIn(args[i].Args)...)
	}
	return keys
}

func nameOf(spec *command.Spec) []string { return strings.Split(spec.FullName(), "|") }

func TestNoCommandRunsUnauthenticated(t *testing.T) {
	c := commandtest.Dial(t, commandtest.Start(t, sorrel.Options{Config: "requirepass secret"}).Addr())
	var open []string
	for spec := range all.Commands().Each() {
		if spec.Flags&command.NoAuth != 0 {
			open = append(open, spec.FullName())
			continue
		}
		request := nameOf(spec)
		for !spec.Arity.Allows(len(request)) {
			request = append(request, "1")
		}
		if len(request) > 1 && len(spec.Subcommands) > 0 {
			continue // it runs only as one of those
		}
		assert.Contains(t, c.Ask(request...).Text, "NOAUTH", request)
	}
	require.ElementsMatch(t, []string{"auth", "hello", "quit", "reset"}, open)
}

// The keys are found from each command's syntax, so this does not rest on the key specs that it checks.
func TestNoCommandReachesAnotherUsersKey(t *testing.T) {
	addr := commandtest.Start(t, sorrel.Options{Config: "user default on nopass +@all ~mine"}).Addr()
	c, tried := commandtest.Dial(t, addr), 0
	for spec := range all.Commands().Each() {
		args := syntax.MustParse(spec.Doc.Syntax)
		assert.Equal(t, len(spec.Keys) > 0, len(keysIn(args)) > 0, spec.FullName())
		for _, key := range keysIn(args) {
			request := append(nameOf(spec), spell(args, key)...)
			assert.Equal(t, "NOPERM No permissions to access a key", c.Ask(request...).Text, request)
			if spec.Flags&command.NoScript == 0 {
				reply := c.Ask(append([]string{"EVAL", "return redis.pcall(unpack(ARGV))", "0"}, request...)...)
				assert.Equal(t, "ERR ACL failure in script: No permissions to access a key", reply.Text, request)
			}
			tried++
		}
	}
	require.Greater(t, tried, 200)
}

func TestRedact(t *testing.T) {
	commands := all.Commands()
	for request, want := range map[string]string{
		"GET k":                               "GET k",
		"AUTH u pw":                           "AUTH * *",
		"HELLO 3 SETNAME auth AUTH u setname": "HELLO 3 SETNAME auth AUTH * *",
		"HELLO 3 AUTH pw":                     "HELLO 3 AUTH *",
		"HELLO 3 AUHT u pw":                   "HELLO 3 * * *",
		"ACL SETUSER u >pw":                   "ACL SETUSER * *",
		"ACL DRYRUN u AUTH pw":                "ACL DRYRUN u AUTH *",
		"CONFIG SET timeout 0 RequirePass pw requirpass pw tls-key-file-pass pw": "CONFIG SET timeout 0 RequirePass * requirpass * tls-key-file-pass *",
	} {
		args := bytes.Fields([]byte(request))
		shown := bytes.Join(commands.Named(args).Redact(args), []byte(" "))
		assert.Equal(t, want, strings.ReplaceAll(string(shown), "(redacted)", "*"))
		assert.Equal(t, request, string(bytes.Join(args, []byte(" "))))
	}
}

func TestDangerousCommandsAreOffUnlessEnabled(t *testing.T) {
	run := func(*command.Call) error { return nil }
	commands := command.NewRegistry(command.Family{Specs: []command.Spec{
		{Name: "DEBUG", Run: run},
		{Name: "MODULE", Subcommands: []command.Spec{{Name: "LIST", Run: run}, {Name: "UNLOAD", Run: run}}},
	}})
	runs := func(access config.Access, local bool, request string) bool {
		restricted, err := commands.Restricted(access)
		require.NoError(t, err)
		spec := restricted.Named(bytes.Fields([]byte(request)))
		return spec.Run(&command.Call{Client: &client.Client{Identity: client.Identity{Local: local}}}) == nil
	}
	defaults := config.Default().Access
	require.False(t, runs(defaults, true, "DEBUG"))
	require.False(t, runs(defaults, true, "MODULE UNLOAD"))
	require.True(t, runs(defaults, false, "MODULE LIST"))
	require.True(t, runs(config.Access{DebugCommand: config.LocalClients}, true, "DEBUG"))
	require.False(t, runs(config.Access{DebugCommand: config.LocalClients}, false, "DEBUG"))
	require.True(t, runs(config.Access{ModuleCommand: config.Everybody}, false, "MODULE UNLOAD"))
}
