package resp

import (
	"bufio"
	"io"
	"strings"
	"testing"
	"testing/iotest"

	"github.com/stretchr/testify/require"
)

const replyLimit = 1 << 16

// readSlowly reads through the smallest buffer, so that lines and strings span several.
func readSlowly(text string) (Reply, error) {
	return ReadReply(bufio.NewReaderSize(iotest.OneByteReader(strings.NewReader(text)), 16), replyLimit)
}

func wellFormedReplies() map[string]Reply {
	one, long := Reply{Kind: KindInt, Text: "1"}, strings.Repeat("long ", 9)
	return map[string]Reply{
		"+" + long + "\r\n":         {Kind: KindStatus, Text: long},
		"$45\r\n" + long + "\r\n":   {Kind: KindBulk, Text: long},
		"$2\r\n\r\n\r\n":            {Kind: KindBulk, Text: "\r\n"},
		"$0\r\n\r\n":                {Kind: KindBulk},
		"-ERR no\r\n":               {Kind: KindError, Text: "ERR no"},
		"!3\r\nERR\r\n":             {Kind: KindError, Text: "ERR"},
		"=7\r\ntxt:a:b\r\n":         {Kind: KindVerbatim, Text: "a:b"},
		",-inf\r\n":                 {Kind: KindDouble, Text: "-inf"},
		"(99999999999999999999\r\n": {Kind: KindBigNumber, Text: "99999999999999999999"},
		"#t\r\n":                    {Kind: KindBool, Text: "t"},
		"_\r\n":                     {Kind: KindNull},
		"$-1\r\n":                   {Kind: KindNull},
		"*-1\r\n":                   {Kind: KindNull},
		"*2\r\n~0\r\n:1\r\n":        {Kind: KindArray, Elems: []Reply{{Kind: KindSet}, one}},
		"%1\r\n:1\r\n:1\r\n":        {Kind: KindMap, Elems: []Reply{one, one}},
		">1\r\n:1\r\n":              {Kind: KindPush, Elems: []Reply{one}},
		"|1\r\n+a\r\n+b\r\n:1\r\n":  one,
	}
}

func TestReadReply(t *testing.T) {
	for text, want := range wellFormedReplies() {
		got, err := readSlowly(text)
		require.NoError(t, err, "%q", text)
		require.Equal(t, want, got)
		for end := 1; end < len(text); end++ {
			_, err := readSlowly(text[:end])
			require.ErrorIs(t, err, io.ErrUnexpectedEOF, "%q", text[:end])
		}
	}
}

func TestReadReplyRefusals(t *testing.T) {
	for _, text := range []string{"\r\n", "+OK\n", ":x\r\n", ",x\r\n", "#x\r\n", "$-2\r\n", "$1\r\nab\r\n", "?1\r\n", "%9223372036854775807\r\n"} {
		_, err := readSlowly(text)
		require.ErrorContains(t, err, "unexpected reply", "%q", text)
	}
	for text, want := range map[string]error{
		"":                                       io.EOF,
		"$99999999999\r\n":                       ErrReplyTooLarge,
		"%4611686018427387903\r\n":               ErrReplyTooLarge,
		"+" + strings.Repeat("a", replyLimit+16): ErrReplyTooLarge,
		strings.Repeat("*1\r\n", MaxReplyDepth+1): ErrReplyTooDeep,
		strings.Repeat("|0\r\n", MaxReplyDepth+1): ErrReplyTooDeep,
	} {
		_, err := readSlowly(text)
		require.ErrorIs(t, err, want, "%.20q", text)
	}
}

func FuzzReadReply(f *testing.F) {
	for text := range wellFormedReplies() {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		whole, err := ReadReply(bufio.NewReader(strings.NewReader(text)), replyLimit)
		pieced, piecedErr := readSlowly(text)
		require.Equal(t, err == nil, piecedErr == nil)
		if err == nil {
			require.Equal(t, whole, pieced)
			require.Contains(t, text, whole.Text)
		}
	})
}
