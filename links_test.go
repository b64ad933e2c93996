package sorrel_test

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

var (
	codeBlock  = regexp.MustCompile("(?ms)^```.*?^```")
	codeSpan   = regexp.MustCompile("`[^`\n]*`")
	linkTarget = regexp.MustCompile(`\]\(([^)\s]+)\)`)
	heading    = regexp.MustCompile(`(?m)^#+ +(.*)`)
	notInSlug  = regexp.MustCompile(`[^\pL\pN _-]`)
)

func prose(t *testing.T, page string) string {
	t.Helper()
	text, err := os.ReadFile(page)
	require.NoError(t, err)
	return codeBlock.ReplaceAllString(string(text), "")
}

// anchors names the headings as GitHub does.
func anchors(text string) (all []string) {
	seen := map[string]int{}
	for _, match := range heading.FindAllStringSubmatch(text, -1) {
		slug := strings.ReplaceAll(notInSlug.ReplaceAllString(strings.ToLower(match[1]), ""), " ", "-")
		if seen[slug]++; seen[slug] > 1 {
			slug = fmt.Sprint(slug, "-", seen[slug]-1)
		}
		all = append(all, slug)
	}
	return all
}

func TestLinksInTheManual(t *testing.T) {
	var pages, inReadme []string
	for _, pattern := range []string{"*.md", "*/*.md"} {
		found, err := filepath.Glob(pattern)
		require.NoError(t, err)
		pages = append(pages, found...)
	}
	require.Contains(t, pages, "README.md")
	for _, page := range pages {
		for _, match := range linkTarget.FindAllStringSubmatch(codeSpan.ReplaceAllString(prose(t, page), ""), -1) {
			if strings.Contains(match[1], "://") {
				continue
			}
			name, anchor, _ := strings.Cut(match[1], "#")
			target := page
			if name != "" {
				target = filepath.Join(filepath.Dir(page), name)
			}
			if _, err := os.Stat(target); assert.NoError(t, err, "in %s", page) && anchor != "" {
				assert.Contains(t, anchors(prose(t, target)), anchor, "%s links to %s", page, match[1])
			}
			if page == "README.md" {
				inReadme = append(inReadme, target)
			}
		}
	}
	for _, page := range pages {
		if filepath.Dir(page) == "docs" {
			assert.Contains(t, inReadme, page, "the README lists every page")
		}
	}
}
