//go:build linux

package bench

import (
	"fmt"
	"strings"
)

const (
	anyInteger = ":{number}"
	anyScore   = "${number} {number}"
	anyItem    = "$14 item:{number}"
)

// anyItems is an array of n members in an order that cannot be known.
func anyItems(n int) string { return fmt.Sprint("*", n, strings.Repeat(" "+anyItem, n)) }

func listRows(s *sheet) {
	s.data = holding(s.of(lists()))
	s.add("LINDEX", "LINDEX <key> <at>", "$14 item:<same>")
	s.addRange("LRANGE", "LRANGE <key> <from> <to>", "$14 item:<each>")
	s.add("RPUSH/LPOP", "RPUSH <key> item:<draw>", s.pick(integer(smallSize+1), anyInteger), "LPOP <again>", anyItem)
}

func hashRows(s *sheet) {
	s.data = holding(s.of(hashes()))
	s.add("HGET", "HGET <key> item:<draw>", "$15 value:<same>")
	if !s.large {
		reply := fmt.Append(nil, "*", 2*smallSize)
		for i := range smallSize {
			reply = fmt.Append(reply, " $14 ", item(i), " $15 ", value(i))
		}
		s.add("HGETALL", "HGETALL <key>", string(reply))
	}
	s.add("HSET", "HSET <key> item:<draw> value:0{key}", ":0")
	s.add("HEXPIRE", "HEXPIRE <key> 3600 FIELDS 1 item:<draw>", "*1 :1")
}

func counterRows(s *sheet) {
	s.data = holding(s.of(counterHashes()))
	s.add("HINCRBY", "HINCRBY <key> item:<draw> 1", anyInteger)
}

func setRows(s *sheet) {
	s.data = overlapping(s.of(sets()))
	half := s.size / 2
	s.add("SISMEMBER", "SISMEMBER <key> item:<draw>", ":1")
	s.add("SADD/SREM", "SADD <key> more:<draw>", ":1", "SREM <again> more:<same>", ":1")
	s.addWhole("SMEMBERS", "SMEMBERS <key>", anyItems(s.size))
	s.addWhole("SINTER", "SINTER <key> <other>", anyItems(s.size-half))
	s.addWhole("SUNION", "SUNION <key> <other>", anyItems(s.size+half))
	s.addWhole("SDIFF", "SDIFF <key> <other>", anyItems(half))
	s.addWhole("SINTERSTORE", "SINTERSTORE "+destination(s)+" <again> <other>", integer(s.size-half))
}

func destination(s *sheet) string { return s.pick("store:{key}", "store") }

func sortedSetRows(s *sheet) {
	s.data = overlapping(s.of(sortedSets()))
	s.add("ZSCORE", "ZSCORE <key> item:<draw>", "${number} <at>")
	s.add("ZRANK", "ZRANK <key> item:<draw>", ":<at>")
	s.addRange("ZRANGE", "ZRANGE <key> <from> <to>", "$14 item:<each>")
	s.addRange("ZRANGE BYSCORE", "ZRANGE <key> <from> <to> BYSCORE", "$14 item:<each>")
	s.addWhole("ZUNIONSTORE", "ZUNIONSTORE "+destination(s)+" 2 <again> <other>", integer(s.size+s.size/2))
	// Each of the next two moves its member past others.
	step := s.pick("2", "1000")
	s.add("ZINCRBY", "ZINCRBY <key> "+step+" item:<draw>", anyScore, "ZINCRBY <again> -"+step+" item:<same>", anyScore)
	if s.large {
		s.add("ZADD", "ZADD <key> {key} item:<draw>", ":0")
	} else {
		s.add("ZADD", "ZADD <key> 6.5 item:<draw>", ":0", "ZADD <again> 4 item:<same>", ":0")
	}
	s.add("ZADD/ZPOPMIN", "ZADD <key> -1 more:<draw>", s.pick(":1", anyInteger), "ZPOPMIN <again>", "*2 $14 more:{number} $2 -1")
}

func streamRows(s *sheet) {
	entry := func(digits string) string { return "*2 $12 1" + digits + "-0 *2 $5 field $15 value:" + digits }
	c := s.of(streams())
	c.finish = "XGROUP CREATE KEY group 0"
	s.data = holding(c)
	s.addRange("XRANGE", "XRANGE <key> "+s.pick("- +", "1{key}0 1{same}9"), entry("<each>"))
	// Connections share the large stream's group, so may get one another's entries.
	s.addAtDepths(s.newOperation("XREADGROUP/XACK",
		"XGROUP SETID <key> group "+s.pick(entryID(0), "1{key}0-0"), "+OK",
		"XREADGROUP GROUP group reader COUNT 1 STREAMS <again> >", "*1 *2 "+s.pick("$14", "$5")+" <again> *1 "+entry(s.pick("000000001", "{number}")),
		"XACK <again> group "+s.pick(entryID(1), "1{same}1-0"), s.pick(":1", anyInteger),
	), s.large)
	s.add("XADD", fmt.Sprintf("XADD <key> MAXLEN ~ %d * field value:<draw>", s.size), "${number} {number}-{number}")
}

func hyperLogLogRows(s *sheet) {
	const staleBit = "120" // in the header, beside the cached count
	s.data = overlapping(s.of(hyperLogLogs()))
	count := s.pick(integer(smallSize), anyInteger)
	s.add("PFCOUNT cached", "PFCOUNT <key>", count)
	s.add("PFCOUNT stale", "SETBIT <key> "+staleBit+" 1", anyInteger, "PFCOUNT <again>", count)
	s.add("PFCOUNT of two", "PFCOUNT <key> <other>", s.pick(integer(smallSize+smallSize/2), anyInteger))
	s.add("PFADD", "PFADD <key> more:<draw>", anyInteger)
}

func bitmapRows(s *sheet) {
	s.data = holding(s.of(bitmaps()))
	s.add("BITCOUNT", "BITCOUNT <key>", integer(4*s.size))
	s.addAtDepths(s.newOperation("SETBIT", "SETBIT <key> <from> 1", ":0", "SETBIT <again> <from> 0", ":1"), s.large)
}

func geoRows(s *sheet) {
	s.data = holding(s.of(places()))
	if s.large {
		s.add("GEOSEARCH", "GEOSEARCH <key> FROMMEMBER item:<draw> BYRADIUS 500 m ASC COUNT 10", "*10 $14 item:<same>"+strings.Repeat(" "+anyItem, 9))
	} else {
		s.add("GEOSEARCH", "GEOSEARCH <key> FROMLONLAT 13 20 BYRADIUS 500 m ASC",
			fmt.Sprint("*5 $14 ", item(0), " $14 ", item(1), " $14 ", item(2), " $14 ", item(3), " $14 ", item(4)))
	}
	s.add("GEOADD", "GEOADD <key> 13.{key} 20.{key} item:<draw>", ":0")
}

func bloomRows(s *sheet) {
	s.data = holding(s.of(bloomFilters(2 * s.size))) // room for what BF.ADD brings
	s.add("BF.EXISTS", "BF.EXISTS <key> item:<draw>", ":1")
	s.add("BF.ADD", "BF.ADD <key> more:<draw>", anyInteger)
}
