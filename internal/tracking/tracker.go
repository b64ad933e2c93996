package tracking

import (
	"slices"
	"sync/atomic"

	"github.com/sorrel-db/sorrel/internal/push"
	"github.com/sorrel-db/sorrel/internal/resp"
)

const (
	differentMode = " before disabling tracking for this client, and then re-enabling it with a different mode."

	errPrefixNeedsBroadcast = resp.Error("ERR PREFIX option requires BCAST mode to be enabled")
	errSwitchBroadcast      = resp.Error("ERR You can't switch BCAST mode on/off" + differentMode)
	errOptWithBroadcast     = resp.Error("ERR OPTIN and OPTOUT are not compatible with BCAST")
	errOptInAndOut          = resp.Error("ERR You can't specify both OPTIN mode and OPTOUT mode")
	errSwitchOpt            = resp.Error("ERR You can't switch OPTIN/OPTOUT mode" + differentMode)
)

// An Address is a client that invalidations can go to.
type Address struct {
	ID         int64
	Inbox      *push.Inbox
	Subscribed *atomic.Bool
}

// Options say what a client is told of. They never change once they are in use.
type Options struct {
	// Broadcast asks for every key with one of the Prefixes, instead of those that were read.
	Broadcast bool
	Prefixes  []string
	// With OptIn only the reads that are singled out count, and with OptOut only the others.
	OptIn, OptOut bool
	// NoLoop leaves out the client's own changes.
	NoLoop bool
	// Redirect is told instead of the client, unless its ID is 0.
	Redirect Address
}

func (o *Options) check(before *Options) error {
	switch {
	case !o.Broadcast && len(o.Prefixes) > 0:
		return errPrefixNeedsBroadcast
	case before != nil && before.Broadcast != o.Broadcast:
		return errSwitchBroadcast
	case o.Broadcast && (o.OptIn || o.OptOut):
		return errOptWithBroadcast
	case o.OptIn && o.OptOut:
		return errOptInAndOut
	case before != nil && (o.OptIn && before.OptOut || o.OptOut && before.OptIn):
		return errSwitchOpt
	}
	return nil
}

// A Follower is a client from when it turns tracking on until it turns it off.
type Follower struct {
	table   *Table
	self    Address
	options atomic.Pointer[Options]
	first   Options // which few replace
	broken  atomic.Bool
	left    atomic.Bool
	reads   atomic.Int64 // all that were ever added to the table

	deferred int64 // the weight of the reads that wait for its transaction
}

// HasLeft implements [push.Member].
func (f *Follower) HasLeft() bool { return f.left.Load() }

func (f *Follower) ignores(by int64) bool { return by == f.self.ID && f.options.Load().NoLoop }

// A Tracker is one client's tracking, which is off in the zero value. Only Status is for other goroutines than the client's.
type Tracker struct {
	// SinglesOut is set from CLIENT CACHING until the end of the next command or transaction.
	SinglesOut bool

	follower atomic.Pointer[Follower]
}

// Status returns the options, which are nil if tracking is off, and whether their Redirect was found to be gone.
func (tr *Tracker) Status() (options *Options, broken bool) {
	if f := tr.follower.Load(); f != nil {
		return f.options.Load(), f.broken.Load()
	}
	return nil, false
}

// IsOn reports whether tracking is on.
func (tr *Tracker) IsOn() bool { return tr.follower.Load() != nil }

// Reader returns who must remember the reads of the command that is running, or nil.
func (tr *Tracker) Reader() *Follower {
	f := tr.follower.Load()
	if f == nil {
		return nil
	}
	if o := f.options.Load(); o.Broadcast || o.OptIn && !tr.SinglesOut || o.OptOut && tr.SinglesOut {
		return nil
	}
	return f
}

// Start turns tracking on for a client, or replaces its options. Prefixes are added to those that it has.
func (tr *Tracker) Start(t *Table, self Address, o Options) error {
	before, _ := tr.Status()
	if err := o.check(before); err != nil {
		return err
	}
	var known []string
	if before != nil {
		known = before.Prefixes
	}
	added := o.Prefixes
	o.Prefixes = slices.Concat(known, added)
	slices.Sort(o.Prefixes)
	if err := checkOverlap(o.Prefixes, known, added); err != nil {
		return err
	}
	if o.Broadcast && len(added) == 0 && !slices.Contains(known, "") {
		added = []string{""}
		o.Prefixes = slices.Insert(o.Prefixes, 0, "")
	}

	f := tr.follower.Load()
	if f == nil {
		f = &Follower{table: t, self: self, first: o}
		f.options.Store(&f.first)
		t.join(f)
		tr.follower.Store(f)
	} else {
		f.options.Store(new(o))
		f.broken.Store(false)
	}
	for _, prefix := range added {
		t.prefixes.add(prefix, f)
	}
	return nil
}

// Stop turns tracking off, if it is on.
func (tr *Tracker) Stop() {
	tr.SinglesOut = false
	if f := tr.follower.Swap(nil); f != nil {
		f.table.leave(f)
	}
}

func (t *Table) join(f *Follower) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.followers.Add(f); t.followers.Len() == 1 {
		t.keyspace.Listen(t)
	}
}

func (t *Table) leave(f *Follower) {
	t.mu.Lock()
	defer t.mu.Unlock()
	f.left.Store(true)
	t.followers.NoteLeaver()
	t.dropPrefixes(f.options.Load().Prefixes)
	switch reads := f.reads.Load(); {
	case t.followers.Len() == 0:
		t.keyspace.Listen(nil)
		t.clear()
	case reads > 0:
		t.janitor.litter.Add(reads)
		t.callJanitor()
	}
}
