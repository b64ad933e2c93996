package consensus

import (
	"encoding/json"

	pb "go.etcd.io/raft/v3/raftpb"

	"github.com/sorrel-db/sorrel/internal/failover"
	"github.com/sorrel-db/sorrel/internal/failover/raftlog"
)

// A log replicates one view. Each entry is a whole view, which takes effect only if it is the next version.
type log struct {
	*raftlog.Log
	view failover.View
}

// foundingRecord returns the record from which each of a group's first voters starts.
func foundingRecord(view failover.View) []byte {
	var voters []uint64
	for _, v := range view.Voters {
		voters = append(voters, v.ID)
	}
	return raftlog.Founding(encodeView(view), voters...)
}

func encodeView(view failover.View) []byte {
	data, _ := json.Marshal(view) // it has only strings and numbers
	return data
}

func openLog(id uint64, record []byte) (l *log, err error) {
	l = new(log)
	l.Log, err = raftlog.Open(id, l, 0, record)
	return l, err
}

// Snapshot implements [raftlog.Machine].
func (l *log) Snapshot() []byte { return encodeView(l.view) }

// Restore implements [raftlog.Machine].
func (l *log) Restore(snapshot []byte) error {
	l.view = failover.View{}
	return json.Unmarshal(snapshot, &l.view)
}

// Apply implements [raftlog.Machine].
func (l *log) Apply(entry []byte) (bool, error) {
	var next failover.View
	if err := json.Unmarshal(entry, &next); err != nil || next.Version != l.view.Version+1 {
		return false, err
	}
	l.view = next
	return true, nil
}

// propose offers a view in place of one that differs from it by a voter at most. It may be lost.
func (l *log) propose(old, next failover.View) {
	next.Version = old.Version + 1
	if removed := extraVoter(old, next); removed != 0 {
		l.Offer(encodeView(next), removed, pb.ConfChangeRemoveNode)
	} else {
		l.Offer(encodeView(next), extraVoter(next, old), pb.ConfChangeAddNode)
	}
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
