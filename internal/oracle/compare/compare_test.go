package compare

import (
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/sorrel-db/sorrel"
	"github.com/sorrel-db/sorrel/internal/command/all"
)

func newTable(t *testing.T) *Table {
	t.Helper()
	table, err := NewTable(all.Commands())
	require.NoError(t, err)
	return table
}

func episode(t *testing.T, seed uint64) []Request {
	t.Helper()
	g, err := newTable(t).Generator(seed, 2)
	require.NoError(t, err)
	return g.Episode(1000)
}

func start(t *testing.T, config string) (addr string) {
	t.Helper()
	server, err := sorrel.Start(sorrel.Options{Config: config})
	require.NoError(t, err)
	t.Cleanup(func() { require.NoError(t, server.Close()) })
	return server.Addr()
}

func TestSeedDecidesRequests(t *testing.T) {
	first := episode(t, 1)
	assert.Equal(t, first, episode(t, 1))
	assert.NotEqual(t, first, episode(t, 2))
}

func TestUnknownGroupIsRefused(t *testing.T) {
	_, err := newTable(t).Generator(1, 2, "string", "strnig")
	assert.ErrorContains(t, err, "strnig")
}

// A syntax that disagrees with a command's arity or keys would leave it barely tested.
func TestSyntaxFitsArityAndKeys(t *testing.T) {
	const tries = 200
	d := &draw{Rand: rand.New(rand.NewPCG(1, 1)), written: map[string]string{}, streamTimes: map[string]int{}}
	d.deck = newTable(t).subjects
	for _, s := range d.deck {
		fits := 0
		for range tries {
			request := slices.Concat(s.name, d.bySyntax(s))
			// A syntax cannot tie the number of keys to that of other arguments, as XREAD needs.
			if s.arguments != nil && !keysAreFromPool(s, request) {
				request = slices.Concat(s.name, s.arguments(d))
			}
			if s.spec.Arity.Allows(len(request)) && keysAreFromPool(s, request) {
				fits++
			}
		}
		assert.Greater(t, fits, tries*3/4, s.spec.FullName())
	}
}

func keysAreFromPool(s *subject, request Request) bool {
	for _, spec := range s.spec.Keys {
		first, end, ok := spec.Locate(asBytes(request))
		for i := first; i < end; i += spec.Step {
			ok = ok && slices.Contains(append(keys(), lexKey, distancesKey), strings.TrimPrefix(request[i], copyPrefix))
		}
		if !ok {
			return false
		}
	}
	return true
}

func TestDifferenceIsShrunk(t *testing.T) {
	pair := Pair{Table: newTable(t), Protocol: 3, Reference: start(t, Config()), Tested: start(t, Config()+"proto-max-bulk-len 2mb")}
	noise := slices.Repeat([]Request{{"INCR", "n"}, {"RANDOMKEY"}}, 200)
	fill, overflow := Request{"SETRANGE", "k", "1048575", "x"}, Request{"APPEND", "k", "y"}

	diff, err := pair.Check(slices.Concat(noise, []Request{fill}, noise))
	require.NoError(t, err)
	require.Nil(t, diff)

	diff, err = pair.Check(slices.Concat(noise, []Request{fill}, noise, []Request{overflow}, noise))
	require.NoError(t, err)
	require.NotNil(t, diff)
	assert.Contains(t, diff.String(), "got  1048577\n")
	assert.Contains(t, diff.String(), "run resp=3\nSETRANGE k 1048575 x\nAPPEND k y\n----\n")
}

func TestRequestsAreWrittenAsInTestFiles(t *testing.T) {
	request := Request{"SET", "", "a b\r\n\"\\\xff{server}", strings.Repeat("ab\x00", 100) + "a"}
	assert.Equal(t, `SET "" "a b\x0d\x0a\x22\x5c\xff\x7bserver\x7d" "{100*ab\x00}a"`, formatRequest(request))
}
