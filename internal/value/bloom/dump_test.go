package bloom

import (
	"math"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/sorrel-db/sorrel/internal/value"
)

func TestHeadersAreChecked(t *testing.T) {
	sound := create(t, Params{0.01, 100, 2, true}).Header()
	field := func(at int, n uint64) func(header) header {
		return func(h header) header {
			put64(h, at, n)
			return h
		}
	}
	layers := func(n int, capacity float64) func(header) header {
		return func(h header) header {
			for l, _ := header(sound).planLayer(new(value.Env), capacity, 0.01); h.layers() < n; {
				h = h.with(&l)
			}
			return h
		}
	}
	for name, c := range map[string]struct {
		damage func(header) header
		want   error
	}{
		"short":          {func(h header) header { return h[:len(h)-1] }, ErrMalformed},
		"long":           {func(h header) header { return append(h, 0) }, ErrMalformed},
		"total":          {field(totalItemsAt, 1), ErrMalformed},
		"unknown option": {field(optionsAt, 2<<32|usualOptions|16), ErrMalformed},
		"narrow hashes":  {field(optionsAt, 2<<32|exactSizes), ErrObsolete},
		"no expansion":   {field(optionsAt, usualOptions), ErrMalformed},
		"bytes":          {field(headerSize+bytesAt, 8), ErrMalformed},
		"bits":           {field(headerSize+bitsAt, 0), ErrMalformed},
		"rate":           {field(headerSize+errorRateAt, math.Float64bits(math.NaN())), ErrMalformed},
		"hashes":         {field(headerSize+bitsPerItemAt, math.Float64bits(100)), ErrMalformed},
		"no capacity":    {field(headerSize+capacityAt, 0), ErrMalformed},
		"vast capacity":  {field(headerSize+capacityAt, math.MaxUint64), ErrMalformed},
		"many layers":    {layers(MaxLayers+1, 1), ErrTooLarge},
		"many bytes":     {layers(5, 1<<30), ErrTooLarge},
	} {
		cell := newCell()
		require.ErrorIs(t, LoadHeader(cell, c.damage(slices.Clone(sound))), c.want, name)
		require.True(t, cell.IsEmpty(), name)
		closeCell(t, cell)
	}
}

// FuzzLoad requires that whatever loads is a working filter, whose own dump would load.
func FuzzLoad(f *testing.F) {
	for _, p := range []Params{{0.1, 10, 2, false}, {0.01, 1, 2, true}, {0.01, 3, 30_000, true}} {
		filter := create(f, p)
		for i := range 7 {
			_, _ = filter.Add(item(i))
		}
		f.Add(slices.Clone(filter.Header()), 0, []byte("8 bytes."))
		f.Add(slices.Clone(filter.Header()), pageSize-2, []byte("across"))
	}
	f.Fuzz(func(t *testing.T, data []byte, at int, chunk []byte) {
		c := newCell()
		defer closeCell(t, c)
		if LoadHeader(c, data) != nil {
			require.True(t, c.IsEmpty())
			return
		}
		filter := Open(c)
		require.Equal(t, data, filter.Header())
		if filter.LoadChunk(at, chunk) == nil {
			got := filter.Chunk(at)
			n := min(len(got), len(chunk))
			require.Equal(t, string(chunk[:n]), string(got[:n]))
		}
		for i := range 3 {
			if _, err := filter.Add(item(i)); err == nil {
				require.True(t, filter.MayContain(item(i)))
			}
		}
		require.NoError(t, filter.header.check())
	})
}
