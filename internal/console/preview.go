package console

import (
	"cmp"
	"net/http"
	"slices"
	"strconv"

	"github.com/sorrel-db/sorrel/internal/resp"
)

const (
	stringPage = 16 << 10
	streamPage = 25
	// maxEntryFields is how many fields of one stream entry are shown.
	maxEntryFields = 20
)

var errNoKey = statusError{http.StatusNotFound, "this key does not exist, or is outside the user's key patterns"}

// A preview is one page of a value.
type preview struct {
	Columns []string `json:"columns"` // none for a string, which is a single cell
	Rows    [][]text `json:"rows"`
	Cursor  string   `json:"cursor"` // empty at the end
}

// A viewer reads one type of value.
type viewer struct {
	length string // the command that counts its elements
	read   func(q *query, key string) (preview, error)
}

var viewers = map[string]viewer{
	"string":    {"STRLEN", (*query).readString},
	"list":      {"LLEN", (*query).readList},
	"hash":      {"HLEN", scanning("HSCAN", "Field", "Value")},
	"set":       {"SCARD", scanning("SSCAN", "Member")},
	"zset":      {"ZCARD", (*query).readSortedSet},
	"stream":    {"XLEN", (*query).readStream},
	"MBbloom--": {"BF.CARD", (*query).readBloomFilter},
}

// key describes one, with a page of its value or the reason why the user may not see that.
func (q *query) key() (any, error) {
	if len(q.Key) > maxName {
		return nil, badRequest("a key's name may have %d bytes at most", maxName)
	}
	if err := q.selectDB(); err != nil {
		return nil, err
	}
	name := string(q.Key)
	k := keyOf(reply{Value: resp.Value{Text: name}})
	if listed, err := q.describe(&k); err != nil || !listed {
		return nil, cmp.Or[error](err, errNoKey)
	}
	viewer, known := viewers[k.Type]
	if !known {
		_, err := q.ask(maxName, "TYPE", name) // for the reason, such as a slot that another node serves
		return nil, cmp.Or[error](err, errNoKey)
	}
	value, err := viewer.read(q, name)
	if isRefusal(err) {
		return object{"key": k, "refusal": err.Error()}, nil
	}
	return object{"key": k, "value": value}, err
}

// readRange asks for a page by position. It asks for one element more, which shows whether another page follows.
func (q *query) readRange(clip int, size int64, command, key string, options ...string) (from int64, page reply, err error) {
	start, err := strconv.ParseUint(cmp.Or(q.Cursor, "0"), 10, 48)
	if err != nil {
		return 0, reply{}, badRequest("the cursor is not a position")
	}
	from = int64(start)
	page, err = q.ask(clip, append([]string{command, key, strconv.FormatInt(from, 10), strconv.FormatInt(from+size, 10)}, options...)...)
	return from, page, err
}

func (q *query) readString(key string) (preview, error) {
	from, page, err := q.readRange(stringPage+1, stringPage, "GETRANGE", key)
	var p preview
	if len(page.Text) > stringPage {
		page.Text = wholeRunes(page.Text[:stringPage])
		p.Cursor = strconv.FormatInt(from+int64(len(page.Text)), 10)
	}
	p.Rows = [][]text{{page.text()}}
	return p, err
}

func (q *query) readList(key string) (preview, error) {
	from, page, err := q.readRange(maxElement, pageSize, "LRANGE", key)
	return numbered(from, page, "Index", "Element"), err
}

func (q *query) readSortedSet(key string) (preview, error) {
	from, page, err := q.readRange(maxElement, pageSize, "ZRANGE", key, "WITHSCORES")
	return numbered(from, page, "Rank", "Member", "Score"), err
}

// numbered lays out what readRange has found, with the position in the first column.
func numbered(from int64, page reply, columns ...string) preview {
	p := tabulate(page, columns[1:])
	if p.Columns = columns; len(p.Rows) > pageSize {
		p.Rows, p.Cursor = p.Rows[:pageSize], strconv.FormatInt(from+pageSize, 10)
	}
	for i, row := range p.Rows {
		p.Rows[i] = append([]text{{Text: strconv.FormatInt(from+int64(i), 10)}}, row...)
	}
	return p
}

func tabulate(cells reply, columns []string) preview {
	rows := slices.Chunk(each(cells.elems, reply.text), len(columns))
	return preview{Columns: columns, Rows: slices.AppendSeq([][]text{}, rows)}
}

func scanning(command string, columns ...string) func(*query, string) (preview, error) {
	return func(q *query, key string) (preview, error) {
		page, err := q.ask(maxElement, command, key, cmp.Or(q.Cursor, "0"), "COUNT", strconv.Itoa(pageSize))
		if err != nil {
			return preview{}, err
		}
		p := tabulate(page.elems[1], columns)
		if next := page.elems[0].Text; next != "0" {
			p.Cursor = next
		}
		return p, nil
	}
}

// readStream goes from the newest entry back, with a row for each field.
func (q *query) readStream(key string) (preview, error) {
	page, err := q.ask(maxElement, "XREVRANGE", key, cmp.Or(q.Cursor, "+"), "-", "COUNT", strconv.Itoa(streamPage+1))
	p, entries := preview{Columns: []string{"ID", "Field", "Value"}, Rows: [][]text{}}, page.elems
	if len(entries) > streamPage {
		entries, p.Cursor = entries[:streamPage], entries[streamPage].elems[0].Text
	}
	for _, entry := range entries {
		id, shown := entry.elems[0].text(), 0
		for field, value := range entry.elems[1].pairs() {
			if shown == maxEntryFields {
				left := len(entry.elems[1].elems)/2 - shown
				p.Rows = append(p.Rows, []text{{}, {}, {Text: "… " + strconv.Itoa(left) + " more fields"}})
				break
			}
			p.Rows = append(p.Rows, []text{id, field.text(), value.text()})
			id, shown = text{}, shown+1
		}
	}
	return p, err
}

func (q *query) readBloomFilter(key string) (preview, error) {
	properties, err := q.ask(maxElement, "BF.INFO", key)
	return tabulate(properties, []string{"Property", "Value"}), err
}
