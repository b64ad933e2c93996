package sortcmd

import (
	"bytes"

	"github.com/sorrel-db/sorrel/internal/command"
	"github.com/sorrel-db/sorrel/internal/keyspace"
	"github.com/sorrel-db/sorrel/internal/resp"
	"github.com/sorrel-db/sorrel/internal/value"
	"github.com/sorrel-db/sorrel/internal/value/hash"
	"github.com/sorrel-db/sorrel/internal/value/packed"
)

// Patterns multiply what a request and a value hold, so these bound the product.
const (
	maxFetched = 10_000_000 // values, if there are several patterns
	maxBytes   = 2 << 30    // in the keys' names, and again in the values of GET

	errTooMany  = resp.Error("ERR the GET patterns would give more than 10000000 values")
	errTooLarge = resp.Error("ERR the patterns would give more than 2 GB of names or values")
)

const (
	errByDenied  = resp.Error("ERR BY option of SORT denied due to insufficient ACL permissions.")
	errGetDenied = resp.Error("ERR GET option of SORT denied due to insufficient ACL permissions.")
)

// A pattern names a value for each element: "prefix*suffix" a string,
// "prefix*suffix->field" a field of a hash, "#" the element, and any other nothing.
type pattern struct {
	namesKey, isElement   bool
	prefix, suffix, field []byte
}

func parsePattern(text []byte) pattern {
	head := command.UntilNUL(text)
	star := bytes.IndexByte(head, '*')
	if star < 0 {
		return pattern{isElement: string(head) == "#", prefix: text}
	}
	p := pattern{namesKey: true, prefix: text[:star], suffix: text[star+1:]}
	if suffix, field, _ := bytes.Cut(head[star+1:], []byte("->")); len(field) > 0 {
		p.suffix, p.field = suffix, p.suffix[len(suffix)+len("->"):]
	}
	return p
}

// fetch returns what each pattern names for the first element, then for the second, and so on. What is missing is nil.
func (s *sorter) fetch(patterns []pattern, elements [][]byte) ([][]byte, error) {
	if len(patterns) > 1 && len(patterns)*len(elements) > maxFetched {
		return nil, errTooMany
	}
	s.tx.Spend(len(patterns) * len(elements) * value.ElementCost)
	keys, err := s.takeKeys(patterns, elements)
	if err != nil {
		return nil, err
	}
	values := s.texts.take(len(patterns) * len(elements))
	for _, element := range elements {
		for i := range patterns {
			var found []byte
			if p := &patterns[i]; p.namesKey {
				found, keys = s.lookUp(keys[0], p.field), keys[1:]
			} else if p.isElement {
				found = element
			}
			values = append(values, found)
		}
	}
	return values, nil
}

// takeKeys adds the keys that the patterns name to the transaction.
func (s *sorter) takeKeys(patterns []pattern, elements [][]byte) ([]keyspace.Key, error) {
	count, size, elementsSize := 0, 0, command.SizeOf(elements)
	for _, p := range patterns {
		if p.namesKey {
			count += len(elements)
			size += elementsSize + len(elements)*(len(p.prefix)+len(p.suffix)+len(p.field))
		}
	}
	switch {
	case count == 0:
		return nil, nil
	case size > maxBytes:
		return nil, errTooLarge
	}
	s.tx.Spend(size)
	keys := s.keys.take(count)
	for _, element := range elements {
		for i := range patterns {
			if p := &patterns[i]; p.namesKey {
				keys = append(keys, s.keyspace.Key(s.join(p.prefix, element, p.suffix)))
			}
		}
	}
	s.tx.Claim(keys)
	return keys, nil
}

// lookUp returns a key's string, or a field of its hash. A key of another type counts as missing.
func (s *sorter) lookUp(k keyspace.Key, field []byte) []byte {
	if field == nil {
		text, _, _ := s.tx.String(k)
		return text
	}
	cell, err := s.tx.View(k, value.Hash)
	if err != nil || !hash.In(cell).Find(field, &s.field) {
		return nil
	}
	if text := s.field.Value(); len(text) > len(packed.Buffer{}) {
		return text
	}
	// A short value may have been decoded into the field.
	return s.join(s.field.Value())
}
