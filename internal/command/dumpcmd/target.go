package dumpcmd

import (
	"bufio"
	"context"
	"crypto/tls"
	"fmt"
	"net"
	"slices"
	"strings"
	"time"

	"github.com/sorrel-db/sorrel/internal/config"
	"github.com/sorrel-db/sorrel/internal/resp"
	"github.com/sorrel-db/sorrel/internal/tlsconfig"
)

const (
	errConnecting = resp.Error("IOERR error or timeout connecting to the client")
	errWriting    = resp.Error("IOERR error or timeout writing to target instance")
	errReading    = resp.Error("IOERR error or timeout reading to target instance")
	targetRefused = "ERR Target instance replied with error: "

	// stride is how much must be sent within each timeout, and the longest reply.
	stride = 64 << 10
)

// A target is the server that MIGRATE sends keys to. Its timeout is for each step, not for the whole.
type target struct {
	conn    net.Conn
	timeout time.Duration
	in      *bufio.Reader
	out     *bufio.Writer // it keeps its first error, for receive
	broken  error
	inDoubt bool // a request may have taken effect without being acknowledged
	unwatch func() bool
}

func dialTarget(ctx context.Context, cfg *config.Config, addr string, timeout time.Duration) (*target, error) {
	var secure *tls.Config
	if cfg.Cluster.TLS {
		var err error
		if secure, err = tlsconfig.LoadClient(cfg); err != nil {
			return nil, resp.Errorf("ERR MIGRATE cannot use TLS, which tls-cluster asks for: %v", err)
		}
	}
	conn, err := tlsconfig.Dial(ctx, &net.Dialer{Timeout: timeout}, "tcp", addr, secure)
	if err != nil {
		return nil, errConnecting
	}
	t := &target{conn: conn, timeout: timeout, in: bufio.NewReaderSize(conn, stride)}
	t.out, t.unwatch = bufio.NewWriterSize(t, stride), context.AfterFunc(ctx, func() { _ = conn.Close() })
	return t, nil
}

func (t *target) close() {
	t.unwatch()
	_ = t.conn.Close() // every reply that counts has been read
}

// Write implements [io.Writer].
func (t *target) Write(b []byte) (written int, err error) {
	for piece := range slices.Chunk(b, stride) {
		if err := t.conn.SetWriteDeadline(time.Now().Add(t.timeout)); err != nil {
			return written, err
		}
		n, err := t.conn.Write(piece)
		if written += n; err != nil {
			return written, err
		}
	}
	return written, nil
}

func (t *target) send(name string, args ...[]byte) {
	_, _ = fmt.Fprintf(t.out, "*%d\r\n$%d\r\n%s\r\n", 1+len(args), len(name), name)
	for _, arg := range args {
		_, _ = fmt.Fprintf(t.out, "$%d\r\n", len(arg))
		_, _ = t.out.Write(arg)
		_, _ = t.out.WriteString("\r\n")
	}
}

// receive returns nil if the next reply is OK. Nothing else counts as an acknowledgement.
func (t *target) receive() error {
	if t.broken == nil && t.out.Flush() != nil {
		t.broken, t.inDoubt = errWriting, true
	}
	if t.broken != nil {
		return t.broken
	}
	_ = t.conn.SetReadDeadline(time.Now().Add(t.timeout)) // if it fails, so does the read
	switch reply, err := resp.ReadReply(t.in, stride); {
	case err == nil && reply.Kind == resp.KindStatus && reply.Text == "OK":
		return nil
	case err == nil && reply.Kind == resp.KindError:
		t.inDoubt = t.inDoubt || strings.HasPrefix(reply.Text, "MISCONF") // a disk may fail after the command has run
		return resp.Errorf(targetRefused+"%s", reply.Text)
	}
	t.broken, t.inDoubt = errReading, true
	return t.broken
}

func (t *target) ask(name string, args ...[]byte) error {
	t.send(name, args...)
	return t.receive()
}
