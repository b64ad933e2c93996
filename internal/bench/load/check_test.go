//go:build linux

package load

import (
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

const rightReplies = "*2\r\n$8\r\npppppppq\r\n$10\r\nppppppprab\r\n:17\r\n+OK\r\n"

func sampleChecker(tb testing.TB) checker {
	tb.Helper()
	b := mustCompile(tb, 3,
		Step{"MGET {key} {key}", "*2 {value:8} {value:10}"},
		Step{"INCR {key}", ":{number}"},
		Step{"SET {same} x", "+OK"})
	return checker{pieces: b.reply, stamps: stampsOf(1, 2, 3)}
}

// accepts feeds c the replies in reads of the given size.
func accepts(c checker, replies string, readSize int) bool {
	for data := range slices.Chunk([]byte(replies), readSize) {
		if c.check(data) != nil {
			return false
		}
	}
	return c.done()
}

func TestRightRepliesPassHoweverTheyAreSplit(t *testing.T) {
	c := sampleChecker(t)
	for n := range len(rightReplies) {
		require.True(t, accepts(c, rightReplies, n+1), "reads of %d", n+1)
		require.False(t, accepts(c, rightReplies[:n], 5), "only %d bytes", n)
	}
}

func TestEveryByteIsChecked(t *testing.T) {
	c := sampleChecker(t)
	for i := range len(rightReplies) {
		for _, readSize := range []int{1, 3, 1000} {
			require.False(t, accepts(c, rightReplies[:i]+"?"+rightReplies[i+1:], readSize), "byte %d", i)
		}
	}
}

func TestWrongRepliesAreExplained(t *testing.T) {
	for _, tc := range []struct{ right, wrong, want string }{
		{"pppppppr", "pppppppq", "another key's value"},
		{":17", "-ERR no such thing", "-ERR no such thing"},
		{":17", ":", "want a number"},
		{"+OK", "+OK\r\n+OK", "after the last reply"},
	} {
		c := sampleChecker(t)
		require.ErrorContains(t, c.check([]byte(strings.Replace(rightReplies, tc.right, tc.wrong, 1))), tc.want)
	}
}

func TestBatchesAllocateNothing(t *testing.T) {
	fresh, replies := sampleChecker(t), []byte(rightReplies)
	b, keys := mustCompile(t, 3, Step{"GET {key}", "$-1"}), newShare(Workload{Keys: 10, Conns: 1}, 0)
	stamps := make([]stamp, 3)
	require.Zero(t, testing.AllocsPerRun(10, func() {
		keys.drawRandom(stamps)
		b.stampOut(b.extent(3), stamps)
		if c := fresh; c.check(replies) != nil {
			t.Fail()
		}
	}))
}

func FuzzCheck(f *testing.F) {
	f.Add(rightReplies, uint8(3))
	c := sampleChecker(f)
	right := regexp.MustCompile("^" + strings.Replace(regexp.QuoteMeta(rightReplies), "17", `\d+`, 1) + "$")
	f.Fuzz(func(t *testing.T, replies string, readSize uint8) {
		require.Equal(t, right.MatchString(replies), accepts(c, replies, int(readSize)+1))
	})
}
