package transport

import "time"

const (
	// A few nudged connections join the round at once.
	fewNudges = 16
	// maxNudgeDelay is how long more of them may be put off while there are requests to run.
	maxNudgeDelay = 500 * time.Microsecond
)

// nudges are the connections that have been nudged and have had no turn for it. To send a message
// to many costs a write for each, so a busy loop lets a few rounds' messages share those writes.
type nudges struct {
	conns []*conn
	since time.Time
}

func (n *nudges) add(c *conn) {
	if n.conns = append(n.conns, c); len(n.conns) == fewNudges+1 {
		n.since = time.Now()
	}
}

func (n *nudges) areDue() bool {
	return len(n.conns) > 0 && (len(n.conns) <= fewNudges || time.Since(n.since) >= maxNudgeDelay)
}

func (n *nudges) joinRound(round *[]*conn) {
	for _, c := range n.conns {
		c.joinRound(round)
	}
	clear(n.conns)
	n.conns = n.conns[:0]
}
