package compare

import (
	"regexp"
	"slices"

	"github.com/sorrel-db/sorrel/internal/num"
)

func serverGroup() group {
	const ownTable = "Sorrel lists only the commands that it has"
	const ownTimes = "times are each server's own"
	const ownFigures = "its figures are each server's own"
	const switchedOff = "the settings switch it off"
	const changesRole = "it would make the server connect to another"
	const forReplicas = "it breaks the pairing of requests with replies"
	const onDisk = "the servers keep no files"
	keysOfRequest := rule{
		weight:    6,
		avoid:     func(r Request) bool { return storesByRadius(r) || hasLooseCount(r) },
		arguments: func(d *draw) []string { return d.request(oneOf(d, d.deck...)) },
	}
	return group{
		name:  "server",
		pools: pools{"index1": anyDB, "index2": anyDB},
		rules: map[string]rule{
			"flushall":            {weight: 1},
			"flushdb":             {weight: 1},
			"time":                {agree: numbers(func(_, got int64) bool { return got >= 0 })},
			"dbsize":              {agree: countsLiveKeys, witness: allKeys},
			"memory|usage":        {agree: anyPositive(), witness: reapKey},
			"save":                {excluded: onDisk},
			"bgsave":              {excluded: onDisk},
			"bgrewriteaof":        {excluded: onDisk},
			"lastsave":            {excluded: "each server started at its own time"},
			"shutdown":            {excluded: "it stops the server"},
			"info":                {excluded: ownFigures},
			"acl|setuser":         {excluded: "its effect would outlast the episode"},
			"acl|cat":             {excluded: ownTable},
			"acl|genpass":         {excluded: "its reply is random"},
			"acl|log":             {excluded: "times and addresses are each server's own"},
			"acl|dryrun":          {excluded: "package aclcmd compares it, with users that have rules"},
			"config|get":          {excluded: "Sorrel has settings and defaults of its own"},
			"config|rewrite":      {excluded: onDisk},
			"memory|stats":        {excluded: ownFigures},
			"memory|doctor":       {excluded: ownFigures},
			"memory|malloc-stats": {excluded: ownFigures},
			"memory|purge":        {excluded: "it collects the test's garbage too, which is slow"},
			"module|list":         {excluded: "Redis lists its vector sets"},
			"module|load":         {excluded: switchedOff},
			"module|loadex":       {excluded: switchedOff},
			"module|unload":       {excluded: switchedOff},
			"debug":               {excluded: switchedOff},
			"lolwut":              {excluded: "the picture is Sorrel's own"},
			"config|set":          {excluded: "its effect would outlast the episode"},

			"replicaof": {excluded: changesRole},
			"slaveof":   {excluded: changesRole},
			"failover":  {excluded: changesRole},
			"sync":      {excluded: forReplicas},
			"psync":     {excluded: forReplicas},
			"replconf":  {excluded: forReplicas},

			"monitor":           {excluded: "it breaks the pairing of requests with replies"},
			"hotkeys|start":     {excluded: "its effect would outlast the episode"},
			"slowlog|get":       {excluded: ownTimes},
			"slowlog|len":       {excluded: ownTimes},
			"latency|doctor":    {excluded: "the prose is Sorrel's own"},
			"latency|histogram": {excluded: ownTimes},

			"command":                 {excluded: ownTable},
			"command|count":           {excluded: ownTable},
			"command|list":            {excluded: ownTable},
			"command|info":            {excluded: ownTable},
			"command|docs":            {excluded: "the prose is Sorrel's own"},
			"command|getkeys":         keysOfRequest,
			"command|getkeysandflags": keysOfRequest,
		},
	}
}

// hasLooseCount finds what may be a bad count of keys. Redis then reads its
// first digits, cuts them to 32 bits, and lists keys that it would never use.
func hasLooseCount(request Request) bool {
	return slices.ContainsFunc(request[min(3, len(request)):min(5, len(request))], func(word string) bool {
		n, ok := num.ParseInt([]byte(word))
		return n != int64(int32(n)) || !ok && startsWithNumber.MatchString(word)
	})
}

var startsWithNumber = regexp.MustCompile(`^\s*[-+]?\d`)

// countsLiveKeys allows for keys that have expired, which Redis counts until it comes across them.
func countsLiveKeys(x exchange) bool {
	return numbers(func(want, got int64) bool { return got < want && got == int64(len(x.witness.Elems)) })(x)
}

// reapKey makes Redis remove the key of MEMORY USAGE if it has expired, which that command does not check.
func reapKey(request Request) Request { return Request{"EXISTS", request[2]} }
