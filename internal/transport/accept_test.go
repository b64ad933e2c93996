package transport

import (
	"bytes"
	"log/slog"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/require"
)

func TestAcceptingPausesWithoutDescriptors(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var log bytes.Buffer
		var tries atomic.Int64
		accept := func() error {
			tries.Add(1)
			return syscall.EMFILE
		}
		stop := keepAccepting(slog.New(slog.NewTextHandler(&log, nil)), accept, func() error { return nil })
		synctest.Wait()
		require.EqualValues(t, 1, tries.Load())
		<-time.After(10*acceptRetry + 1) // the bubble's clock moves at once
		require.NoError(t, stop())
		require.EqualValues(t, 11, tries.Load())
		require.Equal(t, 1, strings.Count(log.String(), "Cannot accept"))
	})
}
