package compare

import (
	"fmt"
	"slices"
	"strconv"

	"github.com/sorrel-db/sorrel/internal/resptest"
)

// streamEpoch is in the year 2100. Past it, the clock decides neither a new ID nor when an idempotent add is forgotten.
const streamEpoch = 4102444800000

func streamGroup() group {
	id := mostly(recentID, mostly(recentID, oddID))
	bound := either(among("-", "+"), id, func(d *draw) string { return oneOf(d, "", "(") + id(d) })
	timed := rule{agree: sameButForTimes}
	return group{
		name: "stream",
		pools: pools{
			"id": id, "last-id": id, "LASTID": id, "MAXDELETEDID": id, "stream-id": mostly(recentID, among("x", "0")),
			"start": either(among("-"), bound), "end": either(among("+"), bound),
			"group":         mostly(among("g", "g", "workers-1"), among("workers-2", "", "STREAMS")),
			"consumer":      mostly(among("alice", "consumer-1", "consumer-2"), among("", "\x00", "STREAMS")),
			"field":         mostly(among("f"), either(among("g", "12"), anyString)),
			"value":         either(among("x", "y"), anyString),
			"pid":           mostly(among("p"), among("q", "")),
			"iid":           mostly(between(1, 5), among("", "message-0001", "message-0002")),
			"threshold":     either(id, between(0, 30), between(8, 30), anyInt),
			"min-idle-time": idleTime, "CLAIM": idleTime,
			// Deliveries are now, or decades ago.
			"TIME":         mostly(among("0", "1000", "2000"), among("-1", "x", "9223372036854775807")),
			"BLOCK":        mostly(among("1"), among("-1", "x", "9223372036854775807")),
			"IDMP-MAXSIZE": mostly(between(1, 4), anyInt),
		},
		rules: map[string]rule{
			"xadd":           {weight: 250, pools: pools{"id": mostly(freshID, id)}, witness: passEpoch, arguments: addArguments},
			"xread":          {arguments: readArguments(among("$", "+", "0"), id)},
			"xreadgroup":     {weight: 80, arguments: readArguments(among(">"), either(among(">", "0"), id)), agree: sameButForTimes},
			"xgroup|create":  {weight: 30, pools: pools{"id": either(among("0"), id)}},
			"xgroup|destroy": {weight: 2},
			"xclaim":         {pools: pools{"IDLE": among("0", "-5", "x", "9223372036854775807")}},
			// Redis reserves memory for the whole COUNT, so its answer to a huge one depends on the machine.
			"xautoclaim":      {pools: pools{"COUNT": mostly(between(1, 4), among("0", "x", "1000", "9223372036854775807"))}},
			"xpending":        {agree: sameButForTimes, pools: pools{"IDLE": idleTime}},
			"xinfo|stream":    timed,
			"xinfo|consumers": timed,
		},
		readers: []reader{func(key string) Request { return Request{"XINFO", "STREAM", key, "FULL", "COUNT", "0"} }},
	}
}

func idleTime(d *draw) string {
	return mostly(among("0", "0", "1000000000", "100000000000000"), among("-1", "x", "9223372036854775807"))(d)
}

// freshID is likely to be after all of its key's.
func freshID(d *draw) string {
	d.streamTimes[d.key]++
	return fmt.Sprint(streamEpoch+d.streamTimes[d.key], oneOf(d, "", "-0", "-0", "-0", "-*", "-1", "-5000"))
}

func recentID(d *draw) string {
	return fmt.Sprint(streamEpoch+d.streamTimes[d.key]-d.IntN(oneOf(d, 3, 8, 25))+1, oneOf(d, "", "", "-0", "-0", "-0", "-1"))
}

// oddID is never the greatest. After that one an idempotent add fails, yet Redis counts its producer for a moment.
func oddID(d *draw) string {
	const greatest = "18446744073709551615"
	return oneOf(d, "0", "0-0", "0-1", "0-*", "5-5", "-", "+", "$", ">", "1-", "-1", "1--1", "1--01", "1-2-3", "+1", " 01-+2", "1\x00x", "",
		"(", greatest+"0", strconv.Itoa(streamEpoch+d.streamTimes[d.key])+"-"+greatest, "1-*-*", "*-1")
}

// addArguments makes half of the adds plain, or streams would stay short.
func addArguments(d *draw) []string {
	args := d.bySyntax(d.subject)
	switch {
	case d.percent(60):
		return []string{args[0], freshID(d), oneOf(d, "f", "f", "f", "g"), anyString(d)}
	case d.percent(4):
		return d.damage(args)
	}
	return args
}

// passEpoch makes sure that a stream is ahead of the clock before the server chooses an ID in it.
func passEpoch(request Request) Request {
	if len(request) < 2 || !slices.Contains(request, "*") {
		return Request{"PING"}
	}
	return Request{"XADD", request[1], strconv.Itoa(streamEpoch), "f", "x"}
}

// readArguments gives each key one ID. It does no damage that could leave another number after BLOCK.
func readArguments(ids ...pool) func(*draw) []string {
	return func(d *draw) []string {
		syntax := d.subject.args
		args := append(d.sequence(syntax[:len(syntax)-1]), "STREAMS")
		var after []string
		for range oneOf(d, 1, 1, 1, 2) {
			d.key = oneOf(d, keys()[:3]...)
			args, after = append(args, d.key), append(after, either(ids...)(d))
		}
		if args = append(args, after...); d.percent(4) {
			return d.damage(args)
		}
		return args
	}
}

// sameButForTimes compares times loosely, and ignores the shape of Redis's radix tree.
func sameButForTimes(x exchange) bool {
	var same func(want, got resptest.Reply) bool
	same = func(want, got resptest.Reply) bool {
		if len(want.Elems) == 0 || want.Kind != got.Kind || len(want.Elems) != len(got.Elems) {
			return want.Equal(got)
		}
		for i, elem := range want.Elems {
			switch {
			case i > 0 && want.Elems[i-1].Text == "radix-tree-nodes":
			case isStreamTime(want.Elems, i) && timeSpan(millisecond)(exchange{want: elem, got: got.Elems[i]}):
			case !same(elem, got.Elems[i]):
				return false
			}
		}
		return true
	}
	return same(x.want, x.got)
}

// isStreamTime knows a time by its field's name, or by its place before the count that ends a pending entry.
func isStreamTime(elems []resptest.Reply, i int) bool {
	return elems[i].Kind == resptest.Integer && i > 0 && (i == len(elems)-2 ||
		slices.Contains([]string{"seen-time", "active-time", "idle", "inactive"}, elems[i-1].Text))
}
