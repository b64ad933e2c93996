package cli

import (
	"fmt"
	"slices"
	"strings"

	"github.com/sorrel-db/sorrel/internal/command"
	"github.com/sorrel-db/sorrel/internal/command/all"
	"github.com/sorrel-db/sorrel/internal/command/syntax"
)

const overview = `  help COMMAND       what a command does, and its arguments
  help @GROUP        the same for each command of a group
  COUNT COMMAND ...  run a command so many times
  connect HOST PORT  change to another server
  clear, quit

Tab completes the name of a command or group. Ctrl-R searches the history.
`

func isHelp(args []string) bool { return is(args, "help", "?") }

// help describes a command with its subcommands, or a group.
func (c *client) help(topic []string) {
	if len(topic) == 0 {
		c.out.print(overview)
		return
	}
	name := strings.Join(topic, " ")
	group, isGroup := strings.CutPrefix(name, "@")
	var text strings.Builder
	for spec := range all.Commands().Each() {
		if isGroup && !strings.EqualFold(group, string(spec.Group())) || !isGroup && !is(strings.Fields(spec.Title()), name) {
			continue
		}
		fmt.Fprintf(&text, "\r\n  %s %s\r\n", bold+spec.Title()+plain, grey+syntax.Format(syntax.MustParse(spec.Doc.Syntax))+plain)
		field := func(label, value string) { fmt.Fprintf(&text, "  %s %s\r\n", yellow+label+plain, value) }
		field("summary:", spec.Doc.Summary)
		if field("since:", spec.Doc.Since); !isGroup {
			field("group:", string(spec.Group()))
		}
	}
	c.out.steer(text.String() + "\r\n")
}

// complete returns the lines that finish the name of a command, or of a topic of help, in the case that it was begun in.
func complete(commands *command.Registry, line string) (lines []string) {
	const help = "help "
	var before string
	if len(line) >= len(help) && strings.EqualFold(line[:len(help)], help) {
		before, line = line[:len(help)], line[len(help):]
	}
	names := []string{"HELP", "CLEAR", "CONNECT", "EXIT"}
	if before != "" {
		names = nil
	}
	for spec := range commands.Each() {
		if names = append(names, spec.Title()); before != "" {
			names = append(names, "@"+string(spec.Group()))
		}
	}
	for _, name := range names {
		if line == strings.ToLower(line) {
			name = strings.ToLower(name)
		}
		// Subcommands are offered once their command is whole.
		if len(name) >= len(line) && strings.EqualFold(name[:len(line)], line) && !strings.Contains(name[len(line):], " ") {
			lines = append(lines, before+name)
		}
	}
	slices.Sort(lines)
	return slices.Compact(lines)
}
