package cli

import (
	"cmp"
	"errors"
	"io"
	"strconv"
	"strings"
	"time"

	"github.com/sorrel-db/sorrel/internal/words"
)

const (
	byteOrderMark = "\ufeff"
	// slowCommand is the time from which a command's is shown.
	slowCommand = 500 * time.Millisecond

	errTransactionLost = failure("The transaction was lost with the connection, so no more commands are sent.")
)

var errQuit = errors.New("quit")

// converse runs a command from each line of input.
func (c *client) converse() error {
	c.chatty = true
	var err error
	if isTerminal(c.stdin) && isTerminal(c.stdout) {
		err = c.interact()
	} else {
		err = c.runScript()
	}
	if errors.Is(err, errQuit) || errors.Is(err, io.EOF) {
		return nil
	}
	return err
}

// runScript goes on after an error, unless the lines that follow would run in the wrong database or outside their transaction.
func (c *client) runScript() error {
	err := c.connect()
	for first, inTransaction := true, false; c.out.err == nil; first = false {
		if _, wrongPlace := errors.AsType[setupError](err); wrongPlace || errors.Is(err, errQuit) {
			return err
		}
		if err != nil {
			if c.report(err); inTransaction && c.conn == nil {
				return errTransactionLost
			}
		}
		inTransaction = c.inTransaction()
		var line string
		if line, err = c.awaitLine(); err != nil {
			return err
		}
		if first {
			line = strings.TrimPrefix(line, byteOrderMark)
		}
		err = c.runLine(line)
	}
	return c.out.err
}

// skipByteOrderMark waits for no more input than could be the start of one, since a first line may be short.
func (c *client) skipByteOrderMark() {
	if char, _, err := c.input.ReadRune(); err == nil && string(char) != byteOrderMark {
		_ = c.input.UnreadRune() // it has just been read
	}
}

// readLine returns a line of input without its end, which the last may lack.
func (c *client) readLine() (string, error) {
	line, err := c.input.ReadString('\n')
	if line != "" && errors.Is(err, io.EOF) {
		err = nil
	}
	return strings.TrimRight(line, "\r\n"), err
}

// awaitLine reads a line of input. Meanwhile it prints the messages of any subscriptions.
func (c *client) awaitLine() (string, error) {
	if len(c.subscriptions) == 0 {
		return c.readLine()
	}
	var line string
	var err error
	read := make(chan struct{})
	go func() {
		defer close(read)
		line, err = c.readLine()
	}()
	for {
		select {
		case <-read:
			return line, err
		case got := <-c.conn.next():
			if lost := c.showArrival(got); lost != nil {
				return "", lost
			}
		}
	}
}

func (c *client) showArrival(got arrival) error {
	reply, err := c.accept(got)
	if err == nil {
		c.showUnasked(reply)
	}
	return cmp.Or(err, c.out.err)
}

func splitLine(line string) (args []string, err error) {
	split, err := words.Split([]byte(line))
	if err != nil || strings.ContainsRune(line, 0) { // Split would drop what follows a NUL
		return nil, failure("Invalid argument(s)")
	}
	for _, word := range split {
		args = append(args, string(word))
	}
	return args, nil
}

// parseLine splits a line into a command, and the count that may come before it.
func parseLine(line string) (args []string, times int, err error) {
	if args, err = splitLine(line); len(args) < 2 {
		return args, 1, err
	}
	switch times, err := strconv.Atoi(args[0]); {
	case errors.Is(err, strconv.ErrSyntax):
		return args, 1, nil
	case err != nil || times <= 0:
		return nil, 0, failure("Invalid redis-cli repeat command option value.")
	default:
		return args[1:], times, nil
	}
}

func (c *client) runLine(line string) error {
	args, times, err := parseLine(line)
	switch {
	case err != nil:
		c.out.printf("%s\n", err)
		return c.out.err
	case len(args) == 0:
		return nil
	case is(args, "quit", "exit"):
		return errQuit
	case isHelp(args):
		c.help(args[1:])
		return nil
	case is(args, "clear") && len(args) == 1:
		c.out.steer(clearScreen)
		return nil
	case is(args, "connect") && len(args) == 3:
		return c.moveTo(args[1], args[2])
	}
	began := time.Now()
	err = c.repeat(args, times)
	if took := time.Since(began); err == nil && took >= slowCommand && c.opts.style.format == formatted {
		c.out.printf("(%.2fs)\n", took.Seconds())
	}
	return err
}

func (c *client) moveTo(host, port string) error {
	to := address{host: host}
	if err := to.setPort(port); err != nil {
		return err
	}
	c.hangUp()
	c.server = to
	return c.connect()
}
