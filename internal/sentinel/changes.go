package sentinel

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/sorrel-db/sorrel/internal/command"
	"github.com/sorrel-db/sorrel/internal/failover"
	"github.com/sorrel-db/sorrel/internal/failover/consensus"
	"github.com/sorrel-db/sorrel/internal/glob"
	"github.com/sorrel-db/sorrel/internal/resp"
)

const (
	errInProgress = resp.Error("INPROG Failover already in progress")
	errNoHeir     = resp.Error("NOGOODSLAVE No suitable replica to promote")
	errNoMajority = resp.Error("NOQUORUM The group of Sentinels has not agreed in time")

	// agreementPatience is how long SENTINEL FAILOVER waits for the group, which may first need a leader.
	agreementPatience = 3 * time.Second
)

// change makes a handler of a function that may wait for the named watch, off the event loop.
func (s *sentinel) change(do func(w *watch, args []string) error) command.Handler {
	return func(c *command.Call) error {
		w, err := s.find(c.Args[2])
		if err != nil {
			return err
		}
		return offLoop(c, func() error { return do(w, command.Strings(c.Args[3:])) })
	}
}

func offLoop(c *command.Call, do func() error) error {
	c.Tx.Host.Leave()
	if err := do(); err != nil {
		return err
	}
	c.Out.OK()
	return nil
}

func (s *sentinel) runMonitor(c *command.Call) error {
	values := command.Strings(c.Args[2:])
	set, err := s.parseMonitor(values)
	if err != nil {
		return err
	}
	return offLoop(c, func() error { return s.monitor(values[0], set) })
}

func (s *sentinel) runRemove(c *command.Call) error {
	return offLoop(c, func() error { return s.remove(c.Args[2]) })
}

func (s *sentinel) runFlush(c *command.Call) error { return offLoop(c, s.store.Sync) }

func (s *sentinel) runReset(c *command.Call) error {
	c.Tx.Host.Leave()
	pattern, matched := glob.Compile(c.Args[2]), 0
	for _, w := range s.all() {
		if pattern.Match([]byte(w.name)) && w.ask(func(failover.Instant) error { w.forgetting = true; return nil }) == nil {
			s.announce("+reset-master", w.status.Load().describePrimary())
			matched++
		}
	}
	c.Out.Int(int64(matched))
	return nil
}

// runSet changes all the settings that it names, or none.
func runSet(w *watch, args []string) error {
	return w.ask(func(failover.Instant) error {
		next := *w.record
		changed := settings{Login: next.Settings.Login}
		for rest := args; len(rest) > 0; rest = rest[2:] {
			err := errUnknownOption
			if len(rest) > 1 {
				err = changed.set(strings.ToLower(rest[0]), rest[1])
			}
			switch {
			case errors.Is(err, errUnknownOption):
				return fmt.Errorf("Unknown option or number of arguments for SENTINEL SET '%.128s'", rest[0]) //nolint:staticcheck // a reply
			case errors.Is(err, errUnsupported):
				return fmt.Errorf("%s is %w", rest[0], err)
			case err != nil:
				return fmt.Errorf("Invalid argument '%.128s' for SENTINEL SET '%s'", rest[1], rest[0]) //nolint:staticcheck // a reply
			}
		}
		next.Settings.Login = changed.Login
		next.Wanted = settings{Quorum: cmp.Or(changed.Quorum, next.Wanted.Quorum), Timeout: cmp.Or(changed.Timeout, next.Wanted.Timeout)}
		if err := w.store.put(w.name, &next); err != nil {
			return err
		}
		*w.record = next
		w.seat.Recharter(cmp.Or(changed.Quorum, w.status.Load().quorum), cmp.Or(changed.Timeout, w.status.Load().timeout))
		return nil
	})
}

// runFailover returns once the group has agreed to start one.
func runFailover(w *watch, args []string) error {
	force := len(args) == 1 && strings.EqualFold(args[0], "FORCE")
	if len(args) > 0 && !force {
		return command.ErrSyntax
	}
	before := w.status.Load().view
	if before.Handover {
		return errInProgress
	}
	for started := time.Now(); time.Since(started) < agreementPatience; time.Sleep(failover.PollInterval / 2) {
		var agreed bool
		err := w.ask(func(now failover.Instant) error {
			next := w.seat.View()
			if agreed = next.Handover || next.Epoch != before.Epoch; agreed {
				return nil
			}
			next.Handover = w.seat.HasHeir(now)
			if !next.Handover && (!force || !w.seat.IsStranded(now) || !w.seat.Force(now, &next)) {
				return errNoHeir
			}
			w.seat.Propose(next)
			return nil
		})
		// Just after a change of view, no node has yet reported under it.
		if agreed || err != nil && time.Since(started) > 3*failover.PollInterval {
			return err
		}
	}
	return errNoMajority
}

func (s *sentinel) runPeer(c *command.Call) error {
	w, err := s.find(c.Args[2])
	if err != nil {
		return err
	}
	var envelopes []consensus.Envelope
	if len(c.Args[3]) > maxReply || json.Unmarshal(c.Args[3], &envelopes) != nil {
		return errors.New("the envelopes are malformed")
	}
	receive := func(now failover.Instant) error {
		for _, e := range envelopes {
			_ = w.seat.Receive(now, e) // it is for the one who had this address before, or comes too soon
		}
		return nil
	}
	select {
	case w.steps <- receive:
	default:
	}
	c.Out.OK()
	return nil
}
