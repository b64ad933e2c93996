package servercmd

import (
	"fmt"
	"slices"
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
const sectionCost = 8 << 10

var sections = [...]struct {
	title string
	write func(*report)
}{
	{"Server", (*report).server},
	{"Clients", (*report).clients},
	{"Memory", (*report).memory},
	{"Persistence", (*report).persistence},
	{"Threads", (*report).threads},
	{"Stats", (*report).stats},
	{"Replication", (*report).replication},
	{"CPU", (*report).cpu},
	{"Hotkeys", (*report).hotKeys},
	{"Modules", func(*report) {}},
	{"Commandstats", (*report).commandStats},
	{"Errorstats", (*report).errorStats},
	{"Latencystats", (*report).latencyStats},
	{"Cluster", (*report).cluster},
	{"Keyspace", (*report).keyspace},
	{keySizesTitle, (*report).keySizes},
}

func runInfo(c *command.Call) error {
	if asksFor(c, keySizesTitle) {
		if err := admitKeySizes(c); err != nil {
			return err
		}
	}
	c.Out.Verbatim(Info(c))
	return nil
}

func asksFor(c *command.Call, section string) bool {
	keyword := strings.ToUpper(section)
	return slices.ContainsFunc(c.Args[1:], func(name []byte) bool { return command.Is(name, keyword) })
}

// Info returns the text that answers a call of INFO.
func Info(c *command.Call) []byte {
	names := c.Args[1:]
	c.Tx.Spend(len(names) * lookupCost)
	usual, all := len(names) == 0 || asksFor(c, "default"), asksFor(c, "all") || asksFor(c, "everything")

	c.Publish()
	r := report{Call: c}
	for _, section := range sections {
		long := section.title == "Commandstats" || section.title == "Latencystats"
		implied := section.title != keySizesTitle && (all || usual && !long)
		if !implied && !asksFor(c, section.title) {
			continue
		}
		c.Tx.Spend(sectionCost)
		if len(r.text) > 0 {
			r.text = append(r.text, "\r\n"...)
		}
		r.text = fmt.Appendf(r.text, "# %s\r\n", section.title)
		section.write(&r)
	}
	return r.text
}

// A report is a reply to INFO in the making.
type report struct {
	*command.Call
	text []byte
}

func (r *report) field(name string, value any) { r.fieldf(name, "%v", value) }

func (r *report) fieldf(name, format string, values ...any) {
	r.text = fmt.Appendf(r.text, "%s:%s\r\n", name, command.OneLine(fmt.Sprintf(format, values...)))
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
