package council

import (
	"math/rand/v2"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/sorrel-db/sorrel/internal/cluster/topology"
)

func newLone(seed byte, stored []byte) (*Council, error) {
	return New(0, Options{Boot: "boot", Address: topology.Address{BusPort: int(seed)}, Timeout: time.Second, Random: rand.NewChaCha8([32]byte{seed})}, stored)
}

// FuzzReceive plays the messages of a join, with one of them replaced.
func FuzzReceive(f *testing.F) {
	play := func(t require.TestingT, replace func(turn uint8, data []byte) []byte) {
		a, _ := newLone(1, nil)
		b, _ := newLone(2, nil)
		a.Meet(0, "b", 2, time.Second)
		var turn uint8
		for range 6 {
			for _, pair := range [][2]*Council{{a, b}, {b, a}} {
				out, err := pair[0].Flush(0)
				require.NoError(t, err)
				for _, e := range out.Send {
					turn++
					if m, err := Decode(replace(turn, e.Message.Encode())); err == nil {
						pair[1].Receive(0, m, Origin{Member: !e.Guest && m.Raft == nil, IP: "host"}) // Raft trusts its members
					}
				}
			}
		}
		require.NoError(t, a.State().Check())
		require.NoError(t, b.State().Check())
	}
	play(f, func(turn uint8, data []byte) []byte { f.Add(turn, data); return data })
	f.Fuzz(func(t *testing.T, at uint8, other []byte) {
		play(t, func(turn uint8, data []byte) []byte {
			if turn == at {
				return other
			}
			return data
		})
	})
}

func FuzzStored(f *testing.F) {
	c, _ := newLone(1, nil)
	c.Submit(0, topology.SetConfigEpoch{Epoch: 1}, 0)
	out, _ := c.Flush(0)
	f.Add(out.Store)
	f.Add([]byte(`{"Format":1,"Card":{"ID":1}}`))
	f.Fuzz(func(t *testing.T, stored []byte) {
		if c, err := newLone(1, stored); err == nil {
			c.Tick(0)
			_, _ = c.Flush(0)
			require.NoError(t, c.State().Check())
		}
	})
}
