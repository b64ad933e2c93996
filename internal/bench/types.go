//go:build linux

package bench

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/sorrel-db/sorrel/internal/bench/load"
)

const (
	shallowest, deepest = 16, 32
	// typesTurnDivisor shortens the turns of this suite, which has many rows.
	typesTurnDivisor = 2
)

func (b *bench) types(ctx context.Context) error {
	note := fmt.Sprintf("Small is %d keys of %d elements, and large is one key of %d.", b.Keys/smallSize, smallSize, b.Keys)
	err := b.typesTable(ctx, "Data types", note, listRows, hashRows, counterRows, setRows, sortedSetRows, streamRows, hyperLogLogRows, bitmapRows, geoRows)
	alone := b.sorrelAlone()
	if err != nil || alone == nil {
		return err
	}
	err = alone.typesTable(ctx, "Bloom filters", "Sorrel alone, since the peers have none.", bloomRows)
	b.rowsRun = alone.rowsRun
	return err
}

// sorrelAlone returns a copy of the run without the peers, or nil if Sorrel is not in it.
func (b *bench) sorrelAlone() *bench {
	i := slices.Index(b.Servers, sorrelName)
	if i < 0 {
		return nil
	}
	alone := *b
	alone.Servers, alone.programs = b.Servers[i:i+1], b.programs[i:i+1]
	return &alone
}

func (b *bench) typesTable(ctx context.Context, title, note string, families ...func(*sheet)) (err error) {
	f := &fleet{bench: b}
	defer func() { err = errors.Join(err, f.stop()) }()
	t := b.newSpeedTable(title, note)
	for _, addRows := range families {
		for _, s := range []*sheet{smallSheet(b.Keys), largeSheet(b.Keys)} {
			addRows(s)
			if err := f.compareSpeeds(ctx, t, s.rows, b.Duration/typesTurnDivisor); err != nil {
				return err
			}
		}
	}
	return t.summarize()
}

// sheet collects one type's rows at one size. So that a row is written once for
// both sizes, its commands and replies may use these words:
//
//	<key>, <again>  a collection, and the same one later in a pass
//	<other>         its twin from [overlapping]
//	<at>            the position of an element: the middle one if small, or a random one
//	<draw>, <same>  the nine digits of such an element, and the same ones again
//	<from>, <to>    the ends of a range: all elements if small, or ten from a random place
//
// Rows run in order on the same data, so those that check contents come before
// those that change them.
type sheet struct {
	large          bool
	elements, size int // in all, and in one collection
	words          *strings.Replacer
	data           *collections
	rows           []speedRow
}

func smallSheet(elements int) *sheet {
	return &sheet{elements: elements, size: smallSize, words: strings.NewReplacer(
		"<key>", "first:{key}", "<again>", "first:{same}", "<other>", "other:{same}",
		"<at>", "4", "<draw>", "000000004", "<same>", "000000004", "<from>", "0", "<to>", "7",
	)}
}

func largeSheet(elements int) *sheet {
	return &sheet{large: true, elements: elements, size: elements, words: strings.NewReplacer(
		"<key>", "first", "<again>", "first", "<other>", "other",
		"<at>", "{index}", "<draw>", "0{key}", "<same>", "0{same}", "<from>", "{index}0", "<to>", "{index}9",
	)}
}

func (s *sheet) of(k kind) collection {
	if s.large {
		return k.single(s.size)
	}
	return k.spread(s.elements, s.size)
}

// pick chooses between a small sheet's text and a large one's.
func (s *sheet) pick(small, large string) string {
	if s.large {
		return large
	}
	return small
}

// newOperation takes commands and their replies by turns.
func (s *sheet) newOperation(name string, commandsAndReplies ...string) operation {
	op := operation{name: name + s.pick(" small", " large"), data: s.data}
	for pair := range slices.Chunk(commandsAndReplies, 2) {
		op.steps = append(op.steps, load.Step{Command: s.words.Replace(pair[0]), Reply: s.words.Replace(pair[1])})
	}
	return op
}

// add appends an operation's pipelined rows.
func (s *sheet) add(name string, commandsAndReplies ...string) {
	s.addAtDepths(s.newOperation(name, commandsAndReplies...), false)
}

// addAtDepths rounds the depths inwards, to whole passes through the steps.
func (s *sheet) addAtDepths(op operation, byTens bool) {
	op.byTens = byTens
	steps := len(op.steps)
	for _, passes := range []int{(shallowest + steps - 1) / steps, deepest / steps} {
		s.rows = append(s.rows, speedRow{operation: op, conns: usualConns, depth: passes * steps})
	}
}

// addRange appends the rows that read a range. Each is the reply for one element,
// with <each> for its nine digits.
func (s *sheet) addRange(name, command, each string) {
	count, prefix := smallSize, "00000000"
	if s.large {
		count, prefix = 10, "{same}"
	}
	var reply strings.Builder
	fmt.Fprint(&reply, "*", count)
	for i := range count {
		fmt.Fprint(&reply, " ", strings.ReplaceAll(each, "<each>", fmt.Sprint(prefix, i)))
	}
	s.addAtDepths(s.newOperation(name, command, reply.String()), s.large)
}

// addWhole appends a row whose command reads whole collections.
func (s *sheet) addWhole(name, command, reply string) {
	if s.large {
		s.rows = append(s.rows, speedRow{operation: s.newOperation(name, command, reply), conns: 1, depth: 1})
	} else {
		s.add(name, command, reply)
	}
}

func integer(n int) string { return fmt.Sprint(":", n) }
