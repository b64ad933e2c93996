package config

import (
	"bytes"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"
)

func sameUsers(declared [][]string) [][]string { return declared }

// startFrom writes main.conf and extra.conf, in which DIR stands for their folder.
func startFrom(t require.TestingT, dir, main, extra string, flags ...string) (*Store, error) {
	for name, text := range map[string]string{"main.conf": main, "extra.conf": extra} {
		require.NoError(t, os.WriteFile(filepath.Join(dir, name), []byte(strings.ReplaceAll(text, "DIR", dir)), 0o600))
	}
	c, err := FromArgs(append([]string{filepath.Join(dir, "main.conf")}, flags...), nil)
	return NewStore(c), err
}

func rewritten(t require.TestingT, store *Store) string {
	require.NoError(t, store.Rewrite(sameUsers))
	text, err := os.ReadFile(store.Current().File)
	require.NoError(t, err)
	return strings.ReplaceAll(string(text), filepath.Dir(store.Current().File), "DIR")
}

func TestRewriteEditsLittle(t *testing.T) {
	const mark, include = addedMark + "\n", "include DIR/extra.conf\n"
	for name, c := range map[string]struct{ main, extra, flags, want string }{
		"nothing changed": {"# note\n\n  MaxMemory 1gb", "", "", "# note\n\n  MaxMemory 1gb"},
		"in place":        {"timeout 1\n# note\nTIMEOUT 2\nhz 5\n", "", "--timeout 3", "# note\ntimeout \"3\"\nhz 5\n"},
		"for one start":   {"hz 5\n", "", "--load-from rdb", "hz 5\n"},
		"old name":        {"slave-priority 1\n", "", "--replica-priority 2", "slave-priority \"2\"\n"},
		"Windows": {
			"\ufefftimeout 1\r\n# end", "", "--timeout 2 --hz 3",
			"\ufefftimeout \"2\"\r\n# end\r\n" + addedMark + "\r\nhz \"3\"\r\n",
		},
		"text":             {"", "", "--requirepass a\"\nport\\é", mark + `requirepass "a\"\nport\\\xc3\xa9"` + "\n"},
		"from an include":  {include, "timeout 7", "", include},
		"after an include": {"timeout 1\n" + include, "timeout 7", "--timeout 2", include + mark + "timeout \"2\"\n"},
		"refused":          {"hide-user-data-from-log yes\n", "", "--hide-user-data-from-log no", "hide-user-data-from-log \"no\"\n"},
		"rules that add":   {include, "save 1 1", "--save --save 2 2", include + mark + "save \"\"\nsave \"2\" \"2\"\n"},
		"rename": {
			"rename-command get a\n", "", "--rename-command set b",
			"rename-command get a\n" + mark + "rename-command \"set\" \"b\"\n",
		},
		"dir of an include": {
			"dir DIR\ninclude extra.conf\n", "", "--dir /",
			"dir DIR\ninclude extra.conf\n" + mark + "dir \"/\"\n",
		},
	} {
		t.Run(name, func(t *testing.T) {
			store, err := startFrom(t, t.TempDir(), c.main, c.extra, strings.FieldsFunc(c.flags, func(r rune) bool { return r == ' ' })...)
			require.NoError(t, err)
			require.Equal(t, c.want, rewritten(t, store))
		})
	}
}

func TestRewriteKeepsLinkAndMode(t *testing.T) {
	dir := t.TempDir()
	target, link := filepath.Join(dir, "target"), filepath.Join(dir, "link")
	require.NoError(t, os.WriteFile(target, nil, 0o400))
	require.NoError(t, os.Symlink(target, link))
	c, err := FromArgs([]string{link, "--hz", "7"}, nil)
	require.NoError(t, err)
	require.NoError(t, NewStore(c).Rewrite(sameUsers))
	info, err := os.Lstat(target)
	require.NoError(t, err)
	require.Equal(t, os.FileMode(0o400), info.Mode())
	require.Positive(t, info.Size())
}

func TestRewriteThatFailsChangesNothing(t *testing.T) {
	require.ErrorIs(t, NewStore(Default()).Rewrite(sameUsers), ErrNoFile)

	store, err := startFrom(t, t.TempDir(), "include DIR/extra.conf\n", "user ann on\n", "--hz", "7")
	require.NoError(t, err)
	err = store.Rewrite(func([][]string) [][]string { return [][]string{nil} })
	require.ErrorContains(t, err, `extra.conf:1: user "ann" has changed, but is declared in an included file`)

	path := store.Current().File
	require.NoError(t, os.WriteFile(path, []byte("\ntimeout soon\n"), 0o600))
	require.ErrorContains(t, store.Rewrite(sameUsers), "main.conf:2: timeout")
	text, err := os.ReadFile(path)
	require.NoError(t, err)
	require.Equal(t, "\ntimeout soon\n", string(text))
}

func TestAnyConfigSurvivesRewrite(t *testing.T) {
	dir := t.TempDir()
	awkward := []string{"save", "appendonly", "requirepass", "client-output-buffer-limit", "notify-keyspace-events", "timeout", "masterauth"}
	var names []string
	for _, s := range settings {
		if s.listing != unlisted && s.names[0] != "dir" {
			names = append(names, s.names...)
		}
	}
	name := rapid.OneOf(rapid.SampledFrom(awkward), rapid.SampledFrom(names))
	value := rapid.OneOf(rapid.SampledFrom(slices.Concat(probes, []string{"1 2", "3 4 5 6", "KEA"})), rapid.SampledFrom([]string{"", "no", "1 2"}),
		rapid.Map(rapid.SliceOf(rapid.Byte()), func(b []byte) string { return string(b) }))
	file := func(t *rapid.T, other ...string) (text string) {
		end := rapid.SampledFrom([]string{"\n", "\r\n"}).Draw(t, "end")
		for range rapid.IntRange(0, 30).Draw(t, "lines") {
			line := string(spell(name.Draw(t, "name"), []string{value.Draw(t, "value")}, end).text)
			if Default().Read("", strings.NewReader(line)) != nil {
				line = rapid.SampledFrom(other).Draw(t, "other") + end
			}
			text += line
		}
		return text
	}
	rapid.Check(t, func(t *rapid.T) {
		main := file(t, "", "# note", "include DIR/extra.conf")
		store, err := startFrom(t, dir, main, file(t, ""))
		require.NoError(t, err)
		for range rapid.IntRange(0, 40).Draw(t, "changes") {
			_ = store.SetAlone([][]byte{[]byte(name.Draw(t, "name")), []byte(value.Draw(t, "value"))}) // many are refused
		}
		text := rewritten(t, store)
		reloaded, err := FromArgs([]string{store.Current().File}, nil)
		require.NoError(t, err)
		for _, name := range names {
			require.Equal(t, byName[name].get(store.Current()), byName[name].get(reloaded), name)
		}
		require.Equal(t, strings.Count(main, "# note"), strings.Count(text, "# note"))
		require.Equal(t, text, rewritten(t, store), "a second rewrite changes nothing")
	})
}

func FuzzDraft(f *testing.F) {
	f.Add([]byte("\ufeffport 1\r\n# note\n\nhz 5"), "a \"b\"\n\x00\xff")
	f.Fuzz(func(t *testing.T, text []byte, value string) {
		d := newDraft(text)
		require.Equal(t, string(text), string(d.bytes()))
		d.add("requirepass", []string{value})
		lines := slices.Collect(bytes.Lines(d.bytes()))
		added, err := parseLine(lines[len(lines)-1])
		require.NoError(t, err)
		require.Equal(t, []string{"requirepass", value}, added)
	})
}
