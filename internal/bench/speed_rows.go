//go:build linux

package bench

import (
	"fmt"
	"strings"

	"github.com/sorrel-db/sorrel/internal/bench/load"
)

// operation is something to measure at each depth. Neighbours with the same data
// share servers.
type operation struct {
	name     string
	data     contents
	steps    []load.Step
	valkey   []load.Step // where Valkey's commands differ
	audience load.Audience
	byTens   bool // each number drawn stands for ten elements, as in "{index}0 {index}9"
}

// speedRow is an operation, and how it reaches the server.
type speedRow struct {
	operation
	conns, depth int
	resp3, unix  bool
}

const (
	usualConns = 50
	usualSize  = 64
)

func pipelined() []operation {
	incr := load.Step{Command: "INCR count:{key}", Reply: ":{number}"}
	ops := []operation{
		{name: "INCR", data: dataset{incr, 8}, steps: []load.Step{incr}},
		{
			name:   "lock/unlock",
			data:   plainStrings(8),
			steps:  lockAndUnlock("DELEX mutex:{same} IFEQ {value:16}"),
			valkey: lockAndUnlock("DELIFEQ mutex:{same} {value:16}"),
		},
	}
	for _, size := range []int{8, 64, kB, 16 * kB} {
		ops = append(ops,
			onStrings("GET", size, get),
			onStrings("SET", size, set),
			onStrings("MGET", size, mget),
			operation{name: "SET EX " + formatSize(size), data: dataset{setEx(size), size}, steps: []load.Step{setEx(size)}},
		)
	}
	return ops
}

func pipelinedRows() (rows []speedRow) {
	for _, op := range pipelined() {
		for _, depth := range []int{16, 64} {
			rows = append(rows, speedRow{operation: op, conns: usualConns, depth: depth})
		}
	}
	return rows
}

func unpipelinedRows() []speedRow {
	read, write := onStrings("GET", usualSize, get), onStrings("SET", usualSize, set)
	return []speedRow{
		{operation: read, conns: usualConns, depth: 1},
		{operation: write, conns: usualConns, depth: 1},
		{operation: read, conns: 800, depth: 1},
		{operation: write, conns: 800, depth: 1},
	}
}

func otherRows() []speedRow {
	read, write := onStrings("GET", usualSize, get), onStrings("SET", usualSize, set)
	return []speedRow{
		{operation: read, conns: usualConns, depth: 16, resp3: true},
		{operation: write, conns: usualConns, depth: 16, resp3: true},
		{operation: read, conns: usualConns, depth: 16, unix: true},
	}
}

func onStrings(name string, size int, step func(size int) load.Step) operation {
	return operation{name: name + " " + formatSize(size), data: plainStrings(size), steps: []load.Step{step(size)}}
}

func mget(size int) load.Step {
	const keys = 10
	return load.Step{
		Command: "MGET" + strings.Repeat(" plain:{key}", keys),
		Reply:   fmt.Sprint("*", keys, strings.Repeat(" "+load.Value(size), keys)),
	}
}

func lockAndUnlock(unlock string) []load.Step {
	return []load.Step{
		{Command: "SET mutex:{key} {value:16} NX PX 30000", Reply: "+OK"},
		{Command: unlock, Reply: ":1"},
	}
}

func (r speedRow) title() string {
	title := fmt.Sprintf("%s, %d deep", r.name, r.depth)
	if r.conns == 1 {
		title = r.name + ", one at a time"
	} else if r.depth == 1 {
		title = fmt.Sprintf("%s, %d connections", r.name, r.conns)
	}
	if r.resp3 {
		title += ", RESP3"
	}
	if r.unix {
		title += ", Unix socket"
	}
	return title
}
