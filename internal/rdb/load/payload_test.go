package load_test

import (
	"bytes"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/sorrel-db/sorrel/internal/config"
	"github.com/sorrel-db/sorrel/internal/keyspace"
	"github.com/sorrel-db/sorrel/internal/rdb"
	"github.com/sorrel-db/sorrel/internal/rdb/load"
	"github.com/sorrel-db/sorrel/internal/value"
	"github.com/sorrel-db/sorrel/internal/value/valuetest"
)

type meter int

func (m *meter) Spend(bytes int) { *m += meter(bytes) }

func TestAShortPayloadIsChargedForWhatItBecomes(t *testing.T) {
	var elements rdb.Listpack
	for range 20000 {
		elements.AddInt(1)
	}
	var c rdb.Compressor
	for _, payload := range []string{
		payloadOf(rdb.TypeString, c.AppendString(nil, bytes.Repeat([]byte("a"), keyspace.LongJob))),
		payloadOf(rdb.TypeListQuicklist2, 1, rdb.NodePacked, c.AppendString(nil, elements.Bytes())),
	} {
		require.Less(t, len(payload), keyspace.LongJob/50)
		env, spent := valuetest.NewEnv(config.Default().Values), meter(0)
		env.Meter = &spent
		var p load.Payload
		require.NoError(t, p.Read(&value.Cell{Env: env}, []byte(payload)))
		require.Greater(t, int(spent), keyspace.LongJob)
		p.Discard()
		valuetest.Close(t, env)
	}
}
