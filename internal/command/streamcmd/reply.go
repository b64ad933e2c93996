package streamcmd

import (
	"github.com/sorrel-db/sorrel/internal/resp"
	"github.com/sorrel-db/sorrel/internal/value/stream"
)

// unlimited is a count that is never reached.
const unlimited = -1

// limitOf returns the count for a COUNT where 0 or less means all.
func limitOf(count int64) int64 {
	if count <= 0 {
		return unlimited
	}
	return count
}

func writeID(out *resp.Writer, id stream.ID) {
	var p stream.Printer
	out.Bulk(p.Text(id))
}

// An entryWriter replies with the entries that its reader finds.
type entryWriter struct {
	stream.Reader
	ids stream.Printer
}

// write writes the entry's ID and fields, in an array to which the caller adds extra elements.
func (w *entryWriter) write(out *resp.Writer, extra int) {
	out.Array(2 + extra)
	out.Bulk(w.ids.Text(w.ID))
	out.Array(2 * w.Fields)
	for range w.Fields {
		name, value := w.Field()
		out.Bulk(name)
		out.Bulk(value)
	}
}

// writeAll writes an array of the entries that are left, up to a limit.
func (w *entryWriter) writeAll(out *resp.Writer, limit int64) {
	start, n := out.Mark(), 0
	for ; int64(n) != limit && w.Next(); n++ {
		w.write(out, 0)
	}
	out.ArrayAt(start, n)
}

func writeIDs(out *resp.Writer, ids []stream.ID) {
	var p stream.Printer
	out.Array(len(ids))
	for _, id := range ids {
		out.Bulk(p.Text(id))
	}
}
