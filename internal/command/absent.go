package command

import (
	"slices"
	"strings"
)

// What a Redis from 6.2 on has, with the modules that it ships, and Sorrel does not.
const (
	absentCommands = "stralgo post host: " +
		"arcount ardel ardelrange arget argetrange argrep arinfo arinsert arlastitems arlen armget armset arnext arop " +
		"arring arscan arseek arset vadd vcard vdim vemb vgetattr vinfo vismember vlinks vrandmember vrange vrem vsetattr vsim " +
		"@cms @cuckoo @json @search @tdigest @timeseries @topk"
	absentFamilies = "bf.debug cf. cms. ft. _ft. json. search. tdigest. timeseries. topk. ts."
)

// isAbsent reports whether a name in lower case, which Sorrel does not know, is one that Redis's settings may hold.
// Such settings must load, while a misspelt name, which would leave a command open, must not.
func isAbsent(name string) bool {
	command, _, _ := strings.Cut(name, "|")
	return slices.Contains(strings.Fields(absentCommands), command) ||
		slices.ContainsFunc(strings.Fields(absentFamilies), func(prefix string) bool { return strings.HasPrefix(name, prefix) })
}
