// Package cli is "sorrel cli": a client for people and shell scripts, with the
// options, output and exit statuses of redis-cli.
//
// A [client] has one connection, and remembers what commands have made of it, so
// that another can take its place. It sends a command again only when a redirect
// says that it did not run. All else is a way to feed it commands: from the
// arguments, from lines of input, or from one of the tools, such as --scan.
//
// One goroutine does all the printing. Reads run beside it, one at a time, so
// that it can wait for a reply, a key and Ctrl-C at once.
package cli

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/term"

	"github.com/sorrel-db/sorrel/internal/pace"
	"github.com/sorrel-db/sorrel/internal/version"
)

// Main runs the client on the process's own streams, and returns its exit status.
func Main(args []string) int {
	return run(args, process{os.Stdin, os.Stdout, os.Stderr, os.Getenv})
}

// A process is what the client has from the system.
type process struct {
	stdin          io.Reader
	stdout, stderr io.Writer
	getenv         func(string) string
}

func isTerminal(stream any) bool {
	file, ok := stream.(*os.File)
	return ok && term.IsTerminal(int(file.Fd()))
}

// A failure is an error in the words that redis-cli has for it. An empty one has been reported already.
type failure string

func (f failure) Error() string { return string(f) }

func failf(format string, args ...any) error { return failure(fmt.Sprintf(format, args...)) }

func run(args []string, sys process) (status int) {
	opts, err := parseOptions(args, sys)
	c := newClient(opts, sys)
	defer c.hangUp()
	if err == nil {
		err = c.start()
	}
	if err == nil {
		err = c.out.err
	}
	if err != nil {
		c.report(err)
		return 1
	}
	return 0
}

func (c *client) report(err error) {
	if text := err.Error(); text != "" {
		c.log.print(text + "\n")
	}
}

func (c *client) start() (err error) {
	switch c.opts.tool {
	case "--help":
		c.out.print(usage)
		return nil
	case "--version":
		c.out.printf("sorrel-cli %s (redis-cli %s)\n", version.Sorrel, version.Redis)
		return nil
	}
	if err := c.readLogin(); err != nil {
		return err
	}
	if c.tls, err = c.opts.loadTLS(); err != nil {
		return err
	}
	switch c.opts.tool {
	case "--scan":
		return c.listKeys()
	case "--bigkeys":
		return c.findBigKeys()
	case "--pipe":
		return c.pipe()
	case "--rdb":
		return c.fetchSnapshot()
	case "--latency":
		return c.watchLatency()
	case "--stat":
		return c.watchStats()
	case "--eval":
		return c.eval()
	}
	if len(c.opts.command) == 0 && !c.opts.lastFromInput && c.opts.inputTag == "" {
		return c.converse()
	}
	return c.runOnce(c.opts.command)
}

func (c *client) readLogin() error {
	password, given := c.opts.password, c.opts.hasPassword
	if given && !c.opts.quietLogin {
		c.log.print("Warning: Using a password with '-a' or '-u' option on the command line interface may not be safe.\n")
	}
	if c.opts.askPassword {
		var err error
		if password, err = c.askPassword(); err != nil {
			return fmt.Errorf("reading the password: %w", err)
		}
	} else if !given {
		if password = c.getenv("REDISCLI_AUTH"); password == "" {
			return nil
		}
	}
	if c.login = []string{password}; c.opts.user != "" {
		c.login = []string{c.opts.user, password}
	}
	return nil
}

func (c *client) askPassword() (string, error) {
	if !isTerminal(c.stdin) {
		c.skipByteOrderMark()
		return c.readLine()
	}
	// Ctrl-C is read as a key, since as a signal it would leave the terminal without its echo.
	fd := int(os.Stdin.Fd())
	before, err := term.MakeRaw(fd)
	if err != nil {
		return "", err
	}
	password, err := term.NewTerminal(struct {
		io.Reader
		io.Writer
	}{c.stdin, c.stderr}, "").ReadPassword("Please input password: ")
	return password, errors.Join(err, term.Restore(fd, before))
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

// runOnce runs the command that the arguments give.
func (c *client) runOnce(args []string) error {
	args, err := c.completeArgs(slices.Clone(args))
	if err != nil {
		return err
	}
	if isHelp(args) {
		c.help(args[1:])
		return nil
	}
	if err := c.repeat(args, c.opts.repeat); err != nil {
		return err
	}
	for len(c.subscriptions) > 0 {
		if err := c.showNext(); err != nil {
			return err
		}
	}
	return nil
}

// completeArgs applies --quoted-input, -x and -X.
func (c *client) completeArgs(args []string) ([]string, error) {
	if c.opts.quotedInput {
		for i, arg := range args {
			unquoted, err := splitLine(arg)
			if err != nil || len(unquoted) != 1 {
				c.out.print("Invalid quoted string\n")
				return nil, failure("")
			}
			args[i] = unquoted[0]
		}
	}
	at := len(args)
	switch {
	case c.opts.lastFromInput:
		args = append(args, "")
	case c.opts.inputTag == "":
		return args, nil
	default:
		if at = slices.Index(args, c.opts.inputTag); at < 0 {
			return nil, failure("Using -X option but stdin tag not match.")
		}
	}
	input, err := io.ReadAll(c.input)
	args[at] = string(input)
	return args, err
}

// repeat runs a command so many times, or for ever if that is negative.
func (c *client) repeat(args []string, times int) error {
	for done := 0; done != times; done++ {
		if done > 0 && c.opts.interval > 0 {
			pace.Sleep(c.ctx, c.opts.interval)
		}
		if err := c.execute(args); err != nil {
			return err
		}
	}
	return nil
}

// eval runs a file of Lua. A comma among the arguments ends the keys.
func (c *client) eval() error {
	script, err := os.ReadFile(c.opts.file)
	if err != nil {
		return failf("Can't open file '%s': %s", c.opts.file, reason(err))
	}
	keys, rest := c.opts.command, []string(nil)
	if comma := slices.Index(keys, ","); comma >= 0 {
		keys, rest = keys[:comma], keys[comma+1:]
	}
	script = bytes.TrimPrefix(script, []byte(byteOrderMark))
	return c.runOnce(slices.Concat([]string{"EVAL", string(script), strconv.Itoa(len(keys))}, keys, rest))
}
