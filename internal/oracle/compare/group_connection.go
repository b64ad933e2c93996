package compare

import (
	"slices"
	"strings"
)

func connectionGroup() group {
	name := mostly(among("worker", "x", ""), among("two words", "a\nb", "\xff"))
	return group{
		name: "connection",
		pools: pools{
			"protover":        mostly(between(2, 3), anyInt),
			"username":        among("default", "default", "nobody", ""),
			"connection-name": name,
			"SETNAME":         name,
			"LIB-NAME":        name,
			"LIB-VER":         name,
		},
		rules: map[string]rule{
			"select": {pools: pools{"index": anyDB}},
			// Redis 8.8 drops its refusal of a password if earlier replies are still waiting to be sent.
			"auth":  {opensBatch: true},
			"hello": {opensBatch: true, switchesProtocol: true, agree: exceptFields("id", "modules"), avoid: holdsNUL},
			"reset": {switchesProtocol: true, weight: 1},
			"quit":  {excluded: "it ends the connection"},

			"client|setname":  {avoid: holdsNUL},
			"client|setinfo":  {avoid: holdsNUL},
			"client|id":       {agree: anyPositive()},
			"client|info":     {excluded: "addresses, ages and buffer sizes are each server's own"},
			"client|list":     {excluded: "addresses, ages and buffer sizes are each server's own"},
			"client|pause":    {excluded: "it holds back the requests that follow"},
			"client|kill":     {excluded: "it can end the connection"},
			"client|tracking": {excluded: "it breaks the pairing of requests with replies"},
			"client|reply":    {excluded: "it breaks the pairing of requests with replies"},
		},
	}
}

// holdsNUL finds a name that Redis 8.8 checks only up to its first NUL. Sorrel checks all of it, and refuses it.
func holdsNUL(request Request) bool {
	return slices.ContainsFunc(request, func(word string) bool { return strings.Contains(word, "\x00") })
}
