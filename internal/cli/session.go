package cli

import (
	"strconv"

	"github.com/sorrel-db/sorrel/internal/resp"
)

// settings are the part of a session that a new connection takes over.
type settings struct {
	login    []string // the arguments of AUTH, or nil
	db       int
	protocol resp.Protocol
	name     string
}

// A session is what commands have made of the connection.
type session struct {
	settings
	awaitsLogin       bool // the other settings have yet to be applied
	inMulti, watching bool
	queued            [][]string
	subscriptions     map[string]map[string]bool // by the prefix of the command: "", "p" or "s"
}

// inTransaction reports whether the next commands count on this very connection.
func (s *session) inTransaction() bool { return s.inMulti || s.watching }

// note follows the effect of a command that has had its reply.
func (s *session) note(args []string, reply resp.Reply) {
	switch {
	case is(args, "exec") && s.inMulti: // even its failure ends the transaction
		queued := s.queued
		s.inMulti, s.watching, s.queued = false, false, nil
		for i := range min(len(queued), len(reply.Elems)) {
			s.note(queued[i], reply.Elems[i])
		}
	case reply.Err() != nil:
	case s.inMulti && reply.Text == "QUEUED":
		s.queued = append(s.queued, args)
	case is(args, "multi"):
		s.inMulti = true
	case is(args, "discard"):
		s.inMulti, s.watching, s.queued = false, false, nil
	case is(args, "watch", "unwatch"):
		s.watching = is(args, "watch")
	case is(args, "reset"):
		*s = session{}
	case is(args, "select") && len(args) == 2:
		s.db, _ = strconv.Atoi(args[1]) // the server has accepted it
	case is(args, "auth"):
		s.login = args[1:]
	case is(args, "client setname") && len(args) == 3:
		s.name = args[2]
	case is(args, "hello") && len(args) > 1:
		s.noteHello(args[1], args[2:])
	}
}

func (s *session) noteHello(version string, options []string) {
	if s.protocol = resp.RESP2; version == "3" {
		s.protocol = resp.RESP3
	}
	for {
		switch {
		case is(options, "auth") && len(options) >= 3:
			s.login, options = options[1:3], options[3:]
		case is(options, "setname") && len(options) >= 2:
			s.name, options = options[1], options[2:]
		default:
			return
		}
	}
}
