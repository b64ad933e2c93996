package servercmd

import (
	"fmt"
	"strings"

	"github.com/sorrel-db/sorrel/internal/command"
	"github.com/sorrel-db/sorrel/internal/num"
	"github.com/sorrel-db/sorrel/internal/resp"
)

var info = command.Spec{
	Name:  "INFO",
	Arity: command.AtLeast(1),
	Flags: anyState,
	ACL:   command.ACLDangerous,
	Tips:  "nondeterministic_output request_policy:all_shards response_policy:special",
	Doc: command.Doc{
		Summary: "Reports the server's state and counters, by section.",
		Syntax:  "[section...]", Complexity: "O(N) for N databases", Since: "1.0.0",
	},
	Run: runInfo,
}

// sectionCost is that of writing a section, in the units of Spend.
const sectionCost = 8 << 10

// A breadth says how much a request must ask for to get a section that it does not name.
type breadth int

const (
	usual breadth = iota
	everything
	byName
)

var sections = [...]struct {
	title   string
	breadth breadth
	write   func(*report)
}{
	{"Server", usual, (*report).server},
	{"Clients", usual, (*report).clients},
	{"Memory", usual, (*report).memory},
	{"Persistence", usual, (*report).persistence},
	{"Threads", usual, (*report).threads},
	{"Stats", usual, (*report).stats},
	{"Replication", usual, (*report).replication},
	{"CPU", usual, (*report).cpu},
	{"Hotkeys", usual, (*report).hotKeys},
	{"Modules", usual, func(*report) {}},
	{"Commandstats", everything, (*report).commandStats},
	{"Errorstats", usual, (*report).errorStats},
	{"Latencystats", everything, (*report).latencyStats},
	{"Cluster", usual, (*report).cluster},
	{"Keyspace", usual, (*report).keyspace},
	{"Keysizes", byName, (*report).keySizes},
}

func runInfo(c *command.Call) error {
	asked := askedSections(c)
	for i := range sections {
		if asked[i] && sections[i].breadth == byName {
			if err := admitKeySizes(c); err != nil {
				return err
			}
		}
	}
	c.Verbatim(writeReport(c, &asked))
	return nil
}

// Info returns the text that answers a call of INFO.
func Info(c *command.Call) []byte { return writeReport(c, new(askedSections(c))) }

func askedSections(c *command.Call) (asked [len(sections)]bool) {
	imply := func(by breadth) {
		for i := range sections {
			asked[i] = asked[i] || sections[i].breadth <= by
		}
	}
	if len(c.Args) == 1 {
		imply(usual)
	}
	for _, name := range c.Args[1:] {
		c.Tx.Spend(lookupCost)
		switch {
		case command.Is(name, "DEFAULT"):
			imply(usual)
		case command.Is(name, "ALL"), command.Is(name, "EVERYTHING"):
			imply(everything)
		default:
			for i := range sections {
				title := sections[i].title
				asked[i] = asked[i] || len(name) == len(title) && strings.EqualFold(string(name), title)
			}
		}
	}
	return asked
}

func writeReport(c *command.Call, asked *[len(sections)]bool) []byte {
	c.Publish()
	r := report{Call: c, text: c.Draft()}
	for i := range sections {
		if !asked[i] {
			continue
		}
		c.Tx.Spend(sectionCost)
		if len(r.text) > 0 {
			r.text = append(r.text, "\r\n"...)
		}
		r.text = append(append(append(r.text, "# "...), sections[i].title...), "\r\n"...)
		sections[i].write(&r)
	}
	return r.text
}

// A report is a reply to INFO in the making.
type report struct {
	*command.Call
	text []byte
}

// field writes the commonest types itself, since fmt would take most of the command's time.
func (r *report) field(name string, value any) {
	r.text = append(append(r.text, name...), ':')
	switch v := value.(type) {
	case int:
		r.text = num.AppendInt(r.text, int64(v))
	case int64:
		r.text = num.AppendInt(r.text, v)
	case string:
		r.text = append(r.text, resp.OneLine(v)...)
	default:
		r.text = append(r.text, resp.OneLine(fmt.Sprint(v))...)
	}
	r.text = append(r.text, "\r\n"...)
}

func (r *report) fieldf(name, format string, values ...any) {
	r.field(name, fmt.Sprintf(format, values...))
}

// size writes a number of bytes twice: for programs, and rounded as Redis does for people.
func (r *report) size(name string, bytes int64) {
	r.field(name, bytes)
	if bytes < 1024 {
		r.fieldf(name+"_human", "%dB", bytes)
		return
	}
	scaled, units := float64(bytes)/1024, "KMGTPE"
	for scaled >= 1024 {
		scaled, units = scaled/1024, units[1:]
	}
	r.fieldf(name+"_human", "%.2f%c", scaled, units[0])
}
