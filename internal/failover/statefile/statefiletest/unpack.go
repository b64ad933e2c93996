// Package statefiletest gives tests the state files that earlier versions wrote.
package statefiletest

import (
	"compress/gzip"
	"io"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"
)

// Unpack returns the path of a copy of what a gzip file holds.
func Unpack(tb testing.TB, packed string) string {
	tb.Helper()
	file, err := os.Open(packed)
	require.NoError(tb, err)
	defer func() { require.NoError(tb, file.Close()) }()
	in, err := gzip.NewReader(file)
	require.NoError(tb, err)
	data, err := io.ReadAll(in)
	require.NoError(tb, err)
	path := filepath.Join(tb.TempDir(), "state.db")
	require.NoError(tb, os.WriteFile(path, data, 0o600))
	return path
}
