package replication

import (
	"bufio"
	"context"
	"crypto/tls"
	"errors"
	"net"
	"sync"
	"sync/atomic"
	"time"

	"github.com/sorrel-db/sorrel/internal/client"
	"github.com/sorrel-db/sorrel/internal/config"
	"github.com/sorrel-db/sorrel/internal/pace"
	"github.com/sorrel-db/sorrel/internal/resp"
	"github.com/sorrel-db/sorrel/internal/tlsconfig"
)

const (
	// The wait before a link is tried again doubles, from the first to the longest. After a
	// snapshot that failed it goes on doubling, since each try costs the primary another.
	firstRetry, longestRetry, longestSyncRetry = 50 * time.Millisecond, time.Second, 30 * time.Second
	// maxLine bounds a primary's answers.
	maxLine = 4 << 10
)

// A LinkState is how far a replica has got with its primary.
type LinkState uint8

// The states.
const (
	Down LinkState = iota
	Handshaking
	Loading
	Connected
	// Stopped is for a primary that sent what cannot be applied. Only REPLICAOF tries again.
	Stopped
)

// A fatal error is one that trying again would only repeat.
type fatalError struct{ error }

// A link is one connection to the primary.
type link struct {
	node     *Node
	ctx      context.Context
	conn     net.Conn
	in       *bufio.Reader
	client   *client.Client // nil until the stream starts
	activity client.Activity
	reached  LinkState
	// patience, if it is not 0, is how long the next read waits in place of the timeout.
	patience time.Duration
	heardAt  atomic.Int64 // in Unix nanoseconds
	loaded   atomic.Int64 // bytes of the snapshot

	writing sync.Mutex
	request []byte
	acks    acks
}

// replicate keeps a link up until the term ends.
func (n *Node) replicate(ctx context.Context, primary config.Endpoint) {
	lastFailure := ""
	for delay := firstRetry; ; delay *= 2 {
		l, began := &link{node: n, ctx: ctx}, time.Now()
		err := l.run(primary)
		_, isFatal := errors.AsType[fatalError](err)
		if !n.linkFailed(ctx, err, isFatal) {
			return
		}
		if isFatal {
			n.Log.Error("Replication has stopped; the data stays as it is until REPLICAOF is sent again", "primary", primary.String(), "error", err)
			return
		}
		if l.reached > Handshaking || err.Error() != lastFailure {
			n.Log.Warn("The link to the primary is down", "primary", primary.String(), "error", err)
		}
		switch lastFailure = err.Error(); l.reached {
		case Connected:
			delay = firstRetry
		case Loading:
			delay = min(delay, longestSyncRetry)
		default:
			delay = min(delay, longestRetry)
		}
		// The backlog may last only for moments, so a link that has been sound is tried again at once.
		if wasSound := l.reached == Connected && time.Since(began) > firstRetry; !wasSound && !pace.Sleep(ctx, delay) {
			return
		}
	}
}

// linkFailed reports whether the term goes on.
func (n *Node) linkFailed(ctx context.Context, cause error, isFatal bool) bool {
	n.mu.Lock()
	defer n.mu.Unlock()
	if ctx.Err() != nil {
		return false
	}
	if n.failover != nil {
		n.abortFailover(cause.Error())
		return false
	}
	if n.link.State == Connected {
		n.link.DownSince = time.Now()
	}
	if n.link.State, n.link.Failure, n.link.current = Down, cause.Error(), nil; isFatal {
		n.link.State = Stopped
	}
	n.restrict()
	return true
}

func (l *link) reach(state LinkState) {
	n := l.node
	n.mu.Lock()
	defer n.mu.Unlock()
	l.reached = state
	if l.tellSteward(); l.ctx.Err() != nil { // the read that ended the handshake may have brought more
		return
	}
	if n.link.State, n.link.current = state, l; state == Connected {
		n.link.Failure = ""
	}
	if state > Handshaking {
		n.endFailover()
	}
	n.restrict()
}

// run returns why the link has ended.
func (l *link) run(primary config.Endpoint) (err error) {
	if l.conn, err = l.dial(primary); err != nil {
		return err
	}
	var beating sync.WaitGroup
	defer beating.Wait()
	ctx, hangUp := context.WithCancel(l.ctx)
	defer hangUp()
	context.AfterFunc(ctx, func() { _ = l.conn.Close() }) // nothing that was written matters any more
	l.in = bufio.NewReaderSize(l, maxLine)

	l.reach(Handshaking)
	at, isFull, err := l.handshake()
	if err != nil {
		return err
	}
	l.acks.wake = make(chan struct{}, 1)
	beating.Go(func() { l.beat(ctx) })
	if isFull {
		l.reach(Loading)
		if err := l.loadSnapshot(at); err != nil {
			return err
		}
	} else {
		l.node.continueAs(at.id)
	}
	return l.applyStream()
}

func (l *link) dial(primary config.Endpoint) (net.Conn, error) {
	cfg := l.node.Config.Current()
	source, err := cfg.Replication.Source()
	if err != nil {
		return nil, err
	}
	var secure *tls.Config
	if cfg.Replication.TLS {
		if secure, err = tlsconfig.LoadClient(cfg); err != nil {
			return nil, err
		}
	}
	return tlsconfig.Dial(l.ctx, &net.Dialer{Timeout: cfg.Replication.Timeout(), LocalAddr: source}, "tcp", primary.String(), secure)
}

// Read fails if the primary is silent for too long.
func (l *link) Read(b []byte) (int, error) {
	patience := l.patience
	if patience == 0 {
		patience = l.node.settings().Timeout()
	}
	if err := l.conn.SetReadDeadline(time.Now().Add(patience)); err != nil {
		return 0, err
	}
	n, err := l.conn.Read(b)
	if n > 0 {
		l.heardAt.Store(time.Now().UnixNano())
		l.tellSteward()
	}
	return n, err
}

// send writes a command, or a newline if there are no words.
func (l *link) send(words ...string) error {
	l.writing.Lock()
	defer l.writing.Unlock()
	if l.request = append(l.request[:0], '\n'); len(words) > 0 {
		l.request = resp.AppendArray(l.request[:0], len(words))
	}
	for _, word := range words {
		l.request = resp.AppendBulk(l.request, word)
	}
	if err := l.conn.SetWriteDeadline(time.Now().Add(l.node.settings().Timeout())); err != nil {
		return err
	}
	_, err := l.conn.Write(l.request)
	return err
}
