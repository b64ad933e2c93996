package replication

import (
	"context"
	"fmt"
	"io"
	"slices"
	"sync"
	"time"

	"github.com/sorrel-db/sorrel/internal/hexid"
	"github.com/sorrel-db/sorrel/internal/pace"
)

const (
	// syncPoll is how often a sync that is being put off looks whether enough replicas have come.
	syncPoll = 20 * time.Millisecond
	// pieceSize is how much of a file is lent to a replica at once.
	pieceSize = 256 << 10
)

// syncAll makes snapshots for as long as replicas wait for one.
func (n *Node) syncAll() {
	for n.ctx.Err() == nil {
		diskless, due, anybody := n.planSync()
		switch {
		case !anybody:
			return
		case !due:
			pace.Sleep(n.ctx, syncPoll)
		default:
			s := fullSync{node: n, diskless: diskless}
			s.run()
		}
	}
}

func (n *Node) waiting() []*Replica {
	return slices.DeleteFunc(slices.Clone(n.replicas), func(r *Replica) bool { return r.stage != AwaitsSnapshot })
}

// planSync suits the replica that has waited longest.
func (n *Node) planSync() (diskless, due, anybody bool) {
	n.mu.Lock()
	defer n.mu.Unlock()
	waiting, cfg := n.waiting(), n.settings()
	if n.syncing = len(waiting) > 0; !n.syncing {
		return false, false, false
	}
	diskless = cfg.Diskless && waiting[0].TakesMarks
	isFull := cfg.DisklessBatch > 0 && len(waiting) >= cfg.DisklessBatch
	return diskless, !diskless || isFull || time.Since(waiting[0].ackedAt) >= cfg.DisklessDelay, true
}

// A fullSync is one snapshot, for all the replicas that wait at its cut.
type fullSync struct {
	node     *Node
	diskless bool
	replicas []*Replica
}

func (s *fullSync) run() {
	n, send := s.node, s.sendFromFile
	if s.diskless {
		send = s.sendDirectly
	}
	err := send()
	if err == nil {
		return
	}
	n.mu.Lock()
	defer n.mu.Unlock()
	if s.replicas == nil { // it failed before its cut, and would again
		s.replicas = n.waiting()
	}
	for _, r := range s.replicas {
		r.stage = GetsSnapshot
		r.dropFor(fmt.Errorf("its snapshot failed: %w", err))
	}
}

// enlist runs at the cut. It starts a history if there is none, and tells the replicas where in it their snapshot is.
func (s *fullSync) enlist() {
	n := s.node
	n.mu.Lock()
	defer n.mu.Unlock()
	s.replicas = slices.DeleteFunc(n.waiting(), func(r *Replica) bool { return s.diskless && !r.TakesMarks })
	needsStream := slices.ContainsFunc(s.replicas, func(r *Replica) bool { return !r.SnapshotOnly })
	if needsStream && n.backlog == nil && !n.primary.IsSet() {
		n.enter(place{hexid.New(), n.offset()})
		n.lead()
	}
	at := n.cut()
	for _, r := range s.replicas {
		if r.stage, r.ackedAt = GetsSnapshot, time.Now(); r.acks {
			r.lend(fmt.Appendf(nil, "+FULLRESYNC %s %d\r\n", at.id, at.offset))
		}
		switch {
		case r.SnapshotOnly:
		case n.backlog == nil || !r.attach(n.backlog, at.offset, 1):
			r.drop()
		case !n.spawn(func() { r.catchUp(s.diskless) }):
			r.releaseCursor()
		}
	}
}

func (s *fullSync) sendDirectly() error {
	n, mark := s.node, hexid.New()
	out := fanOut{}
	err := n.files.Export(n.ctx, func(ctx context.Context) io.Writer {
		out.ctx = ctx
		return &out
	}, func() {
		s.enlist()
		out.replicas = slices.Clone(s.replicas)
		for _, r := range s.replicas {
			r.announce("$EOF:" + mark + "\r\n")
		}
	})
	if err != nil {
		return err
	}
	out.ctx = n.ctx
	_, err = io.WriteString(&out, mark)
	for _, r := range out.replicas {
		r.hasSnapshot()
	}
	return err
}

// sendFromFile lets each replica take the snapshot at its own pace, and another cut be made meanwhile.
func (s *fullSync) sendFromFile() error {
	n := s.node
	file, err := newTempFile(n.files.SpillDir())
	if err != nil {
		return err
	}
	if err := n.files.Export(n.ctx, func(context.Context) io.Writer { return file }, s.enlist); err != nil {
		file.discard()
		return err
	}
	n.running.Go(func() {
		defer file.discard()
		var sending sync.WaitGroup
		for _, r := range s.replicas {
			sending.Go(func() { r.sendFile(file) })
		}
		sending.Wait()
	})
	return nil
}

func (r *Replica) sendFile(file *tempFile) {
	r.announce(fmt.Sprintf("$%d\r\n", file.size))
	out := fanOut{r.node.ctx, []*Replica{r}}
	if _, err := io.CopyBuffer(&out, io.NewSectionReader(file.file, 0, file.size), make([]byte, pieceSize)); err != nil {
		r.dropFor(err)
		return
	}
	r.hasSnapshot()
}

func (r *Replica) hasSnapshot() {
	n := r.node
	n.Log.Info("Sent a snapshot", "replica", r.client.Addr)
	if r.SnapshotOnly {
		r.drop()
		return
	}
	n.mu.Lock()
	r.stage, r.ackedAt = Online, time.Now()
	if n.restrict(); r.hasAcked && r.Ticket != "" { // too early for the steward to hear, and the next is a second away
		n.chatter(getAck)
		defer n.Journal.Relay()
	}
	n.mu.Unlock()
	n.waiters.Check()
}

// A fanOut writes to replicas at the pace of the slowest, and fails when none is left.
type fanOut struct {
	ctx      context.Context
	replicas []*Replica
}

func (f *fanOut) Write(b []byte) (int, error) {
	for _, r := range f.replicas {
		r.lend(b)
	}
	f.replicas = slices.DeleteFunc(f.replicas, func(r *Replica) bool { return r.flush(f.ctx) != nil })
	if len(f.replicas) == 0 {
		return 0, errReplicaGone
	}
	return len(b), nil
}
