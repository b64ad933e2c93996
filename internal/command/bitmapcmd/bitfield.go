package bitmapcmd

import (
	"bytes"
	"slices"

	"github.com/sorrel-db/sorrel/internal/command"
	"github.com/sorrel-db/sorrel/internal/notify"
	"github.com/sorrel-db/sorrel/internal/num"
	"github.com/sorrel-db/sorrel/internal/resp"
	"github.com/sorrel-db/sorrel/internal/value/bitmap"
)

const (
	errFieldType = resp.Error("ERR Invalid bitfield type. Use something like i16 u8. Note that u64 is not supported but i64 is.")
	errPolicy    = resp.Error("ERR Invalid OVERFLOW type specified")
	errReadOnly  = resp.Error("ERR BITFIELD_RO only supports the GET subcommand")
)

// stepCost is about what a step costs, in bytes copied.
const stepCost = 64

// A fielder runs one server's BITFIELD commands.
type fielder struct {
	loft command.Loft[[]step] // for more steps than the stack has room for
}

func (f *fielder) bitField() command.Spec {
	return command.Spec{
		Name:  "BITFIELD",
		Arity: command.AtLeast(2),
		Flags: command.Write | command.DenyOOM,
		Keys:  []command.KeySpec{command.KeyAt(1, command.RW|command.Access|command.Update).Varying(bitFieldKeyFlags)},
		Doc: command.Doc{
			Summary: "Reads, sets and adds to integers of any width at any bit of a key's string.",
			Syntax: "key [GET encoding offset:int|[OVERFLOW <WRAP|SAT|FAIL>] " +
				"<SET encoding offset:int value:int|INCRBY encoding offset:int increment:int>]...",
			Complexity: "O(N) for N operations",
			Since:      "3.2.0",
		},
		Run: f.run,
	}
}

func (f *fielder) bitFieldRO() command.Spec {
	return command.Spec{
		Name:  "BITFIELD_RO",
		Arity: command.AtLeast(2),
		Flags: command.ReadOnly | command.Fast,
		Keys:  []command.KeySpec{command.KeyAt(1, command.RO|command.Access)},
		Doc: command.Doc{
			Summary:    "Reads integers of any width at any bit of a key's string.",
			Syntax:     "key [GET encoding offset:int]...",
			Complexity: "O(N) for N operations",
			Since:      "6.0.0",
		},
		Run: f.run,
	}
}

func bitFieldKeyFlags(args [][]byte) command.KeyFlags {
	for args = args[2:]; len(args) > 0; {
		verb, words := verbAt(args)
		if verb != verbGet && verb != verbOverflow {
			return command.RW | command.Access | command.Update
		}
		args = args[words:]
	}
	return command.RO | command.Access
}

func (f *fielder) run(c *command.Call) error {
	const leastWords = 3 // of a step
	most := len(c.Args) / leastWords
	if most <= command.MaxRoom {
		return runSteps(c, command.Room[step](most))
	}
	c.Tx.Spend(most * stepCost)
	room := f.loft.Take()
	defer f.loft.Keep(room)
	*room = slices.Grow(*room, most)
	return runSteps(c, *room)
}

func runSteps(c *command.Call, room []step) error {
	steps, err := appendSteps(room, c)
	if err != nil {
		return err
	}
	var written uint64 // the end of the last bit that a step may change
	for _, s := range steps {
		if s.verb != verbGet {
			written = max(written, s.offset+uint64(s.field.Width))
		}
	}
	var (
		value         []byte
		grew, changed bool
	)
	switch {
	case written == 0:
		value, _, err = c.Tx.String(c.Keys[0])
	case c.Spec.Flags&command.ReadOnly != 0:
		err = errReadOnly
	default:
		value, grew, err = editBits(c, written)
	}
	if err != nil {
		return err
	}
	c.Out.Array(len(steps))
	for _, s := range steps {
		old := s.field.Get(value, s.offset)
		if s.verb == verbGet {
			c.Out.Int(old)
			continue
		}
		n, ok := s.apply(value)
		if !ok {
			c.Out.Null()
			continue
		}
		c.Out.Int(n)
		changed = changed || grew || s.field.Get(value, s.offset) != old
	}
	if changed {
		c.Tx.Edited(c.Keys[0])
		c.Tx.Announce(notify.SetBit, c.Keys[0])
	}
	return nil
}

// A verb starts a clause of BITFIELD.
type verb uint8

const (
	verbUnknown verb = iota
	verbGet
	verbSet
	verbIncrBy
	verbOverflow
)

// verbAt returns the verb of the first clause and its length in words. It is unknown if the clause is cut short.
func verbAt(args [][]byte) (v verb, words int) {
	switch word := args[0]; {
	case len(args) >= 3 && command.Is(word, "GET"):
		return verbGet, 3
	case len(args) >= 4 && command.Is(word, "SET"):
		return verbSet, 4
	case len(args) >= 4 && command.Is(word, "INCRBY"):
		return verbIncrBy, 4
	case len(args) >= 2 && command.Is(word, "OVERFLOW"):
		return verbOverflow, 2
	}
	return verbUnknown, 0
}

// A step is a clause that has a reply.
type step struct {
	verb    verb
	policy  bitmap.Overflow
	field   bitmap.Field
	offset  uint64
	operand int64
}

// apply returns the reply of a step that writes, and reports false if its policy stopped it.
func (s step) apply(value []byte) (int64, bool) {
	if s.verb == verbSet {
		return s.field.Set(value, s.offset, s.operand, s.policy)
	}
	return s.field.Increment(value, s.offset, s.operand, s.policy)
}

func appendSteps(steps []step, c *command.Call) (_ []step, err error) {
	policy := bitmap.Wrap
	for args := c.Args[2:]; len(args) > 0 && err == nil; {
		verb, words := verbAt(args)
		switch verb {
		case verbUnknown:
			err = command.ErrSyntax
		case verbOverflow:
			policy, err = parsePolicy(args[1])
		default:
			s := step{verb: verb, policy: policy}
			err = s.parse(c, args[1:words])
			steps = append(steps, s)
		}
		args = args[words:]
	}
	return steps, err
}

// parse takes a type, an offset and, for a write, an operand.
func (s *step) parse(c *command.Call, args [][]byte) (err error) {
	if s.field, err = parseField(args[0]); err != nil {
		return err
	}
	if index, ok := bytes.CutPrefix(args[1], []byte("#")); ok {
		s.offset, err = parseOffset(c, index, s.field.Width)
	} else {
		s.offset, err = parseOffset(c, args[1], 1)
	}
	if err == nil && s.verb != verbGet {
		s.operand, err = command.Int(args[2])
	}
	return err
}

// parseField parses a type such as i16 or u8.
func parseField(arg []byte) (bitmap.Field, error) {
	if len(arg) > 0 {
		width, ok := num.ParseInt(arg[1:])
		if ok && width >= 1 && (arg[0] == 'i' && width <= 64 || arg[0] == 'u' && width <= 63) {
			return bitmap.Field{Signed: arg[0] == 'i', Width: uint8(width)}, nil
		}
	}
	return bitmap.Field{}, errFieldType
}

func parsePolicy(arg []byte) (bitmap.Overflow, error) {
	switch {
	case command.Is(arg, "WRAP"):
		return bitmap.Wrap, nil
	case command.Is(arg, "SAT"):
		return bitmap.Saturate, nil
	case command.Is(arg, "FAIL"):
		return bitmap.Fail, nil
	}
	return 0, errPolicy
}
