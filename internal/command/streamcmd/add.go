package streamcmd

import (
	"bytes"
	"math"

	"github.com/sorrel-db/sorrel/internal/clock"
	"github.com/sorrel-db/sorrel/internal/command"
	"github.com/sorrel-db/sorrel/internal/notify"
	"github.com/sorrel-db/sorrel/internal/resp"
	"github.com/sorrel-db/sorrel/internal/value/stream"
)

const (
	errZeroID    = resp.Error("ERR The ID specified in XADD must be greater than 0-0")
	errOldID     = resp.Error("ERR The ID specified in XADD is equal or smaller than the target stream top item")
	errExhausted = resp.Error("ERR The stream has exhausted the last possible ID, unable to add more items")
	errHugeEntry = resp.Error("ERR Elements are too large to be stored")

	errIdempotentTwice = resp.Error("ERR syntax error, IDMP/IDMPAUTO specified multiple times")
	errIdempotentID    = resp.Error("ERR syntax error, IDMP/IDMPAUTO can be used only with auto-generated IDs")
)

var xAdd = command.Spec{
	Name:  "XADD",
	Arity: command.AtLeast(5),
	Flags: command.Write | command.DenyOOM | command.Fast,
	Keys:  []command.KeySpec{command.KeyAt(1, command.RW|command.Update)},
	Tips:  "nondeterministic_output",
	Doc: command.Doc{
		Summary: "Appends an entry to a stream, and may trim it.",
		Syntax: "key [NOMKSTREAM] " + policySyntax + " [IDMPAUTO pid|IDMP pid iid] [" + trimSyntax + "] " +
			"<*|id> <field value>...",
		Complexity: "O(1), and O(N) to trim N entries",
		Since:      "5.0.0",
	},
	Run: runAdd,
}

// An idChoice is how much of a new entry's ID is left to the server.
type idChoice int

const (
	wholeID idChoice = iota
	seqOnly
	noChoice
)

type addRequest struct {
	trimOptions
	mustExist         bool
	producer, message []byte // if the add is idempotent; a message with no ID goes by its digest
	id                stream.ID
	choice            idChoice
	pairs             [][]byte
}

func runAdd(c *command.Call) error {
	var req addRequest
	if err := req.parse(c); err != nil {
		return err
	}
	s, err := edit(c, 0)
	if err != nil {
		return err
	}
	if req.mustExist && !s.Exists() {
		c.Out.Null()
		return nil
	}
	message := req.message
	if req.producer != nil && message == nil {
		digest := digestOf(req.pairs)
		message = digest[:]
	}
	var last stream.ID
	if s.Exists() {
		if req.producer != nil && req.choice == noChoice {
			s.Forget(req.producer, message) // as the journal's writer had, by its own clock
		}
		if id, seen := recall(s, req.producer, message); seen {
			s.CountDuplicate()
			writeID(c.Out, id)
			return nil
		}
		last = s.History().LastID
	}
	id, err := req.chooseID(last, c.Tx.Now())
	if err != nil {
		return err
	}
	if stream.EntryBytes(req.pairs) > stream.MaxEntryBytes {
		return errHugeEntry
	}

	s = s.Create()
	s.Append(id, req.pairs)
	c.Tx.Signal(c.Keys[0])
	c.Tx.Announce(notify.XAdd, c.Keys[0])
	log := restate(c, 0)
	log.added(id, req.pairs)
	if req.producer != nil {
		s.Remember(req.producer, message, id)
		log.remembered(req.producer, message, id)
	}
	if req.trims {
		req.apply(c, s, log)
	}
	c.Tx.Stir()
	writeID(c.Out, id)
	return nil
}

func recall(s stream.Stream, producer, message []byte) (stream.ID, bool) {
	if producer == nil {
		return stream.ID{}, false
	}
	return s.Recall(producer, message)
}

func (req *addRequest) chooseID(last stream.ID, now clock.Time) (stream.ID, error) {
	id := req.id
	next, ok := last.Next()
	switch {
	case !ok:
		return id, errExhausted
	case req.choice == wholeID && last.Ms < uint64(now):
		return stream.ID{Ms: uint64(now)}, nil
	case req.choice == wholeID, req.choice == seqOnly && id.Ms == last.Ms && last.Seq < math.MaxUint64:
		return next, nil
	case !last.Less(id):
		return id, errOldID
	}
	return id, nil
}

func (req *addRequest) parse(c *command.Call) error {
	args := c.Args[2:]
	for len(args) > 0 && !isSymbol(args[0], '*') {
		used, err := req.takeOption(args)
		if err != nil {
			return err
		}
		if used == 0 {
			if err := req.parseNewID(args[0]); err != nil {
				return err
			}
			if req.producer != nil && !c.Tx.Replays { // Redis journals the ID that it chose
				return errIdempotentID
			}
			break
		}
		args = args[used:]
	}
	if err := req.finish(c); err != nil {
		return err
	}
	switch {
	case len(args) < 3 || len(args)%2 == 0:
		return c.Spec.ErrArity()
	case req.choice == noChoice && req.id == stream.ID{}:
		return errZeroID
	}
	req.pairs = args[1:]
	return nil
}

func (req *addRequest) parseNewID(arg []byte) (err error) {
	req.choice = noChoice
	if ms, ok := bytes.CutSuffix(arg, []byte("-*")); ok && bytes.IndexByte(ms, '-') < 0 {
		arg, req.choice = ms, seqOnly
	}
	req.id, err = parseID(arg)
	return err
}

// takeOption returns how many arguments make the option that they start with, or 0.
func (req *addRequest) takeOption(args [][]byte) (int, error) {
	switch {
	case command.Is(args[0], "NOMKSTREAM"):
		req.mustExist = true
		return 1, nil
	case len(args) > 1 && command.Is(args[0], "IDMPAUTO"):
		return 2, req.setProducer("IDMPAUTO", args[1])
	case len(args) > 2 && command.Is(args[0], "IDMP"):
		err := req.setProducer("IDMP", args[1])
		if req.message = args[2]; err == nil && len(req.message) == 0 {
			err = resp.Error("ERR syntax error, IDMP requires a non-empty idempotent ID")
		}
		return 3, err
	}
	return req.take(args)
}

func (req *addRequest) setProducer(option string, producer []byte) error {
	switch {
	case req.producer != nil:
		return errIdempotentTwice
	case len(producer) == 0:
		return resp.Errorf("ERR syntax error, %s requires a non-empty producer ID", option)
	}
	req.producer = producer
	return nil
}
