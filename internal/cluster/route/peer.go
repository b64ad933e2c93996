package route

import (
	"context"
	"encoding/gob"
	"errors"
	"net"
	"time"

	"github.com/sorrel-db/sorrel/internal/keyspace"
	"github.com/sorrel-db/sorrel/internal/slot"
)

// peerPatience bounds each step of a talk with another node, and so how long clients wait for one that is silent.
const peerPatience = time.Second

// A notice goes to the target of a slot, mostly from its source.
type notice struct {
	CatchUp bool // it only asks the target to learn all that has been decided
	Slot    slot.Slot
	Stamp   Stamp
	Token   keyspace.Token // the target's must be higher from now on
	Recalls bool           // restores with earlier stamps are void
	Keys    [][]byte       // the source has these, so the target must not
}

type answer struct {
	Held  int
	Error string
}

// A peer is one end of a stream between two routers.
type peer struct {
	conn    net.Conn
	in      *gob.Decoder
	out     *gob.Encoder
	unwatch func() bool
}

func newPeer(ctx context.Context, conn net.Conn) *peer {
	return &peer{conn, gob.NewDecoder(conn), gob.NewEncoder(conn), context.AfterFunc(ctx, func() { _ = conn.Close() })}
}

func (r *Router) call(ctx context.Context, node string) (*peer, error) {
	dialing, cancel := context.WithTimeout(ctx, peerPatience)
	defer cancel()
	conn, err := r.Dial(dialing, node)
	if err != nil {
		return nil, err
	}
	return newPeer(ctx, conn), nil
}

func (p *peer) close() {
	p.unwatch()
	_ = p.conn.Close() // every answer that counts has been read
}

// tell returns how many keys of the slot the target had.
func (p *peer) tell(n notice) (held int, err error) {
	_ = p.conn.SetDeadline(time.Now().Add(peerPatience)) // if it fails, so does the write
	if err := p.out.Encode(n); err != nil {
		return 0, err
	}
	var a answer
	if err := p.in.Decode(&a); err != nil || a.Error == "" {
		return a.Held, err
	}
	return 0, errors.New(a.Error)
}

// Inform returns once another node routes by all that has been decided, or has failed to say so.
func (r *Router) Inform(ctx context.Context, node string) {
	if other, err := r.call(ctx, node); err == nil {
		defer other.close()
		_, _ = other.tell(notice{CatchUp: true}) // it will hear from the leader in any case
	}
}

// ServePeer answers on a stream from another node's [Control.Dial] until that or the context ends, and closes it.
func (r *Router) ServePeer(ctx context.Context, conn net.Conn) {
	p := newPeer(ctx, conn)
	defer p.close()
	for {
		var n notice
		_ = conn.SetDeadline(time.Now().Add(peerPatience + r.Table().settings.NodeTimeout())) // if it fails, so does the read
		if p.in.Decode(&n) != nil {
			return
		}
		held, err := r.heed(ctx, n)
		a := answer{Held: held}
		if err != nil {
			a.Error = err.Error()
		}
		if p.out.Encode(a) != nil {
			return
		}
	}
}
