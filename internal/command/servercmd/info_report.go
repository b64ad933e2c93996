package servercmd

import (
	"strconv"
	"time"

	"github.com/sorrel-db/sorrel/internal/command"
	"github.com/sorrel-db/sorrel/internal/num"
	"github.com/sorrel-db/sorrel/internal/resp"
)

// A report is a reply to INFO in the making. It does without fmt, which would take most of the command's time.
//
// A line is either written whole, or in pieces: r.put("db").int(0).put(":keys=").int(7).end().
type report struct {
	*command.Call
	text []byte
}

// put writes text that has no line end.
func (r *report) put(text string) *report {
	r.text = append(r.text, text...)
	return r
}

// quote writes any text.
func (r *report) quote(text string) *report { return r.put(resp.OneLine(text)) }

func (r *report) int(n int64) *report {
	r.text = num.AppendInt(r.text, n)
	return r
}

// fixed writes a number with so many digits after the point.
func (r *report) fixed(f float64, places int) *report {
	r.text = strconv.AppendFloat(r.text, f, 'f', places, 64)
	return r
}

func (r *report) end() { r.text = append(r.text, '\r', '\n') }

func (r *report) name(name string) *report {
	r.text = append(append(r.text, name...), ':')
	return r
}

func (r *report) field(name, value string)       { r.name(name).quote(value).end() }
func (r *report) number(name string, n int64)    { r.name(name).int(n).end() }
func (r *report) count(name string, n int)       { r.number(name, int64(n)) }
func (r *report) decimal(name string, f float64) { r.name(name).fixed(f, 2).end() }

func (r *report) seconds(name string, d time.Duration) { r.number(name, int64(d/time.Second)) }

func (r *report) flag(name string, set bool) {
	if set {
		r.number(name, 1)
	} else {
		r.number(name, 0)
	}
}

// size writes a number of bytes twice: for programs, and rounded as Redis does for people.
func (r *report) size(name string, bytes int64) {
	r.number(name, bytes)
	r.put(name).name("_human")
	if bytes < 1024 {
		r.int(bytes).put("B").end()
		return
	}
	scaled, units := float64(bytes)/1024, "KMGTPE"
	for scaled >= 1024 {
		scaled, units = scaled/1024, units[1:]
	}
	r.fixed(scaled, 2).put(units[:1]).end()
}
