package resp_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/sorrel-db/sorrel/internal/resp"
)

var (
	member = resp.Limits{MaxBulk: 1 << 20}
	guest  = resp.Limits{MaxBulk: 1 << 20, Guest: true}
)

// A reading is all that a parser made of a stream.
type reading struct {
	Requests [][]string
	Pending  int // bytes of an unfinished request
	Fault    string
}

// read feeds a stream to a parser in pieces, whose lengths next gives.
func read(stream string, limits resp.Limits, next func() int) reading {
	var r reading
	var p resp.Parser
	bytes := []byte(stream)
	for start, end := 0, 0; end < len(bytes); r.Pending = end - start {
		end = min(len(bytes), end+next())
		for {
			// A request that arrives whole takes the quick path, and one in pieces the general one.
			args, size, err := p.Next(make([][]byte, 0, 8), bytes[start:end:end], limits)
			if err != nil {
				return reading{Requests: r.Requests, Fault: strings.TrimPrefix(err.Error(), "ERR Protocol error: ")}
			}
			if size == 0 {
				break
			}
			start += size
			var request []string
			for _, arg := range args {
				request = append(request, string(arg))
			}
			r.Requests = append(r.Requests, request)
		}
	}
	return r
}

func every(n int) func() int { return func() int { return n } }

func encode(args ...string) string {
	var b strings.Builder
	fmt.Fprintf(&b, "*%d\r\n", len(args))
	for _, arg := range args {
		fmt.Fprintf(&b, "$%d\r\n%s\r\n", len(arg), arg)
	}
	return b.String()
}

func TestParser(t *testing.T) {
	requests := func(r ...[]string) reading { return reading{Requests: r} }
	long, tooLong := strings.Repeat("x", 10_000), strings.Repeat("1", 64<<10+1)
	for name, c := range map[string]struct {
		stream string
		limits resp.Limits
		want   reading
	}{
		"array":            {encode("GET", "k"), member, requests([]string{"GET", "k"})},
		"empty argument":   {encode("GET", ""), member, requests([]string{"GET", ""})},
		"binary argument":  {encode("\r\n\x00$*"), member, requests([]string{"\r\n\x00$*"})},
		"four digits":      {encode(long[1:]), member, requests([]string{long[1:]})},
		"five digits":      {encode(long), member, requests([]string{long})},
		"blank requests":   {"*0\r\n*-1\r\n\r\n \n", member, requests(nil, nil, nil, nil)},
		"inline":           {"SET k  v\r\nPING\n", member, requests([]string{"SET", "k", "v"}, []string{"PING"})},
		"inline quotes":    {`ECHO "a\x41 b" 'c d'` + "\r\n", member, requests([]string{"ECHO", "aA b", "c d"})},
		"any byte past CR": {"*1\r?$1\r?a??", member, requests([]string{"a"})},

		"unfinished argument": {"*1\r\n$3\r\nGET\r", member, reading{Pending: 12}},
		"unfinished inline":   {"PING\r", member, reading{Pending: 5}},
		"greatest count":      {"*2147483647\r\n", member, reading{Pending: 13}},
		"greatest length":     {"*1\r\n$1048576\r\n", member, reading{Pending: 14}},

		"count too great":   {"*2147483648\r\n", member, reading{Fault: "invalid multibulk length"}},
		"count missing":     {"*\r\n", member, reading{Fault: "invalid multibulk length"}},
		"count with zero":   {"*01\r\n$1\r\na\r\n", member, reading{Fault: "invalid multibulk length"}},
		"length too great":  {"*1\r\n$1048577\r\n", member, reading{Fault: "invalid bulk length"}},
		"length negative":   {"*1\r\n$-1\r\n", member, reading{Fault: "invalid bulk length"}},
		"length with junk":  {"*1\r\n$1x\r\nabcdef", member, reading{Fault: "invalid bulk length"}},
		"not a bulk":        {"*1\r\n:1\r\nabcdef", member, reading{Fault: "expected '$', got ':'"}},
		"open quote":        {"ECHO \"a\r\n", member, reading{Fault: "unbalanced quotes in request"}},
		"endless inline":    {tooLong, member, reading{Fault: "too big inline request"}},
		"endless count":     {"*" + tooLong, member, reading{Fault: "too big mbulk count string"}},
		"endless length":    {"*1\r\n$" + tooLong, member, reading{Fault: "too big bulk count string"}},
		"fault after first": {"PING\n*x\r\n", member, reading{Requests: [][]string{{"PING"}}, Fault: "invalid multibulk length"}},

		"guest at the limits": {"*10\r\n$16384\r\n", guest, reading{Pending: 13}},
		"guest's count":       {"*11\r\n$1\r\na\r\n", guest, reading{Fault: "unauthenticated multibulk length"}},
		"guest's length":      {"*1\r\n$16385\r\n", guest, reading{Fault: "unauthenticated bulk length"}},
	} {
		t.Run(name, func(t *testing.T) {
			require.Equal(t, c.want, read(c.stream, c.limits, every(len(c.stream))), "at once")
			require.Equal(t, c.want, read(c.stream, c.limits, every(1)), "byte by byte")
		})
	}
}

func TestAnySplitGivesTheSameRequests(t *testing.T) {
	arg := rapid.OneOf(
		rapid.StringOf(rapid.RuneFrom([]rune("*$\r\n019a"))),
		rapid.Map(rapid.IntRange(0, 12_000), func(n int) string { return strings.Repeat("v", n) }))
	word := rapid.StringMatching(`[a-z0-9]{1,8}`)
	rapid.Check(t, func(t *rapid.T) {
		var stream strings.Builder
		var want reading
		for range rapid.IntRange(1, 8).Draw(t, "requests") {
			var args []string
			if rapid.Bool().Draw(t, "inline") {
				args = rapid.SliceOfN(word, 1, 5).Draw(t, "words")
				stream.WriteString(strings.Join(args, " ") + "\r\n")
			} else {
				args = rapid.SliceOfN(arg, 1, 12).Draw(t, "args")
				stream.WriteString(encode(args...))
			}
			want.Requests = append(want.Requests, args)
		}
		pieces, i := rapid.SliceOfN(rapid.IntRange(1, 5000), 1, 20).Draw(t, "pieces"), 0
		require.Equal(t, want, read(stream.String(), member, func() int { i++; return pieces[i%len(pieces)] }))
	})
}

func TestUnfinishedRequestReportsItsProgress(t *testing.T) {
	var p resp.Parser
	request := []byte(encode("SET", "key", strings.Repeat("v", 1000)))
	earlier := [][]byte{[]byte("earlier")}

	args, size, err := p.Next(earlier, request[:100], member)
	require.NoError(t, err)
	require.Zero(t, size)
	require.Equal(t, earlier, args)
	require.Equal(t, 2, p.Arrived())
	require.Equal(t, len(request), p.Needs())

	for _, end := range []int{len(request) - 1, len(request)} {
		whole, err := p.Resume(request[:end], member)
		require.NoError(t, err)
		require.Equal(t, end == len(request), whole)
	}
	args, size, err = p.Next(earlier, request, member)
	require.NoError(t, err)
	require.Equal(t, len(request), size)
	require.Len(t, args, 4)
	require.Equal(t, len("key"), cap(args[2]), "appending to an argument must not overwrite the input")
	require.Zero(t, p.Arrived())
}

func FuzzParser(f *testing.F) {
	for _, seed := range []string{encode("SET", "k", ""), "*0\r\nECHO 'a b'\n", "*2\r\n$1\r\na\r\n:1\r\n", "*1\r\n\r\n", "*11\r\n$99999"} {
		f.Add(seed, uint8(0), false)
		f.Add(seed, uint8(4), true)
	}
	f.Fuzz(func(t *testing.T, stream string, piece uint8, isGuest bool) {
		// As in Redis, a longer line is refused only if its end has yet to arrive.
		stream = stream[:min(len(stream), 64<<10)]
		limits := resp.Limits{MaxBulk: member.MaxBulk, Guest: isGuest}
		whole := read(stream, limits, every(len(stream)))
		require.Equal(t, whole, read(stream, limits, every(1+int(piece))))
		for _, request := range whole.Requests {
			again := encode(request...)
			require.Equal(t, [][]string{request}, read(again, member, every(len(again))).Requests)
		}
	})
}
