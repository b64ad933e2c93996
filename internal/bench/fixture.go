//go:build linux

package bench

import (
	"context"
	"math/rand/v2"
	"net"
	"slices"
	"strconv"

	"github.com/sorrel-db/sorrel/internal/bench/request"
)

const (
	fewElements  = 8   // in a small collection
	shortValue   = 16  // bytes
	longStrings  = 256 // how many there are
	rangeLength  = 10
	fillBatch    = 64 // requests
	gridWidth    = 256
	gridStep     = 0.001 // degrees, or about 100 m
	firstSerial  = 2     // above the first part of a fixture's stream IDs
	valueOffsets = 1024
)

// fixture is a kind of data, which comes small and large.
type fixture struct {
	add    string // a template that adds the elements drawn, all of one key unless they are strings
	finish string // a template to run for each key after that
	// A scalar has one element to a key, and is large by the length of its value.
	scalar  bool
	ordered bool // its elements must be added in order
}

// layout is a fixture at one size. Its elements are numbered through all keys, as slots.
type layout struct {
	fixture
	keys, perKey, valueSize int
	seed                    uint64
}

// small spreads size elements over many keys.
func (f fixture) small(size int, seed uint64) layout {
	if f.scalar {
		return layout{f, size, 1, shortValue, seed}
	}
	return layout{f, size / fewElements, fewElements, shortValue, seed}
}

// large has size elements in one key, or size bytes in each value.
func (f fixture) large(size int, seed uint64) layout {
	if f.scalar {
		return layout{f, longStrings, 1, size, seed}
	}
	return layout{f, 1, size, shortValue, seed}
}

// used returns how many draws can be made before a key, or an element of a lone key, comes again.
func (l layout) used(int) int {
	if l.keys == 1 {
		return l.perKey
	}
	return l.keys
}

// shuffle returns that many slots in random order.
func (l layout) shuffle(random *rand.Rand) []int {
	slots := random.Perm(l.used(0))
	if l.keys > 1 {
		for i, key := range slots {
			slots[i] = key*l.perKey + random.IntN(l.perKey)
		}
	}
	return slots
}

// vars returns the placeholders of requests that have width draws each.
func (l layout) vars(width int) map[string]request.Var {
	random := rand.New(rand.NewPCG(l.seed, 0))
	letters := make([]byte, l.valueSize+valueOffsets)
	for i := range letters {
		letters[i] = 'a' + byte(random.IntN(26))
	}
	number := func(prefix string, of func(request.Draw) int) request.Var {
		return func(text []byte, d request.Draw) []byte {
			return strconv.AppendInt(append(text, prefix...), int64(of(d)), 10)
		}
	}
	degrees := func(of func(request.Draw) int) request.Var {
		return func(text []byte, d request.Draw) []byte {
			return strconv.AppendFloat(text, 10+gridStep*float64(of(d)), 'f', 3, 64)
		}
	}
	const padding = 1_000_000 // gives names one length, so that they sort as their numbers do
	index := func(d request.Draw) int { return d.Slot % l.perKey }
	key := func(d request.Draw) int { return padding + d.Slot/l.perKey }
	from := func(d request.Draw) int { return max(0, min(index(d), l.perKey-rangeLength)) }
	return map[string]request.Var{
		"{k}":    number("key:", key),
		"{dst}":  number("dst:", key),
		"{new}":  number("new:", func(d request.Draw) int { return padding + d.Slot }),
		"{m}":    number("member:", func(d request.Draw) int { return padding + index(d) }),
		"{mid}":  number("member:", func(request.Draw) int { return padding + l.perKey/2 }),
		"{half}": number("member:", func(d request.Draw) int { return padding + index(d) + l.perKey/2 }),
		"{i}":    number("", index),
		"{from}": number("", from),
		"{to}":   number("", func(d request.Draw) int { return from(d) + rangeLength - 1 }),
		"{u}":    number("", func(d request.Draw) int { return d.Serial }),
		"{lon}":  degrees(func(d request.Draw) int { return index(d) % gridWidth }),
		"{lat}":  degrees(func(d request.Draw) int { return index(d) / gridWidth }),
		"{size}": request.Literal(strconv.Itoa(l.perKey)),
		"{#}":    request.Literal(strconv.Itoa(width)),
		"{v}": func(text []byte, d request.Draw) []byte {
			return append(text, letters[d.Slot%valueOffsets:][:l.valueSize]...)
		},
	}
}

func (l layout) fill(_ context.Context, s *server, _ int) error {
	tcp, err := net.Dial("tcp", s.Addr)
	if err != nil {
		return err
	}
	conn := request.NewConn(tcp)
	defer func() { _ = conn.Close() }() // every reply has been read

	elements := make([]request.Draw, l.keys*l.perKey)
	for slot := range elements {
		elements[slot].Slot = slot
	}
	adds := slices.Collect(slices.Chunk(elements, fewElements))
	if !l.ordered {
		rand.New(rand.NewPCG(l.seed, 0)).Shuffle(len(adds), func(i, j int) { adds[i], adds[j] = adds[j], adds[i] })
	}
	if err := l.send(conn, l.add, adds); err != nil {
		return err
	}
	return l.send(conn, l.finish, slices.Collect(slices.Chunk(elements, l.perKey)))
}

func (l layout) send(conn *request.Conn, text string, requests [][]request.Draw) error {
	if text == "" {
		return nil
	}
	template, err := request.Parse(text, l.vars(fewElements))
	if err != nil {
		return err
	}
	var batch request.Batch
	for some := range slices.Chunk(requests, fillBatch) {
		for _, draws := range some {
			batch.Add(template, draws...)
		}
		if _, err := conn.Exchange(&batch); err != nil {
			return err
		}
	}
	return nil
}
