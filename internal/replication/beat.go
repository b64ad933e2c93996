package replication

import (
	"context"
	"strconv"
	"sync"
	"time"
)

// beatPeriod is how often a replica speaks unasked.
const beatPeriod = time.Second

// acks is what a replica has to acknowledge.
type acks struct {
	wake chan struct{} // the append-only file has been synced

	mu              sync.Mutex
	started         bool
	applied, synced int64
	// syncing is an offset that is on its way to the disk, if callOff is not nil.
	syncing   int64
	isDurable func() bool
	callOff   func()
}

// noteApplied says how much of the stream is in the data, and has been written to any append-only file.
func (l *link) noteApplied(offset int64) {
	a := &l.acks
	a.mu.Lock()
	defer a.mu.Unlock()
	if !a.started {
		a.started, a.synced = true, -1
	}
	a.applied = offset
	l.watchDisk()
}

// watchDisk follows one offset at a time to the disk. The caller holds the lock of acks.
func (l *link) watchDisk() {
	a, files := &l.acks, l.node.files
	if a.callOff != nil || a.applied == a.synced || !l.node.Config.Current().AppendOnly {
		return
	}
	logged := files.Logged()
	a.syncing, a.isDurable = a.applied, func() bool { return files.IsDurable(logged) }
	a.callOff = files.When(a.isDurable, func() {
		select {
		case a.wake <- struct{}{}:
		default:
		}
	})
}

// acknowledge sends the offsets, or only a sign of life if the snapshot is still being loaded.
func (l *link) acknowledge() error {
	a := &l.acks
	a.mu.Lock()
	if a.callOff != nil && a.isDurable() {
		a.callOff()
		a.synced, a.callOff = a.syncing, nil
		l.watchDisk()
	}
	started, applied, synced := a.started, a.applied, a.synced
	a.mu.Unlock()
	switch {
	case !started:
		return l.send()
	case synced < 0:
		return l.send("REPLCONF", "ACK", strconv.FormatInt(applied, 10))
	}
	return l.send("REPLCONF", "ACK", strconv.FormatInt(applied, 10), "FACK", strconv.FormatInt(synced, 10))
}

// beat acknowledges regularly, and after each sync of the disk.
func (l *link) beat(ctx context.Context) {
	ticker := time.NewTicker(beatPeriod)
	defer ticker.Stop()
	for {
		select {
		case <-ctx.Done():
			l.acks.stop()
			return
		case <-ticker.C:
		case <-l.acks.wake:
		}
		if l.acknowledge() != nil {
			_ = l.conn.Close() // the reader reports it
		}
	}
}

func (a *acks) stop() {
	a.mu.Lock()
	defer a.mu.Unlock()
	if a.callOff != nil {
		a.callOff()
	}
	a.isDurable, a.callOff = func() bool { return false }, func() {} // so that no other watch starts
}
