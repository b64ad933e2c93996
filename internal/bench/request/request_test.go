package request

import (
	"io"
	"net"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

func testVars() map[string]Var {
	return map[string]Var{"{k}": func(text []byte, d Draw) []byte { return strconv.AppendInt(append(text, 'k'), int64(d.Slot), 10) }}
}

func TestTemplatesRepeatGroupsAndWrapInScripts(t *testing.T) {
	for _, test := range []struct{ text, script, want string }{
		{"DEL ( {k} )", "", "*3 $3 DEL $2 k1 $2 k2 "},
		{"( GET {k}:b ; ) ECHO 'a ;'", "", "*2 $3 GET $4 k1:b *2 $3 GET $4 k2:b *2 $4 ECHO $3 a ; "},
		{"SET {k} v", "sha", "*7 $7 EVALSHA $3 sha $1 1 $2 k1 $3 SET $2 k1 $1 v "},
		{"", "sha", ""},
	} {
		template, err := Parse(test.text, testVars(), "{k}")
		require.NoError(t, err)
		batch := Batch{Script: test.script}
		batch.Add(template, Draw{Slot: 1}, Draw{Slot: 2})
		require.Equal(t, test.want, strings.ReplaceAll(string(batch.bytes), "\r\n", " "))
	}
	_, err := Parse("GET {typo}", testVars())
	require.ErrorContains(t, err, "unknown placeholder {typo}")
}

// canned is a server that ignores what it is sent.
type canned struct {
	net.Conn
	replies io.Reader
}

func (c canned) Read(p []byte) (int, error)  { return c.replies.Read(p) }
func (c canned) Write(p []byte) (int, error) { return len(p), nil }

func replying(replies string) *Conn {
	pipe, _ := net.Pipe()
	return NewConn(canned{pipe, strings.NewReader(strings.ReplaceAll(replies+" $12 "+endMark+" ", " ", "\r\n"))})
}

func TestHollowRepliesAndErrorsAreNoticed(t *testing.T) {
	for replies, hollow := range map[string]int{
		"+OK :1 $1 a *2 $-1 :3 %1 _ ,1.5 #t":  0,
		":0 :-2 $-1 $0  *0 *-1 *2 _ *1 :0 #f": 8,
	} {
		tally, err := replying(replies).Exchange(new(Batch))
		require.NoError(t, err)
		require.Equal(t, Tally{Bytes: len(strings.ReplaceAll(replies+" ", " ", "\r\n")), Hollow: hollow}, tally)
	}
	_, err := replying("*2 +OK -WRONGTYPE").Exchange(new(Batch))
	require.ErrorContains(t, err, "WRONGTYPE")

	last, err := replying("+OK *2 :1 $3 abc").Ask(new(Batch))
	require.NoError(t, err)
	require.Equal(t, "abc", last)
}

func FuzzReplies(f *testing.F) {
	f.Add("*2 $1 a %1 :1 _")
	f.Add("$99999999999999")
	f.Add("\n")
	f.Fuzz(func(t *testing.T, replies string) {
		if tally, err := replying(replies).Exchange(new(Batch)); err == nil {
			require.LessOrEqual(t, tally.Hollow, tally.Bytes)
		}
	})
}
