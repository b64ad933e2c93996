package notify

import (
	"bytes"
	"slices"
)

// maxSpare is the most that an empty Log keeps of each of its buffers, in elements.
const maxSpare = 4 << 10

// A Key is a name in a database.
type Key struct {
	DB   int
	Name []byte
}

// A Log holds events in order, command by command, until they are published.
// It copies the names that it is given. The zero value is empty.
type Log struct {
	notices []notice
	fields  []span
	text    []byte
	// The notices before published are done with, and those from sealed on are the running command's.
	published, sealed int

	channel, payload []byte
}

// A notice is an event that has happened. One that its flags do not select is
// kept too, since it marks the place for those that follow from it.
type notice struct {
	event  Event
	flags  Flags // as they were then
	db     int
	key    span // of text
	fields span // of fields
	isLast bool // of its command
}

type span struct{ from, to int }

// Add records an event.
func (l *Log) Add(flags Flags, e Event, k Key) {
	l.notices = append(l.notices, l.newNotice(flags, e, k))
}

// AddField records an event of one field. Those that follow one another in a command make one event.
func (l *Log) AddField(flags Flags, e Event, k Key, field []byte) {
	if last := len(l.notices) - 1; last < l.sealed || l.notices[last].event != e || !l.isOf(&l.notices[last], k) {
		l.Add(flags, e, k)
	}
	if n := &l.notices[len(l.notices)-1]; n.flags&fieldChannels != 0 {
		l.fields = append(l.fields, l.keep(field))
		n.fields.to++
	}
}

// AddBefore records an event ahead of the first that the command's handler named for the key.
func (l *Log) AddBefore(flags Flags, e Event, k Key) {
	first, _ := l.named(k)
	l.notices = slices.Insert(l.notices, first, l.newNotice(flags, e, k))
}

// AddAfter records an event behind the last that the command's handler named for the key.
func (l *Log) AddAfter(flags Flags, e Event, k Key) {
	_, end := l.named(k)
	l.notices = slices.Insert(l.notices, end, l.newNotice(flags, e, k))
}

// named returns where the events that the handler named for a key start and end. If there are none, both are the log's end.
func (l *Log) named(k Key) (first, end int) {
	first, end = len(l.notices), len(l.notices)
	for i := l.sealed; i < len(l.notices); i++ {
		if n := &l.notices[i]; !n.event.isDerived() && l.isOf(n, k) {
			first, end = min(first, i), i+1
		}
	}
	return first, end
}

// Size returns about how much memory the events take.
func (l *Log) Size() int {
	const perNotice, perField = 64, 16
	return len(l.notices)*perNotice + len(l.fields)*perField + len(l.text)
}

// IsOpen reports whether there are events since the last Seal.
func (l *Log) IsOpen() bool { return len(l.notices) > l.sealed }

// Seal ends a command.
func (l *Log) Seal() {
	if l.IsOpen() {
		l.sealed = len(l.notices)
		l.notices[l.sealed-1].isLast = true
	}
}

// Publish must be called once for each command that has events. It lends the messages of the earliest to send.
func (l *Log) Publish(send func(channel, payload []byte)) {
	l.Seal()
	for isLast := false; !isLast; l.published++ {
		n := &l.notices[l.published]
		if isLast = n.isLast; n.flags.selects(n.event) {
			l.publish(n, send)
		}
	}
	if l.published == len(l.notices) {
		*l = Log{
			notices: emptied(l.notices), fields: emptied(l.fields), text: emptied(l.text),
			channel: emptied(l.channel), payload: emptied(l.payload),
		}
	}
}

func (l *Log) newNotice(flags Flags, e Event, k Key) notice {
	return notice{event: e, flags: flags, db: k.DB, key: l.keep(k.Name), fields: span{len(l.fields), len(l.fields)}}
}

func (l *Log) isOf(n *notice, k Key) bool { return n.db == k.DB && bytes.Equal(l.at(n.key), k.Name) }

func (l *Log) keep(name []byte) span {
	l.text = append(l.text, name...)
	return span{len(l.text) - len(name), len(l.text)}
}

func (l *Log) at(s span) []byte { return l.text[s.from:s.to] }

func emptied[T any](buffer []T) []T {
	if cap(buffer) > maxSpare {
		return nil
	}
	return buffer[:0]
}
