package compare

import (
	"errors"
	"fmt"
	"slices"

	"github.com/sorrel-db/sorrel/internal/resptest"
)

// batchSize bounds a pipeline, and so the time between the two servers' runs of a request.
const batchSize = 256

// A Pair is two servers that were started with [Config].
type Pair struct {
	Table *Table
	// Reference and Tested are TCP addresses.
	Reference, Tested string
	Protocol          int // 2 or 3
	// Effects compares what other clients can tell of each request, in place of its reply.
	Effects bool
}

// A Difference is a sequence of requests whose last got two replies that do not agree.
type Difference struct {
	Protocol  int
	Requests  []Request
	Want, Got resptest.Reply
	// Lost is why the tested server gave no reply, if it gave none.
	Lost error
}

// Check runs an episode, and returns the first difference, shrunk, or nil.
func (p Pair) Check(episode []Request) (*Difference, error) {
	diff, err := p.replay(episode)
	if diff == nil {
		return nil, err
	}
	return p.shrink(diff)
}

// shrink drops ever shorter runs of requests, as long as the last one still differs.
func (p Pair) shrink(diff *Difference) (*Difference, error) {
	for size := len(diff.Requests) / 2; size > 0; {
		before := len(diff.Requests)
		for at := 0; at+size < len(diff.Requests); {
			rest := slices.Concat(diff.Requests[:at], diff.Requests[at+size:])
			shorter, err := p.replay(rest)
			switch {
			case err != nil:
				return diff, fmt.Errorf("while shrinking: %w", err)
			case shorter != nil && len(shorter.Requests) == len(rest):
				diff = shorter
			default:
				at += size
			}
		}
		if size > 1 || len(diff.Requests) == before {
			size /= 2
		}
	}
	return diff, nil
}

// replay uses new connections, so that nothing is left over from a failure.
func (p Pair) replay(requests []Request) (*Difference, error) {
	if p.Effects {
		return p.replayEffects(requests)
	}
	reference, err := Connect(p.Reference, p.Protocol)
	if err != nil {
		return nil, fmt.Errorf("reference server: %w", err)
	}
	defer reference.Close() //nolint:errcheck // every reply has been read, or no longer matters
	tested, err := Connect(p.Tested, p.Protocol)
	if err != nil {
		return nil, fmt.Errorf("tested server: %w", err)
	}
	defer tested.Close() //nolint:errcheck // as above

	for done := 0; done < len(requests); {
		rules, sent := p.nextBatch(requests[done:])
		want, err := reference.Pipeline(sent)
		if err != nil {
			return nil, fmt.Errorf("reference server, at %s: %w", formatRequest(sent[len(want)]), err)
		}
		got, lost := tested.Pipeline(sent)
		at := 0
		for _, r := range rules {
			x := exchange{request: requests[done]}
			if r.witness != nil {
				x.witness = want[at]
				at++
			}
			x.want = want[at]
			if done++; at >= len(got) {
				return &Difference{Protocol: p.Protocol, Requests: requests[:done], Want: x.want, Lost: lost}, nil
			}
			if x.got = got[at]; !r.accepts(x) {
				return &Difference{Protocol: p.Protocol, Requests: requests[:done], Want: x.want, Got: x.got}, nil
			}
			at++
		}
	}
	return nil, nil
}

// nextBatch returns the rules of the requests that go in one pipeline, and those requests with their witnesses.
func (p Pair) nextBatch(requests []Request) (rules []rule, sent []Request) {
	for _, request := range requests[:min(batchSize, len(requests))] {
		r := p.Table.ruleFor(request)
		if r.opensBatch && len(sent) > 0 {
			break
		}
		if r.witness != nil {
			sent = append(sent, r.witness(request))
		}
		rules, sent = append(rules, r), append(sent, request)
	}
	return rules, sent
}

// Connect empties a server, and returns a connection that is ready for an episode.
func Connect(addr string, protocol int) (*resptest.Conn, error) {
	conn, err := resptest.Dial("tcp", addr)
	if err != nil {
		return nil, err
	}
	setup := []Request{hello(protocol), {"FLUSHALL"}}
	replies, err := conn.Pipeline(setup)
	if i := slices.IndexFunc(replies, func(r resptest.Reply) bool { return r.Kind == resptest.Error }); i >= 0 {
		err = fmt.Errorf("%s: %v", formatRequest(setup[i]), replies[i])
	}
	if err != nil {
		return nil, errors.Join(err, conn.Close())
	}
	return conn, nil
}
