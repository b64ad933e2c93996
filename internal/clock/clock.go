// Package clock is the server's only source of time, so that tests can move it.
package clock

import "time"

// Time is a Unix time in milliseconds.
type Time int64

// Sub returns how much later t is than u.
func (t Time) Sub(u Time) time.Duration { return time.Duration(t-u) * time.Millisecond }

// A Clock tells the time and rings alarms. It is safe for concurrent use.
type Clock interface {
	Now() time.Time
	// NewAlarm returns an alarm that is not set. Calls of ring may overlap, and may follow Stop.
	NewAlarm(ring func()) Alarm
}

// An Alarm rings once each time that it is set. It may ring early, so its owner
// checks what is due and sets it again.
type Alarm interface {
	// Set replaces the time at which the alarm rings. It never rings it itself.
	Set(at time.Time)
	Stop()
}

// Now reads a clock to the millisecond.
func Now(c Clock) Time { return Time(c.Now().UnixMilli()) }

// System is the machine's clock.
type System struct{}

// Now implements [Clock].
func (System) Now() time.Time { return time.Now() }

// NewAlarm implements [Clock].
func (System) NewAlarm(ring func()) Alarm {
	timer := time.AfterFunc(time.Hour, ring)
	timer.Stop()
	return systemAlarm{timer}
}

type systemAlarm struct{ timer *time.Timer }

func (a systemAlarm) Stop() { a.timer.Stop() }

// Set waits a second at most: timers count elapsed time, and would miss a step of the wall clock.
func (a systemAlarm) Set(at time.Time) { a.timer.Reset(min(time.Until(at), time.Second)) }
