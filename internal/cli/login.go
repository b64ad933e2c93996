package cli

import (
	"errors"
	"fmt"
	"io"
	"os"

	"golang.org/x/term"
)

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
