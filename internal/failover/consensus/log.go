package consensus

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	stdlog "log"
	"math"
	"slices"

	"go.etcd.io/raft/v3"
	pb "go.etcd.io/raft/v3/raftpb"
	"google.golang.org/protobuf/proto"

	"github.com/sorrel-db/sorrel/internal/failover"
)

// An election starts after one to two times this many ticks without a leader.
const electionTicks = 5

// A log replicates one view. Each entry is a whole view, which takes effect only if it is the next version.
// The log is compacted as it is applied, so all of it fits in one small record.
type log struct {
	node    *raft.RawNode
	storage *raft.MemoryStorage
	voters  *pb.ConfState
	view    failover.View
}

// foundingRecord returns the record from which each of a group's first voters starts.
func foundingRecord(view failover.View) *pb.Message {
	voters := new(pb.ConfState)
	for _, v := range view.Voters {
		voters.Voters = append(voters.Voters, v.ID)
	}
	slices.Sort(voters.Voters)
	one := new(uint64(1))
	return &pb.Message{Term: one, Commit: one, Snapshot: &pb.Snapshot{
		Data: encodeView(view), Metadata: &pb.SnapshotMetadata{ConfState: voters, Index: one, Term: one},
	}}
}

func encodeView(view failover.View) []byte {
	data, _ := json.Marshal(view) // it has only strings and numbers
	return data
}

// openLog resumes from a record, which is a Raft message since that has a field for each part.
// With an empty one, it waits to be added to a group.
func openLog(id uint64, record *pb.Message) (*log, error) {
	l := &log{storage: raft.NewMemoryStorage()}
	if err := l.store(record.GetSnapshot(), &pb.HardState{Term: record.Term, Vote: record.Vote, Commit: record.Commit}, record.GetEntries()); err != nil {
		return nil, err
	}
	var err error
	l.node, err = raft.NewRawNode(&raft.Config{
		ID: id, ElectionTick: electionTicks, HeartbeatTick: 1, Storage: l.storage, MaxSizePerMsg: 1 << 16, MaxInflightMsgs: 16,
		CheckQuorum: true, PreVote: true, StepDownOnRemoval: true, Logger: &raft.DefaultLogger{Logger: stdlog.New(io.Discard, "", 0)},
	})
	return l, err
}

func (l *log) store(snapshot *pb.Snapshot, state *pb.HardState, entries []*pb.Entry) error {
	if snapshot.GetMetadata().GetIndex() != 0 {
		l.view, l.voters = failover.View{}, snapshot.GetMetadata().GetConfState()
		if err := errors.Join(json.Unmarshal(snapshot.GetData(), &l.view), l.storage.ApplySnapshot(snapshot)); err != nil {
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

// record returns all that must survive a restart.
func (l *log) record() ([]byte, error) {
	state, _, _ := l.storage.InitialState() // storage in memory fails only for an index out of range
	snapshot, _ := l.storage.Snapshot()
	first, _ := l.storage.FirstIndex()
	last, _ := l.storage.LastIndex()
	record := &pb.Message{Term: new(state.GetTerm()), Vote: new(state.GetVote()), Commit: new(state.GetCommit()), Snapshot: snapshot}
	if first <= last {
		var err error
		if record.Entries, err = l.storage.Entries(first, last+1, math.MaxUint64); err != nil {
			return nil, err
		}
	}
	return proto.Marshal(record)
}

func (l *log) isLeader() bool { return l.node.BasicStatus().RaftState == raft.StateLeader }

// propose offers a view in place of one that differs from it by a voter at most. It may be lost.
func (l *log) propose(old, next failover.View) {
	next.Version = old.Version + 1
	data := encodeView(next)
	added, removed := extraVoter(next, old), extraVoter(old, next)
	if added == 0 && removed == 0 {
		_ = l.node.Propose(data)
		return
	}
	kind := pb.ConfChangeAddNode
	if removed != 0 {
		kind = pb.ConfChangeRemoveNode
	}
	_ = l.node.ProposeConfChange(&pb.ConfChange{Type: &kind, NodeId: new(cmp.Or(removed, added)), Context: data})
}

// extraVoter returns a voter of one view that another lacks, or 0.
func extraVoter(view, other failover.View) uint64 {
	for _, v := range view.Voters {
		if !other.HasVoter(v.ID) {
			return v.ID
		}
	}
	return 0
}

// advance does all that Raft has ready. If the record has changed, it must be stored before anything is sent.
func (l *log) advance() (messages []*pb.Message, changed bool, err error) {
	for l.node.HasReady() {
		ready := l.node.Ready()
		changed = changed || ready.GetTerm() != 0 || len(ready.Entries) > 0 || ready.Snapshot.GetMetadata().GetIndex() != 0
		if err := l.store(ready.Snapshot, ready.HardState, ready.Entries); err != nil {
			return nil, false, err
		}
		for _, entry := range ready.CommittedEntries {
			if err := l.apply(entry); err != nil {
				return nil, false, fmt.Errorf("entry %d: %w", entry.GetIndex(), err)
			}
		}
		messages = append(messages, ready.Messages...)
		l.node.Advance(ready)
		if n := len(ready.CommittedEntries); n > 0 {
			applied := ready.CommittedEntries[n-1].GetIndex()
			_, err := l.storage.CreateSnapshot(applied, l.voters, encodeView(l.view))
			if err = errors.Join(err, l.storage.Compact(applied)); err != nil {
				return nil, false, err
			}
		}
		for _, m := range ready.Messages {
			if m.GetType() == pb.MsgSnap {
				l.node.ReportSnapshot(m.GetTo(), raft.SnapshotFinish) // if it is lost, the next probe finds out
			}
		}
	}
	return messages, changed, nil
}

func (l *log) apply(entry *pb.Entry) error {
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
	var next failover.View
	if err := json.Unmarshal(data, &next); err != nil || next.Version != l.view.Version+1 {
		return err
	}
	l.view = next
	if change != nil {
		l.voters = l.node.ApplyConfChange(change)
	}
	return nil
}
