package console

import (
	"cmp"
	"errors"
	"slices"
	"strconv"
	"strings"

	"github.com/sorrel-db/sorrel/internal/acl"
	"github.com/sorrel-db/sorrel/internal/resp"
	"github.com/sorrel-db/sorrel/internal/server"
)

const (
	// pageSize is about how many keys or elements a page has.
	pageSize = 100
	// maxSteps bounds the SCANs for one page, each of which looks at about pageSize keys.
	maxSteps = 200
	// One step of the search for big keys measures about so many, and reports the largest.
	keysMeasured, keysReported = 2000, 25
)

// A key is what is known of one. What the user may not ask is left out.
type key struct {
	Name text `json:"name"`
	// ID is the name's bytes, or nil if those are too many to send.
	ID     []byte `json:"id"`
	Type   string `json:"type,omitempty"`
	TTL    *int64 `json:"ttl,omitempty"` // in milliseconds, or -1
	Bytes  *int64 `json:"bytes,omitempty"`
	Length *int64 `json:"length,omitempty"`
}

func keyOf(name reply) key {
	k := key{Name: name.name()}
	if name.N == 0 {
		k.ID = append([]byte{}, name.Text...)
	}
	return k
}

func (q *query) selectDB() error {
	if q.DB == 0 {
		return nil
	}
	_, err := q.ask(maxName, "SELECT", strconv.Itoa(q.DB))
	return err
}

// scan goes on from the cursor until it has found some names, or has looked for long enough. Its own is empty at the end.
func (q *query) scan(wanted int) (names []reply, cursor string, err error) {
	words := []string{"SCAN", cmp.Or(q.Cursor, "0"), "COUNT", strconv.Itoa(pageSize)}
	if pattern := q.Match; pattern != "" {
		if strings.HasPrefix(pattern, `"`) {
			if pattern, err = strconv.Unquote(pattern); err != nil {
				return nil, "", badRequest(`a pattern that starts with a quote must be a whole quoted string, such as "id:\xff*"`)
			}
		}
		words = append(words, "MATCH", pattern)
	}
	if q.Type != "" {
		words = append(words, "TYPE", q.Type)
	}
	if err := q.selectDB(); err != nil {
		return nil, "", err
	}
	for step := 0; step < maxSteps && len(names) < wanted; step++ {
		page, err := q.ask(maxName, words...)
		if err != nil {
			return nil, "", err
		}
		if words[1], names = page.elems[0].Text, append(names, page.elems[1].elems...); words[1] == "0" {
			return names, "", nil
		}
	}
	return names, words[1], nil
}

// isForbiddenKey reports whether a command failed because of the user's key patterns.
func isForbiddenKey(err error) bool {
	refusal, refused := errors.AsType[*server.RefusedError](err)
	return refused && refusal.Reason == acl.DeniedKey
}

// unlessAnswered drops an error that is only the server's no to one command, such as for a key whose type has just changed.
func unlessAnswered(err error) error {
	if _, answered := errors.AsType[resp.Error](err); answered || isRefusal(err) {
		return nil
	}
	return err
}

// describe fills in a key. It reports false for one that is gone, or outside the user's patterns.
func (q *query) describe(k *key) (listed bool, err error) {
	if k.ID == nil {
		return true, nil
	}
	name := string(k.ID)
	kind, err := q.ask(maxName, "TYPE", name)
	if k.Type = kind.Text; k.Type == "none" || isForbiddenKey(err) {
		return false, nil
	}
	failure := unlessAnswered(err)
	number := func(words ...string) *int64 {
		n, err := q.ask(maxName, append(words, name)...)
		if failure = cmp.Or(failure, unlessAnswered(err)); n.Kind != resp.KindInt {
			return nil
		}
		return &n.N
	}
	k.TTL, k.Bytes = number("PTTL"), number("MEMORY", "USAGE")
	if viewer, known := viewers[k.Type]; known {
		k.Length = number(viewer.length)
	}
	return true, failure
}

// page describes some keys.
func (q *query) page(found []key, cursor string, scanned int) (any, error) {
	listed := []key{}
	for _, k := range found {
		if ok, err := q.describe(&k); err != nil {
			return nil, err
		} else if ok {
			listed = append(listed, k)
		}
	}
	return object{"keys": listed, "cursor": cursor, "scanned": scanned}, nil
}

func (q *query) keys() (any, error) {
	names, cursor, err := q.scan(pageSize)
	if err != nil {
		return nil, err
	}
	return q.page(each(names, keyOf), cursor, len(names))
}

// bigKeys takes one step through the keys. The page keeps the largest of all steps, so the server keeps nothing.
func (q *query) bigKeys() (any, error) {
	names, cursor, err := q.scan(keysMeasured)
	if err != nil {
		return nil, err
	}
	var measured []key
	for _, name := range names {
		k := keyOf(name)
		if k.ID == nil {
			continue
		}
		size, err := q.ask(maxName, "MEMORY", "USAGE", name.Text)
		if isRefusal(err) && !isForbiddenKey(err) || unlessAnswered(err) != nil {
			return nil, err
		}
		if k.Bytes = &size.N; size.Kind == resp.KindInt {
			measured = append(measured, k)
		}
	}
	slices.SortFunc(measured, func(a, b key) int { return cmp.Compare(*b.Bytes, *a.Bytes) })
	return q.page(measured[:min(len(measured), keysReported)], cursor, len(names))
}
