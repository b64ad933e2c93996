package cli

import (
	"slices"
	"strconv"

	"github.com/sorrel-db/sorrel/internal/pace"
	"github.com/sorrel-db/sorrel/internal/resp"
)

// scan visits each page of the keys that match --pattern, and pauses for -i after so many pages.
func (c *client) scan(pagesPerPause int, visit func(keys []resp.Reply) error) error {
	for cursor, pages := "0", 1; ; pages++ {
		replies, err := c.query([]string{"SCAN", cursor, "MATCH", c.opts.pattern, "COUNT", strconv.Itoa(c.opts.scanCount)})
		if err != nil {
			return err
		}
		page := replies[0].Elems
		if len(page) != 2 {
			return failure("SCAN error: the reply is not a cursor and keys")
		}
		if err := visit(page[1].Elems); err != nil {
			return err
		}
		if cursor = page[0].Text; cursor == "0" {
			return nil
		}
		if pages%pagesPerPause == 0 {
			pace.Sleep(c.ctx, c.opts.interval)
		}
	}
}

func (c *client) listKeys() error {
	lines := style{format: raw, after: "\n"}
	if c.opts.style.format == formatted {
		lines.format = formatted
	}
	return c.scan(1, func(keys []resp.Reply) error {
		for _, key := range keys {
			c.out.print(lines.render(key))
		}
		return nil
	})
}

// A tally is what --bigkeys has seen of one type.
type tally struct {
	kind, measure, unit string // measure is the command that gives a key's size, if there is one
	keys, total         int64
	biggest             string
	biggestSize         int64
}

// A census is the work of --bigkeys.
type census struct {
	*client
	tallies                     []*tally
	expected, sampled, keyBytes int64
}

func (c *client) findBigKeys() error {
	replies, err := c.query([]string{"DBSIZE"})
	if err != nil {
		return err
	}
	s := &census{client: c, expected: number(replies[0].Text), tallies: []*tally{
		{kind: "string", measure: "STRLEN", unit: "bytes"},
		{kind: "list", measure: "LLEN", unit: "items"},
		{kind: "hash", measure: "HLEN", unit: "fields"},
		{kind: "set", measure: "SCARD", unit: "members"},
		{kind: "zset", measure: "ZCARD", unit: "members"},
		{kind: "stream", measure: "XLEN", unit: "entries"},
	}}
	c.out.print("\n# Scanning the entire keyspace to find biggest keys as well as\n" +
		"# average sizes per key type.  You can use -i 0.1 to sleep 0.1 sec\n" +
		"# per 100 SCAN commands (not usually needed).\n\n")
	if err := c.scan(100, s.take); err != nil {
		return err
	}
	s.summarise()
	return nil
}

// number returns 0 for text that is none.
func number(text string) int64 {
	n, _ := strconv.ParseInt(text, 10, 64)
	return n
}

func ratio(part, whole int64) float64 { return float64(part) / float64(max(whole, 1)) }

func (s *census) take(keys []resp.Reply) error {
	var requests [][]string
	for _, key := range keys {
		requests = append(requests, []string{"TYPE", key.Text})
	}
	kinds, err := s.query(requests...)
	if err != nil {
		return err
	}
	var measures []byte
	for i, key := range keys {
		if t := s.tallyOf(kinds[i].Text); t != nil && t.measure != "" {
			measures = resp.AppendRequest(measures, t.measure, key.Text)
		}
	}
	if err := s.write(measures); err != nil {
		return err
	}
	progress := 100 * ratio(s.sampled, s.expected)
	for i, key := range keys {
		t := s.tallyOf(kinds[i].Text)
		if t == nil {
			continue
		}
		var size resp.Reply
		if t.measure != "" {
			if size, err = s.answer(); err != nil {
				return err
			}
		}
		if size.Err() != nil { // the key may have changed its type, which is no reason to stop
			s.log.printf("Warning: %s on %s failed: %s\n", t.measure, quote(key.Text), size.Text)
		}
		s.count(t, key.Text, number(size.Text), progress)
	}
	return nil
}

// tallyOf returns nil for a key that has gone.
func (s *census) tallyOf(kind string) *tally {
	if kind == "none" {
		return nil
	}
	at := slices.IndexFunc(s.tallies, func(t *tally) bool { return t.kind == kind })
	if at < 0 {
		at, s.tallies = len(s.tallies), append(s.tallies, &tally{kind: kind, unit: "?"})
	}
	return s.tallies[at]
}

func (s *census) count(t *tally, key string, size int64, progress float64) {
	s.sampled++
	s.keyBytes += int64(len(key))
	t.keys++
	if t.total += size; size > t.biggestSize {
		t.biggest, t.biggestSize = key, size
		s.out.printf("[%05.2f%%] Biggest %-6s found so far %s with %d %s\n", progress, t.kind, quote(key), size, t.unit)
	}
}

func (s *census) summarise() {
	s.out.printf("\n-------- summary -------\n\nSampled %d keys in the keyspace!\n", s.sampled)
	s.out.printf("Total key length in bytes is %d (avg len %.2f)\n\n", s.keyBytes, ratio(s.keyBytes, s.sampled))
	for _, t := range s.tallies {
		if t.biggestSize > 0 {
			s.out.printf("Biggest %6s found %s has %d %s\n", t.kind, quote(t.biggest), t.biggestSize, t.unit)
		}
	}
	s.out.print("\n")
	for _, t := range s.tallies {
		s.out.printf("%d %ss with %d %s (%05.2f%% of keys, avg size %.2f)\n",
			t.keys, t.kind, t.total, t.unit, 100*ratio(t.keys, s.sampled), ratio(t.total, t.keys))
	}
}
