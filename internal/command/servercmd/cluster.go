package servercmd

import (
	"cmp"
	"slices"
	"strings"

	"github.com/sorrel-db/sorrel/internal/command"
	"github.com/sorrel-db/sorrel/internal/resp"
)

// Clients tell a lone server from a cluster by the word "cluster" in this error.
const errNoCluster = resp.Error("ERR This instance has cluster support disabled")

const noCluster = "Answers that this server is not part of a cluster."

func refuseCluster(*command.Call) error { return errNoCluster }

var cluster = command.Spec{
	Name:        "CLUSTER",
	Arity:       command.AtLeast(2),
	Doc:         command.Doc{Summary: noCluster, Complexity: "O(1)", Since: "3.0.0"},
	Subcommands: clusterSubcommands(),
}

// clusterMode declares a command that would set a connection's mode. Clients such as redis-cli send them blindly, and expect this refusal.
func clusterMode(name string, flags command.Flags) command.Spec {
	return command.Spec{
		Name:  name,
		Arity: command.Exactly(1),
		Flags: flags | command.Fast,
		Doc:   command.Doc{Summary: noCluster, Complexity: "O(1)", Since: "3.0.0"},
		Run:   refuseCluster,
	}
}

// clusterSubcommands are declared as in a lone Redis, so that ACL rules can name them.
func clusterSubcommands() (specs []command.Spec) {
	const (
		reads   = command.Loading | command.Stale
		changes = command.Admin | command.Stale | command.NoAsyncLoading
		varies  = "nondeterministic_output"
	)
	later := map[string]string{
		"HELP": "5.0.0", "REPLICAS": "5.0.0", "ADDSLOTSRANGE": "7.0.0", "DELSLOTSRANGE": "7.0.0", "LINKS": "7.0.0", "SHARDS": "7.0.0",
		"MYSHARDID": "7.2.0", "SLOT-STATS": "8.2.0", "MIGRATION": "8.4.0", "SYNCSLOTS": "8.4.0",
	}
	superseded := map[string]string{"SLAVES": "REPLICAS", "SLOTS": "SHARDS"}
	for _, alike := range []struct {
		arity       command.Arity
		flags       command.Flags
		tips, names string
	}{
		{command.Exactly(2), reads, "", "HELP MYID"},
		{command.Exactly(2), reads, varies, "INFO LINKS MYSHARDID NODES SHARDS SLOTS"},
		{command.Exactly(3), reads, "", "KEYSLOT"},
		{command.AtLeast(4), reads, varies + " request_policy:all_shards", "SLOT-STATS"},
		{command.Exactly(3), reads | command.Admin, varies, "COUNT-FAILURE-REPORTS REPLICAS SLAVES"},
		{command.Exactly(3), command.Stale, "", "COUNTKEYSINSLOT"},
		{command.Exactly(4), command.Stale, varies, "GETKEYSINSLOT"},
		{command.Exactly(2), changes, "", "FLUSHSLOTS SAVECONFIG"},
		{command.Exactly(2), changes, varies, "BUMPEPOCH"},
		{command.Exactly(3), changes, "", "FORGET REPLICATE SET-CONFIG-EPOCH"},
		{command.AtLeast(2), changes, "", "FAILOVER"},
		{command.AtLeast(3), changes, "", "ADDSLOTS DELSLOTS"},
		{command.AtLeast(3), changes, varies, "SYNCSLOTS"},
		{command.AtLeast(4), changes, "", "ADDSLOTSRANGE DELSLOTSRANGE MEET MIGRATION SETSLOT"},
		{command.AtLeast(2), command.Admin | command.NoScript | command.Stale, "", "RESET"},
	} {
		for name := range strings.FieldsSeq(alike.names) {
			doc := command.Doc{Summary: noCluster, Complexity: "O(1)", Syntax: anyArguments(alike.arity), Since: cmp.Or(later[name], "3.0.0")}
			if by := superseded[name]; by != "" {
				doc.DeprecatedSince, doc.ReplacedBy = later[by], "CLUSTER "+by
			}
			specs = append(specs, command.Spec{Name: name, Arity: alike.arity, Flags: alike.flags, Tips: alike.tips, Doc: doc, Run: refuseCluster})
		}
	}
	return specs
}

// anyArguments returns a subcommand's syntax, as far as its arity tells.
func anyArguments(arity command.Arity) string {
	words := slices.Repeat([]string{"arg"}, int(max(arity, -arity))-2)
	if arity < 0 {
		words = append(words, "[arg...]")
	}
	return strings.Join(words, " ")
}
