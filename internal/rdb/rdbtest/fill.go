package rdbtest

import (
	"fmt"
	"math/rand/v2"
	"strconv"
	"strings"
	"testing"

	"github.com/sorrel-db/sorrel/internal/resptest"
)

// Features are those that not every server has.
type Features uint8

// The features.
const (
	FieldDeadlines Features = 1 << iota // Redis 7.4 and Valkey 9
	Idempotence                         // Redis 8.6
	Nacks                               // Redis 8.8
	Filters                             // RedisBloom
	// FullLinks is for an element whose size just fills the link after it. Redis 7.2 gives that a byte more than Redis 8.8 can read.
	FullLinks

	OfValkey = FieldDeadlines | FullLinks
	OfRedis  = OfValkey | Idempotence | Nacks
)

// year2100 is a deadline that no test reaches.
const year2100 = 4102444800123

// A filler sends the commands of Fill.
type filler struct {
	t     testing.TB
	c     *resptest.Conn
	large int
}

// Fill gives an empty server keys of every type and encoding. The largest collections
// have about large elements, which at 600 or more is past all the default limits.
func Fill(tb testing.TB, c *resptest.Conn, features Features, large int) {
	tb.Helper()
	f := filler{tb, c, large}
	f.strings()
	f.collections()
	f.streams()
	if features&FieldDeadlines != 0 {
		f.fieldDeadlines()
	}
	if features&Idempotence != 0 {
		f.script("XADD idempotent 4102444800123-0 a 1", "XCFGSET idempotent IDMP-DURATION 500 IDMP-MAXSIZE 2")
		for _, message := range []string{"p one", "p two", "q one", "p two", "p three"} {
			f.script("XADD idempotent IDMP " + message + " * a 2")
		}
	}
	if features&Nacks != 0 {
		f.script("COPY stream:groups nacked", "XNACK nacked g FAIL IDS 1 3-0", "XNACK nacked g FATAL IDS 1 1-0")
	}
	if features&FullLinks != 0 {
		f.do("XADD", "stream:link", "1-1", "a", strings.Repeat("x", 16378), "b", "0")
	}
	if features&Filters != 0 {
		f.script("BF.ADD bloom:small a", "BF.RESERVE bloom:layers 0.01 20", "BF.RESERVE bloom:paged 0.001 100000 NONSCALING", "BF.ADD bloom:paged a")
		f.each("BF.MADD", "bloom:layers", large, func(i int) []string { return []string{word(i)} })
	}
	f.script("SELECT 2", "SET string:int other", "RPUSH elsewhere a", "SELECT 0")
}

func (f filler) do(args ...string) { f.t.Helper(); ask(f.t, f.c, args...) }

func (f filler) script(lines ...string) {
	f.t.Helper()
	for _, line := range lines {
		f.do(strings.Fields(line)...)
	}
}

// each sends one command, with arguments for each of n elements.
func (f filler) each(command, key string, n int, element func(i int) []string) {
	f.t.Helper()
	args := []string{command, key}
	for i := range n {
		args = append(args, element(i)...)
	}
	f.do(args...)
}

// word returns distinct strings, the first of which lie at the edges of the encodings of integers.
func word(i int) string {
	edges := strings.Split("0 -1 12 13 127 128 -128 -129 4095 4096 -4096 -4097 32767 32768 -32769 8388607 8388608 -8388609 "+
		"2147483647 2147483648 -2147483649 9223372036854775807 -9223372036854775808 9223372036854775808 007 -0 +1 1.5  \x00\xff\r\n", " ")
	if i < len(edges) {
		return edges[i]
	}
	return fmt.Sprint("w", i)
}

// The first integers words are integers, and the first few all the edges.
const integers, few = 23, 32

func (f filler) strings() {
	for i := range few {
		f.do("SET", word(i), word(few-i))
	}
	noise := make([]byte, 5*f.large)
	_, _ = rand.NewChaCha8([32]byte{}).Read(noise) // it never fails
	f.do("SET", "string:noise", string(noise))
	f.do("SET", strings.Repeat("name", 80), strings.Repeat("compressible ", 10*f.large))
	f.script("SET string:int 12345", "PEXPIREAT string:int 4102444800123", "PFADD string:hll a b c", "SETBIT string:bits 999 1")
}

func (f filler) collections() {
	scores := strings.Fields("0 1 1 -1 0.5 3.0000000000000004 1e300 -1e-300 inf -inf 4102444800123 5e-324")
	// Each length is the last, or the first, for some width of a header or of a link.
	lengths := []int{63, 64, 125, 126, 253, 254, 4095, 4096, 16377, 16379, 16384}
	for _, size := range []struct {
		name string
		n    int
		word func(int) string
	}{
		{"ints", integers, word},
		{"small", few, word},
		{"medium", 200, word},
		{"large", f.large, word},
		{"long", len(lengths) + 1, func(i int) string { return strings.Repeat("x", append([]int{1}, lengths...)[i]) }},
	} {
		one := func(i int) []string { return []string{size.word(i)} }
		f.each("RPUSH", "list:"+size.name, size.n, one)
		f.each("SADD", "set:"+size.name, size.n, one)
		f.each("HSET", "hash:"+size.name, size.n, func(i int) []string { return []string{size.word(i), size.word(i / 2)} })
		f.each("ZADD", "zset:"+size.name, size.n, func(i int) []string { return []string{scores[i%len(scores)], size.word(i)} })
		for i := range size.n {
			f.do("XADD", "stream:"+size.name, fmt.Sprintf("%d-%d", 1+i/3, i%3*100), word(i%7/6), size.word(i))
		}
	}
	f.script("SADD set:int16 -5 300", "SADD set:int32 70000 1", "PEXPIREAT zset:large 4102444800123", "PEXPIREAT hash:small 4102444800124")
}

func (f filler) streams() {
	f.script("XDEL stream:medium 1-0 2-100 40-0", "XTRIM stream:large MAXLEN "+strconv.Itoa(f.large-5),
		"XGROUP CREATE stream:empty g $ MKSTREAM", "XADD stream:emptied MAXLEN 0 5-5 a b", "XGROUP CREATE stream:emptied g $",
		"XGROUP CREATE stream:large g 0", "XREADGROUP GROUP g c COUNT 150 STREAMS stream:large >")
	for i := 1; i <= 6; i++ {
		f.script(fmt.Sprintf("XADD stream:groups %d-0 a %[1]d b 2", i))
	}
	f.script("XADD stream:groups 18446744073709551615-18446744073709551614 c 1",
		"XGROUP CREATE stream:groups g 0", "XGROUP CREATE stream:groups late $", "XGROUP CREATECONSUMER stream:groups g idle",
		"XREADGROUP GROUP g one COUNT 3 STREAMS stream:groups >", "XREADGROUP GROUP g two COUNT 2 STREAMS stream:groups >",
		"XCLAIM stream:groups g two 0 2-0 RETRYCOUNT 7 TIME 1000", "XDEL stream:groups 4-0")
}

func (f filler) fieldDeadlines() {
	for _, size := range []string{"small", "large", "long"} {
		f.script("COPY hash:"+size+" timed:"+size, "HSET timed:"+size+" a 1 b 2 c 3 d 4")
		for i, field := range []string{"c", "a", "d"} {
			f.do("HPEXPIREAT", "timed:"+size, strconv.Itoa(year2100+i/2*1000), "FIELDS", "1", field)
		}
	}
	f.script("HSET timed:once a 1", "HPEXPIREAT timed:once 4102444800123 FIELDS 1 a", "HPERSIST timed:once FIELDS 1 a")
}
