package sortcmd

import (
	"slices"
	"sync"

	"github.com/sorrel-db/sorrel/internal/command"
	"github.com/sorrel-db/sorrel/internal/keyspace"
	"github.com/sorrel-db/sorrel/internal/notify"
	"github.com/sorrel-db/sorrel/internal/value"
	"github.com/sorrel-db/sorrel/internal/value/hash"
	"github.com/sorrel-db/sorrel/internal/value/list"
)

// A sorter runs one sort at a time.
type sorter struct {
	options
	*scratch // own, or the loft's
	own      *scratch
	loft     *command.Loft[scratch]
	keyspace *keyspace.Keyspace
	tx       *keyspace.Tx
	inScript bool
	field    hash.Field // room for one lookup after another
}

// newHandler returns a handler that reuses its sorters.
func newHandler() command.Handler {
	large := new(command.Loft[scratch])
	sorters := sync.Pool{New: func() any { return &sorter{own: new(scratch), loft: large} }}
	return func(c *command.Call) error {
		s := sorters.Get().(*sorter) //nolint:forcetypeassert // the pool holds nothing else
		s.scratch = s.own
		err := s.run(c)
		s.tidy()
		sorters.Put(s)
		return err
	}
}

// minLarge is the least number of elements for which a sort asks the loft for its memory.
const minLarge = 2048

// expect comes before the scratch is first used.
func (s *sorter) expect(elements int) {
	if elements >= minLarge {
		s.scratch = s.loft.Take()
	}
}

func (s *sorter) tidy() {
	if s.reset(); s.scratch != s.own {
		s.loft.Keep(s.scratch)
	} else if !s.isSmall() {
		s.own = new(scratch)
	}
	*s = sorter{own: s.own, loft: s.loft}
}

func (s *sorter) run(c *command.Call) (err error) {
	s.tx, s.keyspace, s.inScript = c.Tx, c.Server.Keyspace, c.Origin == command.InScript
	if s.options, err = parseOptions(c.Args[2:], c.Spec.Flags&command.Write != 0); err != nil {
		return err
	}
	if c.Server.Cluster != nil && !c.Tx.Replays {
		if err := s.checkSlots(c.Keys[0].Slot()); err != nil {
			return err
		}
	}
	if (s.by.namesKey || len(s.gets) > 0) && !c.MayReadAnyKey() {
		if s.by.namesKey {
			return errByDenied
		}
		return errGetDenied
	}
	if s.by.namesKey || slices.ContainsFunc(s.gets, func(p pattern) bool { return p.namesKey }) {
		if err := c.Roam(); err != nil {
			return err
		}
	}
	result, err := s.result(c.Keys[0])
	switch {
	case err != nil:
		return err
	case s.stores:
		s.store(c.Keys[1], result)
		c.Out.Int(int64(len(result)))
	default:
		reply(c, result)
	}
	return nil
}

// result returns what is to be replied or stored, some of it borrowed from the keyspace.
func (s *sorter) result(source keyspace.Key) ([][]byte, error) {
	elements, err := s.readSource(source)
	if err == nil && !s.unsorted {
		elements, err = s.sort(elements)
	}
	if err != nil || len(s.gets) == 0 {
		return elements, err
	}
	values, err := s.fetch(s.gets, elements)
	if command.SizeOf(values) > maxBytes {
		return nil, errTooLarge
	}
	return values, err
}

func (s *sorter) sort(elements [][]byte) ([][]byte, error) {
	if !s.by.namesKey {
		return s.order(elements, elements)
	}
	weights, err := s.fetch([]pattern{s.by}, elements)
	if err != nil {
		return nil, err
	}
	return s.order(elements, weights)
}

func reply(c *command.Call, result [][]byte) {
	c.Out.Array(len(result))
	for _, text := range result {
		if text == nil {
			c.Out.Null()
		} else {
			c.Out.Bulk(text)
		}
	}
}

func (s *sorter) store(destination keyspace.Key, result [][]byte) {
	s.tx.Spend(len(result)*value.ElementCost + command.SizeOf(result))
	list.Of(s.tx.Replace(destination, value.List)).PushAll(list.Right, result)
	if len(result) == 0 {
		return
	}
	s.tx.Announce(notify.SortStore, destination)
	if s.alpha && s.by.namesKey {
		s.restate(destination, result)
	}
}

// restate journals the list itself, since another server may order elements of equal weight otherwise.
func (s *sorter) restate(destination keyspace.Key, result [][]byte) {
	record := s.tx.Restate()
	if record == nil {
		return
	}
	record.Command(s.tx.DB, "DEL", 1)
	record.Arg(destination.Name)
	record.Command(s.tx.DB, "RPUSH", 1+len(result))
	record.Arg(destination.Name)
	for _, text := range result {
		record.Arg(text)
	}
}
