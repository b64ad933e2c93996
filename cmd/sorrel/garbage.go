package main

import (
	"runtime/debug"
	"time"

	"github.com/sorrel-db/sorrel/internal/system"
)

const (
	garbagePeriod = 5 * time.Second
	// maxRest is the most periods between collections that find nothing. Go collects as often by itself.
	maxRest = 24
	// notableGarbage is the least that is worth a collection.
	notableGarbage = 4 << 20
)

// returnGarbage gives back what large commands leave on the Go heap, until done is
// closed. Other commands allocate nothing, so the collector would not run for minutes.
// It also gives the heap headroom while garbage keeps coming.
func returnGarbage(done <-chan struct{}) {
	ticker := time.NewTicker(garbagePeriod)
	defer ticker.Stop()
	s := sweeper{measure: goMemory, collect: debug.FreeOSMemory}
	room, collection := new(headroom), nextCollection()
	for {
		select {
		case <-done:
			return
		case <-collection:
			collection = nextCollection()
			room.collected(time.Now(), goHeapInUse())
		case now := <-ticker.C:
			if room.lapse(now) {
				s.collect()
			}
			s.tick()
		}
	}
}

func goMemory() int64 {
	_, held := system.GoMemory()
	return held
}

// A sweeper collects at once when memory has grown, and ever more rarely while it turns out to be in use.
type sweeper struct {
	measure func() int64
	collect func()

	kept         int64 // what the last collection left
	rest, rested int   // in periods
}

func (s *sweeper) tick() {
	held := s.measure()
	if s.rested++; held <= system.UsualGoMemory || held < s.kept+notableGarbage && s.rested < s.rest {
		return
	}
	s.collect()
	kept := s.measure()
	if changed := kept < held-notableGarbage || kept > s.kept+notableGarbage; changed {
		s.rest = 1
	} else {
		s.rest = min(2*s.rest+1, maxRest)
	}
	s.kept, s.rested = kept, 0
}
