package council

import (
	"encoding/json"
	"slices"

	pb "go.etcd.io/raft/v3/raftpb"

	"github.com/sorrel-db/sorrel/internal/cluster/topology"
	"github.com/sorrel-db/sorrel/internal/failover"
)

// A chair is what a leader has in hand.
type chair struct {
	since  failover.Instant
	inbox  []letter
	review bool // something may call for a decision

	confirm     bool // it is time to confirm the lead
	unconfirmed []owed
	confirming  []owed // those that wait for the answer to the question
	question    uint64
	askedAt     failover.Instant
}

// A letter is a node's request, or an application to join. Its sender repeats it for as long as it waits.
type letter struct {
	topology.Proposal
	at failover.Instant
}

func (l letter) sender() uint64 {
	if join, is := l.Change.(topology.Join); is {
		return join.Card.ID
	}
	return l.ID
}

func (ch *chair) take(now failover.Instant, p topology.Proposal) {
	next := letter{p, now}
	if i := slices.IndexFunc(ch.inbox, func(l letter) bool { return l.sender() == next.sender() }); i < 0 {
		ch.inbox = append(ch.inbox, next)
	} else if ch.inbox[i].Serial <= p.Serial {
		ch.inbox[i] = next
	}
	ch.review = true
}

// An agenda is a run of entries that follow an idle log, so that the state which each will meet is known.
// That is how an entry comes with the right change to Raft's members. Raft takes one of those at a time.
type agenda struct {
	*Council
	next     *topology.State
	reseated bool
	leaving  []string // voters that are to be forgotten
}

func (c *Council) preside(now failover.Instant) {
	if c.chair == nil {
		return
	}
	if c.chair.review && c.watch != nil && c.Intent == nil && c.log.IsIdle() {
		c.chair.review = false
		a := &agenda{Council: c, next: c.state}
		a.judgeShards(now)
		a.judgeNodes(now)
		c.chair.inbox = slices.DeleteFunc(c.chair.inbox, func(l letter) bool { return now-l.at > memory || a.answer(now, l) })
		if !a.giveWay(now) {
			a.seat(now)
		}
	}
	c.confirmLead(now)
}

func (a *agenda) decide(change topology.Change) { a.propose(topology.Proposal{Change: change}) }

// propose offers an entry if it has any effect. It reports false if that must wait for the next agenda.
func (a *agenda) propose(p topology.Proposal) bool {
	if a.reseated {
		return false
	}
	next := a.next.Commit(p)
	if next == a.next {
		return true
	}
	entry, _ := json.Marshal(p) // it has only strings and numbers
	member, place := reseating(a.next, next)
	a.log.Offer(entry, member, place)
	a.next, a.reseated = next, member != 0
	return true
}

// reseating returns the member, if any, whose place in Raft differs between two states.
func reseating(old, next *topology.State) (member uint64, place pb.ConfChangeType) {
	for _, n := range next.Nodes {
		if was := old.Node(n.Name); n.Voter && !was.Voter {
			return n.ID, pb.ConfChangeAddNode
		} else if was == nil || was.Voter != n.Voter {
			return n.ID, pb.ConfChangeAddLearnerNode
		}
	}
	for _, n := range old.Nodes {
		if next.Node(n.Name) == nil {
			return n.ID, pb.ConfChangeRemoveNode
		}
	}
	return 0, 0
}

// answer reports whether a letter is done with.
func (a *agenda) answer(now failover.Instant, l letter) bool {
	switch change := l.Change.(type) {
	case topology.Forget:
		if a.mustUnseat(change) {
			return false
		}
	case topology.Join:
		// A node that was reset keeps its name, and takes the place of its former self.
		if old := a.next.Node(change.Card.Name); old != nil && old.ID != change.Card.ID && old.Edition < change.Card.Edition && !a.isPresent(now, old) {
			if forget := (topology.Forget{Node: old.Name}); !a.mustUnseat(forget) {
				a.decide(forget)
			}
			return false
		}
	}
	return a.propose(l.Proposal)
}

func (a *agenda) mustUnseat(forget topology.Forget) bool {
	_, refusal := a.next.Apply(forget)
	if refusal == topology.ErrVoter {
		a.leaving = append(a.leaving, forget.Node)
	}
	return refusal == topology.ErrVoter
}

func (a *agenda) judgeShards(now failover.Instant) {
	for _, sh := range a.state.Shards {
		watched, primary := a.watch.shards[sh.ID()], a.state.Node(sh.Primary())
		view, changed := watched.Decide(now)
		if !changed && view.Timeout != primary.Timeout {
			view.SetTimeout(primary.Timeout)
			changed = true
		}
		if changed {
			view.Voters, view.Quorum = nil, 0
			a.decide(topology.SetView{View: view})
		}
		if stranded := a.isStranded(now, sh); stranded != sh.Stranded {
			a.decide(topology.MarkStranded{Shard: sh.ID(), Epoch: sh.View.Epoch, Stranded: stranded})
		}
	}
}

// isStranded is slow to say yes, since an operator may then give the shard's slots away. An heir may be about
// to report, and the primary may still be in touch by an echo from the last leader.
func (a *agenda) isStranded(now failover.Instant, sh *topology.Shard) bool {
	watched, primary := a.watch.shards[sh.ID()], a.state.Node(sh.Primary())
	if !watched.IsStranded(now) {
		watched.soundAt = now
	}
	if sh.Stranded {
		return !a.isPresent(now, primary) || watched.IsDown(now, primary.Name)
	}
	return now-watched.soundAt > memory && now-a.chair.since > touchSpan(primary.Card)+memory
}

func (a *agenda) judgeNodes(now failover.Instant) {
	for _, n := range a.state.Nodes {
		if n.Failed && a.isPresent(now, n) && !a.isAgreedSilent(now, n) || !n.Failed && a.isSilent(now, n) && a.isAgreedSilent(now, n) {
			a.decide(topology.MarkFailed{Node: n.Name, Failed: !n.Failed})
		}
	}
	for _, card := range a.Book {
		a.decide(topology.Announce{Card: card})
	}
	// A node that has restarted may have yet to learn its IP address.
	if a.Card.Edition > a.members[a.Card.ID].Edition && (a.Card.IP != "" || a.isAlone()) {
		a.decide(topology.Announce{Card: a.Card})
	}
}
