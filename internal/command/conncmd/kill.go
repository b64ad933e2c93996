package conncmd

import (
	"slices"

	"github.com/sorrel-db/sorrel/internal/acl"
	"github.com/sorrel-db/sorrel/internal/client"
	"github.com/sorrel-db/sorrel/internal/command"
	"github.com/sorrel-db/sorrel/internal/num"
	"github.com/sorrel-db/sorrel/internal/resp"
)

const (
	errNoSuchClient = resp.Error("ERR No such client")
	errKillID       = resp.Error("ERR client-id should be greater than 0")
	errMaxAgeNotInt = resp.Error("ERR maxage is not an integer or out of range")
	errMaxAgeRange  = resp.Error("ERR maxage should be greater than 0")

	// disconnectCost is that of waking another loop, in the units of Spend.
	disconnectCost = 4 << 10
)

var clientKill = command.Spec{
	Name:  "KILL",
	Arity: command.AtLeast(3),
	Flags: clientFlags | command.Admin,
	ACL:   command.ACLConnection,
	Doc: command.Doc{
		Summary: "Closes the connection from an address, or all those that pass every filter.",
		Syntax: "<address|<ID client-id:int|TYPE <NORMAL|MASTER|SLAVE|REPLICA|PUBSUB>|USER username|" +
			"ADDR address|LADDR address|SKIPME <YES|NO>|MAXAGE seconds:int>...>",
		Complexity: "O(N) for N connections", Since: "2.4.0",
	},
	Run: runClientKill,
}

func runClientKill(c *command.Call) error {
	if len(c.Args) == 3 {
		if kill(c, killFilter{addr: &c.Args[2], includeSelf: true}) == 0 {
			return errNoSuchClient
		}
		c.Out.OK()
		return nil
	}
	var filter killFilter
	for option := range slices.Chunk(c.Args[2:], 2) {
		if len(option) < 2 {
			return command.ErrSyntax
		}
		if err := filter.set(c, option[0], option[1]); err != nil {
			return err
		}
	}
	c.Out.Int(kill(c, filter))
	return nil
}

// kill closes the clients that pass a filter, and counts them. The caller gets its reply first.
func kill(c *command.Call, filter killFilter) (killed int64) {
	for _, other := range allClients(c) {
		switch {
		case !filter.passes(c, other):
		case other == c.Client:
			c.Client.Quitting = true
			killed++
		default:
			c.Tx.Spend(disconnectCost)
			if c.Server.Clients.Kill(other) {
				killed++
			}
		}
	}
	return killed
}

// A killFilter chooses clients. Its zero value passes all but the caller.
type killFilter struct {
	id, minAge      int64
	addr, localAddr *[]byte
	user            *acl.User
	isOfType        func(*client.Client) bool
	includeSelf     bool
}

func (f *killFilter) set(c *command.Call, name, value []byte) error {
	var ok bool
	switch {
	case command.Is(name, "ID"):
		if f.id, ok = num.ParseInt(value); !ok || f.id < 1 {
			return errKillID
		}
	case command.Is(name, "MAXAGE"):
		if f.minAge, ok = num.ParseInt(value); !ok {
			return errMaxAgeNotInt
		}
		if f.minAge < 1 {
			return errMaxAgeRange
		}
	case command.Is(name, "TYPE"):
		var err error
		f.isOfType, err = parseClientType(value)
		return err
	case command.Is(name, "ADDR"):
		f.addr = &value
	case command.Is(name, "LADDR"):
		f.localAddr = &value
	case command.Is(name, "USER"):
		if f.user = c.Server.Users.Find(string(value)); f.user == nil {
			return resp.Errorf("ERR No such user '%s'", command.Quote(value))
		}
	case command.Is(name, "SKIPME") && (command.Is(value, "YES") || command.Is(value, "NO")):
		f.includeSelf = command.Is(value, "NO")
	default:
		return command.ErrSyntax
	}
	return nil
}

func (f *killFilter) passes(c *command.Call, other *client.Client) bool {
	return (f.isOfType == nil || f.isOfType(other)) &&
		(f.includeSelf || other != c.Client) &&
		(f.user == nil || f.user == other.User()) &&
		(f.id == 0 || f.id == other.ID) &&
		(f.addr == nil || string(*f.addr) == other.Addr) &&
		(f.localAddr == nil || string(*f.localAddr) == other.LocalAddr) &&
		secondsSince(other.Created, c.Tx.Now()) >= f.minAge
}
