package zset

import (
	"math"

	"github.com/sorrel-db/sorrel/internal/num"
	"github.com/sorrel-db/sorrel/internal/rdb"
	"github.com/sorrel-db/sorrel/internal/value"
	"github.com/sorrel-db/sorrel/internal/value/members"
)

func savedAs(c *value.Cell, _ rdb.Dialect) value.Format {
	if Of(c).isLarge() {
		return value.Common(rdb.TypeZSet2)
	}
	return value.Common(rdb.TypeZSetListpack)
}

func save(c *value.Cell, e *value.Encoder, _ rdb.Type) {
	for name, score := range Of(c).each {
		e.Listpack.Add(name)
		if whole := int64(score); math.Abs(score) < 1<<53 && float64(whole) == score {
			e.Listpack.AddInt(whole) // a packed set has no negative zero
		} else {
			e.Listpack.Add(num.AppendFloat(c.PairedText[:0], score))
		}
	}
	e.EndListpack()
}

// freeze leaves the tree alone: the table has all the names and scores, and a loader sorts them.
func freeze(c *value.Cell, _ rdb.Type) value.Writer {
	return Of(c).large().members.Freeze(c, func(e *value.Encoder, it *members.Item) {
		e.String(it.Name())
		e.Out = rdb.AppendDouble(e.Out, itemScore(it.Value()))
	})
}
