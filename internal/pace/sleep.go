package pace

import (
	"context"
	"time"
)

// Sleep waits between two tries of background work. It reports false if the context ended first.
func Sleep(ctx context.Context, d time.Duration) bool {
	select {
	case <-time.After(d):
		return true
	case <-ctx.Done():
		return false
	}
}
