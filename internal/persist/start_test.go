package persist_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/sorrel-db/sorrel/internal/persist/disk"
	"github.com/sorrel-db/sorrel/internal/persist/disk/disktest"
	"github.com/sorrel-db/sorrel/internal/resptest"
)

// foreignDump is a snapshot of one string, a, as another server would write it.
func foreignDump(value string) string {
	const noChecksum = "\x00\x00\x00\x00\x00\x00\x00\x00"
	return fmt.Sprintf("REDIS0009\x00\x01a%c%s\xff%s", len(value), value, noChecksum)
}

func TestALoneDumpIsLoadedAndThenCovered(t *testing.T) {
	t.Parallel()
	f, _ := inMemory(t)
	f.write(dump, foreignDump("1"))
	for _, want := range []string{"2", "3", "4"} {
		s := f.start()
		s.expect("INCR a", want)
		s.do("BGREWRITEAOF")
		s.awaitIdle()
		s.stop()
	}
	require.Equal(t, foreignDump("1"), f.read(dump))
}

func TestADumpThatTheLogMayLackStopsTheStart(t *testing.T) {
	t.Parallel()
	for name, makeDump := range map[string]func(f *folder){
		"restored": func(f *folder) { f.write(dump, foreignDump("dump")) },
		"run with the log off": func(f *folder) {
			s := f.start("appendonly no")
			s.expect("SET a dump", "OK")
			s.saveAndStop()
		},
		"switched off": func(f *folder) {
			s := f.start()
			s.expect("CONFIG SET appendonly no", "OK", "SAVE", "OK", "SET a dump", "OK")
			s.saveAndStop()
		},
		"log cut short": func(f *folder) {
			before := f.read(increment)
			s := f.start()
			s.expect("SET a dump", "OK")
			s.saveAndStop()
			f.write(increment, before)
		},
	} {
		t.Run(name, func(t *testing.T) {
			f, d := inMemory(t)
			s := f.start()
			s.expect("SET a log", "OK")
			s.saveAndStop()
			makeDump(f)
			require.Regexp(t, "^dump.rdb may hold data that "+manifest+" lacks: .* --load-from rdb or --load-from aof", f.refusal())

			for from, want := range map[string]struct{ value, kept string }{"rdb": {`"dump"`, "appendonlydir.kept-1"}, "aof": {`"log"`, "dump.rdb.kept-1"}} {
				f := f.on(d.AfterKill())
				f.start("load-from " + from).stop()
				f.start().expect("GET a", want.value)
				require.Contains(t, f.list("."), want.kept)
			}
		})
	}
}

func TestAPureCacheLeavesNoTraceAndIgnoresNoLog(t *testing.T) {
	t.Parallel()
	f, _ := inMemory(t)
	s := f.start(`save ""`)
	s.expect("SET a 1", "OK", "FLUSHALL", "OK")
	s.saveAndStop()
	require.Empty(t, f.list("."))

	s = f.start()
	s.expect("SET a 1", "OK")
	s.stop()
	require.Contains(t, f.refusal(`save ""`), manifest+": start with --appendonly yes")
	s = f.start(`save ""`, "appendonly no")
	s.expect("EXISTS a", "0", "CONFIG SET appendonly yes", "OK")
	s.awaitIdle()
	require.Contains(t, f.read("appendonlydir.kept-1/appendonly.aof.1.incr.aof"), encode("SET a 1"))
}

func TestATornTailIsCutAndKept(t *testing.T) {
	t.Parallel()
	f, _ := inMemory(t)
	f.start().stop()
	whole, torn := encode("SET a 1"), encode("MULTI", "INCR a", "INCR a")+"*1\r\n$4\r\nEX"
	f.write(increment, whole+torn)
	require.Contains(t, f.refusal("aof-load-truncated no"), increment+": offset 27: the file ends within")

	s := f.start()
	s.expect("INCR a", "2")
	s.stop()
	require.Equal(t, torn, f.read(increment+".torn-1"))
	f.start().expect("GET a", `"2"`)
}

func TestDamageStopsTheStartAndChangesNothing(t *testing.T) {
	t.Parallel()
	f, _ := inMemory(t)
	f.start().stop()
	for bad, want := range map[string]string{
		"?" + encode("SET b 1"):        "expected a command, found '?'",
		encode("NOSUCH b"):             `cannot apply "NOSUCH": ERR unknown command`,
		encode("LPUSH a 1"):            `cannot apply "LPUSH": WRONGTYPE`,
		encode("SELECT 99"):            `cannot apply "SELECT": ERR DB index is out of range`,
		encode("BLPOP q 0"):            `cannot apply "BLPOP": it has no place`,
		encode("CONFIG SET timeout 1"): `cannot apply "CONFIG": it has no place`,
	} {
		f.write(increment, encode("SET a 1")+bad)
		require.Contains(t, f.refusal(), increment+": offset 27: "+want)
		require.Equal(t, encode("SET a 1")+bad, f.read(increment))
	}
	f.write(increment, encode("SET a 1")+"junk")
	f.start("aof-load-corrupt-tail-max-size 4").stop()
	require.Equal(t, "junk", f.read(increment+".torn-1"))

	listed := f.read(manifest)
	f.write(manifest, listed+"file later seq 2 type i\n")
	require.Contains(t, f.refusal(), "lists a file that cannot be read")
	f.write("appendonlydir/later", "")
	f.write(increment, encode("MULTI"))
	require.Contains(t, f.refusal(), increment+": offset 0: the file ends within", "only the last file may be torn")
	require.NoError(t, f.disk.Remove(f.path(manifest)))
	require.Contains(t, f.refusal(), manifest+": file does not exist")
}

func TestNothingExpiresDuringReplay(t *testing.T) {
	t.Parallel()
	f, _ := inMemory(t)
	s := f.start()
	s.expect("SET inBase 1 EX 10", "OK", "HSETEX h EX 10 FIELDS 1 inBase 1", "1")
	s.do("BGREWRITEAOF")
	s.awaitIdle()
	s.expect("SET kept 1 EX 10", "OK", "SET gone 1 EX 10", "OK", "INCR gone", "2", "HSETEX h EX 10 FIELDS 2 kept 1 gone 1", "1",
		"PERSIST inBase", "1", "PERSIST kept", "1", "HPERSIST h FIELDS 2 inBase kept", "[1, 1]")
	first := s.do("XADD s IDMP p m * f v")
	f.clock.Advance(time.Second)
	s.expect("XADD s IDMP p m * f v", first)
	s.stop()

	f.clock.Advance(time.Hour)
	s = f.start()
	s.expect("DBSIZE", "4", "MGET inBase kept gone", `["1", "1", (nil)]`, "HKEYS h", `["inBase", "kept"]`, "INCR gone", "1")
	second := s.do("XADD s IDMP p m * f v")
	s.stop()
	f.start().expect("GET gone", `"1"`, "XADD s IDMP p m * f v", second, "XLEN s", "2")
}

func TestTheSingleFileOfOldVersionsLoads(t *testing.T) {
	t.Parallel()
	commands := "#TS:1\r\n" + encode("SELECT 2", "MULTI", "set b 2", "EXPIRE b 100", "EXEC", "SELECT 0", "XADD s MAXLEN = 5 LIMIT 1 1-1 f v",
		"PUBLISH c m", "SCRIPT LOAD redis.call('INCR','n')", "EVAL redis.call('INCR','n') 0")
	for preamble, want := range map[string]string{"": "(nil)", foreignDump("1"): `"1"`} {
		f, _ := inMemory(t)
		f.write("appendonly.aof", preamble+commands)
		for range 2 {
			s := f.start()
			s.expect("GET a", want, "XLEN s", "1", "GET n", `"1"`, "SELECT 2", "OK", "TTL b", "100")
			s.stop()
		}
		require.Equal(t, preamble+commands, f.read("appendonly.aof.kept-1"))
	}
}

func TestTwoServersCannotWriteTheSameFiles(t *testing.T) {
	t.Parallel()
	f := onRealDisk(t)
	first := f.start()
	require.Contains(t, f.refusal("appendonly no"), "dump.rdb.lock: "+disk.ErrLocked.Error())
	require.Contains(t, f.refusal("dbfilename other.rdb"), "appendonly.aof.lock: "+disk.ErrLocked.Error())
	require.Contains(t, f.start(`save ""`, "appendonly no").do("SAVE"), "could not be saved")
	f.start("dbfilename other.rdb", "appendfilename other.aof").expect("SAVE", "OK")
	first.stop()
	f.start()
}

func TestClientsAreToldOfALongLoad(t *testing.T) {
	t.Parallel()
	f, d := inMemory(t)
	f.start().stop()
	f.write(increment, encode("SET a "+strings.Repeat("v", 3<<20)))
	reached, release := stall(d, ".aof", disktest.Truncate)
	l, started := f.listen(), make(chan error)
	go func() {
		s, err := f.startOn(l)
		started <- err
		if err == nil {
			<-s.Done()
		}
		close(started)
	}()
	<-reached
	c := dial(t, l.Addr().String())
	c.expect("STRLEN a", "(error) LOADING Redis is loading the dataset in memory")
	require.True(t, c.shows("loading:1", "loading_loaded_perc:100.00"))
	release()
	require.NoError(t, <-started)
	c.expect("STRLEN a", "3145728")
	_, err := c.Do("SHUTDOWN", "NOSAVE")
	require.ErrorIs(t, err, resptest.ErrClosed)
	<-started
}

func TestRenamedCommandsAreReplayed(t *testing.T) {
	t.Parallel()
	f, _ := inMemory(t)
	renames := []string{"rename-command SET put", "rename-command RPUSH add"}
	s := f.start(renames...)
	s.expect("put a 1", "OK", "add l x", "1")
	s.stop()
	f.start(renames...).expect("EXISTS a l", "2")
}
