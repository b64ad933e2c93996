package clients

import (
	"path/filepath"
	"testing"
)

func TestBullMQ(t *testing.T) {
	interpret(t, start(t), 2*patience, "node", "node/bullmq.test.js")
}

func TestRedisPyAndRQ(t *testing.T) {
	interpret(t, start(t), 2*patience, filepath.Join(libraries(t), "python", "bin", "python"), "python/scenarios.py")
}
