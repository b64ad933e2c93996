package server

import (
	"cmp"
	"fmt"
	"math/rand/v2"
	"strconv"
	"strings"
	"testing"
)

// Each server has its own order in a large set, and makes its own random choices.
func TestReplayingTheJournalGivesTheSameSets(t *testing.T) {
	// S is a set, L a list, W the key of a weight, N a number and M a member.
	writes := strings.Split("SADD S M M M M|SADD S M M M M|SADD S M|SREM S M|SMOVE S S M|SPOP S|SPOP S 2|SPOP S N|PEXPIRE S N|"+
		"SUNIONSTORE S S S|SINTERSTORE S S S|SDIFFSTORE S S S|SET W M PX N|"+
		"SORT S BY nosort LIMIT 1 3 STORE L|SORT S BY w* ALPHA STORE L|SORT S BY w* GET w* GET # STORE L", "|")
	write := func(random *rand.Rand) []string {
		words := strings.Fields(writes[random.IntN(len(writes))])
		for i, word := range words {
			words[i] = cmp.Or(map[string]string{
				"S": fmt.Sprint("s", random.IntN(6)), "L": fmt.Sprint("l", random.IntN(20)), "W": fmt.Sprint("w", random.IntN(20)),
				"N": strconv.Itoa(1 + random.IntN(100)), "M": strconv.Itoa(random.IntN(20)),
			}[word], word)
		}
		return words
	}
	requireSameReplay(t, Options{}, write, "set-max-intset-entries 4", "set-max-listpack-entries 0")
}
