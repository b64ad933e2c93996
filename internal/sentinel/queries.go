package sentinel

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"github.com/sorrel-db/sorrel/internal/command"
	"github.com/sorrel-db/sorrel/internal/resp"
)

// query makes a handler of a function of the named watch's status.
func (s *sentinel) query(answer func(*resp.Writer, *status) error) command.Handler {
	return func(c *command.Call) error {
		w, err := s.find(c.Args[2])
		if err != nil {
			return err
		}
		return answer(c.Out, w.status.Load())
	}
}

func (s *sentinel) runAddress(c *command.Call) error {
	w := (*s.watches.Load())[string(c.Args[2])]
	if w == nil {
		c.Out.NullArray()
		return nil
	}
	st := w.status.Load()
	if st.view.Group == "" && errors.Is(st.primary.trouble, errNotSorrel) {
		return fmt.Errorf("%s: %w", st.primary.addr, errNotSorrel)
	}
	host, port := splitAddr(st.primary.addr)
	c.Out.Array(2)
	c.Out.BulkString(host)
	c.Out.BulkString(port)
	return nil
}

func (s *sentinel) runPrimaries(c *command.Call) error {
	watches := s.all()
	c.Out.Array(len(watches))
	for _, w := range watches {
		_ = writePrimary(c.Out, w.status.Load()) // it has no failure
	}
	return nil
}

// writeInstance writes the fields that all have, and then more, as names and values in turn.
func (s *status) writeInstance(out *resp.Writer, in instance, name, flags string, more ...any) {
	if in.down || s.view.Group == "" && in.trouble != nil {
		flags = "s_down," + flags + ",disconnected"
	}
	host, port := splitAddr(in.addr)
	fields := append([]any{
		"name", name, "ip", host, "port", port, "runid", in.id, "flags", flags,
		"last-ok-ping-reply", in.silence.Milliseconds(), "down-after-milliseconds", s.timeout.Milliseconds(),
	}, more...)
	if in.trouble != nil {
		fields = append(fields, "problem", in.trouble)
	}
	out.Map(len(fields) / 2)
	for _, field := range fields {
		out.BulkString(fmt.Sprint(field))
	}
}

func writePrimary(out *resp.Writer, s *status) error {
	flags := "master"
	if s.agreedDown {
		flags = "o_down," + flags
	}
	if s.view.Handover {
		flags += ",failover_in_progress"
	}
	primary := s.primary
	if s.stranded {
		primary.trouble = errors.New("no node that is known to hold every acknowledged write can take over")
	}
	s.writeInstance(out, primary, s.name, flags, "role-reported", roleOf(primary), "config-epoch", s.view.Epoch,
		"num-slaves", len(s.replicas), "num-in-sync-slaves", max(len(s.view.InSync)-1, 0), "num-other-sentinels", len(s.peers), "quorum", s.quorum)
	return nil
}

func roleOf(node instance) string { return either(node.Following == "", "master", "slave") }

func either(first bool, a, b string) string {
	if first {
		return a
	}
	return b
}

func writeReplicas(out *resp.Writer, s *status) error {
	listed := slices.DeleteFunc(slices.Clone(s.replicas), func(r instance) bool { return r.Hidden })
	out.Array(len(listed))
	for _, r := range listed {
		host, port := splitAddr(cmp.Or(r.Following, "?:0"))
		s.writeInstance(out, r, r.addr, "slave", "role-reported", roleOf(r),
			"master-link-status", either(r.inSync && r.Linked && r.Following == s.primary.addr, "ok", "err"),
			"master-host", host, "master-port", port, "slave-priority", r.Priority, "slave-repl-offset", r.Offset, "replica-announced", 1)
	}
	return nil
}

func writePeers(out *resp.Writer, s *status) error {
	out.Array(len(s.peers))
	for _, p := range s.peers {
		s.writeInstance(out, p, p.id, "sentinel")
	}
	return nil
}

func checkQuorum(out *resp.Writer, s *status) error {
	usable := 1
	for _, p := range s.peers {
		if !p.down {
			usable++
		}
	}
	var lack string
	switch {
	case s.view.Group == "" && s.primary.trouble != nil:
		lack = fmt.Sprintf("No group can be founded on %s: %v", s.primary.addr, s.primary.trouble)
	case usable < s.quorum:
		lack = "Not enough available Sentinels to reach the specified quorum for this master"
	case !s.isVoter:
		lack = "This Sentinel has yet to join a group"
	case usable <= len(s.view.Voters)/2:
		lack = "Not enough available Sentinels to reach the majority and authorize a failover"
	default:
		out.Status(fmt.Sprintf("OK %d usable Sentinels. Quorum and failover authorization can be reached", usable))
		return nil
	}
	return resp.Errorf("NOQUORUM %d usable Sentinels. %s", usable, lack)
}
