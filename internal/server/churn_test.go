package server

import (
	"fmt"
	"math/rand/v2"
	"strconv"
	"strings"
)

// churnSize makes a value large enough to be frozen, and to take the walker several steps.
const churnSize = 2500

// A churn makes random requests on a few large values of one type. In its patterns K is one of
// their keys, M an element, N a new one, L a long one, I a number up to their size and S a small one.
// A word that ends in * comes many times.
type churn struct {
	*rand.Rand
	name    string
	fill    []string
	changes []string
	endings []string // that empty a value, change its shape, or change much of it in place
}

func churns() []*churn {
	return []*churn{
		{name: "string", fill: []string{"SETRANGE K 90000 M", "SETRANGE K I M", "PFADD sketch M*"}, changes: []string{
			"SETRANGE K I M", "APPEND K M", "SETBIT K I 1", "BITOP NOT K K", "PFCOUNT sketch", "PFADD sketch M",
		}, endings: []string{"SET K M", "PFCOUNT sketch", "RENAME K other; APPEND other M"}},
		{name: "list", fill: []string{"RPUSH K M*", "LPUSH K x y x z x M*", "RPUSH K" + strings.Repeat(" L", 60)}, changes: []string{
			"RPUSH K M", "LPUSH K M M", "LPOP K S", "RPOP K S", "LSET K I M", "LSET K -1 M", "LINSERT K BEFORE M M", "LINSERT K AFTER M L",
			"LREM K 0 M", "LMOVE K K LEFT RIGHT", "LTRIM K S -3", "RPUSH K L",
		}, endings: []string{"LTRIM K 1 0", "LREM K 0 x", "LTRIM K 0 S; RPUSH K M*", "LPOP K; MOVE K 1; SELECT 1; RPOP K 99; FLUSHDB"}},
		{name: "set", fill: []string{"SADD K M*"}, changes: []string{
			"SADD K M M", "SREM K M M", "SPOP K S", "SMOVE K K M", "SADD K M",
		}, endings: []string{"SPOP K 9999; SADD K M*", "SPOP K; SUNIONSTORE K K K", "SPOP K; DEL K"}},
		{name: "hash", fill: []string{"HSET K M*", "HPEXPIRE K I FIELDS 2500 M*"}, changes: []string{
			"HSET K M M", "HDEL K M M", "HPEXPIRE K S FIELDS 2 M M", "HPEXPIRE K 9999 FIELDS 1 M", "HPERSIST K FIELDS 1 M", "HINCRBY K M 1", "HLEN K",
		}, endings: []string{"HDEL K M*", "HPEXPIRE K 9999 FIELDS 2500 M*", "HPERSIST K FIELDS 2500 M*", "HSET K M M; RENAME K other; HPEXPIRE other 0 FIELDS 2500 M*"}},
		{name: "zset", fill: []string{"ZADD K I*"}, changes: []string{
			"ZADD K S I", "ZINCRBY K 0.5 I", "ZREM K I I", "ZPOPMIN K S", "ZREMRANGEBYRANK K S S", "ZADD K I M",
		}, endings: []string{"ZREMRANGEBYRANK K 0 -1", "ZUNIONSTORE K 2 K K", "ZPOPMIN K; FLUSHALL"}},
		{name: "stream", fill: []string{
			"XGROUP CREATE K g 0 MKSTREAM", "XGROUP CREATE K h 0", "XADD*", "XREADGROUP GROUP g 1 COUNT 900 STREAMS K >", "XREADGROUP GROUP h 2 COUNT 70 STREAMS K >",
		}, changes: []string{
			"XADD K * f M", "XADD K IDMP S S * M M", "XDEL K I-0 I-0", "XTRIM K MINID S", "XTRIM K MINID ~ I LIMIT 100", "XTRIM K MINID S DELREF", "XACK K g I-0 S-0",
			"XREADGROUP GROUP g S COUNT S STREAMS K >", "XCLAIM K g S 0 I-0 S-0", "XNACK K g FAIL IDS 1 S-0", "XGROUP DELCONSUMER K h S", "XGROUP CREATE K S $",
			"XGROUP DESTROY K S", "XGROUP SETID K h I", "XAUTOCLAIM K h S 0 0 COUNT 5", "XSETID K 9999999999999", "XCFGSET K IDMP-MAXSIZE S",
		}, endings: []string{"XTRIM K MAXLEN 0 DELREF", "XGROUP DESTROY K g; XCFGSET K IDMP-DURATION 7", "XDEL K 2499-0; XSETID K 2498-0"}},
		{name: "bloom", fill: []string{"BF.RESERVE K 0.0000001 1500 EXPANSION 3", "BF.MADD K N* N* N*"}, changes: []string{
			"BF.ADD K M", "BF.MADD K L M I", "BF.LOADCHUNK K 70000 M", "BF.LOADCHUNK K I M",
		}, endings: []string{"BF.MADD K N* N* N* N* N* N*"}},
	}
}

func (k *churn) key(i int) string { return fmt.Sprint(k.name, i) }

func (k *churn) setup() (requests [][]string) {
	for i := range 2 {
		for _, pattern := range k.fill {
			if pattern != "XADD*" {
				requests = append(requests, k.expand(strings.ReplaceAll(pattern, " K", " "+k.key(i))))
				continue
			}
			for id := range churnSize / 2 {
				requests = append(requests, []string{"XADD", k.key(i), fmt.Sprint(2*id+1, "-0"), "f", k.word("M")})
			}
		}
	}
	return requests
}

// requests returns changes, among which so many in a hundred are to whole values or databases.
func (k *churn) requests(n, upheaval int) (requests [][]string) {
	whole := []string{
		"DEL K", "RENAME K K", "COPY K K REPLACE", "SET K M", "PEXPIRE K S", "MOVE K 1", "SWAPDB 0 1", "FLUSHDB", "FLUSHALL ASYNC", "SELECT 1", "SELECT 0",
	}
	whole = append(whole, k.endings...)
	for range n {
		patterns := k.changes
		if k.IntN(100) < upheaval {
			patterns = whole
		}
		requests = append(requests, k.script(patterns[k.IntN(len(patterns))])...)
	}
	return requests
}

func (k *churn) script(patterns string) (requests [][]string) {
	for pattern := range strings.SplitSeq(patterns, ";") {
		requests = append(requests, k.expand(pattern))
	}
	return requests
}

func (k *churn) expand(pattern string) (request []string) {
	for word := range strings.FieldsSeq(pattern) {
		times := 1
		if len(word) == 2 && word[1] == '*' {
			word, times = word[:1], churnSize
		}
		for range times {
			request = append(request, k.word(word))
		}
	}
	return request
}

func (k *churn) word(pattern string) string {
	letter, suffix, _ := strings.Cut(pattern, "-")
	if suffix != "" {
		suffix = "-" + suffix
	}
	switch letter {
	case "K":
		return k.key(k.IntN(2))
	case "M":
		n := k.IntN(churnSize)
		return strings.Repeat("m", n%3*10) + strconv.Itoa(n)
	case "N":
		return strconv.Itoa(k.Int())
	case "L":
		return strings.Repeat(strconv.Itoa(k.IntN(9000)+1000), 2100) // a page to itself
	case "I":
		return strconv.Itoa(k.IntN(churnSize)) + suffix
	case "S":
		return strconv.Itoa(1+k.IntN(30)) + suffix
	}
	return pattern
}
