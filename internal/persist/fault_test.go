package persist_test

import (
	"errors"
	"math/rand/v2"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/sorrel-db/sorrel/internal/persist/disk/disktest"
	"github.com/sorrel-db/sorrel/internal/resptest"
)

var errFull = errors.New("no space left on device")

const (
	refused = "(error) MISCONF Errors writing to the AOF file: no space left on device"
	unsafe  = refused + ". The command has run, but its effect may be lost."
)

func afterPowerCut(f *folder, d *disktest.Disk) *folder {
	return f.on(d.AfterPowerCut(rand.New(rand.NewPCG(1, 1))))
}

func TestAFullDiskRefusesWritesUntilThereIsRoom(t *testing.T) {
	t.Parallel()
	f, d := inMemory(t)
	s := f.start()
	s.expect("SET a 1", "OK")
	d.Before(failing(errFull, ".aof", disktest.Write))
	s.expect("SET b 2", unsafe, "SET c 3", refused, "GET a", `"1"`, "GET b", `"2"`, "PING", "PONG")
	require.True(t, s.shows("aof_last_write_status:err"))
	f.on(d.AfterKill()).start().expect("GET a", `"1"`, "EXISTS c", "0")

	d.Before(nil)
	s.await("aof_last_write_status:ok")
	s.expect("SET d 4", "OK")
	f.on(d.AfterKill()).start().expect("MGET a b c d", `["1", "2", (nil), "4"]`)
}

func TestAPipelineEndsAtItsFirstUnsafeWrite(t *testing.T) {
	t.Parallel()
	f, d := inMemory(t)
	s := f.start()
	d.Before(failing(errFull, ".aof", disktest.Write))
	s.QueueRaw(encode("PING", "SET a 1", "SET b 2", "PING"))
	require.NoError(t, s.Flush())
	require.Equal(t, "PONG", s.receive())
	require.Equal(t, unsafe, s.receive())
	_, err := s.Receive()
	require.ErrorIs(t, err, resptest.ErrClosed)
}

func TestAFileWhoseSyncFailedIsNeverTrustedAgain(t *testing.T) {
	t.Parallel()
	f, d := inMemory(t)
	s := f.start("appendfsync always")
	s.expect("SET a 1", "OK")
	d.Before(failing(errFull, ".aof", disktest.Sync))
	s.expect("SET b 2", unsafe, "SET c 3", refused, "GET b", `"2"`)

	d.Before(nil)
	s.await("aof_last_write_status:ok")
	s.expect("SET d 4", "OK")
	afterPowerCut(f, d).start().expect("MGET a b c d", `["1", "2", (nil), "4"]`)
}

func TestAHungDiskHoldsUpOnlyThoseWhoNeedIt(t *testing.T) {
	t.Parallel()
	f, d := inMemory(t)
	s := f.start("event-loops 1")
	reached, release := stall(d, ".aof", disktest.Write)
	writer := dial(t, s.addr)
	writer.send("SET a 1")
	<-reached
	s.expect("PING", "PONG")
	s.await("aof_buffer_length:50")
	release()
	require.Equal(t, "OK", writer.receive())
}

func TestAFailedSnapshotRefusesWritesAndKeepsTheOldOne(t *testing.T) {
	t.Parallel()
	f, d := inMemory(t)
	s := f.start("appendonly no")
	s.expect("SET a 1", "OK", "SAVE", "OK", "SET a 2", "OK")
	old := f.read(dump)
	d.Before(failing(errFull, dump, disktest.Write))
	s.expect("SAVE", "(error) ERR the snapshot could not be saved; see the log",
		"SHUTDOWN", "(error) ERR Errors trying to SHUTDOWN. Check logs.", "SET a 3", "OK",
		"BGSAVE", `+"Background saving started"`)
	s.await("rdb_last_bgsave_status:err")
	require.Contains(t, s.do("SET a 4"), "MISCONF Redis is configured to save RDB snapshots")
	require.Equal(t, old, f.read(dump))
	s.expect("CONFIG SET stop-writes-on-bgsave-error no", "OK", "SET a 5", "OK", "CONFIG SET stop-writes-on-bgsave-error yes", "OK")

	d.Before(nil)
	s.await("rdb_last_bgsave_status:ok")
	s.expect("SET b 1", "OK")
	require.Equal(t, []string{dump}, f.list("."))
}

func TestNoWriteIsAcknowledgedAfterTheLastSnapshot(t *testing.T) {
	t.Parallel()
	f, d := inMemory(t)
	s := f.start("appendonly no")
	late := dial(t, s.addr)
	reached, release := stall(d, dump, disktest.Sync)
	s.expect("SET a 1", "OK")
	s.send("SHUTDOWN")
	<-reached
	late.send("SET b 2")
	dial(t, s.addr).await("rdb_changes_since_last_save:2")
	release()
	_, err := late.Receive()
	require.ErrorIs(t, err, resptest.ErrClosed)
	<-s.Done()
	afterPowerCut(f, d).start().expect("MGET a b", `["1", (nil)]`)
}

func TestWaitAOFWaitsForTheSync(t *testing.T) {
	t.Parallel()
	f, d := inMemory(t)
	s := f.start()
	other := dial(t, s.addr)
	reached, release := stall(d, ".aof", disktest.Sync)
	s.expect("SET a 1", "OK", "WAITAOF 0 0 0", "[0, 0]")
	s.send("WAITAOF 1 0 0")
	<-reached
	other.await("blocked_clients:1")
	release()
	require.Equal(t, "[1, 0]", s.receive())
	afterPowerCut(f, d).start().expect("GET a", `"1"`)

	s.expect("CONFIG SET appendfsync no", "OK", "SET a 2", "OK")
	for _, wait := range []struct{ command, reply string }{{"WAITAOF 1 0 50", "[0, 0]"}, {"WAIT 1 50", "0"}} {
		s.send(wait.command)
		other.await("blocked_clients:1")
		f.clock.Advance(50 * time.Millisecond)
		require.Equal(t, wait.reply, s.receive())
	}
	s.send("WAITAOF 1 0 0")
	other.await("blocked_clients:1")
	other.expect("CONFIG SET appendonly no", "OK")
	require.Contains(t, s.receive(), "appendonly is disabled")
}
