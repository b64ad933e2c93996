// Package raftlog replicates a small state machine by Raft, for sentinels and for a cluster.
//
// A [Log] reads no clock and does no I/O. It is compacted as it is applied, so all that must survive a restart
// fits in one record. Its owner stores that, when it has changed, before it sends or acts on anything.
package raftlog

import (
	"errors"
	"fmt"
	"io"
	stdlog "log"
	"math"
	"slices"

	"go.etcd.io/raft/v3"
	pb "go.etcd.io/raft/v3/raftpb"
	"google.golang.org/protobuf/proto"
)

// An election starts after one to two times this many ticks without a leader.
const electionTicks = 5

// ErrRolledBack says that a log lacks entries that its leader knows it to have had. Only a new leader sends them again.
var ErrRolledBack = errors.New("the stored log is older than it was, as if it came from a backup")

// A Machine is the state that a log replicates.
type Machine interface {
	Snapshot() []byte
	Restore(snapshot []byte) error
	// Apply reports whether an entry took effect. If not, neither does a change of members that came with it.
	Apply(entry []byte) (bool, error)
}

// A Log is one member's part of a group. It is not safe for concurrent use.
type Log struct {
	*raft.RawNode
	machine Machine
	storage *raft.MemoryStorage
	members *pb.ConfState
	slack   uint64
	saved   uint64 // the index of the snapshot
}

// Founding returns the record from which each of a group's first voters starts.
func Founding(snapshot []byte, voters ...uint64) []byte {
	one := new(uint64(1))
	return recordOf(&pb.Snapshot{Data: snapshot, Metadata: &pb.SnapshotMetadata{
		ConfState: &pb.ConfState{Voters: slices.Sorted(slices.Values(voters))}, Index: one, Term: one,
	}})
}

// Introduction returns a record from which a member that has been added can start.
func (l *Log) Introduction() []byte {
	snapshot, _ := l.storage.Snapshot() // storage in memory fails only for an index out of range
	return recordOf(snapshot)
}

// A record is a Raft message, since that has a field for each part.
func recordOf(s *pb.Snapshot) []byte {
	data, _ := proto.Marshal(&pb.Message{Term: new(s.GetMetadata().GetTerm()), Commit: new(s.GetMetadata().GetIndex()), Snapshot: s}) // it has no required field
	return data
}

// Open resumes from a record. With an empty one, it waits to be added to a group.
// It keeps at least slack entries that it has applied, so that a member which lags by fewer needs no snapshot.
func Open(id uint64, machine Machine, slack uint64, stored []byte) (*Log, error) {
	record := new(pb.Message)
	if err := proto.Unmarshal(stored, record); err != nil {
		return nil, fmt.Errorf("the log is damaged: %w", err)
	}
	if !isWhole(record) {
		return nil, errors.New("the log is damaged: it has a gap")
	}
	l := &Log{machine: machine, storage: raft.NewMemoryStorage(), slack: slack}
	if err := l.store(record.GetSnapshot(), &pb.HardState{Term: record.Term, Vote: record.Vote, Commit: record.Commit}, record.GetEntries()); err != nil {
		return nil, err
	}
	var err error
	l.RawNode, err = raft.NewRawNode(&raft.Config{
		ID: id, ElectionTick: electionTicks, HeartbeatTick: 1, Storage: l.storage, MaxSizePerMsg: 1 << 16, MaxInflightMsgs: 16,
		CheckQuorum: true, PreVote: true, StepDownOnRemoval: true, Logger: &raft.DefaultLogger{Logger: stdlog.New(io.Discard, "", 0)},
	})
	return l, err
}

// isWhole checks what Raft would panic at.
func isWhole(record *pb.Message) bool {
	first := record.GetSnapshot().GetMetadata().GetIndex()
	last := first
	for _, e := range record.GetEntries() {
		if last++; e.GetIndex() != last {
			return false
		}
	}
	return first <= record.GetCommit() && record.GetCommit() <= last
}

func (l *Log) store(snapshot *pb.Snapshot, state *pb.HardState, entries []*pb.Entry) error {
	if index := snapshot.GetMetadata().GetIndex(); index != 0 {
		l.saved, l.members = index, snapshot.GetMetadata().GetConfState()
		if err := errors.Join(l.machine.Restore(snapshot.GetData()), l.storage.ApplySnapshot(snapshot)); err != nil {
			return fmt.Errorf("snapshot: %w", err)
		}
	}
	if state.GetTerm() != 0 {
		if err := l.storage.SetHardState(state); err != nil {
			return err
		}
	}
	return l.storage.Append(entries)
}

// Record returns all that must survive a restart.
func (l *Log) Record() ([]byte, error) {
	state, _, _ := l.storage.InitialState()
	snapshot, _ := l.storage.Snapshot()
	last, _ := l.storage.LastIndex()
	record := &pb.Message{Term: new(state.GetTerm()), Vote: new(state.GetVote()), Commit: new(state.GetCommit()), Snapshot: snapshot}
	if l.saved < last {
		var err error
		if record.Entries, err = l.storage.Entries(l.saved+1, last+1, math.MaxUint64); err != nil {
			return nil, err
		}
	}
	return proto.Marshal(record)
}

// IsLeader reports whether this member leads.
func (l *Log) IsLeader() bool { return l.BasicStatus().RaftState == raft.StateLeader }

// IsIdle reports whether every entry has been applied, so that a leader's next one meets the machine as it is.
func (l *Log) IsIdle() bool {
	last, _ := l.storage.LastIndex()
	return l.BasicStatus().Applied == last && !l.HasReady()
}

// Offer proposes an entry, which may be lost. Unless the member is 0, it comes with a change to that member's place.
func (l *Log) Offer(entry []byte, member uint64, place pb.ConfChangeType) {
	if member == 0 {
		_ = l.Propose(entry)
	} else {
		_ = l.ProposeConfChange(&pb.ConfChange{Type: &place, NodeId: &member, Context: entry})
	}
}

// Receive takes a message from another member. What Raft turns away is as good as lost.
func (l *Log) Receive(data []byte) error {
	m := new(pb.Message)
	if err := proto.Unmarshal(data, m); err != nil {
		return err
	}
	if last, _ := l.storage.LastIndex(); m.GetType() == pb.MsgHeartbeat && m.GetCommit() > last {
		return ErrRolledBack
	}
	_ = l.Step(m)
	return nil
}

// Work is what came of a call to [Log.Drain].
type Work struct {
	Changed  bool // the record must be stored before anything is sent
	Messages []*pb.Message
	Reads    []raft.ReadState // the machine has reached each of them, if this member leads
}

// Drain does all that Raft has ready.
func (l *Log) Drain() (work Work, err error) {
	for l.HasReady() {
		ready := l.Ready()
		work.Changed = work.Changed || ready.GetTerm() != 0 || len(ready.Entries) > 0 || ready.Snapshot.GetMetadata().GetIndex() != 0
		if err := l.store(ready.Snapshot, ready.HardState, ready.Entries); err != nil {
			return work, err
		}
		members := l.members
		for _, entry := range ready.CommittedEntries {
			if err := l.apply(entry); err != nil {
				return work, fmt.Errorf("entry %d: %w", entry.GetIndex(), err)
			}
		}
		work.Messages, work.Reads = append(work.Messages, ready.Messages...), append(work.Reads, ready.ReadStates...)
		l.Advance(ready)
		if n := len(ready.CommittedEntries); n > 0 {
			// A new member takes only a snapshot that has it.
			if applied := ready.CommittedEntries[n-1].GetIndex(); applied > l.saved+l.slack || members != l.members {
				if err := l.compact(applied); err != nil {
					return work, err
				}
				work.Changed = true
			}
		}
		for _, m := range ready.Messages {
			if m.GetType() == pb.MsgSnap {
				l.ReportSnapshot(m.GetTo(), raft.SnapshotFinish) // if it is lost, the next probe finds out
			}
		}
	}
	return work, nil
}

func (l *Log) compact(applied uint64) error {
	l.saved = applied
	_, err := l.storage.CreateSnapshot(applied, l.members, l.machine.Snapshot())
	if first, _ := l.storage.FirstIndex(); err == nil && applied >= first+l.slack {
		err = l.storage.Compact(applied - l.slack)
	}
	return err
}

func (l *Log) apply(entry *pb.Entry) error {
	data := entry.GetData()
	var change *pb.ConfChange
	if entry.GetType() == pb.EntryConfChange {
		change = new(pb.ConfChange)
		if err := proto.Unmarshal(data, change); err != nil {
			return err
		}
		data = change.GetContext()
	}
	if len(data) == 0 {
		return nil // a new leader's first entry
	}
	took, err := l.machine.Apply(data)
	if took && change != nil {
		l.members = l.ApplyConfChange(change)
	}
	return err
}
