package config

import (
	"flag"
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

var rewrite = flag.Bool("rewrite", false, "regenerate the tables in docs/configuration.md")

func TestNamesAreDeclaredOnce(t *testing.T) {
	for i, s := range settings {
		for _, name := range s.names {
			require.Same(t, &settings[i], byName[name], name)
		}
	}
}

func TestManualIsCurrent(t *testing.T) {
	const path = "../../docs/configuration.md"
	text, err := os.ReadFile(path)
	require.NoError(t, err)

	page := string(text)
	for name, table := range map[string]string{
		"honoured":    honouredTable(),
		"unsupported": unsupportedTable(),
		"tuning":      topicTable(tuning),
		"dormant":     topicTable(dormant),
	} {
		begin, end := "<!-- generated: "+name+" -->\n", "<!-- end -->\n"
		before, rest, hasBegin := strings.Cut(page, begin)
		_, after, hasEnd := strings.Cut(rest, end)
		require.True(t, hasBegin && hasEnd, "the markers of the %s table are missing", name)
		page = before + begin + table + end + after
	}
	if *rewrite {
		require.NoError(t, os.WriteFile(path, []byte(page), 0o644))
		return
	}
	require.Equal(t, page, string(text), "run: go test ./internal/config -run Manual -rewrite")
}

func honouredTable() string {
	var b strings.Builder
	b.WriteString("| Setting | Default | Values | `CONFIG SET` | Meaning |\n| --- | --- | --- | --- | --- |\n")
	defaults := Default()
	for _, s := range honoured {
		initial, settable := s.get(defaults), "yes"
		switch {
		case s.names[0] == "dir": // get shows the absolute path
			initial = defaults.Dir
		case s.add != nil:
			initial = "none"
		case initial == "":
			initial = `""`
		}
		if s.frozen != nil {
			settable = "no"
		}
		fmt.Fprintf(&b, "| %s | `%s` | %s | %s | %s |\n", spelled(s), initial, s.accepts, settable, s.about)
	}
	return b.String()
}

func unsupportedTable() string {
	var b strings.Builder
	b.WriteString("| Topic | Setting | Accepted |\n| --- | --- | --- |\n")
	for _, t := range unsupported {
		title := t.title
		for _, s := range t.settings {
			accepts := s.accepts
			if accepts == "" {
				accepts = "never"
			}
			fmt.Fprintf(&b, "| %s | %s | %s |\n", title, spelled(s), accepts)
			title = ""
		}
	}
	return b.String()
}

func topicTable(topics []topic) string {
	var b strings.Builder
	b.WriteString("| Topic | Settings |\n| --- | --- |\n")
	for _, t := range topics {
		var names []string
		for _, s := range t.settings {
			names = append(names, spelled(s))
		}
		fmt.Fprintf(&b, "| %s | %s |\n", t.title, strings.Join(names, ", "))
	}
	return b.String()
}

func spelled(s setting) string {
	text := "`" + s.names[0] + "`"
	if len(s.names) > 1 {
		text += " (`" + strings.Join(s.names[1:], "`, `") + "`)"
	}
	return text
}
