package command

import (
	"math"

	"github.com/sorrel-db/sorrel/internal/clock"
	"github.com/sorrel-db/sorrel/internal/keyspace"
	"github.com/sorrel-db/sorrel/internal/resp"
)

// A TimeForm is a way in which requests and replies give a deadline.
type TimeForm uint8

// The forms. The first two count from now.
const (
	Seconds TimeForm = iota
	Milliseconds
	UnixSeconds
	UnixMilliseconds
)

// ParseTimeForm returns the form that an option such as EX names, if the word is one.
func ParseTimeForm(word []byte) (TimeForm, bool) {
	for form, option := range [...]string{Seconds: "EX", Milliseconds: "PX", UnixSeconds: "EXAT", UnixMilliseconds: "PXAT"} {
		if Is(word, option) {
			return TimeForm(form), true
		}
	}
	return 0, false
}

// scale returns the form's zero and its unit, in milliseconds.
func (f TimeForm) scale(now clock.Time) (origin, unit int64) {
	unit = 1
	if f == Seconds || f == UnixSeconds {
		unit = 1000
	}
	if f == Seconds || f == Milliseconds {
		origin = int64(now)
	}
	return origin, unit
}

// Express returns a deadline in the form, to the nearest unit and never below zero.
func (f TimeForm) Express(at, now clock.Time) int64 {
	origin, unit := f.scale(now)
	ms := max(0, int64(at)-origin)
	return ms/unit + (ms%unit+unit/2)/unit // adding first could overflow
}

// ExpressRoundedUp is Express as the commands about fields do it.
func (f TimeForm) ExpressRoundedUp(at, now clock.Time) int64 {
	origin, unit := f.scale(now)
	return (max(0, int64(at)-origin) + unit - 1) / unit
}

// ParseDeadline parses a time as EXPIRE takes it, which may be zero or negative.
func (c *Call) ParseDeadline(arg []byte, form TimeForm) (clock.Time, error) {
	return c.parseTime(arg, form, math.MinInt64)
}

// ParseExpiry parses a time as SET takes it, which must be positive.
func (c *Call) ParseExpiry(arg []byte, form TimeForm) (keyspace.Expiry, error) {
	at, err := c.parseTime(arg, form, 1)
	return keyspace.ExpireAt(at), err
}

func (c *Call) parseTime(arg []byte, form TimeForm, least int64) (clock.Time, error) {
	n, err := Int(arg)
	if err != nil {
		return 0, err
	}
	const maxSeconds = math.MaxInt64 / 1000
	origin, unit := form.scale(c.Tx.Now())
	if n < least || unit > 1 && (n > maxSeconds || n < -maxSeconds) || n*unit > math.MaxInt64-max(0, origin) {
		return 0, c.ErrExpireTime()
	}
	return clock.Time(origin + n*unit), nil
}

// ErrExpireTime returns the error for a time that is out of range.
func (c *Call) ErrExpireTime() error {
	return resp.Errorf("ERR invalid expire time in '%s' command", c.Spec.FullName())
}
