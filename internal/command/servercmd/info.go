package servercmd

import (
	"strings"

	"github.com/sorrel-db/sorrel/internal/command"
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
const sectionCost = 1 << 10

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
