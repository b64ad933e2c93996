package journal

import (
	"github.com/sorrel-db/sorrel/internal/buffer"
	"github.com/sorrel-db/sorrel/internal/resp"
)

// anyDB is the selected database before the first SELECT.
const anyDB = -1

// A Record gathers the effects of one transaction, outside the journal's lock.
type Record struct {
	out             resp.Writer
	commands        int
	firstDB, lastDB int
}

// NewRecord returns an empty record, which must be drained before it is dropped.
func NewRecord(pool *buffer.Pool) Record { return Record{out: resp.NewWriter(pool)} }

// Empty reports whether the record has no command.
func (r *Record) Empty() bool { return r.commands == 0 }

// Size returns the length of the commands in bytes.
func (r *Record) Size() int { return r.out.Len() }

// Reset drops the record's commands.
func (r *Record) Reset() {
	if !r.Empty() {
		r.Drain()
	}
}

// Drain is Reset, and gives back the memory that the record holds ready.
func (r *Record) Drain() {
	r.out.Truncate(0)
	r.commands = 0
}

// Command starts a command on a database. The caller adds exactly args arguments.
func (r *Record) Command(db int, name string, args int) {
	r.use(db)
	writeName(&r.out, name, args)
}

// Arg adds an argument.
func (r *Record) Arg(b []byte) { r.out.Bulk(b) }

// Word adds an argument that is a keyword.
func (r *Record) Word(s string) { r.out.BulkString(s) }

// Int adds an argument that is a number.
func (r *Record) Int(n int64) { r.out.BulkInt(n) }

// Request adds a whole command, as a client sent it.
func (r *Record) Request(db int, args [][]byte) {
	r.use(db)
	r.out.Array(len(args))
	for _, arg := range args {
		r.out.Bulk(arg)
	}
}

// Take moves another record's commands to the end of this one.
func (r *Record) Take(other *Record) {
	if other.Empty() {
		return
	}
	r.use(other.firstDB)
	r.out.Absorb(&other.out.Queue)
	r.commands, r.lastDB = r.commands-1+other.commands, other.lastDB
	other.commands = 0
}

func (r *Record) use(db int) {
	if r.Empty() {
		r.firstDB = db
	} else if db != r.lastDB {
		writeSelect(&r.out, db)
	}
	r.lastDB = db
	r.commands++
}

func writeName(w *resp.Writer, name string, args int) {
	w.Array(1 + args)
	w.BulkString(name)
}

func writeSelect(w *resp.Writer, db int) {
	writeName(w, "SELECT", 1)
	w.BulkInt(int64(db))
}
