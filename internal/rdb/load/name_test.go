package load_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/sorrel-db/sorrel/internal/keyspace"
	"github.com/sorrel-db/sorrel/internal/rdb"
	"github.com/sorrel-db/sorrel/internal/rdb/load"
	"github.com/sorrel-db/sorrel/internal/value"
)

// A name that is not stored as text is decoded into memory that a stream's nodes use too.
func TestAnEncodedNameOutlivesItsValue(t *testing.T) {
	compressed := func(s string) []byte { return new(rdb.Compressor).AppendString(nil, []byte(s)) }
	node := compressed(listpack("1", "0", "1", "f", "0", "2", "1", "0", strings.Repeat("v", 100), "4"))
	stream := encode(1, string(rawID(0)), node, 1, 1, 0, 1, 0, 0, 0, 1, 0)
	for _, name := range []string{"12345", strings.Repeat("k", 300)} {
		// An earlier key has made that memory large enough for both.
		earlier := key(rdb.TypeString, "earlier", compressed(strings.Repeat("e", 1000)))
		s := openStore(t)
		_, err := s.load(fileOf(earlier, encode([]byte{byte(rdb.TypeStream3)}, compressed(name), stream)), load.Options{})
		require.NoError(t, err)
		s.inspect(t, name, func(o keyspace.Object) { require.Equal(t, value.Stream, o.Kind()) })
	}
}
