//go:build linux

package load

import (
	"encoding/binary"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"
)

func stampsOf(numbers ...uint64) (stamps []stamp) {
	for _, n := range numbers {
		stamps = append(stamps, newStamp(n))
	}
	return stamps
}

func (s stamp) String() string {
	return string(binary.LittleEndian.AppendUint64(nil, uint64(s)))
}

func mustCompile(tb testing.TB, depth int, steps ...Step) *batch {
	tb.Helper()
	b, err := compile(Workload{Steps: steps, Keys: 100, Conns: 1, Depth: depth})
	require.NoError(tb, err)
	return b
}

func TestStampIsTheNumberInDecimal(t *testing.T) {
	// The halves are converted apart, so this covers every value of each.
	for half := range uint64(10_000) {
		n := half*10_000 + 9999 - half
		require.Equal(t, fmt.Sprintf("%08d", n), newStamp(n).String())
	}
}

func TestSharesDivideTheKeys(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		conns := rapid.IntRange(1, 9).Draw(t, "conns")
		w := Workload{Conns: conns, Keys: rapid.IntRange(conns, 60).Draw(t, "keys"), Seed: rapid.Uint64().Draw(t, "seed")}
		var swept, want []stamp
		for conn := range conns {
			s := newShare(w, conn)
			own, drawn := make([]stamp, s.unvisited()), make([]stamp, 50)
			s.drawNext(own)
			s.drawRandom(drawn)
			require.Zero(t, s.unvisited())
			require.Subset(t, own, drawn)
			swept = append(swept, own...)
		}
		for n := range uint64(w.Keys) {
			want = append(want, newStamp(n))
		}
		require.ElementsMatch(t, want, swept)
	})
}

func TestRequestCarriesItsKeys(t *testing.T) {
	b := mustCompile(t, 4, Step{"SET k:{key} {value:10} NX", "+OK"}, Step{"DEL k:{same}!", ":1"})
	b.stampOut(b.extent(2), stampsOf(99999999, 99999999))
	want := "*4 $3 SET $10 k:00000012 $10 ppppppqrab $2 NX *2 $3 DEL $11 k:00000012! " +
		"*4 $3 SET $10 k:00000345 $10 pppppstuab $2 NX *2 $3 DEL $11 k:00000345! "
	require.Equal(t, strings.ReplaceAll(want, " ", crlf), string(b.stampOut(b.extent(2), stampsOf(12, 345))))
}

func TestIndexHasNoLeadingZeros(t *testing.T) {
	steps := []Step{{"RANGE {index}0 {index}9", "*2 :{index} +{number}-{same}"}}
	b := mustCompile(t, 1, steps...)
	require.Equal(t, strings.ReplaceAll("*3 $5 RANGE $3 420 $3 429 ", " ", crlf), string(b.stampOut(b.extent(1), stampsOf(42))))

	c := checker{pieces: b.reply, stamps: stampsOf(42)}
	for _, readSize := range []int{1, 100} {
		require.True(t, accepts(c, "*2\r\n:42\r\n+7-00000042\r\n", readSize))
		require.False(t, accepts(c, "*2\r\n:43\r\n+7-00000042\r\n", readSize))
		require.False(t, accepts(c, "*2\r\n:42\r\n+7-00000043\r\n", readSize))
	}

	s := newShare(Workload{Steps: steps, Keys: 250, Conns: 1}, 0)
	all := make([]stamp, s.unvisited())
	s.drawNext(all)
	require.Equal(t, stampsOf(10, 99), []stamp{all[0], all[len(all)-1]})
}

func TestBadWorkloadsAreRefused(t *testing.T) {
	for want, step := range map[string]Step{
		"comes before any":  {"GET {same}", "$-1"},
		"has no key":        {"GET {key}", "*2 {value:8} {value:8}"},
		"size of 8 or more": {"SET {key} {value:7}", "+OK"},
		"empty":             {"GET {key}", ""},
	} {
		_, err := compile(Workload{Steps: []Step{step}, Keys: 1, Conns: 1, Depth: 1})
		require.ErrorContains(t, err, want)
	}
	steps := slices.Repeat([]Step{{"GET {key}", "$-1"}}, 2)
	_, err := compile(Workload{Steps: steps, Keys: 1, Conns: 1, Depth: 3})
	require.ErrorContains(t, err, "whole number")
	_, err = compile(Workload{Steps: steps, Keys: 1, Conns: 2, Depth: 2})
	require.ErrorContains(t, err, "one key each")
}

func FuzzCompile(f *testing.F) {
	f.Add("MSET {key} {value:9} a{same}b {value:8}", "*2 :{number} {value:9}")
	f.Fuzz(func(t *testing.T, command, reply string) {
		if hugeValue.MatchString(command + " " + reply) {
			t.Skip()
		}
		b, err := compile(Workload{Steps: []Step{{command, reply}}, Keys: 10, Conns: 1, Depth: 2})
		if err != nil {
			return
		}
		size := b.extent(b.passes)
		request := b.stampOut(size, slices.Repeat(stampsOf(7), size.keys))
		require.Equal(t, size.keys > 0, !slices.Equal(slices.Clone(request), b.stampOut(size, slices.Repeat(stampsOf(8), size.keys))))
		require.Equal(t, request[:len(request)/2], request[len(request)/2:])
	})
}

var hugeValue = regexp.MustCompile(`value:\+?\d{6}`)
