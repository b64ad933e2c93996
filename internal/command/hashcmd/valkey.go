package hashcmd

import (
	"slices"

	"github.com/sorrel-db/sorrel/internal/command"
	"github.com/sorrel-db/sorrel/internal/value/hash"
)

// parseJournalled is parseExpireOptions for a journal, in which Valkey lets XX go with GT or LT.
// It turns XX into a choice of fields, so that what is journalled in turn has one condition.
func parseJournalled(h hash.Hash, words [][]byte) (when condition, names [][]byte, err error) {
	is := func(keyword string) func([]byte) bool {
		return func(word []byte) bool { return command.Is(word, keyword) }
	}
	options := words[:max(0, slices.IndexFunc(words, is("FIELDS")))]
	if len(options) < 2 || !slices.ContainsFunc(options, is(string(ifAny))) {
		return parseExpireOptions(words)
	}
	when, names, err = parseExpireOptions(append(slices.DeleteFunc(slices.Clone(options), is(string(ifAny))), words[len(options):]...))
	var f hash.Field
	return when, slices.DeleteFunc(names, func(name []byte) bool { return !h.Find(name, &f) || f.Deadline == hash.NoDeadline }), err
}
