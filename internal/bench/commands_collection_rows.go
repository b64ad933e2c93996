//go:build linux

package bench

func listDrills() []drillSet {
	const (
		push   = "RPUSH {k} ( {m} )"
		insert = "LINSERT {k} BEFORE {mid} extra"
		remove = "LREM {k} 1 extra"
	)
	return []drillSet{
		{fixture{add: push, ordered: true}, append(wholeValueDrills("list"),
			do("LLEN {k}"),
			do("LINDEX {k} {i}"),
			do("LRANGE {k} {from} {to}"),
			do("LRANGE {k} 0 -1").as("all"),
			do("LPOS {k} {mid}").linear(),
			do("SORT_RO {k} ALPHA LIMIT 0 10").linear().as("ALPHA LIMIT"),
			do("LSET {k} {i} {v}"),
			do("LPUSH {k} ( {m} )").undo("LPOP {k} {#}"),
			do("LPUSHX {k} ( {m} )").undo("LPOP {k} {#}"),
			do(push).undo("RPOP {k} {#}"),
			do("RPUSHX {k} ( {m} )").undo("RPOP {k} {#}"),
			do("RPUSH {new} {m}").undo("DEL {new}").small().as("new"),
			do("LPOP {k}").undo(push),
			do("RPOP {k} {#}").undo(push),
			do("BLPOP {k} 1").undo(push),
			do("BRPOP {k} 1").undo(push),
			do("LMPOP 1 {k} LEFT COUNT {#}").undo(push),
			do("BLMPOP 1 1 {k} RIGHT COUNT {#}").undo(push),
			do("LMOVE {k} {dst} LEFT RIGHT").undo("LMOVE {dst} {k} RIGHT LEFT"),
			do("BLMOVE {k} {k} LEFT RIGHT 1"),
			do("RPOPLPUSH {k} {k}"),
			do("BRPOPLPUSH {k} {dst} 1").undo("LMOVE {dst} {k} LEFT RIGHT"),
			do("LTRIM {k} {#} -1").undo(push),
			do(insert).undo(remove).linear(),
			do(remove).prepare(insert).linear(),
		)},
		{fixture{add: "RPUSH {k} ( {i} ) ; MSET ( weight:{i} {lon} )"}, []drill{
			do("SORT_RO {k} DESC").idle(),
			do("SORT_RO {k} BY weight:* GET weight:*").as("BY GET"),
			do("SORT {k} STORE {dst}").linear(),
		}},
	}
}

func hashDrills() []drillSet {
	const (
		set    = "HSET {k} ( {m} {v} )"
		fields = " FIELDS {#} ( {m} )"
		expire = "HEXPIRE {k} 3600" + fields
	)
	return []drillSet{
		{fixture{add: set}, append(wholeValueDrills("hash"),
			do("HGET {k} {m}"),
			do("HMGET {k} ( {m} )"),
			do("HEXISTS {k} {m}"),
			do("HSTRLEN {k} {m}"),
			do("HLEN {k}"),
			do("HGETALL {k}"),
			do("HKEYS {k}"),
			do("HVALS {k}"),
			do("HRANDFIELD {k}"),
			do("HRANDFIELD {k} {#} WITHVALUES").as("count"),
			do("HSCAN {k} 0 COUNT {#}0"),
			do(set),
			do("HSET {k} ( new{m} {v} )").undo("HDEL {k} ( new{m} )").as("new"),
			do("HMSET {k} ( {m} {v} )"),
			do("HSETNX {k} new{m} {v}").undo("HDEL {k} new{m}"),
			do("HDEL {k} ( {m} )").undo(set),
			do("HGETDEL {k}"+fields).undo(set),
			do(expire).undo(set),
		)},
		{fixture{add: "HSET {k} ( {m} {i} )"}, []drill{
			do("HINCRBY {k} {m} 17"),
			do("HINCRBYFLOAT {k} {m} 0.37"),
		}},
		{fixture{add: set + " ; " + expire}, []drill{
			do("HTTL {k}" + fields),
			do("HPTTL {k}" + fields),
			do("HEXPIRETIME {k}" + fields),
			do("HPEXPIRETIME {k}" + fields),
			do("HGETALL {k}").as("expiring"),
			do("HPEXPIRE {k} 3600000" + fields),
			do("HEXPIREAT {k} 9000000000" + fields),
			do("HPEXPIREAT {k} 9000000000000" + fields),
			do("HPERSIST {k}" + fields).undo(expire),
			do("HGETEX {k} EX 3600" + fields),
			do("HSETEX {k} EX 3600 FIELDS {#} ( {m} {v} )"),
		}},
	}
}

func setDrills() []drillSet {
	const add = "SADD {k} ( {m} )"
	return []drillSet{
		{fixture{add: add}, append(wholeValueDrills("set"),
			do("SCARD {k}"),
			do("SISMEMBER {k} {m}"),
			do("SMISMEMBER {k} ( {m} )"),
			do("SMEMBERS {k}"),
			do("SRANDMEMBER {k}"),
			do("SRANDMEMBER {k} {#}").as("count"),
			do("SRANDMEMBER {k} -{#}").as("repeating"),
			do("SSCAN {k} 0 COUNT {#}0"),
			do("SADD {k} ( new{m} )").undo("SREM {k} ( new{m} )"),
			do("SREM {k} ( {m} )").undo(add),
			do("SPOP {k}").prepare("SADD {k} new:{u}"),
			do("SPOP {k} {#}").prepare("SADD {k} ( new:{u} )").as("count"),
			do("SMOVE {k} {dst} {m}").undo("SMOVE {dst} {k} {m}"),
		)},
		{fixture{add: "SADD {k} ( {i} )"}, []drill{
			do("SISMEMBER {k} {i}").as("integers"),
			do("SMEMBERS {k}").as("integers"),
			do("SINTER {k} {k}").as("integers"),
			do("SADD {k} ( -1{i} )").undo("SREM {k} ( -1{i} )").as("integers"),
		}},
		{fixture{add: "SADD {k} ( {m} ) ; SADD {k}:b ( {half} )"}, []drill{
			do("SINTER {k} {k}:b"),
			do("SUNION {k} {k}:b"),
			do("SDIFF {k} {k}:b"),
			do("SINTERCARD 2 {k} {k}:b").linear(),
			do("SINTERSTORE {dst} {k} {k}:b").linear(),
			do("SUNIONSTORE {dst} {k} {k}:b").linear(),
			do("SDIFFSTORE {dst} {k} {k}:b").linear(),
		}},
	}
}

func sortedSetDrills() []drillSet {
	const (
		add     = "ZADD {k} ( {i} {m} )"
		addLow  = "ZADD {k} ( -{u} new:{u} )"
		addHigh = "ZADD {k} ( {u}000000 new:{u} )"
		addTied = "ZADD {k} ( 0 {m} )"
	)
	return []drillSet{
		{fixture{add: add}, append(wholeValueDrills("sorted set"),
			do("ZCARD {k}"),
			do("ZSCORE {k} {m}"),
			do("ZMSCORE {k} ( {m} )"),
			do("ZRANK {k} {m}").idle(),
			do("ZREVRANK {k} {m} WITHSCORE"),
			do("ZCOUNT {k} {i} +inf"),
			do("ZRANGE {k} {from} {to}"),
			do("ZRANGE {k} 0 -1 WITHSCORES").as("all"),
			do("ZREVRANGE {k} {from} {to} WITHSCORES"),
			do("ZRANGEBYSCORE {k} {from} {to}"),
			do("ZRANGEBYSCORE {k} -inf +inf LIMIT {from} 10").as("LIMIT"),
			do("ZREVRANGEBYSCORE {k} {to} {from} WITHSCORES"),
			do("ZRANDMEMBER {k}"),
			do("ZRANDMEMBER {k} {#} WITHSCORES").as("count"),
			do("ZSCAN {k} 0 COUNT {#}0"),
			do("ZADD {k} ( {i}.5 new{m} )").undo("ZREM {k} ( new{m} )"),
			do("ZADD {k} ( {lon} {m} )").undo(add).as("move"),
			do("ZINCRBY {k} 2.5 {m}"),
			do("ZREM {k} ( {m} )").undo(add),
			do("ZPOPMIN {k} {#}").prepare(addLow),
			do("ZPOPMAX {k} {#}").prepare(addHigh),
			do("BZPOPMIN {k} 1").prepare(addLow),
			do("BZPOPMAX {k} 1").prepare(addHigh),
			do("ZMPOP 1 {k} MIN COUNT {#}").prepare(addLow),
			do("BZMPOP 1 1 {k} MAX COUNT {#}").prepare(addHigh),
			do("ZREMRANGEBYRANK {k} -{#} -1").prepare(addHigh),
			do("ZREMRANGEBYSCORE {k} {i} {i}").undo(add),
			do("ZRANGESTORE {dst} {k} {from} {to}"),
			do("ZRANGESTORE {dst} {k} 0 -1").linear().as("all"),
		)},
		{fixture{add: addTied}, []drill{
			do("ZLEXCOUNT {k} [{m} +"),
			do("ZRANGEBYLEX {k} [{m} + LIMIT 0 10"),
			do("ZREVRANGEBYLEX {k} [{m} - LIMIT 0 10"),
			do("ZREMRANGEBYLEX {k} [{m} [{m}").undo(addTied),
		}},
		{fixture{add: add + " ; ZADD {k}:b ( {lon} {half} )"}, []drill{
			do("ZINTER 2 {k} {k}:b WITHSCORES"),
			do("ZUNION 2 {k} {k}:b"),
			do("ZDIFF 2 {k} {k}:b"),
			do("ZINTERCARD 2 {k} {k}:b").linear(),
			do("ZINTERSTORE {dst} 2 {k} {k}:b").linear(),
			do("ZUNIONSTORE {dst} 2 {k} {k}:b WEIGHTS 2 3").linear(),
			do("ZDIFFSTORE {dst} 2 {k} {k}:b").linear(),
		}},
	}
}

func geoDrills() []drillSet {
	return []drillSet{{fixture{add: "GEOADD {k} ( {lon} {lat} {m} )"}, []drill{
		do("GEOPOS {k} ( {m} )"),
		do("GEOHASH {k} ( {m} )"),
		do("GEODIST {k} {m} {mid} km"),
		do("GEOSEARCH {k} FROMLONLAT {lon} {lat} BYRADIUS 500 m ASC COUNT 10"),
		do("GEOSEARCH {k} FROMMEMBER {m} BYBOX 1 1 km WITHCOORD WITHDIST").as("BYBOX"),
		do("GEOSEARCH {k} FROMMEMBER {m} BYRADIUS 500 km ASC").as("all"),
		do("GEORADIUS_RO {k} {lon} {lat} 500 m"),
		do("GEORADIUSBYMEMBER_RO {k} {m} 500 m WITHDIST"),
		do("GEORADIUS {k} {lon} {lat} 500 m STORE {dst}"),
		do("GEORADIUSBYMEMBER {k} {m} 500 m STOREDIST {dst}"),
		do("GEOSEARCHSTORE {dst} {k} FROMMEMBER {m} BYRADIUS 500 m"),
		do("GEOADD {k} ( {lon} {lat} new{m} )").undo("ZREM {k} ( new{m} )"),
	}}}
}

func streamDrills() []drillSet {
	const (
		add     = "( XADD {k} 1-{i} field {v} ; )"
		addMore = "( XADD {k} {u}-0 field {v} ; )"
		claim   = "XCLAIM {k} group reader 0 ( 1-{i} ) FORCE JUSTID"
		create  = "XGROUP CREATE {k} {m} 0"
		destroy = "XGROUP DESTROY {k} {m}"
	)
	pending := fixture{add: add, finish: "XGROUP CREATE {k} group 0 ; XREADGROUP GROUP group reader STREAMS {k} >", ordered: true}
	return []drillSet{
		{fixture{add: add, ordered: true}, append(wholeValueDrills("stream"),
			do("XLEN {k}"),
			do("XRANGE {k} 1-{from} 1-{to}"),
			do("XRANGE {k} - +").as("all"),
			do("XREVRANGE {k} 1-{to} - COUNT 10"),
			do("XREAD COUNT 10 STREAMS {k} 1-{from}"),
			do("XINFO STREAM {k}"),
			do("XADD {k} * ( {m} {v} )").undo("XTRIM {k} MAXLEN {size}"),
			do("XADD {k} MAXLEN ~ {size} * field {v}").as("MAXLEN"),
			do("XADD {k} * field {v} ; XTRIM {k} MAXLEN {size}"),
			do("XDEL {k} ( {u}-0 )").prepare(addMore),
			do("XDELEX {k} IDS {#} ( {u}-0 )").prepare(addMore),
			do("XSETID {k} {u}-0"),
			do("XCFGSET {k} IDMP-MAXSIZE 50 ; XCFGSET {k} IDMP-MAXSIZE 60"),
			do("XIDMPRECORD {k} producer {u} 1-{i}"),
			do(create).undo(destroy),
			do(destroy).prepare(create),
		)},
		// A message is remembered for a time from its entry's ID, which for those above is long past.
		{fixture{add: "( XADD {k} 9000000000000-{i} field {v} ; )", ordered: true}, []drill{
			do("XIDMPRECORD {k} producer {u} 9000000000000-{i}").as("live"),
		}},
		{pending, []drill{
			do("XPENDING {k} group"),
			do("XPENDING {k} group 1-{from} + 10").as("range"),
			do("XINFO GROUPS {k}"),
			do("XINFO CONSUMERS {k} group"),
			do("XINFO STREAM {k} FULL").as("FULL"),
			do("XREADGROUP GROUP group reader COUNT {#} STREAMS {k} >").prepare(addMore).undo("XACK {k} group ( {u}-0 ) ; XDEL {k} ( {u}-0 )"),
			do("XREADGROUP GROUP group reader COUNT 10 STREAMS {k} 1-{from}").idle().as("history"),
			do("XACK {k} group ( 1-{i} )").undo(claim),
			do("XNACK {k} group FAIL IDS {#} ( 1-{i} )").undo(claim),
			do("XACKDEL {k} group IDS {#} ( {u}-0 )").prepare(addMore + " XREADGROUP GROUP group reader STREAMS {k} >"),
			do("XCLAIM {k} group other 0 ( 1-{i} )").undo(claim),
			do("XAUTOCLAIM {k} group other 0 1-{from} COUNT {#}"),
			do("XGROUP SETID {k} group 1-{i}"),
			do("XGROUP CREATECONSUMER {k} group {m}").undo("XGROUP DELCONSUMER {k} group {m}"),
			do("XGROUP DELCONSUMER {k} group {m}").prepare("XCLAIM {k} group {m} 0 1-{i} FORCE JUSTID"),
		}},
	}
}
