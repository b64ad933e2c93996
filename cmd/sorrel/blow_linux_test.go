package main

import (
	"math/rand/v2"
	"slices"
)

// A blow is what befalls one node of a cluster, or several around it.
type blow struct {
	name   string
	strike func(f *fleet, victim *process) damage
	// needsHosts says that it cannot be dealt on loopback.
	needsHosts bool
	// strands says that it leaves a shard with no node, so that writes cannot be back before the healing.
	strands bool
}

type damage struct {
	out  []*process // the nodes that the rest must do without
	heal func()
}

var (
	killed = blow{name: "killed", strike: func(_ *fleet, p *process) damage { return damage{[]*process{p}, crash(p)} }}
	frozen = blow{name: "frozen", strike: func(_ *fleet, p *process) damage { return damage{[]*process{p}, p.freeze()} }}
	cutOff = blow{name: "cut off", needsHosts: true, strike: func(f *fleet, p *process) damage { return f.cutOff(p) }}

	restarted = blow{name: "restarted", strike: func(_ *fleet, p *process) damage {
		crash(p)()
		return damage{heal: func() {}}
	}}
	shutDown = blow{name: "shut down", strike: func(_ *fleet, p *process) damage { return damage{[]*process{p}, p.shutDown()} }}

	emptied = blow{name: "restarted without its data", strike: func(_ *fleet, p *process) damage {
		p.kill()
		p.wipe("nodes.conf.db")
		p.start()
		return damage{heal: func() {}}
	}}
	wiped = blow{name: "restarted wiped", strike: func(f *fleet, p *process) damage {
		name := f.nameOf(p)
		p.kill()
		p.wipe()
		p.start()
		return damage{[]*process{p}, func() {
			primary := f.partner(p)
			f.meet(p, primary)
			f.await(primary, "OK", "CLUSTER", "FORGET", name)
			f.await(p, "OK", "CLUSTER", "REPLICATE", f.nameOf(primary))
		}}
	}}

	cutFromPartner = blow{name: "cut from its partner", needsHosts: true, strike: func(f *fleet, p *process) damage {
		return damage{heal: f.partition([]*process{p}, []*process{f.partner(p)})}
	}}
	cutFromLeader = blow{name: "cut from the leader", needsHosts: true, strike: func(f *fleet, p *process) damage {
		return damage{heal: f.partition([]*process{p}, without([]*process{f.awaitWhole().leader}, p))}
	}}
	cutOffWithPartner = blow{name: "cut off with its partner", needsHosts: true, strands: true, strike: func(f *fleet, p *process) damage {
		return f.cutOff(p, f.partner(p))
	}}
	cutOffWithStranger = blow{name: "cut off with a node of another shard", needsHosts: true, strike: func(f *fleet, p *process) damage {
		others := without(f.nodes, p, f.partner(p))
		return f.cutOff(p, others[rand.IntN(len(others))])
	}}
	halved = blow{name: "cut in half", needsHosts: true, strike: func(f *fleet, _ *process) damage {
		var side []*process // of five voters, one side has three
		for i := range fleetShards {
			side = append(side, f.nodes[i+fleetShards*rand.IntN(2)])
		}
		return damage{heal: f.partition(side, without(f.nodes, side...))}
	}}

	allKilled = blow{name: "killed", strands: true, strike: func(f *fleet, _ *process) damage { return damage{f.nodes, crash(f.nodes...)} }}
	allMoved  = blow{name: "killed and given new addresses", strands: true, strike: func(f *fleet, _ *process) damage {
		restart := crash(f.nodes...)
		f.load.paused(func() {
			for _, p := range f.nodes {
				f.readdress(p)
			}
		})
		return damage{f.nodes, func() {
			restart()
			for _, p := range f.nodes[1:] {
				f.meet(p, f.nodes[0])
			}
		}}
	}}
)

// cutOff makes a minority, which must find out that it is one before it is let back.
func (f *fleet) cutOff(minority ...*process) damage {
	mend := f.partition(minority, without(f.nodes, minority...))
	return damage{minority, func() {
		for _, p := range minority {
			f.await(p, "cluster_state:fail", "CLUSTER", "INFO")
		}
		mend()
	}}
}

// isStranded reports whether some shard has all its in-sync nodes among those that are out, and so must wait for them.
// That is the aim of some blows. After others it is so if a busy machine has just cost a replica its place.
func (f *fleet) isStranded(out []*process) bool {
	rest := without(f.nodes, out...)
	if len(rest) == 0 {
		return true
	}
	slots := rest[0].ask("CLUSTER", "SLOTS")
	return slices.ContainsFunc(homeTags[:], func(tag string) bool {
		by := f.servers(slots, tag)
		return len(by) > 0 && len(without(by, out...)) == 0
	})
}
