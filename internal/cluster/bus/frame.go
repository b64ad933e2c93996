package bus

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"math"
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
	maxMessage  = math.MaxInt32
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

func messageSize(channel, payload []byte) int { return 4 + len(channel) + len(payload) }

func appendMessage(b, channel, payload []byte) []byte {
	b = appendHeader(b, messageFrame, messageSize(channel, payload))
	b = binary.BigEndian.AppendUint32(b, uint32(len(channel)))
	return append(append(b, channel...), payload...)
}

func parseMessage(body []byte) (channel, payload []byte, err error) {
	if len(body) < 4 || int64(binary.BigEndian.Uint32(body)) > int64(len(body)-4) {
		return nil, nil, errMalformed
	}
	end := 4 + int(binary.BigEndian.Uint32(body))
	return body[4:end], body[end:], nil
}
