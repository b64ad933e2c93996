package keyspace

import "github.com/sorrel-db/sorrel/internal/value"

// StringLength returns the length of a value that is a string.
func (o Object) StringLength() int { return len(o.e.content(o.tx.heap)) }

// Collection lends any other value, which must not be changed, until the transaction is next used.
func (o Object) Collection() *value.Cell { return o.tx.view(o.e) }
