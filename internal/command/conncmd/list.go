package conncmd

import (
	"bytes"
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/sorrel-db/sorrel/internal/buffer"
	"github.com/sorrel-db/sorrel/internal/client"
	"github.com/sorrel-db/sorrel/internal/clock"
	"github.com/sorrel-db/sorrel/internal/command"
	"github.com/sorrel-db/sorrel/internal/num"
	"github.com/sorrel-db/sorrel/internal/pubsub"
	"github.com/sorrel-db/sorrel/internal/resp"
)

const (
	// What it costs, in the units of Spend, to look at a client and to describe one.
	visitCost, lineCost = 256, 2 << 10

	// maxListing bounds a reply that a long name and a repeated ID could make of any size.
	maxListing = 512 << 20

	errListingTooLong = resp.Error("ERR the list of clients is longer than 512 MB")
	errInvalidID      = resp.Error("ERR Invalid client ID")
)

var clientInfo = command.Spec{
	Name:  "INFO",
	Arity: command.Exactly(2),
	Flags: clientFlags,
	ACL:   command.ACLConnection,
	Tips:  "nondeterministic_output",
	Doc:   command.Doc{Summary: "Describes this connection in one line.", Complexity: "O(1)", Since: "6.2.0"},
	Run:   func(c *command.Call) error { return writeListing(c, []*client.Client{c.Client}) },
}

var clientList = command.Spec{
	Name:  "LIST",
	Arity: command.AtLeast(2),
	Flags: clientFlags | command.Admin,
	ACL:   command.ACLConnection,
	Tips:  "nondeterministic_output",
	Doc: command.Doc{
		Summary:    "Describes the connections, one on each line.",
		Syntax:     "[TYPE <NORMAL|MASTER|REPLICA|PUBSUB>|ID client-id:int...]",
		Complexity: "O(N) for N connections", Since: "2.4.0",
	},
	Run: runClientList,
}

func runClientList(c *command.Call) error {
	var listed []*client.Client
	switch options := c.Args[2:]; {
	case len(options) == 0:
		listed = allClients(c)
	case len(options) == 2 && command.Is(options[0], "TYPE"):
		isOfType, err := parseClientType(options[1])
		if err != nil {
			return err
		}
		listed = slices.DeleteFunc(allClients(c), func(other *client.Client) bool { return !isOfType(other) })
	case len(options) > 1 && command.Is(options[0], "ID"):
		c.Tx.Spend(len(options) * visitCost)
		for _, arg := range options[1:] {
			id, ok := num.ParseInt(arg)
			if !ok {
				return errInvalidID
			}
			if found := c.Server.Clients.Find(id); found != nil {
				listed = append(listed, found)
			}
		}
	default:
		return command.ErrSyntax
	}
	return writeListing(c, listed)
}

func allClients(c *command.Call) []*client.Client {
	c.Tx.Spend(c.Server.Clients.Len() * visitCost)
	return c.Server.Clients.All()
}

// parseClientType returns the test for a type of client.
func parseClientType(arg []byte) (func(*client.Client) bool, error) {
	switch {
	case command.Is(arg, "NORMAL"):
		return func(c *client.Client) bool { return !c.IsSubscriber() && c.Role() == client.Ordinary }, nil
	case command.Is(arg, "PUBSUB"):
		return (*client.Client).IsSubscriber, nil
	case command.Is(arg, "MASTER"):
		return func(c *client.Client) bool { return c.Role() == client.Primary }, nil
	case command.Is(arg, "REPLICA"), command.Is(arg, "SLAVE"):
		return func(c *client.Client) bool { return c.Role() == client.Replica }, nil
	}
	return nil, resp.Errorf("ERR Unknown client type '%s'", command.Quote(arg))
}

func writeListing(c *command.Call, clients []*client.Client) error {
	c.Publish()
	described := make(map[*client.Client][]byte)
	lines := make([][]byte, len(clients))
	size := 0
	for i, other := range clients {
		if described[other] == nil {
			described[other] = append(Describe(other, c.Tx.Now()), '\n')
			c.Tx.Spend(lineCost + len(described[other]))
		}
		lines[i] = described[other]
		if size += len(lines[i]); size > maxListing {
			return errListingTooLong
		}
	}
	c.Tx.Spend(size)
	c.Out.Verbatim(bytes.Join(lines, nil))
	return nil
}

// Describe returns a client's line, without its end. Arguments are read where they arrived and
// replies have no fixed buffer, so argv-mem, rbs, rbp and obl are always 0.
func Describe(other *client.Client, now clock.Time) []byte {
	labels, a := other.Labels(), other.Activity()

	flags, events := [...]string{client.Ordinary: "", client.Replica: "S", client.Primary: "M"}[other.Role()], "r"
	if other.Monitor.IsOn() {
		flags += "O"
	}
	if other.IsSubscriber() {
		flags += "P"
	}
	queued := -1
	if a.Multi.Open {
		flags, queued = flags+"x", a.Multi.Queued
	}
	if other.IsBlocked() || other.Postponed.IsWaiting() {
		flags += "b"
	}
	tracked, brokenRedirect := other.Tracker.Status()
	flags += trackingFlags(tracked, brokenRedirect)
	if a.Multi.WatchBroken {
		flags += "d"
	}
	if a.Closing {
		flags += "c"
	}
	if other.Unix {
		flags += "U"
	}
	if other.Routing.ReadsReplica.Load() {
		flags += "r"
	}
	if other.NoEvict.Load() {
		flags += "e"
	}
	if other.NoTouch.Load() {
		flags += "T"
	}
	if a.Output += other.Inbox.Size(); a.Output > 0 {
		events = "rw"
	}
	if a.Busy {
		a.LastActive = now
	}
	if a.LastCommand == "" {
		a.LastCommand = "NULL"
	}
	line := fmt.Appendf(nil, "id=%d addr=%s laddr=%s fd=%d name=%s age=%d idle=%d flags=%s db=%d ",
		other.ID, command.OneLine(other.Addr), command.OneLine(other.LocalAddr), other.FD, labels.Name,
		secondsSince(other.Created, now), secondsSince(a.LastActive, now), cmp.Or(flags, "N"), a.DB)
	line = fmt.Appendf(line, "sub=%d psub=%d ssub=%d multi=%d watch=%d ", other.Subscriber.Count(pubsub.Channel),
		other.Subscriber.Count(pubsub.Pattern), other.Subscriber.Count(pubsub.ShardChannel), queued, a.Multi.Watched)
	line = fmt.Appendf(line, "qbuf=%d qbuf-free=%d argv-mem=0 multi-mem=%d rbs=0 rbp=0 obl=0 oll=%d omem=%d tot-mem=%d ",
		a.Input, a.InputFree, a.Multi.Bytes, (a.Output+buffer.ChunkSize-1)/buffer.ChunkSize, a.Output, a.Memory())
	line = fmt.Appendf(line, "events=%s cmd=%s user=%s redir=%d resp=%d lib-name=%s lib-ver=%s ",
		events, a.LastCommand, other.User().Name(), redirectOf(tracked), a.Protocol, labels.LibName, labels.LibVersion)
	return fmt.Appendf(line, "io-thread=%d tot-net-in=%d tot-net-out=%d tot-cmds=%d read-events=%d avg-pipeline-len-sum=%d avg-pipeline-len-cnt=%d",
		other.Loop, a.BytesIn, a.BytesOut, a.Commands, a.Reads, a.Requests, a.Batches)
}

// secondsSince is never negative, though another loop may have read the clock later.
func secondsSince(then, now clock.Time) int64 { return max(0, int64(now.Sub(then)/time.Second)) }
