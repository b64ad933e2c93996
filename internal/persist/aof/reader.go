// Package aof reads and writes the commands of an append-only file.
//
// The file is the journal's bytes and nothing else, so Redis can read it, and a
// position in one is a position in the other. A [Reader] hands out whole
// transactions only, and tells a tail that a crash has torn from damage. A
// [Writer] is the journal's consumer: it decides when a reply may leave.
package aof

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"math"
	"slices"
	"strings"

	"github.com/sorrel-db/sorrel/internal/resp"
)

const (
	readSize = 256 << 10
	// batchSize is how many commands a batch has, unless its last transaction needs more.
	batchSize = 256
)

// A Command is one command of a file.
type Command struct {
	Args   [][]byte
	Offset int64 // where it starts
	Whole  int64 // where the last whole transaction before it ends
}

// A Flaw is the reason that a file cannot be read to its end.
type Flaw struct { //nolint:errname // it reads better without the suffix
	Whole  int64 // where the last whole transaction ends
	Offset int64 // where the command at fault starts
	Torn   bool  // nothing is wrong but that the file ends too soon
	Cause  string
}

func (f *Flaw) Error() string { return fmt.Sprintf("offset %d: %s", f.Offset, f.Cause) }

// A Reader reads commands. Its memory follows the longest transaction in the file, never a declared length.
type Reader struct {
	file   io.ReaderAt
	size   int64
	filled int64 // the size, less the zeros that a power cut can leave at the end

	window []byte // the file's bytes from whole on, as far as they have been read
	buffer []byte
	whole  int64
	parsed int // how much of the window was whole commands, when it was last parsed
	args   [][]byte
	batch  []Command
}

// NewReader returns a reader of the commands in a file from an offset on.
func NewReader(file *io.SectionReader, from int64) (*Reader, error) {
	r := &Reader{file: file, size: file.Size(), filled: file.Size(), whole: from}
	r.buffer = make([]byte, min(readSize, r.size-from))
	for r.filled > from {
		end := r.buffer[:min(int64(len(r.buffer)), r.filled-from)]
		if _, err := file.ReadAt(end, r.filled-int64(len(end))); err != nil {
			return nil, err
		}
		kept := len(bytes.TrimRight(end, "\x00"))
		if r.filled -= int64(len(end) - kept); kept > 0 {
			break
		}
	}
	return r, nil
}

// Offset returns where the commands that were handed out end.
func (r *Reader) Offset() int64 { return r.whole }

// Next returns the commands of some whole transactions, without MULTI and EXEC. They are
// valid until the next call. At the end the error is io.EOF, or a *[Flaw] if some of the file is left.
func (r *Reader) Next() ([]Command, error) {
	for {
		used, flaw := r.parse()
		r.window, r.whole = r.window[used:], r.whole+int64(used)
		switch {
		case len(r.batch) > 0:
			return r.batch, nil
		case used > 0:
		case flaw != nil:
			return nil, flaw
		case r.whole+int64(len(r.window)) < r.filled:
			if err := r.fill(); err != nil {
				return nil, err
			}
		case r.whole == r.size:
			return nil, io.EOF
		case r.overshoots():
			return nil, &Flaw{Whole: r.whole, Offset: r.whole + int64(r.parsed), Cause: "a length runs past the file's end, over other commands"}
		default:
			return nil, &Flaw{Whole: r.whole, Offset: r.whole, Torn: true, Cause: "the file ends within a command or transaction"}
		}
	}
}

// overshoots reports whether the unfinished command at the file's end itself ends with a whole one.
// A crash hardly ever leaves that, but a length that has been changed does.
func (r *Reader) overshoots() bool {
	const tries = 16 // the last command's own arguments may look like the start of one
	tail := r.window[r.parsed:]
	for i, before := 0, len(tail); i < tries; i++ {
		if before = bytes.LastIndex(tail[:before], []byte("\r\n*")); before < 0 {
			break
		}
		last := tail[before+2:]
		if _, size, _ := r.entry(last); size == len(last) {
			return true
		}
	}
	return false
}

// fill reads at least as much again as the window has, so that a long transaction is parsed in linear time.
func (r *Reader) fill() error {
	held := len(r.window)
	size := int(min(int64(max(2*held, readSize)), r.filled-r.whole))
	r.buffer = slices.Grow(append(r.buffer[:0], r.window...), size-held)[:size]
	r.window = r.buffer
	_, err := r.file.ReadAt(r.buffer[held:], r.whole+int64(held))
	return err
}

// parse makes a batch of the whole transactions at the start of the window, and returns their length.
func (r *Reader) parse() (used int, flaw *Flaw) {
	r.args, r.batch, r.parsed = r.args[:0], r.batch[:0], 0
	kept, inMulti := 0, false
	for at := 0; at < len(r.window) && kept < batchSize; {
		args, size, err := r.entry(r.window[at:])
		offset := r.whole + int64(at)
		switch multi, exec := isOnly(args, "MULTI"), isOnly(args, "EXEC"); {
		case multi && inMulti:
			err = errors.New("MULTI within a transaction")
		case exec && !inMulti:
			err = errors.New("EXEC without MULTI")
		case multi || exec:
			inMulti = multi
		case len(args) > 0:
			r.batch = append(r.batch, Command{args, offset, r.whole + int64(used)})
		}
		if err != nil {
			flaw = &Flaw{Whole: r.whole + int64(used), Offset: offset, Cause: err.Error()}
		}
		if err != nil || size == 0 {
			break
		}
		at += size
		if r.parsed = at; !inMulti {
			used, kept = at, len(r.batch)
		}
	}
	r.batch = r.batch[:kept]
	return used, flaw
}

// entry parses a command, or an annotation, which has no arguments. The size is 0 if it is unfinished.
func (r *Reader) entry(in []byte) (args [][]byte, size int, err error) {
	switch in[0] {
	case '#':
		return nil, bytes.IndexByte(in, '\n') + 1, nil
	case '*':
	default:
		return nil, 0, fmt.Errorf("expected a command, found %q", in[0])
	}
	var parser resp.Parser
	before := len(r.args)
	r.args, size, err = parser.Next(r.args, in, resp.Limits{MaxBulk: math.MaxUint32})
	switch args = r.args[before:]; {
	case err != nil:
		return nil, 0, errors.New(strings.TrimPrefix(err.Error(), "ERR "))
	case size > 0 && len(args) == 0:
		return nil, 0, errors.New("a command has no name")
	case size > 0 && !endsLines(in, args):
		return nil, 0, errors.New("a line of the command does not end where its length says")
	}
	return args, size, nil
}

// endsLines checks the line ends, which the protocol lets a client get wrong. In a file they are all that shows a changed length.
func endsLines(in []byte, args [][]byte) bool {
	at := 0
	line := func(length int) bool {
		at += length + 2
		return at <= len(in) && in[at-2] == '\r' && in[at-1] == '\n'
	}
	ok := line(headerLength(len(args)))
	for _, arg := range args {
		ok = ok && line(headerLength(len(arg))) && line(len(arg))
	}
	return ok
}

func headerLength(n int) int {
	length := 2
	for ; n >= 10; n /= 10 {
		length++
	}
	return length
}

func isOnly(args [][]byte, name string) bool {
	return len(args) == 1 && bytes.EqualFold(args[0], []byte(name))
}
