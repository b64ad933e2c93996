package dumpcmd

import (
	"sync"

	"github.com/sorrel-db/sorrel/internal/command"
	"github.com/sorrel-db/sorrel/internal/keyspace"
	"github.com/sorrel-db/sorrel/internal/rdb"
	"github.com/sorrel-db/sorrel/internal/resp"
	"github.com/sorrel-db/sorrel/internal/value"
)

// maxPooled is the largest payload whose memory is kept for the next.
const maxPooled = 1 << 20

// A dumper is the working memory of one DUMP.
type dumper struct {
	encoder    value.Encoder
	compressor rdb.Compressor

	// A long payload goes to its reply in pieces, and so is never all on the Go heap.
	out     *resp.Writer
	sentAny bool
	sent    rdb.Checksum
}

func dump() command.Spec {
	dumpers := sync.Pool{New: func() any { return new(dumper) }}
	return command.Spec{
		Name:  "DUMP",
		Arity: command.Exactly(2),
		Flags: command.ReadOnly,
		Keys:  []command.KeySpec{command.KeyAt(1, command.RO|command.Access)},
		Tips:  "nondeterministic_output",
		Doc: command.Doc{
			Summary:    "Returns a key's value in a form that RESTORE takes, here or on Redis or Valkey.",
			Syntax:     "key",
			Complexity: "O(N) for N bytes",
			Since:      "2.6.0",
		},
		Run: func(c *command.Call) error {
			d := dumpers.Get().(*dumper) //nolint:forcetypeassert // the pool holds nothing else
			err := d.run(c)
			if cap(d.encoder.Out) <= maxPooled {
				dumpers.Put(d)
			}
			return err
		},
	}
}

func (d *dumper) run(c *command.Call) error {
	if d.out, d.sentAny, d.sent, d.encoder.Drain = c.Out, false, 0, nil; c.Out.Values == nil {
		d.encoder.Drain = d.sendPiece
	}
	start := c.Out.Mark()
	switch payload, err := d.payload(c, c.Keys[0]); {
	case err != nil:
		return err
	case payload == nil:
		c.Out.Null()
	case d.sentAny:
		c.Out.Piece(payload)
		c.Out.BulkAt(start)
	default:
		c.Out.Bulk(payload)
	}
	return nil
}

func (d *dumper) sendPiece(value.Parcel) bool {
	e := &d.encoder
	d.out.Piece(e.Out)
	d.sentAny, d.sent, e.Out = true, d.sent.Update(e.Out), e.Out[:0]
	return true
}

// payload returns what has not been sent in pieces, or nil for a missing key. The bytes last until the next call.
func (d *dumper) payload(c *command.Call, key keyspace.Key) ([]byte, error) {
	cfg, e := c.Server.Config.Current(), &d.encoder
	if e.Out, e.Work, e.Compressor = e.Out[:0], 0, nil; cfg.RDBCompression {
		e.Compressor = &d.compressor
	}
	version, found, err := c.Tx.Dump(key, e, cfg.RDBDialect)
	switch {
	case err != nil:
		return nil, resp.Errorf("ERR %v", err)
	case !found:
		return nil, nil
	}
	e.Out = rdb.AppendFooterAfter(d.sent, e.Out, version)
	return e.Out, nil
}
