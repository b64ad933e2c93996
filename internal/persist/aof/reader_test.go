package aof_test

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/sorrel-db/sorrel/internal/persist/aof"
)

func encode(commands ...string) string {
	var text strings.Builder
	for _, command := range commands {
		args := strings.Split(command, " ")
		fmt.Fprintf(&text, "*%d\r\n", len(args))
		for _, arg := range args {
			fmt.Fprintf(&text, "$%d\r\n%s\r\n", len(arg), arg)
		}
	}
	return text.String()
}

// read returns a nil flaw if it gets to the end.
func read(t *testing.T, file string) (commands []string, flaw *aof.Flaw) {
	t.Helper()
	r, err := aof.NewReader(io.NewSectionReader(strings.NewReader(file), 0, int64(len(file))), 0)
	require.NoError(t, err)
	for {
		batch, err := r.Next()
		if errors.Is(err, io.EOF) {
			require.EqualValues(t, len(file), r.Offset())
			return commands, nil
		} else if err != nil {
			require.ErrorAs(t, err, &flaw)
			require.Equal(t, r.Offset(), flaw.Whole)
			return commands, flaw
		}
		for _, c := range batch {
			require.EqualValues(t, '*', file[c.Offset])
			commands = append(commands, string(bytes.Join(c.Args, []byte(" "))))
		}
	}
}

func TestAFileCutAnywhereGivesItsWholeTransactions(t *testing.T) {
	steps := []struct {
		text     string
		commands []string
	}{
		{"#TS:1700000000\r\n", nil},
		{encode("SET a \x00"), []string{"SET a \x00"}},
		{encode("multi", "SELECT 1") + "#TS:1700000001\r\n" + encode("DEL b", "exec"), []string{"SELECT 1", "DEL b"}},
		{encode("MULTI", "EXEC"), nil},
		{encode("SET c *1\r\n"), []string{"SET c *1\r\n"}},
	}
	var whole string
	var want []string
	for _, step := range steps {
		for cut := range len(step.text) {
			for _, zeros := range []string{"", "\x00\x00\x00\x00\x00\x00\x00\x00\x00"} {
				commands, flaw := read(t, whole+step.text[:cut]+zeros)
				require.Equal(t, want, commands)
				if cut == 0 && zeros == "" {
					require.Nil(t, flaw)
					continue
				}
				require.True(t, flaw.Torn, flaw)
				require.EqualValues(t, len(whole), flaw.Whole)
			}
		}
		whole, want = whole+step.text, append(want, step.commands...)
	}
}

func TestDamageIsNotTakenForATornTail(t *testing.T) {
	first, last := encode("SET a 1"), encode("SET z 9")
	for damage, cause := range map[string]string{
		"SET b 2\r\n":             "expected a command, found 'S'",
		"\x00\x00\x00":            `expected a command, found '\x00'`,
		"*0\r\n":                  "a command has no name",
		"*1\r\n$x\r\n":            "Protocol error: invalid bulk length",
		"*1\r\n$2\r\nPING\r\n":    "a line of the command does not end where its length says",
		"*1\r\x00$4\r\nPING\r\n":  "a line of the command does not end where its length says",
		"*2\r\n$4\r\nPING\r\n":    "Protocol error: expected '$', got '*'",
		"*1\r\n$4\r\nEXEC\r\n":    "EXEC without MULTI",
		"*1\r\n$99\r\nPING\r\n":   "a length runs past the file's end, over other commands",
		"*1\r\n$9999999999\r\nPI": "Protocol error: invalid bulk length",
	} {
		commands, flaw := read(t, first+damage+last)
		require.Equal(t, []string{"SET a 1"}, commands)
		require.Equal(t, &aof.Flaw{Whole: int64(len(first)), Offset: int64(len(first)), Cause: cause}, flaw)
	}
}

func TestTransactionsMayBeLongerThanTheBuffer(t *testing.T) {
	want := []string{"SET big " + strings.Repeat("v", 600<<10)}
	for i := range 30_000 {
		want = append(want, fmt.Sprint("SET k ", i))
	}
	commands, flaw := read(t, encode("MULTI")+encode(want[:15_000]...)+encode("EXEC")+encode(want[15_000:]...))
	require.Nil(t, flaw)
	require.Equal(t, want, commands)
}

// FuzzReader checks that a file which is cut back to where the reader says has the same commands, and no flaw.
func FuzzReader(f *testing.F) {
	f.Add("#TS:1\r\n" + encode("SELECT 0", "MULTI", "SET a b", "EXEC", "MULTI", "MULTI"))
	f.Add("*2147483647\r\n$4294967295\r\n")
	f.Fuzz(func(t *testing.T, file string) {
		commands, flaw := read(t, file)
		if flaw != nil {
			again, flaw := read(t, file[:flaw.Whole])
			require.Nil(t, flaw)
			require.Equal(t, commands, again)
		}
	})
}
