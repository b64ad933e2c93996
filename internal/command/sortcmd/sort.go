package sortcmd

import (
	"errors"

	"github.com/sorrel-db/sorrel/internal/command"
	"github.com/sorrel-db/sorrel/internal/keyspace"
	"github.com/sorrel-db/sorrel/internal/value"
	"github.com/sorrel-db/sorrel/internal/value/hash"
	"github.com/sorrel-db/sorrel/internal/value/list"
)

// A sorter is one attempt at a sort.
type sorter struct {
	options
	tx    *keyspace.Tx
	arena arena
	field hash.Field // room for one lookup after another
}

func run(c *command.Call) error {
	o, err := parseOptions(c.Args[2:], c.Spec.Flags&command.Write != 0)
	if err != nil {
		return err
	}
	for {
		s := sorter{options: o, tx: c.Tx}
		result, err := s.result(c.Keys[0])
		switch {
		case errors.Is(err, errStale):
			continue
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
	if sizeOf(values) > maxBytes {
		return nil, errTooLarge
	}
	return values, err
}

func (s *sorter) sort(elements [][]byte) ([][]byte, error) {
	if s.by == nil {
		return s.order(elements, elements)
	}
	weights, err := s.fetch([]pattern{*s.by}, elements)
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
	s.tx.Spend(len(result)*value.ElementCost + sizeOf(result))
	stored := list.Of(s.tx.Replace(destination, value.List))
	for _, text := range result {
		stored.Push(list.Right, text)
	}
	if s.alpha && s.by != nil && len(result) > 0 {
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
