// Package resptest is a small RESP2 and RESP3 client for tests.
//
// It shares no code with the server, so that a mistake in the server's codec
// cannot hide behind the same mistake here. It is strict where ordinary
// clients forgive: a Reply keeps every distinction of the wire and malformed
// framing is an error, so equal replies were sent as equal bytes. Every read
// and write has a deadline, so a silent server fails a test and cannot hang it.
package resptest

import (
	"bufio"
	"errors"
	"fmt"
	"net"
	"os"
	"strconv"
	"time"
)

const defaultTimeout = 20 * time.Second

// ErrClosed reports that the server closed or reset the connection between replies.
var ErrClosed = errors.New("connection closed")

// Conn is a connection to a server. One goroutine may send while another
// receives. A timeout matches os.ErrDeadlineExceeded.
type Conn struct {
	socket *timedSocket
	in     *bufio.Reader
	queued []byte
}

// Dial connects to addr on network, which is "tcp" or "unix".
func Dial(network, addr string) (*Conn, error) {
	conn, err := net.DialTimeout(network, addr, defaultTimeout)
	if err != nil {
		return nil, err
	}
	socket := &timedSocket{Conn: conn, timeout: defaultTimeout}
	return &Conn{socket: socket, in: bufio.NewReaderSize(socket, 64<<10)}, nil
}

// SetTimeout bounds each later read and write. The default is 20 seconds.
func (c *Conn) SetTimeout(d time.Duration) { c.socket.timeout = d }

// LocalAddr returns the address by which the server knows this client.
func (c *Conn) LocalAddr() string { return c.socket.LocalAddr().String() }

// Close hangs up, dropping whatever is queued.
func (c *Conn) Close() error { return c.socket.Close() }

// Queue adds a command to those that the next Flush sends.
func (c *Conn) Queue(args ...string) {
	c.queueHeader(Array, len(args))
	for _, arg := range args {
		c.queueHeader(Bulk, len(arg))
		c.QueueRaw(arg)
		c.QueueRaw(crlf)
	}
}

// QueueRaw adds bytes, exactly as given, to those that the next Flush sends.
func (c *Conn) QueueRaw(data string) { c.queued = append(c.queued, data...) }

func (c *Conn) queueHeader(kind Kind, length int) {
	c.queued = strconv.AppendInt(append(c.queued, byte(kind)), int64(length), 10)
	c.QueueRaw(crlf)
}

// Flush sends everything queued in one write.
func (c *Conn) Flush() error {
	_, err := c.socket.Write(c.queued)
	c.queued = c.queued[:0]
	return asClosed(err)
}

// Receive reads one reply. An error reply is a Reply, not an error.
func (c *Conn) Receive() (Reply, error) {
	if _, err := c.in.Peek(1); err != nil {
		return Reply{}, asClosed(err)
	}
	return readReply(c.in, 0)
}

// Do sends one command, after any that are queued, and reads one reply.
func (c *Conn) Do(args ...string) (Reply, error) {
	c.Queue(args...)
	if err := c.Flush(); err != nil {
		return Reply{}, err
	}
	return c.Receive()
}

// Pipeline sends all the commands, then reads one reply for each. On an error
// it also returns the replies read so far.
func (c *Conn) Pipeline(commands [][]string) ([]Reply, error) {
	for _, args := range commands {
		c.Queue(args...)
	}
	if err := c.Flush(); err != nil {
		return nil, err
	}
	replies := make([]Reply, 0, len(commands))
	for range commands {
		reply, err := c.Receive()
		if err != nil {
			return replies, err
		}
		replies = append(replies, reply)
	}
	return replies, nil
}

// asClosed marks every failure of the socket but a timeout as ErrClosed.
// Whether a close arrives as an end of file, a reset or a broken pipe depends
// on the system, and on whether the server left input unread.
func asClosed(err error) error {
	if err == nil || errors.Is(err, os.ErrDeadlineExceeded) {
		return err
	}
	return fmt.Errorf("%w: %w", ErrClosed, err)
}

// timedSocket renews the deadline once per system call, not once per reply.
type timedSocket struct {
	net.Conn
	timeout time.Duration
}

func (s *timedSocket) Read(p []byte) (int, error) {
	if err := s.SetReadDeadline(time.Now().Add(s.timeout)); err != nil {
		return 0, err
	}
	return s.Conn.Read(p)
}

func (s *timedSocket) Write(p []byte) (int, error) {
	if err := s.SetWriteDeadline(time.Now().Add(s.timeout)); err != nil {
		return 0, err
	}
	return s.Conn.Write(p)
}
