package command

import (
	"errors"
	"iter"
	"strings"
	"time"

	"github.com/sorrel-db/sorrel/internal/clock"
	"github.com/sorrel-db/sorrel/internal/latency"
	"github.com/sorrel-db/sorrel/internal/resp"
	"github.com/sorrel-db/sorrel/internal/slowlog"
	"github.com/sorrel-db/sorrel/internal/stats"
)

// exactBelow is the slow log's threshold, in microseconds, under which a call that announces little work might reach it.
const exactBelow = 1000

// ID returns the number by which [stats.Stats] knows the command.
func (s *Spec) ID() int { return s.id }

// IDs returns one more than the highest ID of a command.
func (r *Registry) IDs() (n int) {
	for spec := range r.Original().Each() {
		n = max(n, spec.id+1)
	}
	return n
}

// Execute runs the call's command, whose keys are held. Every command passes through here, whatever its origin.
//
// Most calls are only counted: see [stats.Recorder]. One of those that turns out costly is timed from when it says so.
func (c *Call) Execute() (err error) {
	passes := c.Recorder.Ready(c.Spec.id)
	if passes == nil {
		if passes = c.drawPasses(); passes == nil {
			return c.executeTimed()
		}
	}
	c.Tx.Labour.Since = 0
	if c.Client.Tracker.IsOn() {
		err = c.executeTracked()
	} else {
		err = c.Spec.Run(c)
	}
	if err != nil || c.Tx.Labour.Since != 0 || !passes.Use() {
		return c.concludeUntimed(passes.Typical(), err)
	}
	return nil
}

// concludeUntimed is for a call that a pass does not cover after all. It returns the error.
func (c *Call) concludeUntimed(took time.Duration, err error) error {
	if since := c.Tx.Labour.Since; since != 0 {
		took += since.Elapsed()
	}
	c.conclude(took, err)
	return err
}

// drawPasses returns nil if the call must be timed.
func (c *Call) drawPasses() *stats.Passes {
	if c.Recorder.Lane == nil || c.Server.isScrutinized() || !c.Recorder.Draw(c.Spec.id, c.Tx.Now()) {
		return nil
	}
	return c.Recorder.Ready(c.Spec.id)
}

// isScrutinized reports whether somebody wants to know of every call.
func (s *Server) isScrutinized() bool {
	slow := s.Config.Current().SlowMicros
	return 0 <= slow && slow < exactBelow || s.Monitors.IsWatched() || s.HotKeys.IsOn() || s.measuresSlots()
}

// isAboutServer reports whether the command may take long without working on keys, and so without announcing it.
func (s *Spec) isAboutServer() bool { return len(s.Keys) == 0 && s.Flags&Fast == 0 && !s.IsExec() }

func (c *Call) executeTimed() error {
	if c.Recorder.Lane == nil {
		return c.executeTracked() // it is no client's
	}
	// A script is shown before the commands that it calls.
	showsFirst := c.Spec.Flags&SkipMonitor != 0
	if showsFirst {
		c.show()
	}
	replyAt, started := c.Out.Len(), clock.Mark()
	c.Tx.Labour.Since = 0
	err := c.executeTracked()
	took := started.Elapsed()
	if c.Spec.isAboutServer() {
		c.Tx.Labour.Since = started // for any command that it is within
		c.Recorder.Flush()          // it may have put the server under scrutiny
	} else {
		c.Recorder.Earn(c.Spec.id, took, c.Tx.Now())
	}
	c.conclude(took, err)
	c.survey(took, c.Out.Len()-replyAt)
	if !showsFirst {
		c.show()
	}
	return err
}

// conclude records a call, unless it has blocked: that one counts when it ends.
func (c *Call) conclude(took time.Duration, err error) {
	if c.parked {
		c.parked = false
		return
	}
	c.Record(took, err != nil)
}

// Record counts a call that has ended, and logs it if it was slow. It uses no transaction, and of the Recorder only its Lane.
func (c *Call) Record(took time.Duration, failed bool) {
	server, cfg, flags := c.Server, c.Server.Config.Current(), c.Spec.Flags
	slow := cfg.SlowMicros >= 0 && took.Microseconds() >= int64(cfg.SlowMicros) && cfg.SlowlogLength > 0 && flags&SkipSlowlog == 0
	c.Recorder.Lane.Record(c.Spec.id, stats.Run{Took: took, Failed: failed, Slow: slow})
	if slow {
		server.Slowlog.Add(&slowlog.Entry{
			At: server.Clock.Now(), Took: took, Addr: c.Client.Addr, Name: c.Client.Labels().Name,
			Args: slowlog.Abridge(c.Spec.Redact(c.Args), cfg.SlowlogArgs, cfg.SlowlogArgLength),
		})
	}
	if flags&Fast != 0 {
		server.Latency.Note(latency.FastCommand, took)
	} else {
		server.Latency.Note(latency.Command, took)
	}
}

// quoteCost is that of showing a byte to the monitors, in the units of Spend.
const quoteCost = 4

// show tells the monitors of the call, unless it is an administrator's.
func (c *Call) show() {
	if !c.Server.Monitors.IsWatched() || c.Spec.Flags&Admin != 0 {
		return
	}
	source := c.Client.Addr
	if c.Origin == InScript {
		source = "lua"
	} else if c.Client.Unix {
		source = "unix:" + resp.OneLine(strings.TrimSuffix(source, ":0"))
	}
	c.Tx.Spend(RequestCost*len(c.Args) + quoteCost*SizeOf(c.Args))
	c.Server.Monitors.Show(c.Server.Clock.Now(), c.Client.DB, source, c.Spec.Redact(c.Args))
}

// CountRejection counts a request for a command, which may be nil, that was refused before it ran.
func (c *Call) CountRejection(spec *Spec) {
	if spec != nil && c.Recorder.Lane != nil {
		c.Recorder.Lane.Reject(spec.id)
	}
}

// A countedError is one that a script has passed on from a command, when it was counted already.
type countedError struct{ error }

// Counted marks an error that WriteError must not count.
func Counted(err error) error { return countedError{err} }

// WriteError writes an error as a reply, or as an element of one, and counts it.
func (s *Server) WriteError(out *resp.Writer, err error) {
	out.Error(err.Error())
	if _, counted := errors.AsType[countedError](err); !counted {
		s.Stats.CountError(err.Error())
	}
}

// What it costs for each event loop, in the units of Spend, to look through its counts and to add one of its histograms.
const countsCost, histogramCost = 512, 1 << 10

// UsedCommands yields the commands and subcommands that have run or been refused.
func (c *Call) UsedCommands() iter.Seq[*Spec] {
	return func(yield func(*Spec) bool) {
		cost := c.Server.EventLoops * countsCost
		c.Tx.Spend(cost)
		used := c.Server.Stats.Used()
		for spec := range c.Server.Commands.Each() {
			if !used[spec.id] {
				continue
			}
			if c.Tx.Spend(cost); !yield(spec) {
				return
			}
		}
	}
}

// Latencies fills a histogram with a command's tracked times, and reports whether there are any.
func (c *Call) Latencies(spec *Spec, all *stats.Histogram) bool {
	c.Tx.Spend(c.Server.EventLoops * histogramCost)
	c.Server.Stats.Latencies(spec.id, all)
	return all.Total() > 0
}
