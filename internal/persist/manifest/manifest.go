// Package manifest reads and writes the list of an append-only file's parts, as Redis has it.
//
// Each line is pairs of words, such as "file appendonly.aof.1.base.rdb seq 1 type b".
// The data is that of the base, if there is one, and then the commands of each increment in turn.
package manifest

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"

	"github.com/sorrel-db/sorrel/internal/words"
)

// Suffix ends a manifest's name.
const Suffix = ".manifest"

const maxSize = 1 << 20

// A Kind says what a part is for.
type Kind byte

// The kinds.
const (
	Base      Kind = 'b' // a snapshot, commands, or one and then the other
	Increment Kind = 'i' // commands
	history   Kind = 'h' // no longer needed
)

// A Part is a file in the manifest's folder.
type Part struct {
	Name string
	Seq  int64
	Kind Kind
}

// A Manifest is the parts to load, in order.
type Manifest []Part

// New returns the manifest of one base and one increment, named as Redis would name them.
func New(prefix string, seq int64) Manifest {
	return Manifest{
		{fmt.Sprintf("%s.%d.base.rdb", prefix, seq), seq, Base},
		{fmt.Sprintf("%s.%d.incr.aof", prefix, seq), seq, Increment},
	}
}

// SeqOf returns the number in a part's name, and whether it is one that Sorrel or Redis would give.
func SeqOf(prefix, name string) (int64, bool) {
	rest, ours := strings.CutPrefix(name, prefix+".")
	digits, suffix, _ := strings.Cut(rest, ".")
	seq, err := strconv.ParseUint(digits, 10, 62)
	return int64(seq), ours && err == nil && slices.Contains([]string{"base.rdb", "base.aof", "incr.aof"}, suffix)
}

// Has reports whether a file is one of the parts.
func (m Manifest) Has(name string) bool {
	return slices.ContainsFunc(m, func(p Part) bool { return p.Name == name })
}

// Bytes returns the manifest's text.
func (m Manifest) Bytes() []byte {
	var text []byte
	for _, p := range m {
		text = fmt.Appendf(text, "file %s seq %d type %c\n", quote(p.Name), p.Seq, p.Kind)
	}
	return text
}

func quote(name string) string {
	isSpecial := func(r rune) bool { return r <= ' ' || r > '~' || strings.ContainsRune(`"'\`, r) }
	if !strings.ContainsFunc(name, isSpecial) {
		return name
	}
	var escaped []byte
	for _, b := range []byte(name) {
		if isSpecial(rune(b)) {
			escaped = fmt.Appendf(escaped, `\x%02x`, b)
		} else {
			escaped = append(escaped, b)
		}
	}
	return `"` + string(escaped) + `"`
}

// Read parses a manifest.
func Read(r io.Reader) (Manifest, error) {
	text, err := io.ReadAll(io.LimitReader(r, maxSize+1))
	if err != nil {
		return nil, err
	}
	if len(text) > maxSize {
		return nil, errors.New("it is over 1 MiB, too large for a manifest")
	}
	var m Manifest
	seen, number := map[string]bool{}, 0
	for line := range bytes.Lines(bytes.TrimPrefix(text, []byte("\ufeff"))) {
		number++
		if line = bytes.TrimSpace(line); len(line) == 0 || line[0] == '#' {
			continue
		}
		p, err := parsePart(line)
		if err == nil && seen[p.Name] {
			err = fmt.Errorf("%q is listed twice", p.Name)
		}
		if err == nil {
			seen[p.Name] = true
			err = m.add(p)
		}
		if err != nil {
			return nil, fmt.Errorf("line %d: %w", number, err)
		}
	}
	if len(m) == 0 {
		return nil, errors.New("it lists no file")
	}
	return m, nil
}

func (m *Manifest) add(p Part) error {
	switch last := len(*m) - 1; {
	case p.Kind == history:
	case p.Kind == Base && last >= 0 && (*m)[0].Kind == Base:
		return errors.New("there is a second base")
	case p.Kind == Base:
		*m = slices.Insert(*m, 0, p)
	case last >= 0 && (*m)[last].Kind == Increment && (*m)[last].Seq >= p.Seq:
		return errors.New("seq does not rise")
	default:
		*m = append(*m, p)
	}
	return nil
}

// parsePart passes over the pairs that it does not know, such as Redis 8's startoffset.
func parsePart(line []byte) (Part, error) {
	pairs, err := words.Split(line)
	if err != nil {
		return Part{}, err
	}
	if len(pairs)%2 != 0 {
		return Part{}, errors.New("expected pairs of words")
	}
	fields := map[string]string{}
	for pair := range slices.Chunk(pairs, 2) {
		fields[strings.ToLower(string(pair[0]))] = string(pair[1])
	}
	name, kind := fields["file"], strings.ToLower(fields["type"])
	seq, err := strconv.ParseInt(fields["seq"], 10, 64)
	switch {
	case name == "" || strings.ContainsAny(name, `/\`):
		return Part{}, errors.New("file must be a name, not a path")
	case err != nil || seq < 1:
		return Part{}, errors.New("seq must be a positive number")
	case kind != string(Base) && kind != string(Increment) && kind != string(history):
		return Part{}, errors.New("type must be b, i or h")
	}
	return Part{name, seq, Kind(kind[0])}, nil
}
