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
	"fmt"
	"io"
	"os"

	"golang.org/x/term"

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
