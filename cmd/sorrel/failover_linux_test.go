package main

import (
	"flag"
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"slices"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/anishathalye/porcupine"
	"github.com/stretchr/testify/require"

	"github.com/sorrel-db/sorrel/internal/resptest"
)

var faultRounds = flag.Int("faults", 0, "how many `rounds` of every fault to put a shard through, in place of a single fault")

// A fault strikes a whole shard, and returns what undoes it.
type fault struct {
	name   string
	strike func(s *shard, primary *member, replicas []*member) (heal func())
	// slack is how much longer than the timeout and a second writes may take to come back.
	slack time.Duration
}

func (s *shard) crash(members ...*member) (heal func()) {
	for _, m := range members {
		m.kill()
	}
	return func() {
		for _, m := range members {
			s.start(m)
		}
	}
}

func (s *shard) signal(m *member, signal os.Signal) {
	require.NoError(s.t, m.cmd.Process.Signal(signal))
}

func (s *shard) freeze(m *member) (heal func()) {
	s.signal(m, syscall.SIGSTOP)
	return func() { s.signal(m, syscall.SIGCONT) }
}

func (m *member) cutFrom(others ...*member) (heal func()) {
	for _, other := range others {
		m.cut.Or(other.bit)
	}
	return func() { m.cut.Store(0) }
}

var faults = []fault{
	{name: "the replicas stall, and the primary is killed", strike: func(s *shard, p *member, replicas []*member) func() {
		mend := p.cutFrom(replicas...)
		time.Sleep(downAfter / 5)
		restart := s.crash(p)
		return func() { mend(); restart() }
	}},
	{name: "the primary is killed", strike: func(s *shard, p *member, _ []*member) func() { return s.crash(p) }},
	{name: "the primary is frozen", strike: func(s *shard, p *member, _ []*member) func() { return s.freeze(p) }},
	{name: "the primary is cut off", strike: func(s *shard, p *member, _ []*member) func() { return p.cutFrom(s.all...) }},
	{name: "the primary restarts at once, with no data", strike: func(s *shard, p *member, _ []*member) func() {
		restart := s.crash(p)
		s.wipe(p)
		restart()
		return func() {}
	}},
	{name: "the primary shuts down", strike: func(s *shard, p *member, _ []*member) func() {
		s.signal(p, syscall.SIGTERM)
		require.NoError(s.t, p.cmd.Wait())
		return func() { s.start(p) }
	}},
	{name: "the primary and a sentinel are killed", strike: func(s *shard, p *member, _ []*member) func() {
		return s.crash(p, s.sentinels[rand.IntN(3)])
	}},
	{name: "the primary is cut from the sentinels", strike: func(s *shard, p *member, _ []*member) func() {
		mend := p.cutFrom(s.sentinels...)
		time.Sleep(downAfter + 300*time.Millisecond) // it serves until it is replaced
		return mend
	}},
	{name: "the primary is cut from its replicas", strike: func(_ *shard, p *member, replicas []*member) func() { return p.cutFrom(replicas...) }},
	{name: "a replica is killed", strike: func(s *shard, _ *member, replicas []*member) func() { return s.crash(replicas[0]) }},
	{name: "a replica is frozen", strike: func(s *shard, _ *member, replicas []*member) func() { return s.freeze(replicas[1]) }},
	{name: "all sentinels are killed", strike: func(s *shard, _ *member, _ []*member) func() { return s.crash(s.sentinels...) }},
	{name: "a sentinel loses its state", strike: func(s *shard, _ *member, _ []*member) func() {
		m := s.sentinels[rand.IntN(3)]
		defer s.wipe(m)
		return s.crash(m)
	}},
	{name: "an operator fails over", strike: func(s *shard, p *member, _ []*member) func() {
		s.sentinels[1].ask("SENTINEL", "FAILOVER", shardName)
		require.Eventually(s.t, func() bool { return s.primaryBy(s.sentinels[1]) != p }, patience, shardPoll)
		return func() {}
	}},
	{name: "everything is killed", slack: time.Second, strike: func(s *shard, _ *member, _ []*member) func() {
		s.crash(s.all...)()
		return func() {}
	}},
}

func TestNoAcknowledgedWriteIsLost(t *testing.T) {
	t.Parallel()
	plan := faults[:1]
	if *faultRounds > 0 {
		plan = slices.Repeat(faults, *faultRounds)
	}
	s := newShard(t, "appendonly yes\nfailover-required yes")
	l := &workload{shard: s, origin: time.Now()}
	var clients sync.WaitGroup
	stop := sync.OnceFunc(func() { l.stopped.Store(true); clients.Wait() })
	defer stop()
	for id := range 4 {
		clients.Go(func() { l.run(id) })
	}
	outages := map[string]time.Duration{}
	for _, f := range plan {
		primary, replicas := s.awaitWhole()
		l.awaitWrite()
		heal := f.strike(s, primary, replicas)
		outage := l.awaitWrite()
		heal()
		outages[f.name] = max(outages[f.name], outage)
		if *faultRounds > 0 && outage > downAfter+time.Second+f.slack { // a run in CI shares its machine
			t.Errorf("%s: writes came back after %v", f.name, outage)
		}
	}
	primary, _ := s.awaitWhole()
	l.awaitWrite()
	stop()

	kept := map[string]bool{}
	for key := range l.lists() {
		for _, element := range primary.ask("LRANGE", key, "0", "-1").Elems {
			kept[element.Text] = true
		}
	}
	lost := slices.DeleteFunc(slices.Clone(l.pushed), func(element string) bool { return kept[element] })
	t.Logf("%d operations, %d acknowledged pushes, %d tokens, %d lost; longest waits for a write: %v", len(l.history), len(l.pushed), len(l.tokens), len(lost), outages)
	require.Empty(t, lost)
	require.True(t, len(l.tokens) > 1 && slices.IsSorted(l.tokens) && len(slices.Compact(slices.Clone(l.tokens))) == len(l.tokens), "tokens must rise")
	require.Equal(t, porcupine.Ok, porcupine.CheckOperationsTimeout(counters, l.history, patience))
}

// A workload is clients that find the primary as Sentinel's are meant to, and all that they were told.
type workload struct {
	*shard
	origin  time.Time
	stopped atomic.Bool
	// wroteFrom is when the last write to be acknowledged was sent.
	wroteFrom atomic.Int64

	mu      sync.Mutex
	history []porcupine.Operation
	pushed  []string
	tokens  []int64
}

func (l *workload) now() int64 { return int64(time.Since(l.origin)) }

// awaitWrite returns how long it takes for a write that is sent from now on to be acknowledged.
func (l *workload) awaitWrite() time.Duration {
	from := l.now()
	require.Eventually(l.t, func() bool { return l.wroteFrom.Load() > from }, patience, time.Millisecond)
	return time.Duration(l.now() - from)
}

func (l *workload) lists() map[string]bool {
	keys := map[string]bool{}
	for _, element := range l.pushed {
		key, _, _ := strings.Cut(element, "/")
		keys[key] = true
	}
	return keys
}

// connect gives one client the patience to stay with a primary that has been replaced, and hear what it says in the end.
func (l *workload) connect(id int) *resptest.Conn {
	primary := l.primaryBy(l.sentinels[rand.IntN(3)])
	if primary == nil {
		return nil
	}
	conn, err := resptest.Dial("tcp", primary.direct)
	if err != nil {
		return nil
	}
	conn.SetTimeout(askTimeout)
	if role, err := conn.Do("ROLE"); err != nil || len(role.Elems) == 0 || role.Elems[0].Text != "master" {
		_ = conn.Close()
		return nil
	}
	if id == 0 {
		conn.SetTimeout(10 * downAfter)
	}
	return conn
}

func (l *workload) run(id int) {
	for serial := 0; !l.stopped.Load(); time.Sleep(shardPoll) {
		conn := l.connect(id)
		for ok := conn != nil; ok && !l.stopped.Load(); time.Sleep(time.Millisecond) {
			serial++
			ok = l.operate(conn, id, serial)
		}
		if conn != nil {
			_ = conn.Close()
		}
	}
}

// operate reports whether the connection is still of use.
func (l *workload) operate(conn *resptest.Conn, id, serial int) bool {
	sent := l.now()
	// Keys change each second, to keep the histories that are checked short.
	key := fmt.Sprint(sent/int64(time.Second), ":", rand.IntN(2))
	request := []string{"GET", key}
	switch kind := rand.IntN(4); {
	case kind == 0:
		request = []string{"INCR", key}
	case kind == 1:
		request = []string{"RPUSH", "list" + key, fmt.Sprintf("list%s/%d/%d", key, id, serial)}
	case kind == 2 && id == 1:
		request = []string{"LOCK.ACQUIRE", "lock", strconv.Itoa(serial), "1"}
	}
	reply, err := conn.Do(request...)
	if err == nil && reply.Kind == resptest.Error {
		return false // it did not run
	}
	number, _ := strconv.ParseInt(reply.Text, 10, 64) // a missing key counts as 0
	l.mu.Lock()
	defer l.mu.Unlock()
	switch name := request[0]; {
	case err != nil && name == "INCR":
		l.history = append(l.history, porcupine.Operation{Input: request, Call: sent, Output: nil, Return: math.MaxInt64})
	case err != nil:
	case name == "RPUSH":
		l.pushed = append(l.pushed, request[2])
		l.wroteFrom.Store(max(l.wroteFrom.Load(), sent))
	case name != "LOCK.ACQUIRE":
		l.history = append(l.history, porcupine.Operation{Input: request, Call: sent, Output: number, Return: l.now()})
	case !reply.Nil:
		l.tokens = append(l.tokens, number)
	}
	return err == nil
}

// counters is the model of GET and INCR. One that got no answer may take effect at any time, such as after all others.
var counters = porcupine.Model{
	Partition: func(history []porcupine.Operation) (parts [][]porcupine.Operation) {
		byKey := map[string][]porcupine.Operation{}
		for _, op := range history {
			key := op.Input.([]string)[1]
			byKey[key] = append(byKey[key], op)
		}
		for _, part := range byKey {
			parts = append(parts, part)
		}
		return parts
	},
	Init: func() any { return int64(0) },
	Step: func(state, input, output any) (bool, any) {
		count := state.(int64)
		if input.([]string)[0] == "INCR" {
			count++
		}
		return output == nil || output == count, count
	},
}
