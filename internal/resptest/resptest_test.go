package resptest

import (
	"bufio"
	"io"
	"net"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

var renderings = map[string]string{
	"+OK\r\n":                     `OK`,
	"+1\r\n":                      `+"1"`,
	"-ERR no\r\n":                 `(error) ERR no`,
	"-ERR no \r\n":                `(error) "ERR no "`,
	":-1\r\n":                     `-1`,
	"$0\r\n\r\n":                  `""`,
	"$3\r\n\r\n\xff\r\n":          `"\r\n\xff"`,
	"$-1\r\n":                     `(nil)`,
	"*-1\r\n":                     `(nil array)`,
	"*0\r\n":                      `[]`,
	"*2\r\n-ERR a\r\n*1\r\n_\r\n": `[(error) "ERR a", [(null)]]`,
	"#t\r\n":                      `(boolean) t`,
	",1.50\r\n":                   `(double) 1.50`,
	"(12\r\n":                     `(big) 12`,
	"!3\r\nERR\r\n":               `(bulk error) "ERR"`,
	"=5\r\ntxt:a\r\n":             `(verbatim) "txt:a"`,
	"%1\r\n+a\r\n:1\r\n":          `{a: 1}`,
	"~1\r\n:1\r\n":                `~[1]`,
	">1\r\n:1\r\n":                `>[1]`,
	"|1\r\n+a\r\n:1\r\n:2\r\n":    `|{a: 1} 2`,
}

// parse reads one reply, and returns it with the bytes that it took.
func parse(wire string) (Reply, string, error) {
	source := strings.NewReader(wire)
	in := bufio.NewReaderSize(source, 16)
	reply, err := readReply(in, 0)
	return reply, wire[:len(wire)-source.Len()-in.Buffered()], err
}

func TestString(t *testing.T) {
	for wire, want := range renderings {
		reply, taken, err := parse(wire + "+next\r\n")
		require.NoError(t, err)
		require.Equal(t, wire, taken)
		require.Equal(t, want, reply.String())
	}
}

func TestMalformedReplies(t *testing.T) {
	for _, wire := range []string{
		"\n", "\r\n", "+OK\n", "+a\rb\r\n", "?1\r\n", ":\r\n", ":1x\r\n", "_x\r\n", "#x\r\n", "$01\r\na\r\n",
		"$-2\r\n", "%-1\r\n", "$1\r\nab\r\n", "$2000000000\r\na", "*2\r\n:1\r\n",
		strings.Repeat("*1\r\n", maxDepth+1) + ":1\r\n",
	} {
		_, _, err := parse(wire)
		require.Error(t, err, "%.40q", wire)
	}
}

func TestSorted(t *testing.T) {
	reply, _, err := parse("*4\r\n+d\r\n+a\r\n+c\r\n+b\r\n")
	require.NoError(t, err)
	require.Equal(t, "[a, b, c, d]", reply.Sorted(1).String())
	require.Equal(t, "[c, b, d, a]", reply.Sorted(2).String())
	require.Equal(t, "[d, a, c, b]", reply.String())
}

// FuzzReadReply checks that bytes, trees and renderings agree on which replies are equal.
func FuzzReadReply(f *testing.F) {
	for a := range renderings {
		f.Add(a, a)
		f.Add(a, "$-1\r\n")
	}
	f.Fuzz(func(t *testing.T, a, b string) {
		replyA, takenA, errA := parse(a)
		replyB, takenB, errB := parse(b)
		if errA == nil && errB == nil {
			require.Equal(t, takenA == takenB, replyA.Equal(replyB))
			require.Equal(t, takenA == takenB, replyA.String() == replyB.String())
		}
	})
}

func connect(t *testing.T) (client *Conn, server net.Conn) {
	t.Helper()
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	require.NoError(t, err)
	client, err = Dial("tcp", listener.Addr().String())
	require.NoError(t, err)
	server, err = listener.Accept()
	require.NoError(t, err)
	t.Cleanup(func() { _, _, _ = client.Close(), server.Close(), listener.Close() })
	return client, server
}

func TestPipelineThenClose(t *testing.T) {
	client, server := connect(t)
	_, err := io.WriteString(server, "+PONG\r\n$0\r\n\r\n")
	require.NoError(t, err)
	replies, err := client.Pipeline([][]string{{"PING"}, {"ECHO", ""}})
	require.NoError(t, err)
	require.Equal(t, []Reply{{Kind: Simple, Text: "PONG"}, {Kind: Bulk}}, replies)

	const want = "*1\r\n$4\r\nPING\r\n*2\r\n$4\r\nECHO\r\n$0\r\n\r\n"
	sent, err := io.ReadAll(io.LimitReader(server, int64(len(want))))
	require.NoError(t, err)
	require.Equal(t, want, string(sent))

	require.NoError(t, server.Close())
	_, err = client.Receive()
	require.ErrorIs(t, err, ErrClosed)
}

func TestSilenceIsNotAClose(t *testing.T) {
	client, _ := connect(t)
	client.SetTimeout(time.Millisecond)
	_, err := client.Do("PING")
	require.ErrorIs(t, err, os.ErrDeadlineExceeded)
	require.NotErrorIs(t, err, ErrClosed)
}
