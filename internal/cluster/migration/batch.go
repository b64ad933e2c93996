package migration

import (
	"strconv"

	"github.com/sorrel-db/sorrel/internal/persist/aof"
)

// A batch ends at so many arguments, or bytes. It takes about 0.1 ms to run.
const batchArgs, batchBytes = 768, 64 << 10

// A batch puts commands together, and has them applied whenever there are enough. Its first error sticks.
type batch struct {
	apply    func([]aof.Command) error
	err      error
	commands []aof.Command
	args     [][]byte
	bytes    []byte
	first    int // argument of the command that is being put together
}

// begin ends the last command, and starts another.
func (b *batch) begin(name string, key []byte) *batch {
	if b.end(); b.isFull() {
		b.flush()
	}
	return b.word(name).arg(key)
}

// extend goes on with the last command if that is open and has room, and otherwise begins one.
func (b *batch) extend(name string, key []byte) *batch {
	if b.first == len(b.args) || b.isFull() {
		return b.begin(name, key)
	}
	return b
}

func (b *batch) end() {
	if b.first < len(b.args) {
		b.commands = append(b.commands, aof.Command{Args: b.args[b.first:len(b.args):len(b.args)], Whole: int64(len(b.commands))})
		b.first = len(b.args)
	}
}

func (b *batch) isFull() bool { return len(b.args) >= batchArgs || len(b.bytes) >= batchBytes }

func (b *batch) flush() {
	if b.end(); b.err == nil {
		b.err = b.apply(b.commands)
	}
	b.commands, b.args, b.bytes, b.first = b.commands[:0], b.args[:0], b.bytes[:0], 0
}

// take makes an argument of what has been appended to the bytes.
func (b *batch) take(grown []byte) *batch {
	b.args, b.bytes = append(b.args, grown[len(b.bytes):len(grown):len(grown)]), grown
	return b
}

func (b *batch) arg(s []byte) *batch  { return b.take(append(b.bytes, s...)) }
func (b *batch) word(s string) *batch { return b.take(append(b.bytes, s...)) }
func (b *batch) int(n int64) *batch   { return b.take(strconv.AppendInt(b.bytes, n, 10)) }

func (b *batch) id(id entryID) *batch {
	return b.take(strconv.AppendUint(append(strconv.AppendUint(b.bytes, id.ms, 10), '-'), id.seq, 10))
}
