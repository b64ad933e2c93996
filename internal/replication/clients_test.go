package replication_test

import (
	"fmt"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/sorrel-db/sorrel"
	"github.com/sorrel-db/sorrel/internal/command/commandtest"
)

const readOnly = "(error) READONLY You can't write against a read only replica."

// withClocks returns a pair whose clocks move separately.
func withClocks(t *testing.T, directives ...string) (primary, replica *node, ofPrimary, ofReplica *sorrel.Clock) {
	t.Helper()
	now := time.Now()
	ofPrimary, ofReplica = sorrel.NewClock(now), sorrel.NewClock(now)
	primary, replica = startWith(t, sorrel.Options{Clock: ofPrimary}, directives...), startWith(t, sorrel.Options{Clock: ofReplica}, directives...)
	replica.follow(primary.addr)
	return primary, replica, ofPrimary, ofReplica
}

func TestAReplicaHidesWhatOnlyItsPrimaryMayExpire(t *testing.T) {
	t.Parallel()
	primary, replica, ofPrimary, ofReplica := withClocks(t)
	primary.expect("SET n 1 PX 100", "SET gone 1 PX 100", "SET last 1 PX 5000", "WAIT 1 0")
	watcher := replica.another()
	watcher.expect("WATCH n")
	ofReplica.Advance(time.Second)
	replica.expect("GET n => (nil)", "EXISTS n gone => 0", `KEYS * => ["last"]`, "DBSIZE => 3")
	require.Equal(t, "(nil)", replica.Ask("EVAL", "return redis.call('GET', 'n')", "0").String())
	watcher.expect("MULTI", "EXEC => (nil array)", "WATCH n", "MULTI", "EXEC => []")

	primary.expect("INCR n", "PERSIST n")
	ofPrimary.Advance(time.Second)
	primary.expect("WAIT 1 0")
	replica.expect(`GET n => "2"`, "DBSIZE => 2")

	ofReplica.Advance(time.Minute)
	replica.expect("REPLICAOF NO ONE")
	commandtest.Until(t, "it expires keys itself", func() bool { return replica.do("DBSIZE") == "1" })
}

func TestAReplicaHidesExpiredFields(t *testing.T) {
	for _, entries := range []string{"0", "128"} {
		t.Run(entries, func(t *testing.T) {
			t.Parallel()
			primary, replica, _, ofReplica := withClocks(t, "hash-max-listpack-entries "+entries)
			primary.expect("HSET h a 1 b 2", "HPEXPIRE h 100 FIELDS 1 a", "HSETEX all PX 100 FIELDS 1 a 1", "WAIT 1 0")
			ofReplica.Advance(time.Second)
			replica.expect("HGET h a => (nil)", `HGETALL h => ["b", "2"]`, `HSCAN h 0 => ["0", ["b", "2"]]`, `HRANDFIELD h -2 => ["b", "b"]`,
				"HTTL h FIELDS 1 a => [-2]", "HKEYS all => []", "HRANDFIELD all => (nil)", "HRANDFIELD all -2 => []")
			primary.expect("HINCRBY h a 1", "HPERSIST h FIELDS 1 a", "WAIT 1 0")
			replica.expect(`HGET h a => "2"`)
		})
	}
}

func TestAWritableReplicaWritesOverWhatItHides(t *testing.T) {
	t.Parallel()
	primary, replica, _, ofReplica := withClocks(t, "replica-read-only no")
	primary.expect("SET a 5 PX 100", "SET b 5 PX 100", "HSETEX h PX 100 FIELDS 1 f 5", "WAIT 1 0")
	ofReplica.Advance(time.Second)
	replica.expect("INCR a => 1", "RPUSH b x => 1", "HINCRBY h f 1 => 1", "DBSIZE => 3", "TTL a => -1")
}

func TestAReplicaEvictsNothing(t *testing.T) {
	t.Parallel()
	primary, replica := start(t), start(t, "maxmemory 2mb", "maxmemory-policy allkeys-lru")
	replica.follow(primary.addr)
	for i := range 8 {
		primary.Ask("SET", strconv.Itoa(i), strings.Repeat("x", 1<<20))
	}
	primary.expect("WAIT 1 0")
	replica.expect("EXISTS 0 1 2 3 4 5 6 7 => 8", "REPLICAOF NO ONE")
	require.NotEqual(t, "8", replica.do("DBSIZE"))
}

func TestRefusals(t *testing.T) {
	t.Parallel()
	primary, replica := start(t, "min-replicas-to-write 1"), start(t, "replica-serve-stale-data no")
	primary.expect("SET a 1 => (error) NOREPLICAS Not enough good replicas to write.", "GET a => (nil)")
	replica.follow(primary.addr)
	primary.expect("WAIT 1 0", "SET a 1 => OK", "WAIT 1 0")
	replica.expect("SET a 2 => "+readOnly, `GET a => "1"`, "REPLICAOF "+words(primary.addr)+` => +"OK Already connected to specified master"`)
	require.Contains(t, replica.Ask("EVAL", "redis.call('DEL', 'a')", "0").Text, "READONLY You can't write")
	require.Contains(t, replica.Ask("EVAL", "#!lua\nreturn 1", "0").Text, "READONLY Can not run script")
	require.Contains(t, replica.do("WAIT 1 0"), "cannot be used with replica")
	require.Contains(t, replica.do("HELLO 2"), `"role", "replica"`)
	require.Contains(t, replica.Ask("CLIENT", "LIST", "TYPE", "master").Text, "flags=M")
	require.Contains(t, primary.Ask("CLIENT", "LIST", "TYPE", "replica").Text, "flags=S")
	primary.expect("CLIENT KILL TYPE normal => 0")

	require.NoError(t, primary.server.Close())
	replica.await("master_link_status", "down")
	replica.expect("GET a => (error) MASTERDOWN Link with MASTER is down and replica-serve-stale-data is set to 'no'.")
	require.Contains(t, replica.Ask("EVAL", "#!lua flags=no-writes,allow-stale\nreturn redis.call('GET', 'a')", "0").Text, "on a stale replica")
}

func TestAReplicasClientsHearOfChanges(t *testing.T) {
	t.Parallel()
	primary, replica := start(t), start(t, "notify-keyspace-events E$")
	primary.expect("SET new 1")
	popper, watcher, cacher, subscriber := replica.another(), replica.another(), replica.another(), replica.another()
	popper.send("BLPOP list 0")
	watcher.expect("WATCH new")
	cacher.expect("HELLO 3", "CLIENT TRACKING ON", "GET new")
	replica.await("blocked_clients", "1")
	replica.follow(primary.addr)
	popper.gets("(error) UNBLOCKED force unblock from blocking operation, instance state changed (master -> replica?)")
	watcher.expect("MULTI", "EXEC => (nil array)")
	cacher.gets(`>["invalidate", (null)]`)

	cacher.expect("GET new")
	popper.send("XREAD BLOCK 0 STREAMS stream $")
	subscriber.expect("SUBSCRIBE news", "SUBSCRIBE __keyevent@0__:set", "SSUBSCRIBE shard")
	replica.await("blocked_clients", "1")
	primary.expect("PUBLISH news a => 0", "SET new 2", "XADD stream 1-1 f v", "MULTI", "SPUBLISH shard b", "EXEC")
	subscriber.gets(`["message", "news", "a"]`)
	subscriber.gets(`["message", "__keyevent@0__:set", "new"]`)
	subscriber.gets(`["smessage", "shard", "b"]`)
	cacher.gets(`>["invalidate", ["new"]]`)
	popper.gets(`[["stream", [["1-1", ["f", "v"]]]]]`)
}

func TestWaitCountsOnlyThoseThatHaveTheWrites(t *testing.T) {
	t.Parallel()
	primary, replica := start(t), start(t)
	v := throughValve(primary, replica)
	v.shut.Lock()
	primary.expect("WAIT 2 1 => 1", "WAIT 1 0 => 1", "SET a 1", "WAIT 1 10 => 0")
	primary.send("WAIT 1 0")
	v.shut.Unlock()
	primary.gets("1")
	primary.expect("WAITAOF 0 1 10 => [0, 0]")
}

func TestFailoverLosesNoWrite(t *testing.T) {
	t.Parallel()
	primary, replica := pair(t)
	primary.expect("WAIT 1 0")
	var writers sync.WaitGroup
	counts := make([]int, 4)
	for i := range counts {
		writer := primary.another()
		writers.Go(func() {
			for {
				reply, err := writer.Do("INCR", fmt.Sprint("n", i))
				if !assert.NoError(t, err) || reply.String() == readOnly {
					return
				}
				counts[i]++
			}
		})
	}
	commandtest.Until(t, "all are writing", func() bool { return primary.do("DBSIZE") == "4" })
	primary.expect("FAILOVER TO " + words(replica.addr) + " => OK")
	writers.Wait()
	for i, count := range counts {
		replica.expect(fmt.Sprintf("INCR n%d => %d", i, count+1))
	}
	primary.requireSame(replica)
	replica.requireSyncs("0", "1")
}

func TestAFailoverThatIsCalledOffLetsWritesGoOn(t *testing.T) {
	t.Parallel()
	primary, replica := start(t), start(t)
	v := throughValve(primary, replica)
	v.shut.Lock()
	defer v.shut.Unlock()
	primary.expect("SET a 1", "FAILOVER TIMEOUT 10 => OK", "INCR a => 2", "FAILOVER => OK")
	writer := primary.another()
	writer.send("INCR a")
	primary.expect("CLIENT UNPAUSE", `GET a => "2"`, "REPLICAOF NO ONE => (error) ERR REPLICAOF not allowed while failing over.")
	require.Equal(t, "waiting-for-sync", primary.info("master_failover_state"))
	primary.expect("FAILOVER ABORT => OK")
	writer.gets("3")
}

func TestAPrimaryWhoseSuccessorRefusesStaysOne(t *testing.T) {
	t.Parallel()
	primary, stranger := start(t), start(t)
	_, port, _ := strings.Cut(stranger.addr, ":")
	start(t, "replica-announce-port "+port).follow(primary.addr)
	primary.expect("WAIT 1 0", "FAILOVER TO "+words(stranger.addr)+" => OK")
	primary.await("master_failover_state", "no-failover")
	primary.await("role", "master")
	primary.expect("INCR a => 1", "WAIT 1 0 => 1")
	stranger.requireSyncs("0", "0")
}

func TestShutdownWaitsForReplicas(t *testing.T) {
	t.Parallel()
	primary, replica := start(t, "shutdown-timeout 60"), start(t)
	v, stopper := throughValve(primary, replica), primary.another()
	v.shut.Lock()
	primary.expect("SET a 1")
	stopper.send("SHUTDOWN")
	commandtest.Until(t, "it waits", func() bool { return primary.do("SHUTDOWN ABORT") == "OK" })
	stopper.gets("(error) ERR Errors trying to SHUTDOWN. Check logs.")
	primary.expect("SET a 2")
	stopper.send("SHUTDOWN")
	v.shut.Unlock()
	<-primary.server.Done()
	replica.expect(`GET a => "2"`)
}

func TestTokensFollowAPromotion(t *testing.T) {
	t.Parallel()
	primary, replica := pair(t)
	token := primary.do("LOCK.ACQUIRE door me 100000")
	primary.expect("WAIT 1 0")
	replica.expect("REPLICAOF NO ONE", "LOCK.ACQUIRE door me 100000 => "+token)
}
