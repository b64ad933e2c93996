package hllcmd_test

import (
	"math/rand/v2"
	"strconv"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/sorrel-db/sorrel"
	"github.com/sorrel-db/sorrel/internal/command/commandtest"
	"github.com/sorrel-db/sorrel/internal/peer"
	"github.com/sorrel-db/sorrel/internal/peer/peertest"
)

const registers = 1 << 14

// forge returns a sketch that adding elements is unlikely to make: crowded
// runs that are coded wastefully, or that end early or late, or ranks of any size.
func forge(rng *rand.Rand) string {
	sketch := []byte("HYLL\x01abc\x07\x00\x00\x00\x00\x00\x00\x80")
	if rng.IntN(5) == 0 {
		sketch[4] = 0
		for mask := byte(rng.Uint32()); len(sketch) < 16+registers*6/8; {
			sketch = append(sketch, byte(rng.Uint32())&mask)
		}
		return string(sketch)
	}
	left, gap := registers, 1+rng.IntN(1<<rng.IntN(10))
	if rng.IntN(8) == 0 {
		left += rng.IntN(9000) - 4500
	}
	for left > 0 {
		stored := rng.IntN(min(left, gap))
		switch form := rng.IntN(8); {
		case form < 5:
			stored = rng.IntN(min(left, 4))
			sketch = append(sketch, byte(0x80|rng.IntN(2)<<2|stored))
		case form < 7 && stored < 64:
			sketch = append(sketch, byte(stored))
		default:
			sketch = append(sketch, byte(0x40|stored>>8), byte(stored))
		}
		left -= stored + 1
	}
	return string(sketch)
}

func TestForgedSketchesMatchRedis(t *testing.T) {
	redis := commandtest.Dial(t, peertest.Start(t, peer.Redis).Addr)
	ours := commandtest.Dial(t, commandtest.Start(t, sorrel.Options{}).Addr())
	rng := rand.New(rand.NewPCG(1, 2))
	for round := range 100 {
		add := []string{"PFADD", "a"}
		for range rng.IntN(200) {
			add = append(add, strconv.Itoa(rng.Int()))
		}
		for _, request := range [][]string{
			{"CONFIG", "SET", "hll-sparse-max-bytes", strconv.Itoa(rng.IntN(30_000))},
			{"MSET", "a", forge(rng), "b", forge(rng)},
			add,
			{"GET", "a"},
			{"PFCOUNT", "a"},
			{"PFCOUNT", "a", "b"},
			{"PFMERGE", "b", "a"},
			{"MGET", "a", "b"},
			{"PFDEBUG", "DECODE", "a"},
			{"PFDEBUG", []string{"TODENSE", "GETREG"}[round%2], "a"},
			{"GET", "a"},
		} {
			require.Equal(t, redis.Ask(request...).String(), ours.Ask(request...).String(), "round %d: %s", round, request[0])
		}
	}
}

func TestSIMDIsRefusedByName(t *testing.T) {
	c := commandtest.Dial(t, commandtest.Start(t, sorrel.Options{}).Addr())
	require.Contains(t, c.Ask("PFDEBUG", "simd", "off").String(), "(error) ERR PFDEBUG SIMD is not supported")
}
