package dumpcmd_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/sorrel-db/sorrel"
	"github.com/sorrel-db/sorrel/internal/command/commandtest"
	"github.com/sorrel-db/sorrel/internal/peer"
	"github.com/sorrel-db/sorrel/internal/peer/peertest"
	"github.com/sorrel-db/sorrel/internal/rdb/rdbtest"
)

func TestRestoresWhatPeersDump(t *testing.T) {
	for program, features := range map[string]rdbtest.Features{peer.Redis: rdbtest.OfRedis, peer.Valkey: rdbtest.OfValkey} {
		t.Run(program, func(t *testing.T) {
			from := commandtest.Dial(t, peertest.Start(t, program).Addr)
			to := commandtest.Dial(t, commandtest.Start(t, sorrel.Options{}).Addr())
			rdbtest.Fill(t, from.Conn, features, 1000)
			rdbtest.EachKey(t, from.Conn, func(db, key string) {
				deadline := from.Ask("PEXPIRETIME", key).Text
				if deadline == "-1" {
					deadline = "0"
				}
				request := []string{"RESTORE", key, deadline, from.Ask("DUMP", key).Text, "ABSTTL", "REPLACE"}
				to.Ask("SELECT", db)
				require.Equal(t, "OK", to.Ask(request...).Text, key)
				if program == peer.Redis {
					from.Ask(request...)
					assert.Equal(t, from.Ask("OBJECT", "ENCODING", key), to.Ask("OBJECT", "ENCODING", key), key)
				}
			})
			rdbtest.RequireSame(t, rdbtest.Contents(t, from.Conn), rdbtest.Contents(t, to.Conn))
		})
	}
}
