package nodesconf

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/sorrel-db/sorrel/internal/hexid"
)

const (
	name, other = "8892aabad7bdd1e3607b8520998dfb28220f9a00", "b1a897e560bb81af7963b74c84bf57c860a1d77f"

	own     = name + " :0@56497,h.x,tls-port=0,shard-id=" + other + " myself,master - 0 0 4 connected 1-100 200"
	another = other + " 10.0.0.2:6379@16379 master - 0 1 5 connected 101-199\n"
	file    = another + own + "\nvars currentEpoch 5 lastVoteEpoch 0\n"
)

func TestRead(t *testing.T) {
	for _, text := range []string{file, "\ufeff" + strings.ReplaceAll(file, "\n", "\r\n\r\n"), own} {
		self, err := Read(strings.NewReader(text))
		require.NoError(t, err)
		require.Equal(t, []any{name, "", uint64(4), 101}, []any{self.Name, self.Primary, self.ConfigEpoch, self.Slots.Len()})
	}
	self, err := Read(strings.NewReader(name + " :0@0 myself,slave " + other + " 0 0 5 connected\n" + another))
	require.NoError(t, err)
	require.Equal(t, other, self.Primary)

	self, err = Read(strings.NewReader("\n"))
	require.NoError(t, err)
	require.Empty(t, self.Name)
}

func TestReadRefuses(t *testing.T) {
	for text, want := range map[string]string{
		"port 6379\n":                  "line 1: it does not describe a node",
		another:                        `no node is marked "myself"`,
		file + own:                     "line 4: it is the second",
		own + " 16384":                 `"16384" is not a range of slots`,
		own + " 9-8":                   `"9-8" is not a range of slots`,
		own + " 9-":                    `"9-" is not a range of slots`,
		own + " [200->-" + other + "]": "redis-cli --cluster fix",
		strings.Repeat("x", 2*maxLine): "too long",
	} {
		_, err := Read(strings.NewReader(text))
		require.ErrorContains(t, err, want)
	}
}

func FuzzRead(f *testing.F) {
	f.Add(file)
	f.Fuzz(func(t *testing.T, text string) {
		if self, err := Read(strings.NewReader(text)); err == nil && self.Name != "" {
			require.True(t, hexid.IsValid(self.Name))
		}
	})
}
