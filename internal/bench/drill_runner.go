//go:build linux

package bench

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"strconv"
	"time"

	"github.com/sorrel-db/sorrel/internal/bench/host"
	"github.com/sorrel-db/sorrel/internal/bench/request"
	"github.com/sorrel-db/sorrel/internal/command"
)

const (
	// A pipeline is as deep as both of these allow.
	maxDepth      = 500
	pipelineBytes = 256 * kB
	// Batches grow by this factor at most.
	batchGrowth = 16
)

// runner runs one trial on one server.
type runner struct {
	trial
	server *server
	conn   *request.Conn
	route  route
	data   layout
	width  int

	before, timed, after request.Template
	plain, routed        request.Batch

	random *rand.Rand
	slots  []int // yet to be drawn
	serial int

	batchSize int // requests
	bytes     int // of a request and its reply
}

// newRunner connects, and runs the trial's setup.
func newRunner(ctx context.Context, s *server, t trial, via route, data layout, width int) (*runner, error) {
	r := &runner{
		trial: t, server: s, route: via, data: data, width: width,
		random: rand.New(rand.NewPCG(data.seed, 1)), serial: firstSerial, batchSize: 1, bytes: 1,
	}
	conn, err := via.dial(ctx, s)
	if err != nil {
		return nil, err
	}
	r.conn = request.NewConn(conn)
	if err := r.compile(); err != nil {
		return nil, errors.Join(err, conn.Close())
	}
	return r, nil
}

func (r *runner) compile() error {
	vars := r.data.vars(r.width)
	setup, err := request.Parse(r.setup, vars)
	if err != nil {
		return err
	}
	r.plain.Add(setup, r.draw(1)...)
	it, err := r.conn.Ask(&r.plain)
	if err != nil {
		return fmt.Errorf("setup: %w", err)
	}
	vars["{it}"] = request.Literal(it)

	var errs [4]error
	r.before, errs[0] = request.Parse(r.drill.before, vars)
	r.timed, errs[1] = request.Parse(r.request, vars, "{k}", "{dst}", "{new}")
	r.after, errs[2] = request.Parse(r.drill.after, vars)
	r.routed.Script, errs[3] = r.route.greet(r.conn)
	return errors.Join(errs[:]...)
}

func (r *runner) isPaired() bool { return r.drill.before != "" || r.drill.after != "" }

// draw returns the inputs of a batch. If its requests are prepared or undone, no two are the same.
func (r *runner) draw(requests int) []request.Draw {
	draws := make([]request.Draw, requests*r.width)
	if r.isPaired() && len(r.slots) < len(draws) {
		r.slots = nil
	}
	for i := range draws {
		if len(r.slots) == 0 {
			r.slots = r.data.shuffle(r.random)
		}
		draws[i] = request.Draw{Slot: r.slots[0], Serial: r.serial}
		r.slots, r.serial = r.slots[1:], r.serial+1
	}
	return draws
}

// warmUp runs ever larger batches, until one takes much of a turn. The
// first says little, since it pays for whatever the command does only once.
func (r *runner) warmUp(ctx context.Context, turn time.Duration) error {
	for first := true; ; first = false {
		_, whole, err := r.runBatch(ctx)
		if err != nil {
			return err
		}
		if last := r.batchSize; r.resize(whole, turn) < 2*last && !first {
			return nil
		}
	}
}

// resize aims the next batch at a turn, given what the last one cost.
func (r *runner) resize(cost, turn time.Duration) int {
	r.batchSize = min(r.batchSize*batchGrowth, int(float64(r.batchSize)*float64(turn)/float64(cost+1))+1)
	if r.isPaired() {
		// Half the elements stay, so that no collection runs out.
		r.batchSize = min(r.batchSize, max(1, r.data.used(0)/2/r.width))
	}
	return r.batchSize
}

// takeTurn runs batches until they have cost the server most of a turn, and returns the nanoseconds of a request.
func (r *runner) takeTurn(ctx context.Context, turn time.Duration) (float64, error) {
	var spent, timed time.Duration
	requests := 0
	for spent <= turn*2/3 {
		part, whole, err := r.runBatch(ctx)
		if err != nil {
			return 0, err
		}
		spent, timed, requests = spent+whole, timed+part, requests+r.batchSize
		r.resize(whole, turn)
	}
	return float64(timed) / float64(requests), nil
}

// runBatch returns the server's CPU time for the timed requests, and for those with what prepares and undoes them.
func (r *runner) runBatch(ctx context.Context) (timed, whole time.Duration, err error) {
	requests := slices.Collect(slices.Chunk(r.draw(r.batchSize), r.width))
	var tally request.Tally
	var clock [4]time.Duration
	var changes [2]int
	readClock := func(i int) func() error {
		return func() (err error) { clock[i], err = host.SettledCPUTime(r.server.PID); return err }
	}
	countChanges := func(i int) func() error {
		return func() (err error) { changes[i], err = r.changes(ctx); return err }
	}
	for _, step := range []func() error{
		readClock(0),
		func() error { return r.sendUntimed(r.drill.before, r.before, requests) },
		countChanges(0),
		readClock(1),
		func() (err error) { tally, err = r.send(r.timed, requests, &r.routed, r.route.block); return err },
		readClock(2),
		countChanges(1),
		func() error { return r.sendUntimed(r.drill.after, r.after, requests) },
		readClock(3),
	} {
		if err := step(); err != nil {
			return 0, 0, err
		}
	}
	r.bytes = max(1, tally.Bytes/len(requests))
	return clock[2] - clock[1], clock[3] - clock[0], r.checkEffect(len(requests), tally.Hollow, changes[1]-changes[0])
}

func (r *runner) sendUntimed(text string, t request.Template, requests [][]request.Draw) error {
	if text == "" {
		return nil
	}
	if _, err := r.send(t, requests, &r.plain, 0); err != nil {
		return fmt.Errorf("%s: %w", text, err)
	}
	return nil
}

// send pipelines requests. Unless block is 0, it puts that many in each transaction.
func (r *runner) send(t request.Template, requests [][]request.Draw, batch *request.Batch, block int) (total request.Tally, err error) {
	for pipeline := range slices.Chunk(requests, max(1, min(maxDepth, pipelineBytes/r.bytes))) {
		for i, draws := range pipeline {
			if block > 0 && i%block == 0 {
				batch.AddCommand("MULTI")
			}
			batch.Add(t, draws...)
			if block > 0 && (i%block == block-1 || i == len(pipeline)-1) {
				batch.AddCommand("EXEC")
			}
		}
		tally, err := r.conn.Exchange(batch)
		if err != nil {
			return total, err
		}
		total.Bytes, total.Hollow = total.Bytes+tally.Bytes, total.Hollow+tally.Hollow
	}
	return total, nil
}

func (t trial) mustWrite() bool {
	return !t.mayIdle && slices.ContainsFunc(t.specs, func(s *command.Spec) bool { return s.Flags&command.Write != 0 })
}

// changes returns the server's count of changes to its data, if the trial must raise it.
func (r *runner) changes(ctx context.Context) (int, error) {
	if !r.mustWrite() {
		return 0, nil
	}
	info := r.server.control.InfoMap(ctx, "persistence")
	if info.Err() != nil {
		return 0, info.Err()
	}
	return strconv.Atoi(info.Item("Persistence", "rdb_changes_since_last_save"))
}

// checkEffect catches a drill that times the way out of a command, as for a missing key.
func (r *runner) checkEffect(requests, hollow, changes int) error {
	switch {
	case r.mustWrite() && changes < requests:
		return fmt.Errorf("%d requests made only %d changes", requests, changes)
	case !r.mustWrite() && !r.mayIdle && hollow > 0:
		return fmt.Errorf("%d replies to %d requests were null, empty or zero", hollow, requests)
	}
	return nil
}
