package load

import (
	"errors"

	"github.com/sorrel-db/sorrel/internal/keyspace"
	"github.com/sorrel-db/sorrel/internal/rdb"
	"github.com/sorrel-db/sorrel/internal/value"
)

var (
	errEmpty    = errors.New("the collection is empty")
	errTrailing = errors.New("more follows the value")
)

// A Payload is a value that was read from what DUMP gave. It must be restored to a key, or discarded.
// It keeps its working memory for the next Read.
type Payload struct {
	keyspace.Whole

	decoder rdb.Decoder
	builder builder
}

// Read builds the value, in an empty cell unless it is a string, which may borrow from the payload.
// It charges the cell for the work. Its error is [rdb.ErrFooter] or an [*rdb.Error].
func (p *Payload) Read(c *value.Cell, payload []byte) error {
	const costPerByte = 4
	c.Spend(costPerByte * len(payload))
	body, version, err := rdb.CutFooter(payload)
	if err != nil {
		return err
	}
	d := &p.decoder
	d.Meter = c.Env
	d.Reset(body, version, 0)
	p.Cell = c
	p.builder.build(d, rdb.Type(d.Byte()), &p.Whole)
	if isEmpty(&p.Whole) {
		d.Fail(errEmpty)
	} else if d.More() {
		p.Discard()
		d.Fail(errTrailing)
	}
	return d.Err()
}

// Room returns how much memory it keeps for what it decompresses.
func (p *Payload) Room() int { return p.decoder.Room() }

// Discard frees the value.
func (p *Payload) Discard() { discard(&p.Whole) }
