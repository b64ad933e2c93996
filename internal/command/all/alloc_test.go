// The race detector turns off some of what the compiler does to avoid allocating.
//go:build !race

package all_test

import (
	"bytes"
	"fmt"
	"net"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/sorrel-db/sorrel"
	"github.com/sorrel-db/sorrel/internal/command/commandtest"
)

func TestEverydayCommandsDoNotAllocate(t *testing.T) {
	const repeats = 200
	conn, err := net.Dial("tcp", commandtest.Start(t, sorrel.Options{}).Addr())
	require.NoError(t, err)
	defer func() { require.NoError(t, conn.Close()) }()
	require.NoError(t, conn.SetDeadline(time.Now().Add(time.Minute)))

	replies := make([]byte, 1<<20)
	for _, commands := range []string{
		"SET s hello; SET s hello EX 100; SET s hello GET KEEPTTL; SETEX s 100 hello; SETNX s a; GETSET s hello",
		"SET lock token NX PX 30000; DELEX lock IFEQ token",
		"GET s; GET missing; MGET s missing; STRLEN s; GETRANGE s 1 -2; GETEX s EX 100",
		"MSET a 1 b 2; MSETNX a 1; MSETEX 2 a 1 b 2 XX EX 100; GETDEL a; DEL a b; UNLINK b",
		"DIGEST s; SET s hello IFDEQ 9555e8555c62dcfd; LCS s s; LCS s s IDX",
		"INCR n; DECRBY n 1000; INCRBYFLOAT f 0.25; INCREX n UBOUND 5 EX 60 ENX; INCREX f BYFLOAT 0.5",
		"SADD tags a b c; SADD ids 3 1 2; SISMEMBER tags a; SMISMEMBER ids 1 9; SCARD ids; SMEMBERS tags; SMEMBERS ids; SREM tags b",
		"SADD tags a b c; SRANDMEMBER tags 2; SSCAN tags 0; SMOVE tags other a; SPOP tags; SPOP other 5",
		"SINTER tags ids; SUNION tags ids; SDIFF ids tags; SINTERCARD 2 ids ids; SINTERSTORE both ids ids; SUNIONSTORE both ids tags",
		"SADD big a b " + strings.Repeat("c", 65) + "; SISMEMBER big a; SMEMBERS big; SRANDMEMBER big -2; SINTER big big; SUNION big ids; SPOP big",
		"LOCK.ACQUIRE mutex me 30000 WAIT 5; LOCK.ACQUIRE mutex me 30000; LOCK.EXTEND mutex me 30000; LOCK.RELEASE mutex me",
		"DELAY.ADD jobs 0 a; DELAY.TAKE jobs 100 COUNT 2 BLOCK 5; WINDOW.HIT window 500 100 COST 2; CL.THROTTLE funnel 500 10 1",
		"APPEND a x; SETRANGE a 0 y",
		"SETBIT b 100 1; GETBIT b 100; BITCOUNT b; BITPOS b 1; BITOP XOR d b s; BITFIELD b INCRBY u8 #1 1",
		"HSET h a 1 12 345; HGET h a; HMGET h a 12; HGETALL h; HKEYS h; HVALS h; HLEN h; HEXISTS h a; HSTRLEN h 12; HDEL h a",
		"HINCRBY h n 1; HINCRBYFLOAT h f 0.5; HSETNX h a 1; HRANDFIELD h; HRANDFIELD h -2 WITHVALUES; HSCAN h 0; HGETDEL h FIELDS 1 a",
		"HSETEX h EX 100 FIELDS 1 a 1; HEXPIRE h 200 GT FIELDS 1 a; HTTL h FIELDS 1 a; HGETEX h EX 9 FIELDS 1 a; HPERSIST h FIELDS 1 a",
		"HSET H a 1 b " + strings.Repeat("long", 20) + "; HGET H a; HINCRBY H a 1; HEXPIRE H 100 FIELDS 1 a; HGETALL H; HRANDFIELD H; HDEL H a",
		"ZADD z 1 a 2.5 b 3 42; ZINCRBY z 0.1 a; ZSCORE z a; ZMSCORE z a b; ZRANK z b; ZCARD z; ZCOUNT z (1 +inf; ZRANDMEMBER z",
		"ZRANGE z 0 -1 WITHSCORES; ZRANGE z 5 1 BYSCORE REV LIMIT 0 2; ZLEXCOUNT z [a +; ZSCAN z 0",
		"ZUNIONSTORE u 2 z z WEIGHTS 1 2; ZINTER 2 z u WITHSCORES; ZINTERCARD 2 z u; ZDIFF 3 z none none; ZRANGESTORE u z 0 1",
		"ZADD y 1 a 2 b 3 c 4 d 5 e; ZPOPMIN y; BZPOPMAX y 0; ZMPOP 1 y MIN; ZREM y c; ZREMRANGEBYSCORE y 0 9",
		"ZADD x 0 " + strings.Repeat("m", 65) + " 1 a 2 b; ZINCRBY x 5 a; ZRANK x a; ZREVRANGE x 0 1 WITHSCORES; ZPOPMAX x; ZREM x b",
		"PFADD p1 a b; PFADD p2 c; PFMERGE p3 p1 p2; PFCOUNT p3; PFCOUNT p3; PFCOUNT p1 p2; DEL p1 p3",
		"BF.ADD bf a; BF.MADD bf b c; BF.INSERT bf ERROR 0.1 ITEMS d; BF.EXISTS bf a; BF.MEXISTS bf a z; BF.CARD bf; BF.INFO bf; DEL bf",
		"GEOADD g 13 38 a 15 37 b; GEOPOS g a; GEOHASH g a; GEODIST g a b; GEOSEARCH g FROMMEMBER a BYRADIUS 500 km COUNT 1 WITHDIST",
		"EXISTS s; TYPE s; TOUCH s; EXPIRE s 100; TTL s; PERSIST s; OBJECT ENCODING s",
		"LPUSH l a bc; RPUSH l d e f; LRANGE l 0 -1; LINDEX l 1; LSET l 0 xyz; LPOS l d COUNT 0; LINSERT l AFTER d g; LREM l 1 g; " +
			"RPOPLPUSH l l; BLMOVE l l2 LEFT LEFT 0; LPOP l2; BRPOP missing l 0; LMPOP 1 l RIGHT COUNT 2; LTRIM l 1 0",
		"RPUSH long a bc def; LPUSH long g; LPOP long; RPOP long; LRANGE long -5 -1; LLEN long",
		"RPUSH wide" + many(" e") + "; LPOP wide 100; HSET wideh" + many(" f v") + "; HMGET wideh" + many(" f") + "; ZADD widez" + many(" 1 m"),
		"BITFIELD b" + many(" INCRBY u8 0 1") + "; BITOP OR d" + many(" b") + "; GEOADD g" + many(" 13 38 a") + "; XDEL nothing" + many(" 1"),
		"GEOSEARCHSTORE near g FROMMEMBER a BYRADIUS 500 km",
		"COPY s c; RENAME c d; SCAN 0 TYPE string; KEYS *; DBSIZE",
		"XADD log MAXLEN 8 * f v g 12; XLEN log; XRANGE log - +; XREVRANGE log + - COUNT 2; XREAD COUNT 2 STREAMS log 0; XTRIM log MAXLEN ~ 4; XDEL log 1",
		"DEL log; XGROUP CREATE log g 0 MKSTREAM; XADD log 1 f v; XADD log IDMPAUTO p * f v; XREADGROUP GROUP g c CLAIM 0 STREAMS log >; " +
			"XPENDING log g - + 9; XNACK log g FAIL IDS 1 1; XCLAIM log g d 0 1; XAUTOCLAIM log g c 0 0; XACK log g 1; XACKDEL log g IDS 1 1",
	} {
		request := []byte(strings.Repeat(encode(commands), repeats) + encode("PING"))
		read := 0
		allocations := testing.AllocsPerRun(3, func() {
			_, err := conn.Write(request)
			for read = 0; err == nil && !bytes.HasSuffix(replies[:read], []byte("+PONG\r\n")); {
				var n int
				n, err = conn.Read(replies[read:])
				read += n
			}
			require.NoError(t, err)
		})
		require.NotRegexp(t, "(?m)^-", string(replies[:read]), "an error among %s", commands)
		// The count is the whole process's, so it allows for a few that no command made.
		require.Less(t, allocations, repeats/2.0, commands)
	}
}

func many(words string) string { return strings.Repeat(words, 100) }

// encode returns the requests for commands that are separated by semicolons.
func encode(commands string) string {
	var wire []byte
	for command := range strings.SplitSeq(commands, ";") {
		words := strings.Fields(command)
		wire = fmt.Appendf(wire, "*%d\r\n", len(words))
		for _, word := range words {
			wire = fmt.Appendf(wire, "$%d\r\n%s\r\n", len(word), word)
		}
	}
	return string(wire)
}
