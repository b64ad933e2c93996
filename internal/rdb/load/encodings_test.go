package load_test

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/sorrel-db/sorrel"
	"github.com/sorrel-db/sorrel/internal/command/commandtest"
	"github.com/sorrel-db/sorrel/internal/peer"
	"github.com/sorrel-db/sorrel/internal/peer/peertest"
	"github.com/sorrel-db/sorrel/internal/rdb"
)

func payloadOf(t rdb.Type, value ...any) string {
	return string(rdb.AppendFooter(append([]byte{byte(t)}, encode(value...)...), rdb.Version12))
}

// oldEncodings are those that no fixture's server writes. Each has a request that shows it, and the answer.
var oldEncodings = []struct {
	payload string
	request []string
	want    string
}{
	{payloadOf(rdb.TypeList, 2, "a", "-300"), []string{"LRANGE", "k", "0", "-1"}, `["a", "-300"]`},
	{
		payloadOf(rdb.TypeListZiplist, "\x10\x00\x00\x00\x0d\x00\x00\x00\x02\x00\x00\x01a\x03\xf8\xff"),
		[]string{"LRANGE", "k", "0", "-1"},
		`["a", "7"]`,
	},
	{
		payloadOf(rdb.TypeZSet, 3, "top", []byte{254}, "half", []byte("\x030.5"), "bottom", []byte{255}),
		[]string{"ZRANGE", "k", "0", "-1", "WITHSCORES"},
		`["bottom", "-inf", "half", "0.5", "top", "inf"]`,
	},
	{payloadOf(rdb.TypeHashZipmap, "\x02\x01a\x02\x01xy?\x01b\x00\x00\xff"), []string{"HGETALL", "k"}, `["a", "xy", "b", ""]`},
	{
		payloadOf(rdb.TypeHashTTLPreGA, 2, 0, "a", "1", 4102444800123, "b", "2"),
		[]string{"HPEXPIRETIME", "k", "FIELDS", "2", "a", "b"},
		`[-1, 4102444800123]`,
	},
	{
		payloadOf(rdb.TypeHashListpackTTLPreGA, listpack("b", "2", "4102444800123", "a", "1", "0")),
		[]string{"HPEXPIRETIME", "k", "FIELDS", "2", "a", "b"},
		`[-1, 4102444800123]`,
	},
}

func TestOldEncodings(t *testing.T) {
	check := func(t *testing.T, addr string) {
		t.Helper()
		c := commandtest.Dial(t, addr)
		for _, e := range oldEncodings {
			require.Equal(t, "OK", c.Ask("RESTORE", "k", "0", e.payload, "REPLACE").Text, e.want)
			require.Equal(t, e.want, c.Ask(e.request...).String())
		}
	}
	t.Run("Sorrel", func(t *testing.T) { check(t, commandtest.Start(t, sorrel.Options{}).Addr()) })
	t.Run("Redis", func(t *testing.T) { check(t, peertest.Start(t, peer.Redis).Addr) })
}
