//go:build linux

package bench

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"strconv"
	"sync"
	"sync/atomic"
	"time"

	"github.com/sorrel-db/sorrel/internal/resptest"
)

const (
	contenders = 100
	jobWorkers = 8
	// One turn in so many ends with its client killed.
	killedOneIn = 100
	// The rows last so many durations.
	handOverScale, latenessScale = 4, 16
	// jobsLead is the time for adding the jobs, before the first is due.
	jobsLead = time.Second
)

// recipeDelays measures how long waiting clients are kept waiting for nothing. The peers' would have to poll.
func (b *bench) recipeDelays(ctx context.Context) error {
	alone := b.sorrelAlone()
	if alone == nil {
		return nil
	}
	defer func() { b.rowsRun = alone.rowsRun }()
	t := alone.newTable("Waiting for locks and jobs", fmt.Sprintf("Sorrel alone. A client is killed in one turn of %d.", killedOneIn),
		metric{"Median, ms", lower}, metric{"p99, ms", lower}, metric{"Samples", unranked})
	for _, row := range []struct {
		name    string
		measure func(addr string) ([]time.Duration, error)
	}{
		{fmt.Sprintf("hand-over among %d clients", contenders), b.handOvers},
		{fmt.Sprintf("lateness of %d jobs", b.jobs()), b.lateness},
	} {
		if !b.Rows.MatchString(row.name) {
			continue
		}
		var samples []sample
		err := alone.inTurns(ctx, b.Rounds, func(int) error {
			return b.withFresh(alone.programs[0], func(s *server) error {
				delays, err := row.measure(s.Addr)
				if slices.Sort(delays); err == nil {
					samples = append(samples, sample{milliseconds(delays[len(delays)/2]), milliseconds(delays[len(delays)*99/100]), float64(len(delays))})
				}
				return err
			})
		})
		if err == nil {
			err = t.add(row.name, [][]sample{samples})
		}
		if err != nil {
			return fmt.Errorf("%s: %w", row.name, err)
		}
	}
	return nil
}

// A mortal is a client that takes turns, and notes delays.
type mortal struct {
	*resptest.Conn
	name   string
	delays []time.Duration
	err    error // the first
}

// ask makes an error reply an error, and does nothing after one.
func (m *mortal) ask(args ...string) (reply resptest.Reply) {
	if m.err == nil {
		if reply, m.err = m.Do(args...); reply.Kind == resptest.Error {
			m.err = errors.New(reply.Text)
		}
	}
	return reply
}

// crowd has clients take turns while there is more to do, and returns their delays. One that is killed is replaced.
func (b *bench) crowd(addr string, size int, more func() bool, turn func(m *mortal, killed bool)) (delays []time.Duration, err error) {
	mortals := make([]mortal, size)
	var running sync.WaitGroup
	for i := range mortals {
		running.Go(func() {
			m, random := &mortals[i], rand.New(rand.NewPCG(b.Seed, uint64(i)))
			for life := 0; m.err == nil && more(); life++ {
				m.name = fmt.Sprint(i, ":", life)
				if m.Conn, m.err = resptest.Dial("tcp", addr); m.err != nil {
					return
				}
				for killed := false; !killed && m.err == nil && more(); {
					killed = random.IntN(killedOneIn) == 0
					turn(m, killed)
				}
				m.err = errors.Join(m.err, m.Close())
			}
		})
	}
	running.Wait()
	for _, m := range mortals {
		delays, err = append(delays, m.delays...), errors.Join(err, m.err)
	}
	if len(delays) == 0 && err == nil {
		err = errors.New("nothing was measured")
	}
	return delays, err
}

// handOvers runs from just before a release is sent, or from the end of a dead holder's lease, until the next holder has its token.
func (b *bench) handOvers(addr string) ([]time.Duration, error) {
	const lastLease = 2 * time.Millisecond
	var freedAt atomic.Pointer[time.Time]
	end := time.Now().Add(handOverScale * b.Duration)
	return b.crowd(addr, contenders, func() bool { return time.Now().Before(end) }, func(m *mortal, killed bool) {
		m.ask("LOCK.ACQUIRE", "lock", m.name, "5000", "WAIT", "0")
		now := time.Now()
		if freed := freedAt.Load(); freed != nil {
			m.delays = append(m.delays, now.Sub(*freed))
		}
		if !killed {
			freedAt.Store(&now)
			m.ask("LOCK.RELEASE", "lock", m.name)
			return
		}
		deadline := now.Add(lastLease).UnixMilli()
		freedAt.Store(new(time.UnixMilli(deadline + 1))) // a key lives through the millisecond of its deadline
		m.ask("PEXPIREAT", "lock", strconv.FormatInt(deadline, 10))
	})
}

// jobs is 100,000 by default.
func (b *bench) jobs() int { return b.Keys / 10 }

// lateness runs from when each job is due until a worker first has it.
func (b *bench) lateness(addr string) ([]time.Duration, error) {
	first, spread := time.Now().Add(jobsLead), latenessScale*b.Duration
	dueAt := func(job int) time.Time {
		return first.Add(spread / time.Duration(b.jobs()) * time.Duration(job)).Truncate(time.Millisecond)
	}
	if err := addJobs(addr, b.jobs(), dueAt); err != nil {
		return nil, err
	}
	if time.Now().After(first) {
		return nil, errors.New("the preparation overran the first due time")
	}
	seen := make([]atomic.Bool, b.jobs())
	var acked atomic.Int64
	more := func() bool { return acked.Load() < int64(b.jobs()) }
	return b.crowd(addr, jobWorkers, more, func(m *mortal, killed bool) {
		taken := m.ask("DELAY.TAKE", "jobs", "100", "COUNT", "100", "BLOCK", "100").Elems
		now, ack := time.Now(), []string{"ZREM", "jobs"}
		for _, name := range taken {
			job, err := strconv.Atoi(name.Text)
			if m.err = err; err != nil {
				return
			}
			if ack = append(ack, name.Text); !seen[job].Swap(true) {
				m.delays = append(m.delays, now.Sub(dueAt(job)))
			}
		}
		if !killed && len(taken) > 0 {
			removed, err := strconv.ParseInt(m.ask(ack...).Text, 10, 64)
			m.err = errors.Join(m.err, err)
			acked.Add(removed)
		}
	})
}

func addJobs(addr string, jobs int, dueAt func(job int) time.Time) error {
	conn, err := resptest.Dial("tcp", addr)
	if err != nil {
		return err
	}
	request := []string{"ZADD", "jobs"}
	for job := range jobs {
		request = append(request, strconv.FormatInt(dueAt(job).UnixMilli(), 10), strconv.Itoa(job))
	}
	producer := mortal{Conn: conn}
	producer.ask(request...)
	return errors.Join(producer.err, conn.Close())
}
