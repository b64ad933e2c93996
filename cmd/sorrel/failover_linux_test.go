package main

import (
	"flag"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

var faultRounds = flag.Int("faults", 0, "how many `rounds` of every fault to run, in place of a small selection")

// A fault strikes a whole shard, and returns what undoes it.
type fault struct {
	name   string
	strike func(s *shard, primary *member, replicas []*member) (heal func())
	// slack is how much longer than the timeout and a second writes may take to come back.
	slack time.Duration
}

func (m *member) cutFrom(others ...*member) (heal func()) {
	for _, other := range others {
		m.cut.Or(other.bit)
	}
	return func() { m.cut.Store(0) }
}

var faults = []fault{
	{name: "the replicas stall, and the primary is killed", strike: func(_ *shard, p *member, replicas []*member) func() {
		mend := p.cutFrom(replicas...)
		time.Sleep(downAfter / 5)
		restart := crash(p)
		return func() { mend(); restart() }
	}},
	{name: "the primary is killed", strike: func(_ *shard, p *member, _ []*member) func() { return crash(p) }},
	{name: "the primary is frozen", strike: func(_ *shard, p *member, _ []*member) func() { return p.freeze() }},
	{name: "the primary is cut off", strike: func(s *shard, p *member, _ []*member) func() { return p.cutFrom(s.all...) }},
	{name: "the primary restarts at once, with no data", strike: func(_ *shard, p *member, _ []*member) func() {
		restart := crash(p)
		p.wipe()
		restart()
		return func() {}
	}},
	{name: "the primary shuts down", strike: func(_ *shard, p *member, _ []*member) func() {
		return p.shutDown()
	}},
	{name: "the primary and a sentinel are killed", strike: func(s *shard, p *member, _ []*member) func() {
		return crash(p, s.sentinels[rand.IntN(3)])
	}},
	{name: "the primary is cut from the sentinels", strike: func(s *shard, p *member, _ []*member) func() {
		mend := p.cutFrom(s.sentinels...)
		time.Sleep(downAfter + 300*time.Millisecond) // it serves until it is replaced
		return mend
	}},
	{name: "the primary is cut from its replicas", strike: func(_ *shard, p *member, replicas []*member) func() { return p.cutFrom(replicas...) }},
	{name: "a replica is killed", strike: func(_ *shard, _ *member, replicas []*member) func() { return crash(replicas[0]) }},
	{name: "a replica is frozen", strike: func(_ *shard, _ *member, replicas []*member) func() { return replicas[1].freeze() }},
	{name: "all sentinels are killed", strike: func(s *shard, _ *member, _ []*member) func() { return crash(s.sentinels...) }},
	{name: "a sentinel loses its state", strike: func(s *shard, _ *member, _ []*member) func() {
		m := s.sentinels[rand.IntN(3)]
		defer m.wipe()
		return crash(m)
	}},
	{name: "an operator fails over", strike: func(s *shard, p *member, _ []*member) func() {
		s.sentinels[1].ask("SENTINEL", "FAILOVER", shardName)
		require.Eventually(s.t, func() bool { return s.primaryBy(s.sentinels[1]) != p }, patience, poll)
		return func() {}
	}},
	{name: "everything is killed", slack: time.Second, strike: func(s *shard, _ *member, _ []*member) func() {
		crash(s.all...)()
		return func() {}
	}},
}

func TestNoAcknowledgedWriteIsLost(t *testing.T) {
	t.Parallel()
	plan := faults[:1]
	if *faultRounds > 0 {
		plan = slices.Repeat(faults, *faultRounds)
	}
	s := newShard(t, "appendonly yes\nfailover-required yes")
	l := newWorkload(t)
	l.addProbe(s.client(askTimeout), "")
	l.addLocker(s.client(askTimeout), "lock")
	l.addMixed(s.client(askTimeout), "")
	l.addMixed(s.client(askTimeout), "")
	l.addMixed(s.client(10*downAfter), "") // it stays with a primary that has been replaced, and hears what that says in the end
	outages := map[string]time.Duration{}
	for _, f := range plan {
		primary, replicas := s.awaitWhole()
		l.awaitWrites()
		heal := f.strike(s, primary, replicas)
		l.lap()
		l.awaitWrites()
		outage := l.lap()
		heal()
		outages[f.name] = max(outages[f.name], outage)
		if *faultRounds > 0 && outage > downAfter+time.Second+f.slack { // a run in CI shares its machine
			t.Errorf("%s: writes came back after %v", f.name, outage)
		}
	}
	s.awaitWhole()
	l.awaitWrites()
	t.Logf("%v; longest waits for a write: %v", l.check(s.client(patience)), outages)
}
