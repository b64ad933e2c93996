package persist_test

import (
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/sorrel-db/sorrel/internal/persist/disk"
	"github.com/sorrel-db/sorrel/internal/rdb"
)

func TestARestoredBackupIsNeverPassedOver(t *testing.T) {
	t.Parallel()
	for name, backUp := range map[string]func(f *folder) (*running, string){
		"of this server": func(f *folder) (*running, string) {
			s := f.start()
			s.expect("SET a backup", "OK", "SAVE", "OK")
			return s, f.read(dump)
		},
		"that the log started from": func(f *folder) (*running, string) {
			f.write(dump, foreignDump("backup"))
			return f.start(), f.read(dump)
		},
	} {
		for _, mishap := range []string{"FLUSHALL", "BGREWRITEAOF"} {
			t.Run(name+" after "+mishap, func(t *testing.T) {
				f, d := inMemory(t)
				s, backup := backUp(f)
				s.expect("DEL a", "1")
				s.do(mishap)
				s.awaitIdle()
				s.saveAndStop()
				f.write(dump, backup)
				require.Regexp(t, "^dump.rdb may hold .* was restored", f.refusal())

				other := f.on(d.AfterKill())
				other.start("load-from aof").expect("EXISTS a", "0")
				require.Equal(t, backup, other.read(dump+".kept-1"))
				f.start("load-from rdb").stop()
				f.start().expect("GET a", `"backup"`)
			})
		}
	}
}

func TestALogThatPartedFromADumpNeverCoversIt(t *testing.T) {
	t.Parallel()
	f, _ := inMemory(t)
	s := f.start()
	s.expect("SET a dump", "OK")
	s.saveAndStop()
	f.write(increment, "")
	s = f.start("load-from aof")
	s.expect("SET a log", "OK", "SET b log", "OK")
	s.stop()
	f.write(dump, f.read(dump+".kept-1"))
	require.Contains(t, f.refusal(), "was restored")
}

func TestABaseThatRedisLeftWithItsLogOffIsNotPreferred(t *testing.T) {
	t.Parallel()
	for directive, want := range map[string]string{"": `"dump"`, "appendonly yes": `"base"`, "load-from aof": `"base"`} {
		f, _ := inMemory(t)
		f.write(dump, foreignDump("dump"))
		f.write("appendonlydir/appendonly.aof.1.base.rdb", foreignDump("base"))
		f.write(manifest, "file appendonly.aof.1.base.rdb seq 1 type b\n")
		f.start(directive).stop()
		f.start().expect("GET a", want)
	}
}

func TestAFileWithAModulesStateIsKept(t *testing.T) {
	t.Parallel()
	state := rdb.AppendLength([]byte{byte(rdb.OpModuleAux)}, uint64(rdb.NewModuleID("ft_index0", 1)))
	file := strings.Replace(foreignDump("1"), "0009", "0009"+string(rdb.AppendModuleEnd(rdb.AppendModuleUint(state, 2))), 1)
	const base = "appendonlydir/appendonly.aof.1.base.rdb"
	for _, path := range []string{dump, base} {
		f, _ := inMemory(t)
		if f.write(path, file); path == base {
			f.write(manifest, "file appendonly.aof.1.base.rdb seq 1 type b\n")
		}
		s := f.start()
		s.expect("GET a", `"1"`)
		s.saveAndStop()
		require.Equal(t, file, f.read(path+".kept-1"))
	}
}

func TestTheLogIsNeverLeftBehindInAnotherFolder(t *testing.T) {
	t.Parallel()
	f, d := inMemory(t)
	moved := &folder{t, d, f.path("moved"), f.clock}
	require.NoError(t, os.Mkdir(moved.dir, 0o755)) // the setting looks at the real disk
	require.NoError(t, disk.EnsureDir(d, moved.dir))
	s := f.start("enable-protected-configs yes")
	s.expect("SET a 1", "OK", "CONFIG SET dir "+f.dir, "OK")
	require.Contains(t, s.do("CONFIG SET dir "+moved.dir), "set appendonly to no first")
	s.expect("CONFIG SET appendonly no dir "+moved.dir, "OK", "SAVE", "OK", "CONFIG SET appendonly yes", "OK")
	s.awaitIdle()
	s.expect("SET a 2", "OK")
	moved.on(d.AfterKill()).start().expect("GET a", `"2"`)
}

func TestOddRecordsOfThePeersLoad(t *testing.T) {
	t.Parallel()
	f, _ := inMemory(t)
	f.write("appendonly.aof", encode("MSETEX 1 a 1 EX 100 PXAT 4102444800000",
		"HSETEX h PXAT 90000000000000000 FIELDS 2 f v g v", "HPEXPIREAT h 90000000000000001 FIELDS 1 g"))
	f.start().expect("PEXPIRETIME a", "4102444800000", "HPEXPIRETIME h FIELDS 2 f g", "[70368744177663, 70368744177663]")
}

func TestAnEmptiedBaseStopsTheStart(t *testing.T) {
	t.Parallel()
	const base = "appendonlydir/appendonly.aof.1.base.rdb"
	f, _ := inMemory(t)
	f.start().stop()
	f.write(base, "")
	require.Equal(t, base+": offset 0: not an RDB file", f.refusal())
}
