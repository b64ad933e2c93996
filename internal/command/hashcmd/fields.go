package hashcmd

import (
	"math"

	"github.com/sorrel-db/sorrel/internal/clock"
	"github.com/sorrel-db/sorrel/internal/command"
	"github.com/sorrel-db/sorrel/internal/num"
	"github.com/sorrel-db/sorrel/internal/resp"
	"github.com/sorrel-db/sorrel/internal/value/hash"
)

// Redis words the same mistakes differently from one command to the next.
const (
	errFieldsMisplaced = resp.Error("ERR Mandatory argument FIELDS is missing or not at the right position")
	errFieldsMissing   = resp.Error("ERR missing FIELDS argument")
	errFieldsTwice     = resp.Error("ERR FIELDS keyword specified multiple times")
	errFieldsCutShort  = resp.Error("ERR FIELDS requires at least numfields and one field argument")

	errCountNotPositive = resp.Error("ERR Number of fields must be a positive integer")
	errCountNotAbove0   = resp.Error("ERR Parameter `numFields` should be greater than 0")
	errCountInvalid     = resp.Error("ERR invalid number of fields")
	errCountMismatch    = resp.Error("ERR The `numfields` parameter must match the number of arguments")
	errCountTooHigh     = resp.Error("ERR wrong number of arguments")

	errNegativeTime = resp.Error("ERR invalid expire time, must be >= 0")
)

func errUnknown(word []byte) error {
	return resp.Errorf("ERR unknown argument: %s", command.Quote(word))
}

// openFields serves a request that is "key FIELDS numfields field..." and no more.
func openFields(c *command.Call, open func(*command.Call) (hash.Hash, error)) (h hash.Hash, names [][]byte, err error) {
	h, err = open(c)
	count, ok := num.ParseInt(c.Args[3])
	switch names = c.Args[4:]; {
	case err != nil:
	case !command.Is(c.Args[2], "FIELDS"):
		err = errFieldsMisplaced
	case !ok || count < 1:
		err = errCountNotPositive
	case count != int64(len(names)):
		err = errCountMismatch
	}
	return h, names, err
}

// cutFields splits the words after a FIELDS that may stand among options into
// its list, which has so many words for each field, and the rest.
func cutFields(words [][]byte, perField int, errCount error) (list, rest [][]byte, err error) {
	count, ok := num.ParseInt(words[0])
	if !ok || count < 1 || count > math.MaxInt32 {
		return nil, nil, errCount
	}
	end := 1 + int(count)*perField
	if end > len(words) {
		return nil, nil, errCountTooHigh
	}
	return words[1:end], words[end:], nil
}

// parseDeadline returns a time that may have passed.
func parseDeadline(c *command.Call, arg []byte, form command.TimeForm) (clock.Time, error) {
	if n, ok := num.ParseInt(arg); ok && n < 0 {
		return 0, errNegativeTime
	}
	at, err := c.ParseDeadline(arg, form)
	if err == nil && at > hash.MaxDeadline && !c.Tx.Replays { // Valkey journals later ones
		return 0, c.ErrExpireTime()
	}
	return min(at, hash.MaxDeadline), err
}
