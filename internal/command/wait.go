package command

import (
	"math"
	"time"

	"github.com/sorrel-db/sorrel/internal/clock"
	"github.com/sorrel-db/sorrel/internal/keyspace"
	"github.com/sorrel-db/sorrel/internal/num"
	"github.com/sorrel-db/sorrel/internal/resp"
)

// A Wait describes how a command blocks. When its time is up, the reply is a null array.
type Wait struct {
	// Keys is how many of the call's keys it waits on. It may use the rest when it is served.
	Keys    int
	Timeout time.Duration // 0 is for ever
	// ServeMissing asks for Serve to be called when a key has gone, too.
	ServeMissing bool
	// Line, if it is set, lets Serve spare the waiters behind it a try, by calling [keyspace.Tx.HoldLine].
	Line keyspace.Line
	// Serve runs, like a Handler, within each write that may have made c.Keys[key]
	// ready. It may use no other key that is waited on. It writes a reply and reports
	// true, or returns an error as the reply, or reports false to go on waiting.
	//
	// Its Call has copies of the Args and Keys. Serve must keep nothing of the original's.
	// If it changes anything, it restates that as a command that does not block.
	Serve func(c *Call, key int) (bool, error)
	// ReadyAt, which may be nil, says when time alone will make c.Keys[key] ready, if it will.
	// It is asked as the wait starts, and whenever Serve goes on waiting.
	ReadyAt func(c *Call, key int) (clock.Time, bool)

	// Until is for a wait on something other than keys. It arranges for end to be called,
	// from any goroutine or at once, and returns what calls that off.
	Until func(end func()) (cancel func())
	// Answer, if not nil, gives the reply in place of the null array, when Until or the time has ended the wait.
	Answer func(out *resp.Writer) error
}

// Block makes the client wait for another's write. The handler then returns without
// a reply. Within a transaction or script nothing waits, and the time is up at once.
func (c *Call) Block(wait Wait) {
	switch {
	case c.Origin == Direct:
		c.parked = true
		c.Tx.Labour.Start() // so that Execute does not count it as a quick call
		c.Park(wait)
	case wait.Keys < len(c.Keys):
		c.Out.Null() // a move, which would have replied with one element
	default:
		c.Out.NullArray()
	}
}

// Errors in a timeout.
const (
	ErrNegativeTimeout = resp.Error("ERR timeout is negative")
	ErrTimeoutRange    = resp.Error("ERR timeout is out of range")
)

// TimeoutMillis checks a timeout in milliseconds.
func (c *Call) TimeoutMillis(ms int64) (time.Duration, error) {
	switch {
	case ms < 0:
		return 0, ErrNegativeTimeout
	case ms > math.MaxInt64-int64(c.Tx.Now()):
		return 0, ErrTimeoutRange
	}
	return time.Duration(min(ms, math.MaxInt64/int64(time.Millisecond))) * time.Millisecond, nil
}

// ParseTimeoutMillis is TimeoutMillis for an argument.
func (c *Call) ParseTimeoutMillis(arg []byte) (time.Duration, error) {
	ms, ok := num.ParseInt(arg)
	if !ok {
		return 0, resp.Error("ERR timeout is not an integer or out of range")
	}
	return c.TimeoutMillis(ms)
}

// TimeoutSeconds parses a timeout in seconds, and rounds it up to a millisecond.
func (c *Call) TimeoutSeconds(arg []byte) (time.Duration, error) {
	seconds, ok := num.ParseFloat(arg)
	if !ok {
		return 0, resp.Error("ERR timeout is not a float or out of range")
	}
	ms := math.Ceil(seconds * 1000)
	if (ms-1)/1000 >= seconds {
		ms-- // the product was rounded up past a whole number, as that of 0.07 is
	}
	if ms >= math.MaxInt64 {
		return 0, ErrTimeoutRange
	}
	return c.TimeoutMillis(int64(max(ms, -1)))
}
