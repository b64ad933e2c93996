package compare

import (
	"maps"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"

	"github.com/sorrel-db/sorrel/internal/command/syntax"
)

// A draw makes the requests of one episode.
type draw struct {
	*rand.Rand
	deck []*subject
	// written is the last value that was sent with each key. Often the key still holds it.
	written map[string]string
	// streamTimes is the latest time that was drawn for an entry of each key.
	streamTimes map[string]int

	// Of the request being made:
	subject *subject
	key     string // its latest key
	count   int    // what an argument such as numkeys has announced, or 0
	writes  map[string]string
}

func (d *draw) percent(p int) bool { return d.IntN(100) < p }

func oneOf[T any](d *draw, choices ...T) T { return choices[d.IntN(len(choices))] }

func (d *draw) request(s *subject) Request {
	var args []string
	if d.subject = s; s.arguments != nil {
		args = s.arguments(d)
	} else if args = d.bySyntax(s); d.percent(4) {
		args = d.damage(args)
	}
	var request Request
	for _, word := range s.name {
		request = append(request, d.anyCase(word))
	}
	return append(request, args...)
}

// bySyntax follows a command's syntax, but for the order and number of options and an odd wrong count.
func (d *draw) bySyntax(s *subject) []string {
	d.subject, d.key, d.count, d.writes = s, "", 0, map[string]string{}
	args := d.sequence(s.args)
	maps.Copy(d.written, d.writes)
	return args
}

// damage makes one mistake. None puts a number where another kind of number
// belongs, which could set a deadline that passes during the run.
func (d *draw) damage(args []string) []string {
	junk := oneOf(d, "bogus", "", "NX", "\x00", "a\r\nb")
	if len(args) == 0 {
		return []string{junk}
	}
	switch at := d.IntN(len(args)); d.IntN(5) {
	case 0:
		return args[:at]
	case 1:
		return slices.Delete(args, at, at+1)
	case 2:
		return slices.Insert(args, at, junk)
	case 3:
		return slices.Replace(args, at, at+1, junk)
	default:
		return append(args, junk)
	}
}

func (d *draw) sequence(args []syntax.Arg) []string {
	var words []string
	for len(args) > 0 {
		n := slices.IndexFunc(args, func(a syntax.Arg) bool { return !isOption(a) })
		switch {
		case n < 0:
			return append(words, d.options(args)...)
		case n > 0:
			words, args = append(words, d.options(args[:n])...), args[n:]
		}
		if !args[0].Optional || d.percent(65) {
			words = append(words, d.repeated(args[0])...)
		}
		args = args[1:]
	}
	return words
}

// isOption reports whether an argument is optional and known by a keyword, not by its place.
func isOption(a syntax.Arg) bool { return a.Optional && startsWithKeyword(a) }

func startsWithKeyword(a syntax.Arg) bool {
	return a.Token != "" || len(a.Args) > 0 && startsWithKeyword(a.Args[0])
}

// options draws from neighbouring options. One drawn twice is a duplicate or, having alternatives, a conflict.
func (d *draw) options(args []syntax.Arg) []string {
	var phrases [][]string
	share := oneOf(d, 20, 50, 80)
	for _, arg := range args {
		for chance := share; d.percent(chance); chance = 6 {
			phrases = append(phrases, d.repeated(arg))
		}
	}
	if d.percent(40) {
		d.Shuffle(len(phrases), func(i, j int) { phrases[i], phrases[j] = phrases[j], phrases[i] })
	}
	return slices.Concat(phrases...)
}

func (d *draw) repeated(arg syntax.Arg) []string {
	times := 1
	if arg.Repeats {
		times = d.repetitions()
	}
	var words []string
	for i := range times {
		if arg.Token != "" && (i == 0 || arg.TokenRepeats) {
			words = append(words, d.anyCase(arg.Token))
		}
		switch arg.Kind {
		case syntax.Keyword:
		case syntax.Block:
			words = append(words, d.sequence(arg.Args)...)
		case syntax.OneOf:
			words = append(words, d.repeated(oneOf(d, arg.Args...))...)
		default:
			words = append(words, d.value(arg))
		}
	}
	return words
}

func (d *draw) repetitions() int {
	switch {
	case d.count > 0:
		return d.count
	case d.percent(1):
		return 1 + d.IntN(200) // enough to outgrow a compact encoding
	default:
		return oneOf(d, 1, 1, 1, 2, 2, 3, 5)
	}
}

func (d *draw) value(arg syntax.Arg) string {
	for _, pools := range d.subject.pools {
		for _, name := range []string{arg.Token, arg.Name} {
			if pool := pools[name]; pool != nil {
				return pool(d)
			}
		}
	}
	switch arg.Kind {
	case syntax.Key:
		d.key = oneOf(d, keys()[:oneOf(d, 3, 3, len(keys()))]...)
		return d.key
	case syntax.Int:
		if strings.HasPrefix(arg.Name, "num") {
			return d.announceCount()
		}
		return anyInt(d)
	case syntax.Float:
		return anyFloat(d)
	case syntax.Time:
		return anyTime(d)
	case syntax.Pattern:
		return anyPattern(d)
	default:
		return anyString(d)
	}
}

// announceCount decides how often the arguments that follow are repeated, and sometimes lies about it.
func (d *draw) announceCount() string {
	d.count = d.repetitions()
	if d.percent(8) {
		return oneOf(d, strconv.Itoa(d.count-1), strconv.Itoa(d.count+1), edgeInt(d))
	}
	return strconv.Itoa(d.count)
}

func (d *draw) anyCase(keyword string) string {
	if d.percent(80) {
		return keyword
	}
	at := oneOf(d, 0, d.IntN(len(keyword)))
	return keyword[:at] + strings.ToLower(keyword[at:])
}
