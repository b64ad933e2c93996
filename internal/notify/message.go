package notify

import (
	"bytes"
	"strconv"
)

// publish sends a notice on each kind of channel that its flags ask for.
func (l *Log) publish(n *notice, send func(channel, payload []byte)) {
	key, event := l.at(n.key), n.event.name()
	if n.flags&byKey != 0 {
		l.start("__keyspace@", n.db)
		l.channel, l.payload = append(l.channel, key...), append(l.payload, event...)
		send(l.channel, l.payload)
	}
	if n.flags&byEvent != 0 {
		l.start("__keyevent@", n.db)
		l.channel = append(l.channel, event...)
		send(l.channel, key)
	}
	if n.fields.to > n.fields.from {
		l.publishFields(n, send)
	}
}

func (l *Log) publishFields(n *notice, send func(channel, payload []byte)) {
	key, event, fields := l.at(n.key), n.event.name(), l.fields[n.fields.from:n.fields.to]
	if n.flags&fieldsByKey != 0 {
		l.start("__subkeyspace@", n.db)
		l.channel, l.payload = append(l.channel, key...), append(append(l.payload, event...), '|')
		l.listFields(fields)
		send(l.channel, l.payload)
	}
	if n.flags&fieldsByEvent != 0 {
		l.start("__subkeyevent@", n.db)
		l.channel, l.payload = append(l.channel, event...), append(appendCounted(l.payload, key), '|')
		l.listFields(fields)
		send(l.channel, l.payload)
	}
	// A newline parts the key from the field, so one within the key would pass it off as another.
	if n.flags&byField != 0 && bytes.IndexByte(key, '\n') < 0 {
		l.start("__subkeyspaceitem@", n.db)
		l.channel, l.payload = append(append(l.channel, key...), '\n'), append(l.payload, event...)
		stem := len(l.channel)
		for _, field := range fields {
			l.channel = append(l.channel[:stem], l.at(field)...)
			send(l.channel, l.payload)
		}
	}
	if n.flags&fieldsByBoth != 0 {
		l.start("__subkeyspaceevent@", n.db)
		l.channel = append(append(append(l.channel, event...), '|'), key...)
		l.listFields(fields)
		send(l.channel, l.payload)
	}
}

// start begins a message, as far as its channel's colon.
func (l *Log) start(prefix string, db int) {
	l.channel = append(strconv.AppendInt(append(l.channel[:0], prefix...), int64(db), 10), "__:"...)
	l.payload = l.payload[:0]
}

func (l *Log) listFields(fields []span) {
	for i, field := range fields {
		if i > 0 {
			l.payload = append(l.payload, ',')
		}
		l.payload = appendCounted(l.payload, l.at(field))
	}
}

func appendCounted(text, name []byte) []byte {
	return append(append(strconv.AppendInt(text, int64(len(name)), 10), ':'), name...)
}
