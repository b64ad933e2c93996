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
// their keys, M an element, I a number up to their size and S a small one. A word that ends in * comes many times.
type churn struct {
	*rand.Rand
	name    string
	fill    []string
	changes []string
}

func churns() []*churn {
	return []*churn{
		{name: "string", fill: []string{"SETRANGE K 90000 M", "SETRANGE K I M", "PFADD sketch M*"}, changes: []string{
			"SETRANGE K I M", "APPEND K M", "SETBIT K I 1", "BITOP NOT K K", "PFCOUNT sketch", "PFADD sketch M",
		}},
		{name: "list", fill: []string{"RPUSH K M*", "LPUSH K M*", "RPUSH K L L L L L L L L L L L L L L L L L L L L L L L L L L L L L L L L L L L"}, changes: []string{
			"RPUSH K M", "LPUSH K M M", "LPOP K S", "RPOP K S", "LSET K I M", "LSET K -1 M", "LINSERT K BEFORE M M", "LINSERT K AFTER M L",
			"LREM K 0 M", "LMOVE K K LEFT RIGHT", "LTRIM K S -3", "RPUSH K L",
		}},
		{name: "set", fill: []string{"SADD K M*"}, changes: []string{
			"SADD K M M", "SREM K M M", "SPOP K S", "SMOVE K K M", "SADD K M",
		}},
		{name: "hash", fill: []string{"HSET K M*", "HPEXPIRE K I FIELDS 2500 M*"}, changes: []string{
			"HSET K M M", "HDEL K M M", "HPEXPIRE K S FIELDS 2 M M", "HPEXPIRE K 9999 FIELDS 1 M", "HPERSIST K FIELDS 1 M", "HINCRBY K M 1", "HLEN K",
		}},
		{name: "zset", fill: []string{"ZADD K I*"}, changes: []string{
			"ZADD K S I", "ZINCRBY K 0.5 I", "ZREM K I I", "ZPOPMIN K S", "ZREMRANGEBYRANK K S S", "ZADD K I M",
		}},
		{name: "stream", fill: []string{
			"XGROUP CREATE K g 0 MKSTREAM", "XGROUP CREATE K h 0", "XADD*", "XREADGROUP GROUP g 1 COUNT 900 STREAMS K >", "XREADGROUP GROUP h 2 COUNT 70 STREAMS K >",
		}, changes: []string{
			"XADD K * f M", "XADD K IDMP S S * M M", "XDEL K I-0 I-0", "XTRIM K MINID S", "XTRIM K MINID ~ I LIMIT 100", "XTRIM K MINID S DELREF", "XACK K g I-0 S-0",
			"XREADGROUP GROUP g S COUNT S STREAMS K >", "XCLAIM K g S 0 I-0 S-0", "XNACK K g FAIL IDS 1 S-0", "XGROUP DELCONSUMER K h S", "XGROUP CREATE K S $",
			"XGROUP DESTROY K S", "XGROUP SETID K h I", "XAUTOCLAIM K h S 0 0 COUNT 5", "XSETID K 9999999999999", "XCFGSET K IDMP-MAXSIZE S",
		}},
		{name: "bloom", fill: []string{"BF.RESERVE K 0.0001 3000 EXPANSION 25", "BF.MADD K I*", "BF.MADD K M*"}, changes: []string{
			"BF.ADD K M", "BF.MADD K L M I", "BF.LOADCHUNK K 70000 M",
		}},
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
		"LTRIM K 0 S", "LTRIM K 1 0", "SPOP K 9999", "SUNIONSTORE K K K", "ZREMRANGEBYRANK K 0 -1", "ZUNIONSTORE K 2 K K", "HDEL K M*", "XTRIM K MAXLEN 0",
		"XGROUP DESTROY K g", "BF.MADD K I* M*",
	}
	for range n {
		patterns := k.changes
		if k.IntN(100) < upheaval {
			patterns = whole
		}
		requests = append(requests, k.expand(patterns[k.IntN(len(patterns))]))
	}
	return requests
}

func (k *churn) expand(pattern string) (request []string) {
	for word := range strings.FieldsSeq(pattern) {
		times := 1
		if word == "M*" || word == "I*" {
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
	case "L":
		return strings.Repeat(strconv.Itoa(k.IntN(9000)+1000), 2100) // a page to itself
	case "I":
		return strconv.Itoa(k.IntN(churnSize)) + suffix
	case "S":
		return strconv.Itoa(1+k.IntN(30)) + suffix
	}
	return pattern
}
