package compare

import (
	"strconv"
)

// Time must not decide a reply, so every deadline is long past or far away.
//
// A lifetime gives each server a slightly different deadline, since they read
// their clocks at different moments. Lifetimes are therefore centuries long,
// which puts those deadlines in a window that no absolute one is drawn from.
// Only there is a deadline compared loosely. They are also spread so widely that
// no two are close, which would leave the outcome of GT or LT to chance.
const (
	minLifetime = 10_000_000_000 // seconds
	maxLifetime = 2 * minLifetime
	windowEnd   = maxLifetime + minLifetime // as a Unix time

	// maxSkew is the longest that may pass between the two servers' runs of a request.
	maxSkew = 20 // seconds
)

// A unit of time is how many of it make a second.
type unit int64

const (
	second      unit = 1
	millisecond unit = 1000
)

func lifetime(u unit) pool {
	far := func(d *draw) string {
		return strconv.FormatInt(minLifetime*int64(u)+d.Int64N((maxLifetime-minLifetime)*int64(u)), 10)
	}
	// These are past, or overflow in either unit.
	edge := among("0", "-1", "-100000", "-9223372036854775808", "-9223372036854776", "9223372036854775807", "9223372036854775000")
	return mostly(far, either(edge, edge, notInt))
}

// anyTime is outside the window as seconds and as milliseconds. The values are few, so that deadlines tie.
func anyTime(d *draw) string {
	far := among("4102444800000", "4102444800001", "4102444800499", "4102444800500", "4102444800999", "281474976710655")
	edge := among("1", "0", "-1", "4102444800", "4102444801", "281474976710656", "9223372036854775", "9223372036854776",
		"9223372036854775807", "-9223372036854775808")
	return mostly(either(far, far, far, edge), either(edge, notInt))(d)
}

// timeSpan compares a time that is measured from now. Negative numbers are codes, and must match.
func timeSpan(u unit) agreement {
	return numbers(func(want, got int64) bool { return want >= 0 && got >= 0 && u.near(want, got) })
}

// deadline compares Unix times.
func deadline(u unit) agreement {
	return numbers(func(want, got int64) bool {
		return want/int64(u) >= minLifetime && want/int64(u) < windowEnd && got >= 0 && u.near(want, got)
	})
}

func (u unit) near(a, b int64) bool { return max(a, b)-min(a, b) <= maxSkew*int64(u) }
