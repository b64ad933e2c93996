package compare

import (
	"slices"
	"strconv"
	"strings"

	"github.com/sorrel-db/sorrel/internal/resptest"
)

// lexKey holds a sorted set whose scores are all equal. On any other, Redis leaves a range of names undefined.
const lexKey = "lex"

func sortedSetGroup() group {
	byName := rule{pools: pools{"key": among(lexKey), "min": nameBound, "max": nameBound}, avoid: missesLexKey, weight: 6}
	popsOnce := rule{pools: pools{"timeout": briefTimeout}, avoid: mayBlockLong, weight: 1}
	return group{
		name: "sorted-set",
		pools: pools{
			"member":    scoredMember,
			"score":     anyScore,
			"increment": anyScore,
			"weight":    anyScore,
			"min":       scoreBound,
			"max":       scoreBound,
			"count":     mostly(between(-1, 5), anyInt),
		},
		rules: map[string]rule{
			"zadd":           {weight: 80, arguments: scoredMembers},
			"zrange":         {weight: 30, arguments: anyRange(false)},
			"zrangestore":    {weight: 10, arguments: anyRange(true)},
			"zrangebylex":    byName,
			"zrevrangebylex": byName,
			"zlexcount":      byName,
			"zremrangebylex": byName,
			"zunionstore":    {weight: 10},
			"zinterstore":    {weight: 5},
			"zdiffstore":     {weight: 5},
			"zrandmember":    {agree: randomScored, witness: allScored, avoid: picksTooMany},
			"zscan":          {agree: scoredPage, witness: wholeZScan},
			"bzpopmin":       popsOnce,
			"bzpopmax":       popsOnce,
			"bzmpop":         popsOnce,
		},
		readers: []reader{reading("ZRANGE", "0", "-1", "WITHSCORES")},
	}
}

func missesLexKey(request Request) bool { return slices.Contains(keys(), keyOf(request)) }

func briefTimeout(d *draw) string {
	return mostly(among("0.001"), among("-1", "x", "", "1e300", "nan"))(d)
}

// mayBlockLong finds a request that a mistake has left with another number for its timeout.
func mayBlockLong(request Request) bool {
	timeout := request[len(request)-1]
	if strings.EqualFold(request[0], "BZMPOP") && len(request) > 1 {
		timeout = request[1]
	}
	seconds, err := strconv.ParseFloat(timeout, 64)
	return err == nil && seconds >= 0 && seconds != 0.001 && seconds < 1e300
}

func scoredMember(d *draw) string {
	return mostly(either(among("a", "b", "c", "ab", "", "10", "9"), between(0, 30), between(0, 600)), anyString)(d)
}

func anyScore(d *draw) string {
	return either(between(-2, 5), between(-2, 5), between(0, 300), anyFloat, among("0.5", "0.1", "-12.345", "inf", "-inf"))(d)
}

func scoreBound(d *draw) string {
	return mostly(among("", "", "("), among("((", "[", " ", "( "))(d) + either(anyScore, anyScore, among("-inf", "+inf"))(d)
}

func nameBound(d *draw) string {
	if d.percent(25) {
		return mostly(among("-", "+"), among("", "a", "-a", "+\x00a", "-\x00"))(d)
	}
	return oneOf(d, "[", "(") + scoredMember(d)
}

// scoredMembers adds a valid ZADD, often a big one, to those that the syntax gives. Only these reach lexKey.
func scoredMembers(d *draw) []string {
	if d.percent(70) {
		return d.bySyntax(d.subject)
	}
	key := oneOf(d, lexKey, "a", "b", "c")
	args := []string{key}
	for range oneOf(d, 1, 3, 10, 60, 250) {
		score := "0"
		if key != lexKey {
			score = between(-20, 40)(d)
		}
		args = append(args, score, between(0, 600)(d))
	}
	return args
}

// anyRange draws the arguments of ZRANGE or ZRANGESTORE, whose ends depend on an option.
func anyRange(stores bool) func(d *draw) []string {
	return func(d *draw) []string {
		key := among(keys()[:4]...)
		args := oneOf(d,
			[]string{key(d), anyInt(d), anyInt(d)},
			[]string{key(d), scoreBound(d), scoreBound(d), "BYSCORE"},
			[]string{lexKey, nameBound(d), nameBound(d), "BYLEX"},
		)
		for range d.IntN(3) {
			args = append(args, oneOf(d, []string{"REV"}, []string{"WITHSCORES"}, []string{"LIMIT", anyInt(d), anyInt(d)})...)
		}
		if d.percent(4) {
			args = append(args, oneOf(d, "BYSCORE", "LIMIT", "bogus"))
		}
		if stores {
			return slices.Insert(args, 0, key(d))
		}
		return args
	}
}

func keyOf(request Request) string { return request[min(1, len(request)-1)] }

func allScored(request Request) Request {
	return Request{"ZRANGE", keyOf(request), "0", "-1", "WITHSCORES"}
}

// randomScored is randomChoice for a witness whose pairs are nested, as in RESP3.
func randomScored(x exchange) bool {
	var flat []resptest.Reply
	for _, elem := range x.witness.Elems {
		flat = append(append(flat, elem), elem.Elems...)
	}
	x.witness.Elems = flat
	return randomChoice(x)
}

func wholeZScan(request Request) Request {
	return Request{"ZSCAN", keyOf(request), "0", "COUNT", "1000000"}
}

func scoredPage(x exchange) bool {
	x.witness = x.witness.Elems[1]
	return scanPage(2)(x)
}
