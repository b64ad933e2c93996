// Package compare sends the same random requests to two servers, and shrinks
// any sequence on which their replies differ.
//
// Requests are drawn from the command table, so a command takes part by being
// declared. What a declaration cannot say is in one file for each group, such
// as group_string.go: the values that suit an argument, the commands that are
// left out and why, and the replies that may vary. Any other reply, and every
// error, must match to the byte.
//
// A run is a series of episodes that each start from empty servers. Requests
// never depend on replies, so a seed alone decides them, and any part of an
// episode can be replayed.
package compare

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strconv"

	"github.com/sorrel-db/sorrel/internal/command"
)

const (
	databases = 3
	// maxString is the least that Redis allows as its limit. It keeps SETRANGE,
	// SETBIT and LCS small, and puts the edge of the limit within cheap reach.
	maxString = 1 << 20

	// stateInterval is the number of random requests between readings of the whole state.
	stateInterval = 500
	// focusFactor favours one group in each episode, so that its values grow before another overwrites them.
	focusFactor = 8
)

// Config returns the settings that both servers need, in the format of redis.conf. Redis looks at timeouts hz times a second.
func Config() string {
	return fmt.Sprintf("databases %d\nproto-max-bulk-len %d\nhz 500\nstream-node-max-entries 5\nstream-node-max-bytes 150\n", databases, maxString)
}

// A Request is the words of one command.
type Request = []string

// A Generator makes episodes.
type Generator struct {
	rand     *rand.Rand
	table    *Table
	protocol int
	subjects []*subject
}

// Generator returns a source of requests for a connection in RESP2 or RESP3.
// It keeps to the commands of the given groups, if there are any.
func (t *Table) Generator(seed uint64, protocol int, groups ...string) (*Generator, error) {
	g := &Generator{rand: rand.New(rand.NewPCG(seed, uint64(protocol))), table: t, protocol: protocol}
	for _, s := range t.subjects {
		if s.excluded == "" && (len(groups) == 0 || slices.Contains(groups, string(s.spec.Group()))) {
			g.subjects = append(g.subjects, s)
		}
	}
	for _, name := range groups {
		if !slices.ContainsFunc(g.subjects, func(s *subject) bool { return string(s.spec.Group()) == name }) {
			return nil, fmt.Errorf("no commands in group %q", name)
		}
	}
	return g, nil
}

func hello(protocol int) Request { return Request{"HELLO", strconv.Itoa(protocol)} }

// Episode returns n random requests. Among them, and at their end, are others that read the whole state.
func (g *Generator) Episode(n int) []Request {
	d := &draw{Rand: g.rand, deck: g.deck(), written: map[string]string{}, streamTimes: map[string]int{}}
	var episode []Request
	for i := 1; i <= n; i++ {
		s := oneOf(d, d.deck...)
		request := d.allowedRequest(s)
		if s.prelude != nil {
			episode = append(episode, s.prelude(request))
		}
		episode = append(episode, request)
		if s.sequel != nil {
			episode = append(episode, s.sequel(d)...)
		}
		if s.switchesProtocol {
			episode = append(episode, hello(g.protocol))
		}
		if i%stateInterval == 0 || i == n {
			episode = append(episode, g.readState()...)
		}
	}
	return episode
}

func (d *draw) allowedRequest(s *subject) Request {
	for {
		if request := d.request(s); s.avoid == nil || !s.avoid(request) {
			return request
		}
	}
}

// deck lists each command as often as it should come up in the next episode.
func (g *Generator) deck() []*subject {
	focus := g.subjects[g.rand.IntN(len(g.subjects))].spec.Group()
	var deck []*subject
	for _, s := range g.subjects {
		copies := s.frequency()
		if s.spec.Group() == focus && len(s.spec.Keys) > 0 {
			copies *= focusFactor
		}
		deck = append(deck, slices.Repeat([]*subject{s}, copies)...)
	}
	return deck
}

// frequency favours writes over removals, or most keys would be missing, and commands with many forms.
func (s *subject) frequency() int {
	switch {
	case s.weight > 0:
		return s.weight
	case len(s.spec.Keys) == 0:
		return 2
	case s.spec.Flags&command.DenyOOM != 0:
		return 8 + 4*len(s.args)
	default:
		return 2 + 2*len(s.args)
	}
}

// readState leaves database 0 selected. It reads each key as every type, not knowing which it has.
func (g *Generator) readState() []Request {
	var reads []Request
	for db := databases - 1; db >= 0; db-- {
		reads = append(reads, Request{"SELECT", strconv.Itoa(db)}, Request{"KEYS", "*"})
		for _, key := range keys() {
			for _, read := range g.table.readers {
				reads = append(reads, read(key))
			}
		}
	}
	return reads
}
