//go:build linux

package load

import (
	"bytes"
	"fmt"

	"golang.org/x/sys/unix"
)

// An Audience is connections that subscribe to a channel in RESP3. Every command
// of its workload must send each of them the same message, and a run waits for them all.
type Audience struct {
	Size             int
	Channel, Payload string // each a word without quotes
}

// Publish returns the step that reaches the audience.
func (a Audience) Publish() Step {
	return Step{Command: "PUBLISH " + a.Channel + " " + a.Payload, Reply: fmt.Sprint(":", a.Size)}
}

// listeners check what an audience receives.
type listeners struct {
	fds      []int
	offsets  []int  // of each, within a message
	stream   []byte // enough messages for one read, from any offset
	size     int    // of a message
	received int    // bytes, by all, in this run
}

func newListeners(a Audience) listeners {
	message := fmt.Appendf(nil, ">3\r\n$7\r\nmessage\r\n$%d\r\n%s\r\n$%d\r\n%s\r\n", len(a.Channel), a.Channel, len(a.Payload), a.Payload)
	return listeners{offsets: make([]int, a.Size), stream: bytes.Repeat(message, transferSize/len(message)+2), size: len(message)}
}

// subscribe opens the audience's connections, which are numbered after the others.
func (g *Generator) subscribe(network, addr string, a Audience) error {
	for i := range a.Size {
		fd, err := dial(network, addr, helloRESP3+"SUBSCRIBE "+a.Channel+"\r\n")
		if err != nil {
			return err
		}
		g.audience.fds = append(g.audience.fds, fd)
		if err := g.watch(unix.EPOLL_CTL_ADD, &conn{fd: fd, index: int32(len(g.conns) + i)}); err != nil {
			return err
		}
	}
	return nil
}

// listen reads once for a member of the audience.
func (g *Generator) listen(member int) error {
	l := &g.audience
	data, err := g.read(l.fds[member])
	if want := l.stream[l.offsets[member]:][:len(data)]; !bytes.Equal(data, want) {
		return fmt.Errorf("wrong message: %w", mismatch(data, want))
	}
	l.offsets[member] = (l.offsets[member] + len(data)) % l.size
	l.received += len(data)
	return err
}

// lacks reports whether the messages of so many commands have yet to arrive.
func (l *listeners) lacks(commands int) bool { return l.received < commands*len(l.fds)*l.size }
