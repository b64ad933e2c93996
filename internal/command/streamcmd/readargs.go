package streamcmd

import (
	"time"

	"github.com/sorrel-db/sorrel/internal/command"
	"github.com/sorrel-db/sorrel/internal/resp"
)

// streamKeys declares the keys that follow STREAMS, which is at an index or later.
func streamKeys(index int) []command.KeySpec {
	return []command.KeySpec{{
		Flags: command.RO | command.Access, Keyword: "STREAMS", Index: index, Last: -1, Step: 1, Limit: 2, Find: findStreams,
	}}
}

// findStreams steps over the options, since a group or consumer may be named STREAMS.
func findStreams(args [][]byte) (first, end int, ok bool) {
	for i := 1; i < len(args); i += optionLength(args[i]) {
		if left := len(args) - i - 1; command.Is(args[i], "STREAMS") {
			return i + 1, i + 1 + left/2, left >= 2
		}
	}
	return 0, 0, false
}

func optionLength(keyword []byte) int {
	switch {
	case command.Is(keyword, "GROUP"):
		return 3
	case command.Is(keyword, "COUNT"), command.Is(keyword, "BLOCK"), command.Is(keyword, "CLAIM"), command.Is(keyword, "STREAMS"):
		return 2
	}
	return 1
}

// readOptions are those of XREAD and XREADGROUP. They borrow nothing, so a wait may keep them.
type readOptions struct {
	limit   int64
	blocks  bool
	timeout time.Duration

	groupAt int // the word that names the group, which the consumer follows
	noAck   bool
	claims  bool
	minIdle int64
}

func (o *readOptions) parse(c *command.Call, grouped bool) error {
	o.limit = unlimited
	for i := 1; i < len(c.Args); i += optionLength(c.Args[i]) {
		args := c.Args[i:]
		switch {
		case len(args) < optionLength(args[0]):
			return command.ErrSyntax
		case !command.Is(args[0], "STREAMS"):
			if err := o.take(c, i, grouped); err != nil {
				return err
			}
		case len(args)%2 == 0 && grouped:
			return resp.Error("ERR Unbalanced 'xreadgroup' list of streams: for each stream key an ID or '>' must be specified.")
		case len(args)%2 == 0:
			return resp.Error("ERR Unbalanced 'xread' list of streams: for each stream key an ID, '+', or '$' must be specified.")
		case grouped && o.groupAt == 0:
			return resp.Error("ERR Missing GROUP option for XREADGROUP")
		default:
			return nil
		}
	}
	return command.ErrSyntax
}

// take parses the option at a word of the request.
func (o *readOptions) take(c *command.Call, at int, grouped bool) (err error) {
	var groupOption string
	switch args := c.Args[at:]; {
	case command.Is(args[0], "COUNT"):
		o.limit, err = command.Int(args[1])
		o.limit = limitOf(o.limit)
	case command.Is(args[0], "BLOCK"):
		o.blocks = true
		o.timeout, err = c.ParseTimeoutMillis(args[1])
	case command.Is(args[0], "GROUP"):
		groupOption, o.groupAt = "GROUP", at+1
	case command.Is(args[0], "NOACK"):
		groupOption, o.noAck = "NOACK", true
	case command.Is(args[0], "CLAIM"):
		groupOption, o.claims = "CLAIM", true
		if o.minIdle, err = intOr(args[1], "ERR min-idle-time is not an integer or out of range"); o.minIdle < 0 {
			err = resp.Error("ERR min-idle-time must be a positive integer")
		}
	default:
		return command.ErrSyntax
	}
	if groupOption != "" && !grouped {
		return resp.Errorf("ERR The %s option is only supported by XREADGROUP. You called XREAD instead.", groupOption)
	}
	return err
}

// idArg returns the argument that says where to read a key from.
func idArg(c *command.Call, key int) []byte { return c.Args[len(c.Args)-len(c.Keys)+key] }
