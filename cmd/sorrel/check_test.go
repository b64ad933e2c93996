//go:build unix

package main

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

const fixture = "../../internal/persist/testdata/first"

func TestCheckFindsFaultsAndRepairsACopy(t *testing.T) {
	dir := t.TempDir()
	require.NoError(t, os.CopyFS(dir, os.DirFS(fixture)))
	check := func(args ...string) (output string, ok bool) {
		p := newProgram(t, append([]string{"check"}, args...)...)
		p.Dir = dir
		err := p.Run()
		return p.stdout.String() + p.stderr.String(), err == nil
	}
	change := func(name string, edit func(string) string) string {
		content, err := os.ReadFile(filepath.Join(dir, name))
		require.NoError(t, err)
		edited := edit(string(content))
		require.NoError(t, os.WriteFile(filepath.Join(dir, name), []byte(edited), 0o600))
		return edited
	}
	unchanged := func(content string) string { return content }

	out, ok := check(".")
	require.True(t, ok, out)
	require.Regexp(t, `(?s)^dump.rdb: .* 8 keys, 1 with a deadline, 1 libraries.*zset: 1.*OK.*manifest: .* 7 keys.*commands: \d+, in 2 file.*OK\n$`, out)

	const increment = "appendonlydir/appendonly.aof.2.incr.aof"
	damagedLog := change(increment, func(s string) string { return strings.Replace(s, "$4\r\nEXEC", "$3\r\nEXEC", 1) })
	cutDump := change("dump.rdb", func(s string) string { return s[:len(s)-12] })
	out, ok = check(".")
	require.False(t, ok)
	require.Regexp(t, `(?s)dump.rdb: .*offset \d+.*`+increment+`: offset \d+: a line`, out)

	out, ok = check(".", "--fix")
	require.True(t, ok, out)
	require.Equal(t, damagedLog, change(increment, unchanged))
	require.Equal(t, cutDump, change("dump.rdb", unchanged))
	sound, _, _ := strings.Cut(damagedLog, "*1\r\n$5\r\nMULTI")
	require.Equal(t, sound, change("appendonlydir.fixed-1/"+filepath.Base(increment), unchanged))
	out, ok = check("appendonlydir.fixed-1")
	require.True(t, ok, out)
	out, ok = check("dump.rdb.fixed-1")
	require.True(t, ok, out)
	require.Contains(t, out, " 7 keys")

	damagedLog = change(increment, func(s string) string {
		return strings.NewReplacer("$3\r\nEXEC", "$4\r\nEXEC", "SET\r\n$5\r\ntimed", "SXT\r\n$5\r\ntimed").Replace(s)
	})
	out, ok = check("--fix", "appendonlydir")
	require.True(t, ok, out)
	require.Contains(t, out, "unknown command 'SXT'")
	require.Equal(t, damagedLog[:strings.LastIndex(damagedLog, "*1\r\n$5\r\nMULTI")],
		change("appendonlydir.fixed-2/"+filepath.Base(increment), unchanged))

	change("appendonlydir/appendonly.aof.2.base.rdb", func(s string) string { return strings.Replace(s, "counter", "cointer", 1) })
	out, ok = check("--fix", "appendonlydir")
	require.False(t, ok)
	require.Contains(t, out, "would not mend this")

	require.NoError(t, os.Remove(filepath.Join(dir, "appendonlydir/appendonly.aof.manifest")))
	out, _ = check(".")
	require.Contains(t, out, "appendonlydir has parts of an append-only file, but no manifest")
}
