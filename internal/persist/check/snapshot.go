package check

import (
	"bufio"
	"context"
	"fmt"
	"os"
)

// CheckSnapshot returns the first fault in a file that must be a snapshot, whatever its name.
// Check would pass an empty file, or one of commands, as an append-only file.
func (c Checker) CheckSnapshot(ctx context.Context, path string) error {
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	defer func() { _ = file.Close() }() // it was only read
	c.printf("%s:", path)
	if _, err := c.checkSnapshot(ctx, bufio.NewReader(file)); err != nil {
		return fmt.Errorf("%s: %w", path, err)
	}
	c.printf("  OK")
	return nil
}
