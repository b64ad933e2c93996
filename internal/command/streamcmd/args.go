package streamcmd

import (
	"bytes"
	"math"
	"strconv"

	"github.com/sorrel-db/sorrel/internal/command"
	"github.com/sorrel-db/sorrel/internal/num"
	"github.com/sorrel-db/sorrel/internal/resp"
	"github.com/sorrel-db/sorrel/internal/value/stream"
)

const (
	errBadID    = resp.Error("ERR Invalid stream ID specified as stream command argument")
	errBadStart = resp.Error("ERR invalid start ID for the interval")
	errBadEnd   = resp.Error("ERR invalid end ID for the interval")

	maxIDLength = 127
)

func isSymbol(arg []byte, symbol byte) bool { return len(arg) == 1 && arg[0] == symbol }

// parseID parses "ms-seq", or "ms" for the first ID of that time.
func parseID(arg []byte) (stream.ID, error) { return parsePartialID(arg, 0) }

func parsePartialID(arg []byte, missingSeq uint64) (stream.ID, error) {
	ms, seq, hasSeq := bytes.Cut(command.UntilNUL(arg), []byte("-"))
	millis, ok := parseIDPart(ms)
	id := stream.ID{Ms: millis, Seq: missingSeq}
	if ok && hasSeq {
		id.Seq, ok = parseIDPart(seq)
	}
	if !ok || len(arg) > maxIDLength {
		return id, errBadID
	}
	return id, nil
}

// parseIDPart takes what C's strtoull does, but for a plainly negative number.
func parseIDPart(text []byte) (uint64, bool) {
	if n, ok := num.ParseInt(text); ok {
		return uint64(n), n >= 0
	}
	digits, negative := bytes.CutPrefix(bytes.TrimLeft(text, " \t\n\v\f\r"), []byte("-"))
	if !negative {
		digits = bytes.TrimPrefix(digits, []byte("+"))
	}
	n, err := strconv.ParseUint(string(digits), 10, 64)
	if negative {
		n = -n
	}
	return n, err == nil
}

// parseBound also takes "-" and "+" for the least and greatest IDs.
func parseBound(arg []byte, missingSeq uint64) (stream.ID, error) {
	switch {
	case isSymbol(arg, '-'):
		return stream.ID{}, nil
	case isSymbol(arg, '+'):
		return stream.MaxID(), nil
	}
	return parsePartialID(arg, missingSeq)
}

// parseStart returns the first ID of a range, given a bound that "(" may exclude.
func parseStart(arg []byte) (stream.ID, error) {
	return parseEdge(arg, 0, stream.ID.Next, errBadStart)
}

func parseEdge(arg []byte, missingSeq uint64, inward func(stream.ID) (stream.ID, bool), errEmpty error) (stream.ID, error) {
	if len(arg) < 2 || arg[0] != '(' {
		return parseBound(arg, missingSeq)
	}
	id, err := parsePartialID(arg[1:], missingSeq)
	if err != nil {
		return id, err
	}
	if id, ok := inward(id); ok {
		return id, nil
	}
	return id, errEmpty
}

// parseRange returns the first and last IDs of a range.
func parseRange(start, end []byte) (low, high stream.ID, err error) {
	if low, err = parseStart(start); err == nil {
		high, err = parseEdge(end, math.MaxUint64, stream.ID.Prev, errBadEnd)
	}
	return low, high, err
}

// appendIDs appends the IDs up to the first argument that is not one, and returns an error if there is such.
func appendIDs(ids []stream.ID, args [][]byte) ([]stream.ID, error) {
	for _, arg := range args {
		id, err := parseID(arg)
		if err != nil {
			return ids, err
		}
		ids = append(ids, id)
	}
	return ids, nil
}

// intOr parses an integer, with an error of the caller's.
func intOr(arg []byte, invalid resp.Error) (int64, error) {
	n, ok := num.ParseInt(arg)
	if !ok {
		return 0, invalid
	}
	return n, nil
}

// intAtLeast parses an integer, with an error of the caller's if it is too small.
func intAtLeast(arg []byte, least int64, tooSmall error) (int64, error) {
	n, err := command.Int(arg)
	if err == nil && n < least {
		err = tooSmall
	}
	return n, err
}

// parseIDBlock splits "numids id..." from the arguments that follow.
func parseIDBlock(args [][]byte, most int64, badCount, tooFew error) (ids, rest [][]byte, err error) {
	switch n, ok := num.ParseInt(args[0]); {
	case !ok || n < 1 || n > most:
		return nil, nil, badCount
	case n >= int64(len(args)):
		return nil, nil, tooFew
	default:
		return args[1 : 1+n], args[1+n:], nil
	}
}

// policyWords are the keywords of the policies, in their order.
var policyWords = [...]string{stream.KeepRefs: "KEEPREF", stream.DeleteRefs: "DELREF", stream.OnlyAcked: "ACKED"}

// A policyOption may be given once.
type policyOption struct {
	policy stream.Policy
	given  bool
}

// take reports whether an argument is the option.
func (o *policyOption) take(arg []byte) bool {
	for policy, word := range &policyWords {
		if !o.given && command.Is(arg, word) {
			o.policy, o.given = stream.Policy(policy), true
			return true
		}
	}
	return false
}
