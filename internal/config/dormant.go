package config

import (
	"strconv"
)

// dormant declares the settings of features that Sorrel lacks. They are inert,
// because whatever would switch such a feature on is refused.
var dormant = []topic{
	{"Scripts", []setting{
		kept("lua-enable-deprecated-api", yesNo, false).startOnly().hidden(),
		kept("lua-replicate-commands", yesNo, true).fileOnly(),
	}},
	{"Statistics", []setting{
		kept("key-memory-histograms", yesNo, false),
	}},
	{"Vector sets and sorting", []setting{
		kept("vset-force-single-threaded-execution", yesNo, false),
		kept("locale-collate", anyText, ""),
	}},
	{"The OOM killer", []setting{
		kept("oom-score-adj-values", wordList(oomScores), "0 200 800"),
	}},
}

func oomScores(words []string) ([]string, error) {
	if len(words) != 3 {
		return nil, errArity
	}
	for i, word := range words {
		score, err := strconv.Atoi(word)
		if err != nil || score < -2000 || score > 2000 {
			return nil, redisError("Invalid oom-score-adj-values, elements must be between -2000 and 2000.")
		}
		words[i] = strconv.Itoa(score)
	}
	return words, nil
}
