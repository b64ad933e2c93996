package bus

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"math"

	"github.com/sorrel-db/sorrel/internal/pubsub"
)

// A frame is its kind, the length of its body in four bytes, and the body.
type frameKind uint8

const (
	greetingFrame frameKind = iota + 1
	pingFrame
	pongFrame
	controlFrame
	messageFrame
)

const (
	headerSize = 5
	// Only a node that has been let in can send more than a greeting.
	maxGreeting = 16 << 10
	maxControl  = 64 << 20
	maxMessage  = math.MaxUint32
)

var errMalformed = errors.New("a frame is malformed")

func appendHeader(b []byte, kind frameKind, size int) []byte {
	return binary.BigEndian.AppendUint32(append(b, byte(kind)), uint32(size))
}

func appendFrame(b []byte, kind frameKind, body []byte) []byte {
	return append(appendHeader(b, kind, len(body)), body...)
}

// readFrame takes memory only as the bytes come, whatever the header promises. The body is good until the buffer is used again.
func readFrame(in io.Reader, buffer *bytes.Buffer, limit int64) (frameKind, []byte, error) {
	buffer.Reset()
	if _, err := io.CopyN(buffer, in, headerSize); err != nil {
		return 0, nil, err
	}
	header := buffer.Next(headerSize)
	kind, size := frameKind(header[0]), int64(binary.BigEndian.Uint32(header[1:]))
	if size > limit {
		return 0, nil, fmt.Errorf("a frame of %d bytes is over the limit of %d", size, limit)
	}
	_, err := io.CopyN(buffer, in, size)
	return kind, buffer.Bytes(), err
}

// A Message is the frame of a published one, which is encoded once for all nodes.
type Message []byte

// The body of a message is its kind, the length of its channel in four bytes, the channel and the payload.
const messagePrefix = 5

// NewMessage copies its arguments.
func NewMessage(kind pubsub.Kind, channel, payload []byte) Message {
	size := messagePrefix + len(channel) + len(payload)
	m := appendHeader(make([]byte, 0, headerSize+size), messageFrame, size)
	m = binary.BigEndian.AppendUint32(append(m, byte(kind)), uint32(len(channel)))
	return append(append(m, channel...), payload...)
}

func parseMessage(body []byte) (kind pubsub.Kind, channel, payload []byte, err error) {
	if len(body) < messagePrefix {
		return 0, nil, nil, errMalformed
	}
	kind, size, rest := pubsub.Kind(body[0]), int64(binary.BigEndian.Uint32(body[1:])), body[messagePrefix:]
	if kind != pubsub.Channel && kind != pubsub.ShardChannel || size > int64(len(rest)) {
		return 0, nil, nil, errMalformed
	}
	return kind, rest[:size], rest[size:], nil
}
