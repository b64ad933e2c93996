package cli

import (
	"bufio"
	"context"
	"crypto/tls"
	"errors"
	"io"
	"net"
	"strconv"
	"strings"
	"syscall"
	"time"

	"github.com/sorrel-db/sorrel/internal/resp"
	"github.com/sorrel-db/sorrel/internal/tlsconfig"
)

const (
	maxReply   = 4 << 30
	bufferSize = 64 << 10
)

// An address is a socket's path, or else a host and port.
type address struct {
	socket, host string
	port         int
}

func (a *address) setPort(s string) error {
	port, err := strconv.ParseUint(s, 10, 16)
	if err != nil {
		return failure("Invalid server port.")
	}
	a.port = int(port)
	return nil
}

func (a address) String() string {
	if a.socket != "" {
		return a.socket
	}
	return net.JoinHostPort(a.host, strconv.Itoa(a.port))
}

// A conn is a connection whose next reply can be awaited beside other events.
type conn struct {
	net.Conn
	in      *bufio.Reader
	reading chan arrival // nil unless a read is under way
}

type arrival struct {
	resp.Reply
	err error
}

func dial(ctx context.Context, to address, timeout time.Duration, secure *tls.Config) (*conn, error) {
	network := "tcp"
	if to.socket != "" {
		network = "unix"
	}
	c, err := tlsconfig.Dial(ctx, &net.Dialer{Timeout: timeout}, network, to.String(), secure)
	if err != nil {
		return nil, failf("Could not connect to Redis at %s: %s", to, reason(err))
	}
	return &conn{Conn: c, in: bufio.NewReaderSize(c, bufferSize)}, nil
}

// next returns the channel that the next reply comes on. Whoever receives it passes it to [client.accept].
func (c *conn) next() <-chan arrival {
	if c.reading == nil {
		c.reading = make(chan arrival, 1)
		go func(done chan<- arrival) {
			reply, err := resp.ReadReply(c.in, maxReply)
			done <- arrival{reply, err}
		}(c.reading)
	}
	return c.reading
}

const serverClosed = "Server closed the connection"

// reason words an error of the system as the C library does.
func reason(err error) string {
	if errno, ok := errors.AsType[syscall.Errno](err); ok {
		text := errno.Error()
		return strings.ToUpper(text[:1]) + text[1:]
	}
	if netErr, ok := errors.AsType[net.Error](err); ok && netErr.Timeout() {
		return "Connection timed out"
	}
	if errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) {
		return serverClosed
	}
	return err.Error()
}
