package replication_test

import (
	"bufio"
	"bytes"
	"fmt"
	"io"
	"net"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/sorrel-db/sorrel"
	"github.com/sorrel-db/sorrel/internal/command/commandtest"
	"github.com/sorrel-db/sorrel/internal/peer/peertest"
	"github.com/sorrel-db/sorrel/internal/rdb/rdbtest"
	"github.com/sorrel-db/sorrel/internal/resp"
	"github.com/sorrel-db/sorrel/internal/tlsconfig/tlstest"
)

const library = "#!lua name=lib\nredis.register_function{function_name='one', callback=function() return 1 end, flags={'no-writes'}}"

func TestFullSyncReplacesEverything(t *testing.T) {
	for _, diskless := range []string{"yes", "no"} {
		t.Run("diskless "+diskless, func(t *testing.T) {
			t.Parallel()
			primary, replica := start(t, "repl-diskless-sync "+diskless), start(t)
			rdbtest.Fill(t, primary.Conn, rdbtest.OfRedis|rdbtest.Filters, 600)
			primary.Ask("FUNCTION", "LOAD", library)
			replica.Ask("FUNCTION", "LOAD", strings.NewReplacer("=lib", "=old", "'one'", "'old'").Replace(library))
			replica.expect("SET old 1")
			replica.follow(primary.addr)
			primary.expect("SET after 1", "WAIT 1 0 => 1")
			replica.requireSame(primary)
			replica.expect("FCALL one 0 => 1", "FCALL old 0 => (error) ERR Function not found")
		})
	}
}

func TestABrokenLinkResumesWhileTheBacklogLasts(t *testing.T) {
	t.Parallel()
	primary, replica := start(t, "repl-backlog-size 16kb"), start(t)
	v := throughValve(primary, replica)
	primary.expect("SELECT 2", "SET a 1", "WAIT 1 0 => 1", "CLIENT KILL TYPE replica => 1", "SET b 2", "WAIT 1 0 => 1")
	replica.expect("CLIENT KILL TYPE master => 1")
	primary.expect("SET c 3", "WAIT 1 0 => 1")
	replica.requireSame(primary)
	primary.requireSyncs("1", "2")

	v.shut.Lock()
	primary.expect("CLIENT KILL TYPE replica => 1")
	primary.await("connected_slaves", "0")
	primary.Ask("SET", "long", strings.Repeat("x", 300_000))
	v.shut.Unlock()
	replica.requireSame(primary)
	primary.requireSyncs("2", "2")
}

func TestAChainSurvivesAPromotion(t *testing.T) {
	t.Parallel()
	first, second := pair(t)
	first.expect("SELECT 1", "SET a 1", "WAIT 1 0 => 1")
	third := start(t)
	third.follow(second.addr)
	first.expect("SET b 2") // with no SELECT before it
	third.requireSame(first)

	second.expect("REPLICAOF NO ONE => OK", "SET c 3")
	first.follow(second.addr)
	first.requireSame(second)
	third.requireSame(second)
	second.requireSyncs("1", "2")
}

func TestAPrimaryThatWentOnWritingStartsAgain(t *testing.T) {
	t.Parallel()
	primary, replica := pair(t)
	replica.expect("REPLICAOF NO ONE => OK", "SET kept 123456789")
	primary.expect("SET lost 1")
	primary.follow(replica.addr)
	primary.requireSame(replica)
	replica.requireSyncs("1", "0")
}

func TestRestartsResume(t *testing.T) {
	for _, appendOnly := range []string{"appendonly yes", "appendonly no"} {
		t.Run(appendOnly, func(t *testing.T) {
			t.Parallel()
			ofPrimary, ofReplica := sorrel.Options{Dir: t.TempDir()}, sorrel.Options{Dir: t.TempDir()}
			primary := startWith(t, ofPrimary, appendOnly, "shutdown-timeout 10")
			follows := "replicaof " + words(primary.addr)
			replica := startWith(t, ofReplica, appendOnly, follows)
			primary.expect("SELECT 1", "WAIT 1 0 => 1", "INCR a", "WAIT 1 0 => 1")

			require.NoError(t, replica.server.Close())
			primary.expect("INCR a")
			replica = startWith(t, ofReplica, appendOnly, follows)
			replica.requireSame(primary)
			primary.requireSyncs("1", "1")

			primary.expect("INCR b")
			require.NoError(t, primary.server.Close())
			ofPrimary.Addr = primary.addr
			primary = startWith(t, ofPrimary, appendOnly)
			primary.expect("INCR c")
			replica.requireSame(primary)
			primary.requireSyncs("0", "1")
		})
	}
}

func TestAReplicaKeepsItsOwnLog(t *testing.T) {
	t.Parallel()
	opts := sorrel.Options{Dir: t.TempDir()}
	primary, replica := startWith(t, sorrel.Options{Dir: t.TempDir()}), startWith(t, opts)
	replica.expect("SET old 1")
	primary.expect("SET before 1")
	replica.follow(primary.addr)
	primary.expect("MULTI", "RPUSH list a", "PUBLISH channel secret", "INCR n", "EXEC", "WAITAOF 0 1 0")
	replica.send("SHUTDOWN NOSAVE")
	<-replica.server.Done()

	files, err := filepath.Glob(filepath.Join(filepath.Dir(opts.Dir), "*", "appendonlydir", "*.incr.aof"))
	require.NoError(t, err)
	require.Len(t, files, 2)
	for _, file := range files {
		text, err := os.ReadFile(file)
		require.NoError(t, err)
		require.NotContains(t, string(text), "secret")
		require.NotContains(t, string(text), "GETACK")
	}
	rdbtest.RequireSame(t, rdbtest.Contents(t, primary.Conn), rdbtest.Contents(t, startWith(t, opts).Conn))
}

func TestASlowSyncSpills(t *testing.T) {
	const megabytes = 24
	for _, c := range []struct{ limit, replicas string }{{"0", "1"}, {"1mb", "0"}} {
		t.Run("limit "+c.limit, func(t *testing.T) {
			t.Parallel()
			primary := start(t, "client-output-buffer-limit replica 1mb 0 0", "repl-spill-limit "+c.limit, "maxmemory 8mb")
			slow, in := askForSync(t, primary)
			for i := range megabytes {
				primary.Ask("SET", "k", strings.Repeat(string(rune('a'+i)), 1<<20))
			}
			commandtest.Until(t, "the stream has left memory", func() bool {
				held, _ := strconv.Atoi(primary.info("mem_total_replication_buffers"))
				return held < 12<<20
			})
			if primary.await("connected_slaves", c.replicas); c.replicas == "0" {
				return
			}
			want := "*2\r\n$6\r\nSELECT\r\n$1\r\n0\r\n"
			_, err := io.WriteString(slow, "REPLCONF ACK 0\r\n")
			for i := 0; i < megabytes && err == nil; i, want = i+1, "" {
				want += "*3\r\n$3\r\nSET\r\n$1\r\nk\r\n$1048576\r\n" + strings.Repeat(string(rune('a'+i)), 1<<20) + "\r\n"
				got := make([]byte, len(want))
				_, err = io.ReadFull(in, got)
				require.Equal(t, -1, firstDifference(want, got), "write %d", i)
			}
			require.NoError(t, err)
		})
	}
}

func firstDifference(want string, got []byte) int {
	if want == string(got) {
		return -1
	}
	at := 0
	for want[at] == got[at] {
		at++
	}
	return at
}

// askForSync is a replica that has read its snapshot, and has yet to say so.
func askForSync(t *testing.T, primary *node) (net.Conn, *bufio.Reader) {
	t.Helper()
	conn, err := net.Dial("tcp", primary.addr)
	require.NoError(t, err)
	t.Cleanup(func() { _ = conn.Close() })
	_, err = io.WriteString(conn, "REPLCONF capa eof\r\nPSYNC ? -1\r\n")
	require.NoError(t, err)
	in := bufio.NewReader(conn)
	var mark string
	for found := false; !found; {
		line, err := in.ReadString('\n')
		require.NoError(t, err)
		mark, found = strings.CutPrefix(strings.TrimSpace(line), "$EOF:")
	}
	for snapshot := []byte{}; !bytes.HasSuffix(snapshot, []byte(mark)); {
		b, err := in.ReadByte()
		require.NoError(t, err)
		snapshot = append(snapshot, b)
	}
	return conn, in
}

func TestAReplicaThatFallsTooFarBehindIsDropped(t *testing.T) {
	t.Parallel()
	primary := start(t, "client-output-buffer-limit replica 2mb 0 0")
	conn, _ := askForSync(t, primary)
	_, err := io.WriteString(conn, "REPLCONF ACK 0\r\n")
	require.NoError(t, err)
	primary.expect("WAIT 1 0 => 1", "SET k v", "WAIT 1 50 => 0")
	value := strings.Repeat("x", 1<<20)
	for i := 0; primary.info("connected_slaves") == "1"; i++ {
		require.Less(t, i, 64)
		primary.Ask("SET", "k", value)
	}
}

// fakePrimary answers the handshake, and then sends some bytes.
func fakePrimary(t *testing.T, afterPSync string) (addr string) {
	t.Helper()
	return listen(t, func(conn net.Conn) {
		for lines := bufio.NewScanner(conn); lines.Scan(); {
			switch lines.Text() {
			case "listening-port", "eof", "version", "sorrel-boot-id":
				_, _ = io.WriteString(conn, "+OK\r\n")
			case "PSYNC":
				_, _ = fmt.Fprintf(conn, "+FULLRESYNC %040d 0\r\n%s", 1, afterPSync)
			}
		}
	})
}

// emptySnapshot has no checksum.
const emptySnapshot = "$18\r\nREDIS0009\xff\x00\x00\x00\x00\x00\x00\x00\x00"

func TestAFailedSyncLeavesTheOldData(t *testing.T) {
	t.Parallel()
	for _, sent := range []string{
		"$14\r\nREDIS0009\x00\x01k\x01v",
		"$23\r\nREDIS0009\x00\x01k\x01v\xff12345678",
		"$-1\r\n",
		"-ERR no\r\n",
	} {
		replica := start(t)
		replica.expect("SET old 1", "REPLICAOF "+words(fakePrimary(t, sent)))
		commandtest.Until(t, "the sync has failed", func() bool { return replica.info("master_link_error") != "" })
		replica.expect(`KEYS * => ["old"]`)
	}
}

func encode(lines ...string) string {
	var stream []byte
	for _, line := range lines {
		stream = resp.AppendArray(stream, len(strings.Fields(line)))
		for word := range strings.FieldsSeq(line) {
			stream = resp.AppendBulk(stream, word)
		}
	}
	return string(stream)
}

// Valkey 9.1 sends these, and Redis refuses them from a client.
func TestValkeysOwnFormsAreApplied(t *testing.T) {
	t.Parallel()
	replica := start(t)
	replica.expect("REPLICAOF " + words(fakePrimary(t, emptySnapshot+encode(
		"HSETEX h EX 100 PXAT 4102444800005 FIELDS 2 a 1 b 1",
		"HSETEX h KEEPTTL KEEPTTL FIELDS 2 a 2 c 1",
		"HPEXPIREAT h 4102444800003 XX LT FIELDS 2 a c",
		"HPEXPIREAT h 4102444800004 GT XX FIELDS 3 a b c",
		"SET done 1",
	))))
	commandtest.Until(t, "all is applied", func() bool { return replica.do("EXISTS done") == "1" })
	replica.expect("HPEXPIRETIME h FIELDS 3 a b c => [4102444800004, 4102444800005, -1]", `HGET h a => "2"`)
}

func TestAnOlderRedisSortsMoreAsNumbers(t *testing.T) {
	t.Parallel()
	replica := start(t)
	const push = "*5\r\n$5\r\nRPUSH\r\n$1\r\nl\r\n$2\r\n 2\r\n$0\r\n\r\n$2\r\n-1\r\n"
	replica.expect("REPLICAOF " + words(fakePrimary(t, emptySnapshot+push+encode("SORT l STORE d"))))
	commandtest.Until(t, "all is applied", func() bool { return replica.do("EXISTS d") == "1" })
	replica.expect(`LRANGE d 0 -1 => ["-1", "", " 2"]`)
}

func TestWhatCannotBeAppliedStopsTheLink(t *testing.T) {
	t.Parallel()
	for cause, stream := range map[string]string{
		"unknown command": encode("MULTI", "SET b 1", "JSON.SET k . 1", "EXEC"),
		"WRONGTYPE":       encode("LPUSH a x"),
		"has no place":    encode("CONFIG SET maxmemory 1"),
		"malformed":       "SET b 1\r\n",
	} {
		replica := start(t)
		replica.expect("REPLICAOF " + words(fakePrimary(t, emptySnapshot+encode("SET a 1")+stream+encode("SET c 1"))))
		replica.await("master_link_stopped", "1")
		require.Contains(t, replica.info("master_link_error"), cause)
		replica.expect(`KEYS * => ["a"]`)
	}
}

func TestALongTransactionIsAppliedWhole(t *testing.T) {
	t.Parallel()
	primary, replica := pair(t)
	primary.Ask("EVAL", "for i = 1, 30000 do redis.call('RPUSH', KEYS[1], i) end", "1", "list")
	commandtest.Until(t, "the list has come", func() bool {
		length := replica.do("LLEN list")
		require.Contains(t, []string{"0", "30000"}, length)
		return length != "0"
	})
}

func TestAReplicaLogsIn(t *testing.T) {
	t.Parallel()
	primary := start(t, "requirepass secret", "user copier on >word +psync +replconf")
	replica := start(t, "masteruser copier", "masterauth wrong", "replica-announce-ip elsewhere", "replica-announce-port 7")
	replica.expect("REPLICAOF " + words(primary.addr))
	commandtest.Until(t, "the password is refused", func() bool { return strings.Contains(replica.info("master_link_error"), "WRONGPASS") })
	replica.expect("CONFIG SET masterauth word")
	primary.expect("AUTH secret", "WAIT 1 0 => 1", `ROLE => ["master", 0, [["elsewhere", "7", "0"]]]`)
}

func TestTLSTrustsOnlyItsAuthority(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	identify := func(name string, issuer *tlstest.Identity) *tlstest.Identity {
		id, err := tlstest.New(dir, name, issuer)
		require.NoError(t, err)
		return id
	}
	authority, stranger := identify("authority", nil), identify("stranger", nil)
	own := identify("own", authority)
	files := fmt.Sprintf("tls-cert-file %q\ntls-key-file %q\ntls-ca-cert-file ", own.CertFile, own.KeyFile)
	port := peertest.FreePort(t)

	primary := start(t, files+strconv.Quote(authority.CertFile), "tls-port "+port)
	primary.Ask("SET", "long", strings.Repeat("0123456789", 100_000))
	replica := start(t, files+strconv.Quote(stranger.CertFile), "tls-replication yes", "replicaof 127.0.0.1 "+port)
	commandtest.Until(t, "the certificate is refused", func() bool { return strings.Contains(replica.info("master_link_error"), "unknown authority") })
	replica.Ask("CONFIG", "SET", "tls-ca-cert-file", authority.CertFile)
	primary.expect("WAIT 1 0 => 1", "APPEND long more", "COPY long copy")
	replica.requireSame(primary)
}
