package conncmd

import (
	"cmp"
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

	usualLine = 512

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
	size := 0
	for _, other := range clients {
		labels := other.Labels()
		if size += usualLine + len(labels.Name) + len(labels.LibName) + len(labels.LibVersion); size > maxListing {
			return errListingTooLong
		}
	}
	c.Tx.Spend(len(clients)*lineCost + size)
	listing := slices.Grow(c.Draft(), size)
	for _, other := range clients {
		listing = append(appendLine(listing, other, c.Tx.Now()), '\n')
	}
	c.Verbatim(listing)
	return nil
}

// Describe returns a client's line, without its end. Arguments are read where they arrived and
// replies have no fixed buffer, so argv-mem, rbs, rbp and obl are always 0.
func Describe(other *client.Client, now clock.Time) []byte { return appendLine(nil, other, now) }

func appendLine(line []byte, other *client.Client, now clock.Time) []byte {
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
	// Monitoring asks for thousands of these lines, on which fmt would spend most of the time.
	text := func(label, value string) { line = append(append(line, label...), value...) }
	number := func(label string, n int64) { line = num.AppendInt(append(line, label...), n) }
	count := func(label string, n int) { number(label, int64(n)) }
	number("id=", other.ID)
	text(" addr=", resp.OneLine(other.Addr))
	text(" laddr=", resp.OneLine(other.LocalAddr))
	count(" fd=", other.FD)
	text(" name=", labels.Name)
	number(" age=", secondsSince(other.Created, now))
	number(" idle=", secondsSince(a.LastActive, now))
	text(" flags=", cmp.Or(flags, "N"))
	count(" db=", a.DB)
	count(" sub=", other.Subscriber.Count(pubsub.Channel))
	count(" psub=", other.Subscriber.Count(pubsub.Pattern))
	count(" ssub=", other.Subscriber.Count(pubsub.ShardChannel))
	count(" multi=", queued)
	count(" watch=", a.Multi.Watched)
	count(" qbuf=", a.Input)
	count(" qbuf-free=", a.InputFree)
	count(" argv-mem=0 multi-mem=", a.Multi.Bytes)
	count(" rbs=0 rbp=0 obl=0 oll=", (a.Output+buffer.ChunkSize-1)/buffer.ChunkSize)
	count(" omem=", a.Output)
	count(" tot-mem=", a.Memory())
	text(" events=", events)
	text(" cmd=", a.LastCommand)
	text(" user=", other.User().Name())
	number(" redir=", redirectOf(tracked))
	count(" resp=", int(a.Protocol))
	text(" lib-name=", labels.LibName)
	text(" lib-ver=", labels.LibVersion)
	count(" io-thread=", other.Loop)
	number(" tot-net-in=", a.BytesIn)
	number(" tot-net-out=", a.BytesOut)
	number(" tot-cmds=", a.Commands)
	number(" read-events=", a.Reads)
	number(" avg-pipeline-len-sum=", a.Requests)
	number(" avg-pipeline-len-cnt=", a.Batches)
	return line
}

// secondsSince is never negative, though another loop may have read the clock later.
func secondsSince(then, now clock.Time) int64 { return max(0, int64(now.Sub(then)/time.Second)) }
