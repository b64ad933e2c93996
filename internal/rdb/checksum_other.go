//go:build !amd64

package rdb

// fold leaves all the bytes to the table.
func (c Checksum) fold(p []byte) (Checksum, []byte) { return c, p }
