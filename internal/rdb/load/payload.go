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
type Payload struct{ keyspace.Whole }

// A payloadReader is one allocation for all the working memory.
type payloadReader struct {
	rdb.Decoder
	builder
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
	r := new(payloadReader)
	r.Meter, p.Cell = c.Env, c
	r.Reset(body, version, 0)
	r.build(&r.Decoder, rdb.Type(r.Byte()), &p.Whole)
	if isEmpty(&p.Whole) {
		r.Fail(errEmpty)
	} else if r.More() {
		p.Discard()
		r.Fail(errTrailing)
	}
	return r.Err()
}

// Discard frees the value.
func (p *Payload) Discard() { discard(&p.Whole) }
