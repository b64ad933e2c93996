package command

import (
	"github.com/sorrel-db/sorrel/internal/buffer"
	"github.com/sorrel-db/sorrel/internal/client"
	"github.com/sorrel-db/sorrel/internal/cluster/route"
	"github.com/sorrel-db/sorrel/internal/keyspace"
	"github.com/sorrel-db/sorrel/internal/resp"
)

const (
	// maxSpareArgs is the most arguments or keys that a client keeps room for after use.
	// Room for up to maxSharedArgs is left with the Call, for whichever client is next.
	maxSpareArgs, maxSharedArgs = 128, 4096
	// queuedArgCost is the memory that a queued argument takes beyond its bytes, with its share of a key and a command.
	queuedArgCost = 64

	errExecAbort = resp.Error("EXECABORT Transaction discarded because of previous errors.")
)

// A Multi is the commands that a client has queued since MULTI, and the keys that it watches.
type Multi struct {
	Watch keyspace.Watch

	open, spoiled bool
	flags         Flags // that any of the commands has
	reach         route.Reach
	bytes         int
	queue

	pool   *buffer.Pool
	chunks []buffer.Chunk // hold the arguments
}

type queue struct {
	commands []queued
	args     [][]byte
	keys     []keyspace.Key
}

func (q *queue) room() int { return max(cap(q.args), cap(q.keys)) }

// A queued command's arguments and keys follow those of the one before.
type queued struct {
	spec             *Spec
	argsEnd, keysEnd int
}

// NewMulti returns an empty Multi, which must be closed.
func NewMulti(pool *buffer.Pool) Multi { return Multi{pool: pool} }

// Open starts the queueing.
func (m *Multi) Open() { m.open = true }

// IsOpen reports whether commands are being queued.
func (m *Multi) IsOpen() bool { return m.open }

// Bytes returns the memory that the queued commands take.
func (m *Multi) Bytes() int { return m.bytes }

// Activity describes the Multi to other clients.
func (m *Multi) Activity() client.Multi {
	return client.Multi{Open: m.open, WatchBroken: m.Watch.Broken(), Queued: len(m.commands), Bytes: m.bytes, Watched: m.Watch.Len()}
}

// Spoil makes EXEC fail, if commands are being queued.
func (m *Multi) Spoil() { m.spoiled = m.open }

// Queue copies a call's request.
func (m *Multi) Queue(c *Call) {
	if m.spoiled || m.Watch.Broken() {
		return // it will never run
	}
	if len(m.commands) == 0 && c.spareQueue.room() > 0 {
		m.queue, c.spareQueue = c.spareQueue, queue{}
	}
	size, first := SizeOf(c.Args), len(m.args)
	if last := len(m.chunks) - 1; last < 0 || len(m.chunks[last].Space()) < size {
		m.chunks = append(m.chunks, m.pool.Get(size))
	}
	chunk := &m.chunks[len(m.chunks)-1]
	for _, arg := range c.Args {
		start := len(chunk.Bytes)
		chunk.Bytes = append(chunk.Bytes, arg...)
		m.args = append(m.args, chunk.Bytes[start:len(chunk.Bytes):len(chunk.Bytes)])
	}
	m.keys = c.Spec.AppendKeys(m.keys, c.Server.Keyspace, m.args[first:])
	m.commands = append(m.commands, queued{c.Spec, len(m.args), len(m.keys)})
	if m.flags |= c.Spec.Flags; c.Server.Cluster != nil {
		c.extend(&m.reach)
	}
	m.bytes += size + len(c.Args)*queuedArgCost
}

// Exec runs the queued commands as one transaction, replies for them, and discards them.
func (m *Multi) Exec(c *Call) error {
	err := m.run(c)
	if !IsPutOff(err) {
		m.Discard(c)
	}
	return err
}

func (m *Multi) run(c *Call) error {
	if m.spoiled {
		return errExecAbort
	}
	switch intact, err := m.begin(c); {
	case err != nil:
		return err
	case !intact:
		c.Out.NullArray()
		return nil
	}
	c.Out.Array(len(m.commands))
	outer := c.Enter(InMulti)
	var before queued
	for _, q := range m.commands {
		if err := c.invoke(q.spec, m.args[before.argsEnd:q.argsEnd], m.keys[before.keysEnd:q.keysEnd]); err != nil {
			c.Server.WriteError(c.Out, err)
		}
		before = q
	}
	c.Origin = outer
	return nil
}

// begin takes the commands' keys and the watched ones, and reports whether none of those has changed.
func (m *Multi) begin(c *Call) (intact bool, err error) {
	if m.Watch.Broken() {
		return false, nil
	}
	m.keys = m.Watch.AppendKeys(m.keys)
	c.Tx.Restart(keyspace.Request{DB: c.Client.DB, Keys: m.keys, Writes: m.flags&(Write|MayWrite) != 0, Open: m.flags&Roams != 0})
	if err := m.route(c); err != nil {
		return false, err
	}
	intact = c.Tx.Verify(&m.Watch)
	c.Tx.Unwatch(&m.Watch)
	return intact, nil
}

// Discard drops the queued commands and the watches.
func (m *Multi) Discard(c *Call) {
	c.Tx.Unwatch(&m.Watch)
	if m.dropQueue(); m.room() <= maxSpareArgs {
		return
	}
	if m.room() <= maxSharedArgs {
		c.spareQueue = m.queue
	}
	m.queue = queue{}
}

// Close is Discard for a client that has gone, outside any transaction.
func (m *Multi) Close(ks *keyspace.Keyspace) {
	ks.DropWatch(&m.Watch)
	m.dropQueue()
	m.queue = queue{}
}

func (m *Multi) dropQueue() {
	for i := range m.chunks {
		m.pool.Put(&m.chunks[i])
	}
	m.open, m.spoiled, m.flags, m.reach, m.bytes = false, false, 0, route.Reach{}, 0
	m.commands, m.args, m.keys, m.chunks = m.commands[:0], m.args[:0], m.keys[:0], m.chunks[:0]
	if cap(m.chunks) > maxSpareArgs {
		m.chunks = nil
	}
}

// IsExec reports whether the command is EXEC, which is admitted or refused for all that are queued.
func (s *Spec) IsExec() bool { return s.fullName == "exec" }

// Flags returns the flags of the call's command. EXEC writes and needs memory if any of its commands does.
func (c *Call) Flags() Flags {
	if c.Spec.IsExec() {
		return c.Spec.Flags | c.Multi.flags&(Write|MayWrite|DenyOOM)
	}
	return c.Spec.Flags
}
