//go:build linux

package load

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"net"
	"strings"
	"syscall"
	"time"
	"unsafe"

	"golang.org/x/sys/unix"
)

// patience is how long a server may stay silent before the run fails.
const patience = time.Minute

const helloRESP3 = "HELLO 3\r\n"

var (
	errSilent = fmt.Errorf("no reply for %v", patience)
	errClosed = errors.New("the server closed the connection")
)

// dial returns a connected socket that the server has accepted, after any inline
// commands in the greeting, and that the Go runtime does not poll.
func dial(network, addr, greeting string) (fd int, err error) {
	conn, err := net.DialTimeout(network, addr, patience)
	if err != nil {
		return -1, err
	}
	defer func() { _ = conn.Close() }() // the duplicate keeps the socket open
	if err := greet(conn, greeting); err != nil {
		return -1, err
	}
	raw, err := conn.(syscall.Conn).SyscallConn()
	if err != nil {
		return -1, err
	}
	var dupErr error
	err = raw.Control(func(original uintptr) {
		fd, dupErr = unix.FcntlInt(original, unix.F_DUPFD_CLOEXEC, 0)
	})
	return fd, errors.Join(err, dupErr)
}

func greet(conn net.Conn, greeting string) error {
	if err := conn.SetDeadline(time.Now().Add(patience)); err != nil {
		return err
	}
	if _, err := io.WriteString(conn, greeting+"PING\r\n"); err != nil {
		return err
	}
	lines := bufio.NewReader(conn)
	for {
		line, err := lines.ReadString('\n')
		switch {
		case err != nil:
			return err
		case strings.HasPrefix(line, "-"):
			return fmt.Errorf("greeting refused: %q", line)
		case line == "+PONG\r\n":
			return nil
		}
	}
}

// transfer calls sendto or recvfrom, which cost less than write and read. It
// cannot block, and so need not tell the Go scheduler.
func transfer(call uintptr, fd int, data []byte) (int, syscall.Errno) {
	n, _, errno := unix.RawSyscall6(call, uintptr(fd), uintptr(unsafe.Pointer(&data[0])), uintptr(len(data)),
		unix.MSG_DONTWAIT|unix.MSG_NOSIGNAL, 0, 0)
	return int(n), errno
}
