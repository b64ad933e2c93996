package rdb

import (
	"encoding/binary"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"
)

func readListpack(t require.TestingT, c *Compressor, listpack []byte) []string {
	var d Decoder
	elements := []string{}
	d.Reset(c.AppendString(nil, listpack), Version14, 0)
	d.Set(TypeSetListpack, func(s []byte) { elements = append(elements, string(s)) })
	require.NoError(t, d.Err())
	return elements
}

func TestListpackAndStringsRoundTrip(t *testing.T) {
	element := rapid.OneOf(rapid.String(),
		rapid.Map(rapid.Int64(), func(n int64) string { return strconv.FormatInt(n, 10) }),
		rapid.Map(rapid.IntRange(0, 17000), func(n int) string { return strings.Repeat("x", n) }))
	var l Listpack
	var c Compressor
	rapid.Check(t, func(t *rapid.T) {
		elements := rapid.SliceOf(element).Draw(t, "elements")
		l.Reset()
		for _, e := range elements {
			l.Add([]byte(e))
			var d Decoder
			d.Reset(c.AppendString(nil, []byte(e)), Version14, 0)
			require.Equal(t, e, string(d.String()))
		}
		require.Equal(t, elements, readListpack(t, &c, l.Bytes()))
	})
}

// The links are those that Redis 8.8 and Redis 7.2 write after an element of 16,383 bytes.
func TestBothWidthsOfAFullLink(t *testing.T) {
	const current, old = "\x7f\xff", "\x00\xff\xff"
	long := strings.Repeat("x", 16378)
	var l Listpack
	l.Add([]byte(long))
	l.AddInt(0)
	require.Contains(t, string(l.Bytes()), long+current)
	for _, link := range []string{current, old} {
		listpack := []byte(strings.Replace(string(l.Bytes()), long+current, long+link, 1))
		binary.LittleEndian.PutUint32(listpack, uint32(len(listpack)))
		require.Equal(t, []string{long, "0"}, readListpack(t, nil, listpack))
	}
}

func TestAddEachIsAddForEach(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		length := rapid.IntRange(1, 70).Draw(t, "length")
		letters := rapid.SampledFrom([]string{"ab", "12", "a1-"}).Draw(t, "letters")
		element := rapid.SliceOfN(rapid.SampledFrom([]byte(letters)), length, length)
		var one, each Listpack
		var all []byte
		for _, s := range rapid.SliceOf(element).Draw(t, "elements") {
			one.Add(s)
			all = append(all, s...)
		}
		each.AddEach(all, length)
		require.Equal(t, one.Bytes(), each.Bytes())
	})
}
