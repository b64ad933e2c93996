package all_test

import (
	"flag"
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/sorrel-db/sorrel/internal/command"
	"github.com/sorrel-db/sorrel/internal/command/all"
	"github.com/sorrel-db/sorrel/internal/command/syntax"
)

var rewrite = flag.Bool("rewrite", false, "regenerate docs/commands.md")

const preface = "# Commands\n\n<!-- Generated: go test ./internal/command/all -run Manual -rewrite -->\n\n" +
	"Every command of Sorrel, with the ACL categories that it is in. `[a]` is optional, `<a>` is a required group, `a|b` is a choice, and `a...` may be repeated.\n" +
	"[Compatibility](compatibility.md) lists the differences from Redis.\n\n"

func TestManualIsCurrent(t *testing.T) {
	const path = "../../../docs/commands.md"
	page := manual()
	if *rewrite {
		require.NoError(t, os.WriteFile(path, []byte(page), 0o644))
	}
	text, err := os.ReadFile(path)
	require.NoError(t, err)
	require.Equal(t, strings.Split(page, "\n"), strings.Split(string(text), "\n"), "run: go test ./internal/command/all -run Manual -rewrite")
}

func manual() string {
	rows := map[command.Group][]string{}
	for spec := range all.Commands().Each() {
		if spec.Run != nil {
			rows[spec.Group()] = append(rows[spec.Group()], row(spec))
		}
	}
	var links []string
	var tables strings.Builder
	for _, group := range slices.Sorted(maps.Keys(rows)) {
		links = append(links, fmt.Sprintf("[%s](#%[1]s)", group))
		fmt.Fprintf(&tables, "\n## %s\n\n| Command | Arguments | What it does | Cost | ACL |\n| --- | --- | --- | --- | --- |\n", group)
		tables.WriteString(strings.Join(slices.Sorted(slices.Values(rows[group])), ""))
	}
	return preface + strings.Join(links, ", ") + "\n" + tables.String()
}

func row(spec *command.Spec) string {
	doc := spec.Doc
	arguments := syntax.Format(syntax.MustParse(doc.Syntax))
	if arguments != "" {
		arguments = "`" + strings.ReplaceAll(arguments, "|", `\|`) + "`"
	}
	if doc.ReplacedBy != "" {
		doc.Summary += " Deprecated: use " + doc.ReplacedBy + "."
	}
	prose := strings.NewReplacer("|", `\|`, "*", `\*`, "<", `\<`).Replace
	return fmt.Sprintf("| **%s** | %s | %s | %s | %s |\n", spec.Title(),
		arguments, prose(doc.Summary), prose(doc.Complexity), strings.Join(spec.Categories().Names(), ", "))
}
