package oracle

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/cockroachdb/datadriven"

	"github.com/sorrel-db/sorrel/internal/resptest"
)

const (
	// arrow ties each reply to the line that caused it.
	arrow             = " => "
	cursorPlaceholder = "{cursor}"
	// maxScanCalls turns a cursor that never returns to 0 into a failure.
	maxScanCalls = 100_000
)

// script is the state of one test file: its server and its named connections.
type script struct {
	t      *testing.T
	start  StartFunc
	server *Server // nil until the first block
	conns  map[string]*resptest.Conn
}

// execute runs one block and returns what belongs under its dashes.
func (s *script) execute(d *datadriven.TestData) (string, error) {
	var step func(line string, opts options) (answers []string, err error)
	switch d.Cmd {
	case "config":
		if s.server != nil || len(d.CmdArgs) > 0 {
			return "", errors.New("config must be the first block, and takes no options")
		}
		s.server = new(s.start(s.t, d.Input))
		return "", nil
	case "run":
		step = s.run
	case "raw":
		step = s.raw
	case "await":
		step = s.await
	case "scan":
		step = s.scan
	default:
		return "", fmt.Errorf("unknown block %q", d.Cmd)
	}
	opts, err := parseOptions(d.CmdArgs)
	if err != nil {
		return "", err
	}
	if err := s.prepare(opts); err != nil {
		return "", err
	}
	var output strings.Builder
	for _, line := range inputLines(d.Input) {
		answers, err := step(line, opts)
		if err != nil {
			return "", fmt.Errorf("%s: %w", line, err)
		}
		fmt.Fprintln(&output, strings.Join(slices.Insert(answers, 0, line), arrow))
	}
	return s.server.maskNodes(output.String()), nil
}

func (s *script) prepare(opts options) error {
	if s.server == nil {
		s.server = new(s.start(s.t, ""))
	}
	if opts.after > 0 {
		s.server.Advance(opts.after)
	}
	if opts.protocol == "" {
		return nil
	}
	_, err := s.ask(opts.conn, "HELLO", opts.protocol)
	return err
}

// run sends a line as one command.
func (s *script) run(line string, opts options) ([]string, error) {
	return s.exchange(line, opts, func(conn *resptest.Conn, args []string) { conn.Queue(args...) })
}

// raw sends the words of a line as they are, with no framing.
func (s *script) raw(line string, opts options) ([]string, error) {
	return s.exchange(line, opts, func(conn *resptest.Conn, parts []string) { conn.QueueRaw(strings.Join(parts, "")) })
}

func (s *script) exchange(line string, opts options, queue func(*resptest.Conn, []string)) ([]string, error) {
	words, err := s.expand(line)
	if err != nil {
		return nil, err
	}
	conn, err := s.conn(opts.conn)
	if err != nil {
		return nil, err
	}
	queue(conn, words)
	// A server that hung up part-way may have said why, so go on to read.
	if err := conn.Flush(); err != nil && !errors.Is(err, resptest.ErrClosed) {
		return nil, err
	}
	var answers []string
	for range opts.replies {
		reply, err := conn.Receive()
		if errors.Is(err, resptest.ErrClosed) {
			delete(s.conns, opts.conn)
			return append(answers, "(closed)"), nil
		}
		if err != nil {
			return nil, fmt.Errorf("after %q: %w", answers, err)
		}
		answers = append(answers, opts.show(reply))
	}
	for _, name := range opts.pushes {
		pushed, err := s.pushes(name, opts)
		if err != nil {
			return nil, err
		}
		answers = append(answers, pushed...)
	}
	if opts.hear != "" {
		heard, err := s.hear(opts.hear)
		return append(answers, heard), err
	}
	return answers, nil
}

// scan follows a cursor to its end. Only the set of elements is specified, so
// that is all it shows: not their order, their repeats or the size of a page.
func (s *script) scan(line string, opts options) ([]string, error) {
	found := resptest.Reply{Kind: resptest.Array}
	cursor := "0"
	for range maxScanCalls {
		args, err := s.expand(strings.Replace(line, cursorPlaceholder, cursor, 1))
		if err != nil {
			return nil, err
		}
		page, err := s.ask(opts.conn, args...)
		if err != nil {
			return nil, err
		}
		if page.Kind != resptest.Array || len(page.Elems) != 2 ||
			page.Elems[0].Kind != resptest.Bulk || page.Elems[1].Kind != resptest.Array {
			return nil, fmt.Errorf("want a cursor and a page, got %v", page)
		}
		found.Elems = append(found.Elems, page.Elems[1].Elems...)
		if cursor = page.Elems[0].Text; cursor == "0" {
			found.Elems = slices.CompactFunc(found.Sorted(1).Elems, resptest.Reply.Equal)
			return []string{opts.show(found)}, nil
		}
	}
	return nil, fmt.Errorf("no end after %d calls", maxScanCalls)
}

// conn returns the named connection, opening it if it is new or was seen to close.
func (s *script) conn(name string) (*resptest.Conn, error) {
	if conn, open := s.conns[name]; open {
		return conn, nil
	}
	conn, err := resptest.Dial("tcp", s.server.addrOf(name))
	if err != nil {
		return nil, err
	}
	s.t.Cleanup(func() { _ = conn.Close() })
	s.conns[name] = conn
	return conn, nil
}

// ask runs a command that must succeed and whose reply is not recorded.
func (s *script) ask(connName string, args ...string) (resptest.Reply, error) {
	conn, err := s.conn(connName)
	if err != nil {
		return resptest.Reply{}, err
	}
	reply, err := conn.Do(args...)
	if err == nil && reply.Kind == resptest.Error {
		err = errors.New(reply.Text)
	}
	if err != nil {
		return resptest.Reply{}, fmt.Errorf("%q on connection %s: %w", args, connName, err)
	}
	return reply, nil
}

// checkAllRead fails if the server sent a reply, or closed a connection, that
// no block accounted for. RESET is answered in every state of a connection.
func (s *script) checkAllRead() error {
	for name := range s.conns {
		reply, err := s.ask(name, "RESET")
		if err != nil {
			return fmt.Errorf("at the end of the file: %w", err)
		}
		if reply.Text != "RESET" {
			return fmt.Errorf("connection %s has an unread reply: %v", name, reply)
		}
	}
	return nil
}
