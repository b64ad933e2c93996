package cli

import (
	"bytes"
	"io"
	"os"
	"slices"
	"strconv"

	"github.com/sorrel-db/sorrel/internal/pace"
)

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
