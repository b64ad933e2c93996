package command

import (
	"math"

	"github.com/sorrel-db/sorrel/internal/resp"
)

const errInt32Range = resp.Error("ERR value is out of range, value must between -2147483648 and 2147483647")

// ParseDB parses an argument as the index of a database that exists.
func (c *Call) ParseDB(arg []byte) (int, error) {
	db, err := Int(arg)
	switch {
	case err != nil:
		return 0, err
	case db < math.MinInt32 || db > math.MaxInt32:
		return 0, errInt32Range
	case db < 0 || db >= int64(c.Server.Keyspace.Databases()):
		return 0, ErrDBRange
	}
	return int(db), nil
}
