package request

import (
	"bufio"
	"bytes"
	"fmt"
	"io"
	"net"
	"slices"
	"strconv"
	"time"
)

const (
	// endMark is echoed by a PING after each batch, since a command may have any number of replies.
	endMark    = "end-of-batch"
	readBuffer = 256 << 10
	maxString  = 512 << 20
	patience   = time.Minute
)

// A Conn sends batches, one at a time. After an error, it can only be closed.
type Conn struct {
	net.Conn
	in     *bufio.Reader
	text   []byte // of the last string or number read
	read   int
	marked bool
}

// NewConn takes over a connection.
func NewConn(conn net.Conn) *Conn {
	return &Conn{Conn: conn, in: bufio.NewReaderSize(conn, readBuffer)}
}

// A Tally describes the replies to a batch.
type Tally struct {
	Bytes int // sent and received
	// Hollow counts replies that hold nothing but nulls, empty strings and integers below 1.
	Hollow int
}

// Exchange sends a batch, empties it, and reads its replies. An error at any depth of one is returned.
func (c *Conn) Exchange(b *Batch) (Tally, error) { return c.exchange(b, func() {}) }

// Ask is Exchange, but returns the last string or number in the replies.
func (c *Conn) Ask(b *Batch) (string, error) {
	var last string
	_, err := c.exchange(b, func() { last = string(c.text) })
	return last, err
}

func (c *Conn) exchange(b *Batch, afterReply func()) (Tally, error) {
	defer b.Reset()
	tally := Tally{Bytes: len(b.bytes)}
	b.AddCommand("PING", endMark)
	if err := c.SetDeadline(time.Now().Add(patience)); err != nil {
		return tally, err
	}
	if _, err := c.Write(b.bytes); err != nil {
		return tally, err
	}
	for {
		c.read, c.marked = 0, false
		solid, err := c.readReply()
		if err != nil || c.marked {
			return tally, err
		}
		tally.Bytes += c.read
		if !solid {
			tally.Hollow++
		}
		afterReply()
	}
}

// readReply reports whether the reply is other than hollow.
func (c *Conn) readReply() (solid bool, err error) {
	line, err := c.in.ReadSlice('\n')
	if err != nil {
		return false, err
	}
	c.read += len(line)
	kind, text := line[0], bytes.TrimRight(line[1:], "\r\n")
	switch kind {
	case '-':
		return false, fmt.Errorf("the server replied: %s", text)
	case '_':
		return false, nil
	case '#':
		return string(text) == "t", nil
	case '+', ',', '(':
		c.text = append(c.text[:0], text...)
		return true, nil
	}
	n, err := strconv.Atoi(string(text))
	if err != nil {
		return false, fmt.Errorf("not a reply: %q", line)
	}
	switch kind {
	case ':':
		c.text = append(c.text[:0], text...)
		return n > 0, nil
	case '$', '=':
		return n > 0, c.readString(n)
	case '*', '~', '>':
		return c.readElements(n)
	case '%':
		return c.readElements(2 * n)
	}
	return false, fmt.Errorf("not a reply: %q", line)
}

func (c *Conn) readString(size int) error {
	if size < 0 {
		return nil
	}
	if size > maxString {
		return fmt.Errorf("a string of %d bytes is too long", size)
	}
	withEnd := size + len("\r\n")
	c.text = slices.Grow(c.text[:0], withEnd)[:size]
	_, err := io.ReadFull(c.in, c.text[:withEnd])
	c.read, c.marked = c.read+withEnd, string(c.text) == endMark
	return err
}

func (c *Conn) readElements(n int) (solid bool, err error) {
	for range n {
		one, err := c.readReply()
		if err != nil {
			return false, err
		}
		solid = solid || one
	}
	return solid, nil
}
