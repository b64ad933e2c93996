package keyspace_test

import (
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/sorrel-db/sorrel/internal/clock"
	"github.com/sorrel-db/sorrel/internal/keyspace"
)

type item struct {
	value  string
	expiry keyspace.Expiry
}

// A machine does each thing to a keyspace and to plain maps.
type machine struct {
	f     *fixture
	w     *worker
	model [databases]map[string]item
}

var (
	modelNames = []string{"a", "{a}b", "c", "", strings.Repeat("n", 255), strings.Repeat("n", 256)}
	anyName    = rapid.SampledFrom(modelNames)
	anyDB      = rapid.IntRange(0, databases-1)
	// Lengths lie on both sides of each change of layout.
	anyLength = rapid.OneOf(rapid.IntRange(0, 20), rapid.IntRange(250, 260), rapid.IntRange(2040, 2056), rapid.IntRange(0, 70_000))
)

func drawValue(t *rapid.T) []byte {
	value := make([]byte, anyLength.Draw(t, "length"))
	_, _ = rand.NewChaCha8([32]byte{rapid.Byte().Draw(t, "content")}).Read(value)
	return value
}

func TestAgainstModel(t *testing.T) { inBothLayouts(t, testAgainstModel) }

func testAgainstModel(t *testing.T, layout func(*keyspace.Options)) {
	t.Helper()
	rapid.Check(t, func(t *rapid.T) {
		f := newFixture(t, layout)
		m := &machine{f: f, w: f.newWorker()}
		for db := range m.model {
			m.model[db] = map[string]item{}
		}
		t.Repeat(map[string]func(*rapid.T){
			"set": m.set, "set again": m.set, "expire": m.expire, "delete": m.delete, "edit": m.edit, "build": m.build,
			"transfer": m.transfer, "swap": m.swap, "flush": m.flush, "advance": m.advance, "list": m.list, "": m.check,
		})
	})
}

// begin starts a write, sometimes as a job. The caller draws all else first, since a draw may unwind the test.
func (m *machine) begin(t *rapid.T, names ...string) ([]keyspace.Key, map[string]item) {
	m.w.DB = anyDB.Draw(t, "db")
	asJob := rapid.Bool().Draw(t, "as a job")
	keys := m.w.begin(true, names...)
	if asJob {
		m.w.Spend(keyspace.LongJob + 1)
	}
	return keys, m.model[m.w.DB]
}

func (m *machine) drawExpiry(t *rapid.T) keyspace.Expiry {
	soon := m.f.in(time.Duration(rapid.IntRange(-1, 30).Draw(t, "ttl")) * time.Millisecond)
	return rapid.SampledFrom([]keyspace.Expiry{soon, keyspace.NoExpiry, keyspace.KeepExpiry, m.f.in(time.Hour)}).Draw(t, "expiry")
}

func (m *machine) store(db map[string]item, name, value string, expiry keyspace.Expiry) {
	switch {
	case expiry == keyspace.KeepExpiry:
		db[name] = item{value, db[name].expiry}
	case expiry == keyspace.NoExpiry || expiry > m.f.in(0):
		db[name] = item{value, expiry}
	default:
		delete(db, name)
	}
}

func (m *machine) set(t *rapid.T) {
	name, value, expiry := anyName.Draw(t, "name"), drawValue(t), m.drawExpiry(t)
	keys, db := m.begin(t, name)
	defer m.w.End()
	m.w.SetString(keys[0], value, expiry)
	m.store(db, name, string(value), expiry)
}

func (m *machine) expire(t *rapid.T) {
	name, expiry := anyName.Draw(t, "name"), m.drawExpiry(t)
	keys, db := m.begin(t, name)
	defer m.w.End()
	m.w.SetExpiry(keys[0], expiry)
	if old, exists := db[name]; exists {
		m.store(db, name, old.value, expiry)
	}
}

func (m *machine) delete(t *rapid.T) {
	name := anyName.Draw(t, "name")
	keys, db := m.begin(t, name)
	defer m.w.End()
	_, exists := db[name]
	require.Equal(t, exists, m.w.Delete(keys[0]))
	delete(db, name)
}

func (m *machine) edit(t *rapid.T) {
	name, patch, offset := anyName.Draw(t, "name"), drawValue(t), anyLength.Draw(t, "offset")
	keys, db := m.begin(t, name)
	defer m.w.End()
	copy(m.w.EditString(keys[0], offset+len(patch))[offset:], patch)

	want := make([]byte, max(len(db[name].value), offset+len(patch)))
	copy(want, db[name].value)
	copy(want[offset:], patch)
	m.store(db, name, string(want), keyspace.KeepExpiry)
}

// build makes a new value from the key's old one, which must stay readable meanwhile.
func (m *machine) build(t *rapid.T) {
	name, suffix := anyName.Draw(t, "name"), drawValue(t)
	keys, db := m.begin(t, name)
	defer m.w.End()
	old, _, err := m.w.StringToUpdate(keys[0])
	require.NoError(t, err)
	m.w.BuildString(keys[0], len(old)+len(suffix), func(b []byte) { copy(b[copy(b, old):], suffix) })
	db[name] = item{value: db[name].value + string(suffix)}
}

// transfer renames or copies a key, within its database or to another.
func (m *machine) transfer(t *rapid.T) {
	from, to, toDB, keep := anyName.Draw(t, "from"), anyName.Draw(t, "to"), anyDB.Draw(t, "to db"), rapid.Bool().Draw(t, "copy")
	keys, db := m.begin(t, from, to)
	defer m.w.End()
	source, exists := db[from]
	require.Equal(t, exists, m.w.Exists(keys[0]))
	if !exists || from == to && toDB == m.w.DB {
		return
	}
	if keep {
		m.w.Copy(keys[0], keys[1].In(toDB))
	} else {
		m.w.Rename(keys[0], keys[1].In(toDB))
		delete(db, from)
	}
	m.model[toDB][to] = source
}

func (m *machine) swap(t *rapid.T) {
	a, b := anyDB.Draw(t, "a"), anyDB.Draw(t, "b")
	m.w.begin(true)
	defer m.w.End()
	m.w.Swap(a, b)
	m.model[a], m.model[b] = m.model[b], m.model[a]
}

func (m *machine) flush(t *rapid.T) {
	m.w.DB = anyDB.Draw(t, "db")
	m.w.flush(rapid.SampledFrom([]keyspace.FlushMode{keyspace.FlushSync, keyspace.FlushAsync}).Draw(t, "mode"))
	clear(m.model[m.w.DB])
}

func (m *machine) advance(t *rapid.T) {
	m.f.clock.Advance(time.Duration(rapid.IntRange(1, 20).Draw(t, "ms")) * time.Millisecond)
	now := clock.Now(m.f.clock)
	for _, db := range m.model {
		maps.DeleteFunc(db, func(_ string, it item) bool { return it.expiry != keyspace.NoExpiry && it.expiry.Time() < now })
	}
}

func (m *machine) list(t *rapid.T) {
	m.w.DB = anyDB.Draw(t, "db")
	want := slices.Collect(maps.Keys(m.model[m.w.DB]))
	require.ElementsMatch(t, want, m.w.scanAll(rapid.IntRange(1, 10).Draw(t, "count")))
	require.Equal(t, len(want), m.w.size())

	m.w.begin(false)
	defer m.w.End()
	name, found := m.w.RandomKey()
	require.Equal(t, len(want) > 0, found)
	require.Equal(t, found, slices.Contains(want, string(name)))
}

// check counts before it reads, so that it is the sweeper that must have removed what expired.
func (m *machine) check(t *rapid.T) {
	for index, db := range m.model {
		want := keyspace.Summary{Keys: len(db)}
		for _, it := range db {
			if it.expiry != keyspace.NoExpiry {
				want.Volatile++
				want.MeanTTL += int64(it.expiry - m.f.in(0))
			}
		}
		want.MeanTTL /= int64(max(1, want.Volatile))
		m.f.Tick()
		require.Equal(t, want, m.f.Summarize(index))

		m.w.DB = index
		got := map[string]item{}
		for _, k := range m.w.begin(false, modelNames...) {
			if value, found, err := m.w.String(k); found && err == nil {
				expiry, _ := m.w.Expiry(k)
				got[string(k.Name)] = item{string(value), expiry}
			}
		}
		m.w.End()
		require.Equal(t, db, got)
	}
}
