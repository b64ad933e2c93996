// Package slowlog remembers the latest commands that took long.
//
// There is one log under one lock, which only slow commands take. An entry has
// copies of the start of its request, so it keeps no client's buffer alive.
package slowlog

import (
	"fmt"
	"slices"
	"sync"
	"time"
)

// An Entry is a command that was slow. It never changes once it is in a log.
type Entry struct {
	ID         int64 // set by the log
	At         time.Time
	Took       time.Duration
	Args       []string
	Addr, Name string // the client's
}

// Abridge copies at most maxArgs words of a request and maxLength bytes of each, and says in them what is missing.
func Abridge(args [][]byte, maxArgs, maxLength int) []string {
	words := make([]string, min(len(args), maxArgs))
	for i := range words {
		switch arg := args[i]; {
		case i == maxArgs-1 && len(args) > maxArgs:
			words[i] = fmt.Sprintf("... (%d more arguments)", len(args)-i)
		case len(arg) > maxLength:
			words[i] = fmt.Sprintf("%s... (%d more bytes)", arg[:maxLength], len(arg)-maxLength)
		default:
			words[i] = string(arg)
		}
	}
	return words
}

// A Log is safe for concurrent use. Its zero value keeps nothing.
type Log struct {
	mu      sync.Mutex
	entries []*Entry // oldest first
	limit   int
	nextID  int64
}

// SetLimit says how many entries are kept.
func (l *Log) SetLimit(entries int) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.limit = entries
	l.trim()
}

// Add numbers an entry and keeps it, in place of the oldest if the log is full.
func (l *Log) Add(e *Entry) {
	l.mu.Lock()
	defer l.mu.Unlock()
	e.ID = l.nextID
	l.nextID++
	l.entries = append(l.entries, e)
	l.trim()
}

func (l *Log) trim() {
	excess := max(0, len(l.entries)-l.limit)
	clear(l.entries[:excess])
	l.entries = l.entries[excess:]
}

// Len returns the number of entries.
func (l *Log) Len() int {
	l.mu.Lock()
	defer l.mu.Unlock()
	return len(l.entries)
}

// Latest returns up to n entries, newest first.
func (l *Log) Latest(n int) []*Entry {
	l.mu.Lock()
	latest := slices.Clone(l.entries[max(0, len(l.entries)-n):])
	l.mu.Unlock()
	slices.Reverse(latest)
	return latest
}

// Reset drops the entries. Their numbers are not used again.
func (l *Log) Reset() {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.entries = nil
}
