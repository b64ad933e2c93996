// Package streamcmd has the commands of streams and their consumer groups.
//
// A request with several faults gets the error that Redis would give, so the order
// of each handler's checks matters. What depends on the clock or on where pages end
// is restated in forms that any client may send: see journal.go.
package streamcmd

import (
	"github.com/sorrel-db/sorrel/internal/command"
	"github.com/sorrel-db/sorrel/internal/resp"
	"github.com/sorrel-db/sorrel/internal/value"
	"github.com/sorrel-db/sorrel/internal/value/stream"
)

// Family returns the stream commands.
func Family() command.Family {
	return command.Family{
		Group: "stream",
		Type:  stream.Type(),
		Specs: append(inStreamCategory(
			xAdd, xTrim, xDel, xDelEx, xSetID, xCfgSet, xIdmpRecord,
			xLen, xRange, xRevRange, xRead,
			xReadGroup, xAck, xAckDel, xNack, xPending, xClaim, xAutoClaim,
		), xGroup(), xInfo()),
	}
}

// inStreamCategory stands in for Family.ACL, since Redis leaves the containers out of the category.
func inStreamCategory(specs ...command.Spec) []command.Spec {
	for i := range specs {
		specs[i].ACL = command.ACLStream
	}
	return specs
}

func read(c *command.Call, key int) (stream.Stream, error) {
	return opened(c.Tx.Read(c.Keys[key], value.Stream))
}

// edit leaves it to the handler to Signal, since only a change to the entries counts as modifying a stream.
func edit(c *command.Call, key int) (stream.Stream, error) {
	return opened(c.Tx.EditQuietly(c.Keys[key], value.Stream))
}

// readToEdit is edit for the commands of consumers, which Redis counts as reads: a missing key is a miss.
func readToEdit(c *command.Call, key int) (stream.Stream, error) {
	c.Tx.Touch(c.Keys[key])
	return edit(c, key)
}

func opened(cell *value.Cell, err error) (stream.Stream, error) {
	if err != nil {
		return stream.Stream{}, err
	}
	return stream.Open(cell), nil
}

// existing turns a stream that is missing into an error.
func existing(s stream.Stream, err error) (stream.Stream, error) {
	if err == nil && !s.Exists() {
		err = command.ErrNoKey
	}
	return s, err
}

// openGroup returns the group of a request that starts with a key and a group.
func openGroup(c *command.Call, open func(*command.Call, int) (stream.Stream, error)) (stream.Group, error) {
	s, err := open(c, 0)
	if err != nil {
		return stream.Group{}, err
	}
	g, found := s.Group(c.Args[2])
	if !found {
		return g, errNoKeyOrGroup(c.Args[1], c.Args[2], "")
	}
	return g, nil
}

// subcommandGroup returns the group that follows a subcommand's key.
func subcommandGroup(c *command.Call, s stream.Stream) (stream.Group, error) {
	g, found := s.Group(c.Args[3])
	if !found {
		return g, resp.Errorf("NOGROUP No such consumer group '%s' for key name '%s'", command.Quote(c.Args[3]), command.Quote(c.Args[2]))
	}
	return g, nil
}

func errNoKeyOrGroup(key, group []byte, context string) error {
	return resp.Errorf("NOGROUP No such key '%s' or consumer group '%s'%s", command.Quote(key), command.Quote(group), context)
}

// container declares a command that only has subcommands.
func container(name, summary string, subcommands ...command.Spec) command.Spec {
	return command.Spec{
		Name:        name,
		Arity:       command.AtLeast(2),
		Doc:         command.Doc{Summary: summary, Complexity: "Depends on the subcommand", Since: "5.0.0"},
		Subcommands: inStreamCategory(append(subcommands, command.Help(command.Loading|command.Stale))...),
	}
}
