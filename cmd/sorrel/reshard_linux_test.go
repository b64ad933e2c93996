package main

import (
	"cmp"
	"errors"
	"fmt"
	"math/rand/v2"
	"net"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/sorrel-db/sorrel/internal/resptest"
)

// A move takes the slot of movingTag to the next shard. As an operator would, it starts over after any error.
type move struct {
	*fleet
	from, to int
	// step is what it last asked for.
	step atomic.Value
	// failure is why it last started over.
	failure atomic.Value
	done    chan struct{}
}

// A method makes one attempt at a move.
type method func(m *move, source, target *process) error

func (f *fleet) startMove(attempt method) *move {
	m := &move{fleet: f, from: f.movingFrom, to: (f.movingFrom + 1) % fleetShards, done: make(chan struct{})}
	f.movingFrom = m.to
	m.step.Store("the start")
	go func() {
		defer close(m.done)
		for f.t.Context().Err() == nil {
			err := m.try(attempt)
			if err == nil {
				m.step.Store("the end")
				return
			}
			m.failure.Store(err.Error())
			time.Sleep(5 * poll)
		}
	}()
	return m
}

func (m *move) try(attempt method) error {
	slots := m.nodes[rand.IntN(len(m.nodes))].ask("CLUSTER", "SLOTS")
	sources, targets := m.servers(slots, homeTags[m.from]), m.servers(slots, homeTags[m.to])
	if len(sources) == 0 || len(targets) == 0 || sources[0] == nil || targets[0] == nil {
		return errors.New("a node does not know the primaries")
	}
	return attempt(m, sources[0], targets[0])
}

func (m *move) isDone() bool {
	select {
	case <-m.done:
		return true
	default:
		return false
	}
}

func (m *move) await(t *testing.T) {
	t.Helper()
	select {
	case <-m.done:
	case <-time.After(patience):
		t.Fatalf("the move is stuck at %v, and last failed with %v", m.step.Load(), m.failure.Load())
	}
}

// A script sends requests until one fails.
type script struct {
	*move
	err error
}

func (s *script) ask(step string, p *process, request ...string) (reply resptest.Reply) {
	if s.err == nil {
		s.step.Store(step)
		if reply = p.askWithin(*nodeTimeout*2, request...); reply.Kind == 0 || reply.Kind == resptest.Error {
			s.err = fmt.Errorf("%s at %s: %q", step, p.addr, reply.Text)
		}
	}
	return reply
}

// hasArrived reports whether an earlier attempt has given the slot to the target.
func (s *script) hasArrived(target *process) bool {
	return slices.Contains(s.servers(s.ask("CLUSTER SLOTS", target, "CLUSTER", "SLOTS"), movingTag), target)
}

// keyByKey sends what redis-cli --cluster reshard does, with its defaults. Like its fix, it replaces keys that the target already has.
func keyByKey(m *move, source, target *process) error {
	s, moving := &script{move: m}, fmt.Sprint(slotOf(movingTag))
	if s.hasArrived(target) {
		return nil
	}
	sourceName, targetName := s.ask("MYID", source, "CLUSTER", "MYID").Text, s.ask("MYID", target, "CLUSTER", "MYID").Text
	s.ask("IMPORTING", target, "CLUSTER", "SETSLOT", moving, "IMPORTING", sourceName)
	s.ask("MIGRATING", source, "CLUSTER", "SETSLOT", moving, "MIGRATING", targetName)
	ip, port, _ := net.SplitHostPort(target.addr)
	for {
		keys := []string{"KEYS"}
		for _, key := range s.ask("GETKEYSINSLOT", source, "CLUSTER", "GETKEYSINSLOT", moving, "10").Elems {
			keys = append(keys, key.Text)
		}
		if len(keys) == 1 {
			break
		}
		migrate := []string{"MIGRATE", ip, port, "", "0", "60000"}
		if reply := s.ask("MIGRATE", source, slices.Concat(migrate, keys)...); strings.Contains(reply.Text, "BUSYKEY") {
			s.err = nil
			s.ask("MIGRATE", source, slices.Concat(migrate, []string{"REPLACE"}, keys)...)
		}
	}
	s.ask("SETSLOT NODE", target, "CLUSTER", "SETSLOT", moving, "NODE", targetName)
	s.ask("SETSLOT NODE", source, "CLUSTER", "SETSLOT", moving, "NODE", targetName)
	return s.err
}

func wholeSlots(m *move, _, target *process) error {
	s, moving := &script{move: m}, slotOf(movingTag)
	if s.hasArrived(target) {
		return nil
	}
	id := s.ask("IMPORT", target, "CLUSTER", "MIGRATION", "IMPORT", fmt.Sprint(moving-50), fmt.Sprint(moving+50)).Text
	// A target that is cut off cannot say how its move has ended.
	for state, end := "IMPORT", time.Now().Add(*nodeTimeout*2); s.err == nil && time.Now().Before(end); time.Sleep(time.Millisecond) {
		status := s.ask(state, target, "CLUSTER", "MIGRATION", "STATUS", "ID", id).Elems
		if len(status) == 0 {
			return errors.Join(s.err, errors.New("the target knows of no such move"))
		}
		fields := map[string]string{}
		for pair := range slices.Chunk(status[0].Elems, 2) {
			fields[pair[0].Text] = pair[1].Text
		}
		if state = fields["state"]; state == "completed" {
			return nil
		} else if fields["end_time"] != "-1" {
			return fmt.Errorf("%s: %s", state, fields["last_error"])
		}
	}
	return cmp.Or(s.err, errors.New("the move has not ended"))
}
