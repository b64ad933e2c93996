package main

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

// A trial is a blow at a chosen node, perhaps while a slot moves.
type trial struct {
	victim victim
	blow   blow
	during resharding
}

type victim struct {
	name   string
	choose func(f *fleet) *process
}

type resharding struct {
	name   string
	method method
}

func inShard(name string, fromSource int, isPrimary bool) victim {
	return victim{name, func(f *fleet) *process {
		p := f.awaitWhole().primaries[(f.movingFrom+fromSource)%fleetShards]
		if isPrimary {
			return p
		}
		return f.partner(p)
	}}
}

var (
	source, sourceReplica = inShard("source", 0, true), inShard("source's replica", 0, false)
	target, targetReplica = inShard("target", 1, true), inShard("target's replica", 1, false)
	primary, replica      = inShard("primary", 1, true), inShard("replica", 1, false)
	leader                = victim{"leader", func(f *fleet) *process { return f.awaitWhole().leader }}
	leadingPrimary        = victim{"leading primary", func(f *fleet) *process { return f.awaitLeadingPrimary().leader }}
	followingPrimary      = victim{"following primary", func(f *fleet) *process {
		r := f.awaitWhole()
		return without(r.primaries[:], r.leader)[rand.IntN(fleetShards-1)]
	}}
	everything = victim{"everything", leader.choose}

	atRest, byKeys, bySlots = resharding{name: "at rest"}, resharding{"key by key", keyByKey}, resharding{"whole slots", wholeSlots}
)

var quickTrials = []trial{
	{leadingPrimary, killed, atRest},
	{target, cutOff, byKeys},
	{source, frozen, bySlots},
	{everything, allMoved, atRest},
}

func allTrials() (all []trial) {
	add := func(during resharding, victims []victim, blows ...blow) {
		for _, v := range victims {
			for _, b := range blows {
				all = append(all, trial{v, b, during})
			}
		}
	}
	add(atRest, []victim{primary, replica, leadingPrimary}, killed, frozen, cutOff, restarted, shutDown, emptied, wiped)
	add(atRest, []victim{primary, leadingPrimary}, cutFromPartner, cutOffWithPartner, cutOffWithStranger)
	add(atRest, []victim{followingPrimary}, cutFromLeader)
	add(atRest, []victim{everything}, halved, allKilled, allMoved)
	for _, during := range []resharding{byKeys, bySlots} {
		add(during, []victim{source, target, sourceReplica, targetReplica, leader}, killed, frozen, cutOff, restarted)
		add(during, []victim{source, target}, cutOffWithPartner)
		add(during, []victim{everything}, halved, allKilled)
	}
	return all
}

// Each trial has a cluster of its own, under clients that go on through all its rounds.
func TestClusterLosesNothing(t *testing.T) {
	t.Parallel()
	isolate(t, func(notIsolated error) {
		trials, report := quickTrials, new(report)
		if *faultRounds > 0 {
			trials = allTrials()
		}
		t.Cleanup(func() { t.Log(report) })
		for id, tr := range trials {
			t.Run(fmt.Sprint(tr.during.name, ": ", tr.victim.name, " ", tr.blow.name), func(t *testing.T) {
				if tr.blow.needsHosts && notIsolated != nil {
					t.Skip(notIsolated)
				}
				t.Parallel()
				f := newFleet(newNetwork(t, 1+id, notIsolated == nil))
				f.startLoad()
				for range max(1, *faultRounds) {
					report.note(t, tr.run(f))
					f.checkCopies()
				}
				report.add(f.load.check(f.client(patience)))
			})
		}
	})
}

// An outage is the longest that a write waited from a blow until the cluster was whole again.
type outage struct {
	wait time.Duration
	// stranded says that the wait is counted from the healing, since no write could come back without it.
	stranded bool
	step     any // of the move, when the blow fell
}

func (tr trial) run(f *fleet) (o outage) {
	var pause time.Duration
	if tr.during.method != nil { // an undisturbed move shows how long there is to strike
		began := time.Now()
		f.startMove(tr.during.method).await(f.t)
		pause = rand.N(time.Since(began))
		f.checkCopies()
	}
	victim := tr.victim.choose(f)
	f.load.awaitWrites()
	var m *move
	if tr.during.method != nil {
		m = f.startMove(tr.during.method)
		time.Sleep(pause)
		o.step = m.step.Load()
	}
	f.load.lap()
	struck := time.Now()
	d := tr.blow.strike(f, victim)
	// A blow that leaves writes alone may yet stop them when it is noticed.
	time.Sleep(time.Until(struck.Add(*nodeTimeout * 5 / 4)))
	areWritesBack := f.load.writesFromNow()
	require.Eventually(f.t, func() bool {
		o.stranded = f.isStranded(d.out)
		return o.stranded || areWritesBack() && (m == nil || m.isDone())
	}, patience, 5*poll, "writes or the move do not go on without the victim, %s, struck at %v", victim.addr, o.step)
	if o.stranded && !tr.blow.strands && *faultRounds > 0 {
		f.t.Error("a shard had no replica in sync to take over")
	}
	if d.heal(); o.stranded {
		f.load.lap()
	}
	if m != nil {
		m.await(f.t)
	}
	f.load.awaitWrites()
	f.awaitWhole()
	f.load.awaitWrites()
	o.wait = f.load.lap()
	return o
}

// A report sums up trials that run side by side.
type report struct {
	mu sync.Mutex
	tally
	waits []time.Duration
}

func (r *report) note(t *testing.T, o outage) {
	t.Helper()
	line := []string{fmt.Sprint("the longest wait for a write was ", o.wait.Round(time.Millisecond))}
	if o.stranded {
		line = append(line, "from the healing")
	}
	if o.step != nil {
		line = append(line, fmt.Sprint("after a blow at ", o.step))
	}
	t.Log(strings.Join(line, ", "))
	if limit := *nodeTimeout + time.Second; *faultRounds > 0 && o.wait > limit { // a run in CI shares its machine
		t.Errorf("that is more than %v", limit)
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	r.waits = append(r.waits, o.wait.Round(time.Millisecond))
}

func (r *report) add(n tally) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.tally = tally{r.operations + n.operations, r.pushes + n.pushes, r.tokens + n.tokens}
}

func (r *report) String() string {
	return fmt.Sprintf("%d faults at a node timeout of %v: %v; the longest wait for a write was %v",
		len(r.waits), *nodeTimeout, r.tally, slices.Max(append(r.waits, 0)))
}
