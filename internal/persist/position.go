package persist

import (
	"bufio"
	"crypto/rand"
	"crypto/sha256"
	"fmt"
	"io"
	"strconv"
	"strings"

	"github.com/sorrel-db/sorrel/internal/persist/disk"
	"github.com/sorrel-db/sorrel/internal/rdb"
)

// The facts that a snapshot records, under names that Redis and Valkey pass over.
const (
	auxPosition = "sorrel-position"
	// A base names the dump that was beside it, which may be from another history.
	auxSupersedes = "sorrel-supersedes"
)

// A position is a point in an unbroken run of the journal. A log that has
// reached a later point of the same history has all the changes that led to it.
type position struct {
	history string // "" if there is none
	offset  int64
}

func newHistory() position { return position{history: rand.Text()} }

func (p position) plus(bytes int64) position { return position{p.history, p.offset + bytes} }

func (p position) sharesHistory(q position) bool { return p.history != "" && p.history == q.history }

// covers reports whether the changes up to p include all those up to q.
func (p position) covers(q position) bool { return p.sharesHistory(q) && p.offset >= q.offset }

func (p position) String() string { return fmt.Sprintf("%s:%d", p.history, p.offset) }

// parsePosition gives no position for text that is not one.
func parsePosition(text string) position {
	history, digits, _ := strings.Cut(text, ":")
	offset, err := strconv.ParseInt(digits, 10, 64)
	if err != nil {
		return position{}
	}
	return position{history, offset}
}

// A label is what a snapshot says of itself. It has no positions if Sorrel did not write it.
type label struct {
	at, supersedes position
	replication    map[string]string // the facts whose names start with "repl-"
}

// maxReplicationFacts is more than any server writes.
const maxReplicationFacts = 16

// readLabel reads up to the first key. Any fault in the file is left for its load to report.
func readLabel(file *disk.Reader) (l label) {
	l.replication = map[string]string{}
	rdb.NewReader(bufio.NewReader(io.NewSectionReader(file, 0, file.Size())), rdb.Hooks{
		Aux: func(name, value []byte) error {
			switch string(name) {
			case auxPosition:
				l.at = parsePosition(string(value))
			case auxSupersedes:
				l.supersedes = parsePosition(string(value))
			default:
				if strings.HasPrefix(string(name), "repl-") && len(l.replication) < maxReplicationFacts {
					l.replication[string(name)] = string(value)
				}
			}
			return nil
		},
		Function:  func([]byte) error { return nil },
		ModuleAux: func(rdb.ModuleID) {},
		Read:      func(int64) error { return nil },
	}).Next(new(rdb.Key))
	return l
}

// fingerprint gives another server's snapshot a history of its own. Its
// start has the time at which it was made, and its end has its checksum.
func fingerprint(file *disk.Reader) (position, error) {
	sample, sum := min(4096, file.Size()), sha256.New()
	_, err := io.Copy(sum, io.MultiReader(io.NewSectionReader(file, 0, sample), io.NewSectionReader(file, file.Size()-sample, sample)))
	return position{history: fmt.Sprintf("%x-%d", sum.Sum(nil)[:16], file.Size())}, err
}
