package console

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"github.com/sorrel-db/sorrel/internal/resp"
	"github.com/sorrel-db/sorrel/internal/server"
)

const (
	// How much is kept of each string in a reply.
	maxReport  = 8 << 20 // INFO or CLIENT LIST
	maxName    = 4 << 10
	maxElement = 1 << 10

	maxSlowCommands = 128
	maxClients      = 500
)

// queries are all that the page can ask for.
var queries = map[string]func(*query) (any, error){
	"info":    (*query).info,
	"latency": (*query).latency,
	"slowlog": (*query).slowlog,
	"clients": (*query).clients,
	"hotkeys": (*query).hotKeys,
	"shards":  (*query).shards,
	"keys":    (*query).keys,
	"bigkeys": (*query).bigKeys,
	"key":     (*query).key,
}

// A query is a request's parameters, and the session that answers it.
type query struct {
	DB          int
	Cursor      string // where the last page ended; empty for the first
	Match, Type string
	Key         []byte

	visit *server.Visit
}

// ask runs a command, and keeps up to clip bytes of each string.
func (q *query) ask(clip int, words ...string) (reply, error) {
	list, err := q.visit.Do(clip, words...)
	if err != nil {
		return reply{}, err
	}
	whole, _ := nest(list)
	return whole, nil
}

// fields reads the parts of a text that have a name, a separator and a value.
func fields(parts []string, separator string) map[string]string {
	named := map[string]string{}
	for _, part := range parts {
		if name, value, found := strings.Cut(part, separator); found {
			named[name] = value
		}
	}
	return named
}

func (q *query) info() (any, error) {
	report, err := q.ask(maxReport, "INFO", "default", "commandstats")
	return fields(strings.Split(report.Text, "\r\n"), ":"), err
}

// latency counts the calls of all commands by the microseconds within which they ended.
func (q *query) latency() (any, error) {
	histograms, err := q.ask(maxName, "LATENCY", "HISTOGRAM")
	calls := map[int64]int64{}
	for _, histogram := range histograms.pairs() {
		before := int64(0)
		for bound, total := range histogram.field("histogram_usec").pairs() {
			calls[bound.N] += total.N - before
			before = total.N
		}
	}
	return calls, err
}

func (q *query) slowlog() (any, error) {
	entries, err := q.ask(maxElement, "SLOWLOG", "GET", strconv.Itoa(maxSlowCommands))
	return each(entries.elems, func(entry reply) object {
		e := entry.elems
		return object{"id": e[0].N, "time": e[1].N, "micros": e[2].N, "words": each(e[3].elems, reply.name), "addr": e[4].Text, "name": e[5].Text}
	}), err
}

// clients lists those that have run the most commands.
func (q *query) clients() (any, error) {
	listing, err := q.ask(maxReport, "CLIENT", "LIST")
	type client struct {
		line     string
		commands int64
	}
	var all []client
	for line := range strings.Lines(listing.Text) {
		if _, after, found := strings.Cut(line, " tot-cmds="); found && strings.HasSuffix(line, "\n") {
			digits, _, _ := strings.Cut(after, " ")
			commands, _ := strconv.ParseInt(digits, 10, 64) // the server has just printed it
			all = append(all, client{line, commands})
		}
	}
	slices.SortStableFunc(all, func(a, b client) int { return cmp.Compare(b.commands, a.commands) })
	shown := each(all[:min(len(all), maxClients)], func(c client) map[string]string {
		// A client chooses its own name, of any length.
		return fields(each(strings.Fields(c.line), func(part string) string { return part[:min(len(part), maxElement)] }), "=")
	})
	return object{"clients": shown, "total": len(all), "clipped": listing.N > 0}, err
}

// hotKeys reads the survey that an operator has started. It never starts or stops one.
func (q *query) hotKeys() (any, error) {
	surveys, err := q.ask(maxName, "HOTKEYS", "GET")
	if len(surveys.elems) == 0 {
		return nil, err
	}
	survey := surveys.elems[0]
	answer := object{
		"active": survey.field("tracking-active").N == 1, "sample": survey.field("sample-ratio").N,
		"started": survey.field("collection-start-time-unix-ms").N, "millis": survey.field("collection-duration-ms").N,
	}
	for name, field := range map[string]string{"micros": "by-cpu-time-us", "bytes": "by-net-bytes"} {
		if ranking := survey.field(field); ranking.Kind == resp.KindArray {
			ranked := []object{}
			for key, amount := range ranking.pairs() {
				ranked = append(ranked, object{"key": keyOf(key), "amount": amount.N})
			}
			answer[name] = ranked
		}
	}
	return answer, nil
}

func (q *query) shards() (any, error) {
	shards, err := q.ask(maxName, "CLUSTER", "SHARDS")
	return each(shards.elems, func(shard reply) object {
		return object{
			"slots": each(shard.field("slots").elems, reply.scalar),
			"nodes": each(shard.field("nodes").elems, func(node reply) object {
				described := object{}
				for name, value := range node.pairs() {
					described[name.Text] = value.scalar()
				}
				return described
			}),
		}
	}), err
}
