package oracle

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/cockroachdb/datadriven"

	"github.com/sorrel-db/sorrel/internal/resptest"
)

const (
	// A string longer than longString is shown as its start, length and hash.
	longString  = 100
	shownPrefix = 16
	maskText    = "?"
)

// options are the arguments on a block's first line.
type options struct {
	conn        string
	pushes      []string // the connections whose unread pushes to show after each line
	hear        string   // the connection whose messages to show after each line
	protocol    string   // "" leaves the connection's protocol alone
	after       time.Duration
	replies     int // to read after each line
	sortGroup   int // 0 keeps the server's order
	maskScalars bool
	maskFields  []string
	omitFields  []string
}

func parseOptions(args []datadriven.CmdArg) (options, error) {
	opts := options{conn: "a", replies: 1}
	for _, arg := range args {
		var err error
		switch value := strings.Join(arg.Vals, ","); arg.Key {
		case "conn":
			opts.conn = value
		case "pushes":
			opts.pushes = arg.Vals
		case "hear":
			opts.hear = value
		case "resp":
			opts.protocol = value
		case "after":
			opts.after, err = time.ParseDuration(value)
		case "replies":
			opts.replies, err = strconv.Atoi(value)
		case "unordered":
			opts.sortGroup = 1
			if value != "" {
				opts.sortGroup, err = strconv.Atoi(value)
			}
		case "mask":
			opts.maskScalars, opts.maskFields = value == "", arg.Vals
		case "omit":
			opts.omitFields = arg.Vals
		default:
			err = errors.New("unknown option")
		}
		if err != nil {
			return options{}, fmt.Errorf("%v: %w", arg, err)
		}
	}
	return opts, nil
}

// show renders a reply without the parts that the block says may vary.
func (o options) show(reply resptest.Reply) string {
	switch {
	case o.sortGroup > 0 && reply.Kind == resptest.Map:
		reply = reply.Sorted(2)
	case o.sortGroup > 0:
		reply = reply.Sorted(o.sortGroup)
	}
	return o.condense(reply).String()
}

// condense applies the masks and shortens long strings, at every depth.
func (o options) condense(reply resptest.Reply) resptest.Reply {
	switch {
	case reply.Kind == resptest.Error:
		return reply
	case o.maskScalars:
		reply.Text = maskText
	case len(reply.Text) > longString:
		sum := sha256.Sum256([]byte(reply.Text))
		reply.Text = fmt.Sprintf("%s...{%d bytes, sha256 %x}", reply.Text[:shownPrefix], len(reply.Text), sum[:6])
	}
	for i := 0; i+1 < len(reply.Elems); i += 2 {
		if slices.Contains(o.omitFields, reply.Elems[i].Text) {
			reply.Elems = slices.Concat(reply.Elems[:i], reply.Elems[i+2:])
		}
	}
	elems := make([]resptest.Reply, len(reply.Elems))
	for i, elem := range reply.Elems {
		if i%2 == 1 && slices.Contains(o.maskFields, reply.Elems[i-1].Text) {
			elems[i] = resptest.Reply{Kind: resptest.Integer, Text: maskText} // renders bare
		} else {
			elems[i] = o.condense(elem)
		}
	}
	reply.Elems = elems
	return reply
}
