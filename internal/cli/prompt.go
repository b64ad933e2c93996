package cli

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"strings"
	"time"

	"github.com/peterh/liner"

	"github.com/sorrel-db/sorrel/internal/command/all"
)

// keyInterval is how often a subscriber looks for a key. A read could not be taken back from the line editor.
const keyInterval = 30 * time.Millisecond

// interact runs the commands that are typed at a terminal.
func (c *client) interact() error {
	commands := all.Commands()
	editor := liner.NewLiner()
	defer func() { _ = editor.Close() }() // it reports nothing
	if liner.TerminalSupported() {
		// Between a command and the prompt, Ctrl-C would end the process and leave the terminal without its echo.
		stray := make(chan os.Signal, 1)
		signal.Notify(stray, os.Interrupt)
		defer signal.Stop(stray)
	}
	editor.SetCtrlCAborts(true)
	editor.SetMultiLineMode(true)
	editor.SetTabCompletionStyle(liner.TabPrints)
	editor.SetCompleter(func(line string) []string { return complete(commands, line) })
	past := history{path: historyPath(c.getenv), commands: commands, log: c.log}
	for _, line := range past.load() {
		editor.AppendHistory(line)
	}

	c.interruptibly(c.connect)
	for c.out.err == nil {
		if c.conn != nil {
			c.conn.next() // to learn if the server hangs up meanwhile
		}
		line, err := editor.Prompt(c.prompt())
		if errors.Is(err, liner.ErrPromptAborted) {
			if len(c.subscriptions) == 0 {
				return nil
			}
			c.hangUp()
			c.interruptibly(c.connect)
			continue
		}
		if err != nil {
			c.out.print("\n")
			return err
		}
		if strings.TrimSpace(line) != "" {
			editor.AppendHistory(line)
			past.add(line)
		}
		if args, _, _ := parseLine(line); is(args, "quit", "exit") {
			return nil
		}
		c.interruptibly(func() error { return c.runTyped(line) })
	}
	return c.out.err
}

// interruptibly reports the error of a step. Ctrl-C ends the step, and with it the connection, which is made anew.
func (c *client) interruptibly(step func() error) {
	for {
		ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
		c.ctx = ctx
		wasConnected := c.conn != nil
		err := step()
		interrupted := ctx.Err() != nil
		stop()
		c.ctx = context.Background()
		if !interrupted {
			if err != nil {
				c.report(err)
			}
			return
		}
		if c.hangUp(); !wasConnected {
			return
		}
		step = c.connect
	}
}

func (c *client) runTyped(line string) error {
	// A connection that ended while nothing was sent on it can be replaced quietly, if nothing ended with it.
	matters := c.inTransaction() || len(c.subscriptions) > 0
	if err := c.catchUp(); err != nil && matters {
		return failf("%s. Its transaction or subscriptions ended with it, and this command was not sent.", err)
	}
	if args, _, _ := parseLine(line); c.conn == nil && is(args, "select") {
		c.db = 0 // the old one may be what the server refuses
	}
	if err := c.runLine(line); err != nil {
		return err
	}
	return c.listen()
}

// catchUp takes what has come from the server while the prompt was shown.
func (c *client) catchUp() error {
	if c.conn == nil {
		return nil
	}
	select {
	case got := <-c.conn.next():
		return c.showArrival(got)
	default:
		return nil
	}
}

// listen prints messages for as long as there are subscriptions, or until a key is pressed.
func (c *client) listen() error {
	tick := time.NewTicker(keyInterval)
	defer tick.Stop()
	notice := func(text string) {
		if c.opts.style.format == formatted {
			c.out.steer(text)
		}
	}
	for len(c.subscriptions) > 0 {
		notice(listening + "\r")
		got, arrived := c.awaitMessage(tick.C)
		if notice(clearRest); !arrived {
			return nil
		}
		if err := c.showArrival(got); err != nil {
			return err
		}
	}
	return nil
}

func (c *client) awaitMessage(tick <-chan time.Time) (got arrival, arrived bool) {
	for {
		select {
		case got := <-c.conn.next():
			return got, true
		case <-c.ctx.Done():
			return got, false
		case <-tick:
			if keyIsWaiting() {
				return got, false
			}
		}
	}
}

func (c *client) prompt() string {
	if c.conn == nil {
		return "not connected> "
	}
	prompt := strings.Trim(quote(c.server.String()), `"`) // a redirect may have named it
	if c.server.socket != "" {
		prompt = "redis " + prompt
	}
	if c.db != 0 {
		prompt += fmt.Sprintf("[%d]", c.db)
	}
	if c.inMulti {
		prompt += "(TX)"
	}
	if len(c.subscriptions) > 0 {
		prompt += "(subscribed mode)"
	}
	return prompt + "> "
}
