package clients

import (
	"context"
	"errors"
	"testing"
	"time"

	"github.com/hibiken/asynq"
	"github.com/redis/go-redis/v9"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

const asynqQueue = "default"

func serveAsynq(t *testing.T, c *redis.Client, handler asynq.HandlerFunc) {
	t.Helper()
	server := asynq.NewServerFromRedisClient(c, asynq.Config{
		Concurrency: 8, LogLevel: asynq.ErrorLevel, TaskCheckInterval: poll, DelayedTaskCheckInterval: poll,
		RetryDelayFunc: func(int, error, *asynq.Task) time.Duration { return 0 },
	})
	require.NoError(t, server.Start(handler))
	t.Cleanup(server.Shutdown)
}

func TestAsynqRunsRetriesAndArchivesTasks(t *testing.T) {
	c := dial(t, redis.Options{Addr: start(t)})
	producer, inspector := asynq.NewClientFromRedisClient(c), asynq.NewInspectorFromRedisClient(c)
	enqueue := func(kind string, options ...asynq.Option) string {
		task, err := producer.Enqueue(asynq.NewTask(kind, []byte("\x00payload")), append(options, asynq.Retention(time.Hour), asynq.MaxRetry(2))...)
		require.NoError(t, err)
		return task.ID
	}
	for range 100 {
		enqueue("plain")
	}
	flaky := enqueue("flaky")
	enqueue("doomed")
	enqueue("soon", asynq.ProcessIn(time.Second))
	enqueue("later", asynq.ProcessIn(time.Hour), asynq.Unique(time.Hour))
	_, err := producer.Enqueue(asynq.NewTask("later", []byte("\x00payload")), asynq.Unique(time.Hour))
	require.ErrorIs(t, err, asynq.ErrDuplicateTask)

	serveAsynq(t, c, func(ctx context.Context, task *asynq.Task) error {
		if retried, _ := asynq.GetRetryCount(ctx); task.Type() == "doomed" || task.Type() == "flaky" && retried == 0 {
			return errors.New("failed")
		}
		_, err := task.ResultWriter().Write(task.Payload())
		return err
	})
	require.EventuallyWithT(t, func(t *assert.CollectT) {
		queue, err := inspector.GetQueueInfo(asynqQueue)
		require.NoError(t, err)
		require.Equal(t, []int{102, 1, 1, 4}, []int{queue.Completed, queue.Archived, queue.Scheduled, queue.FailedTotal})
		require.Positive(t, queue.MemoryUsage)
	}, patience, 10*poll)

	task, err := inspector.GetTaskInfo(asynqQueue, flaky)
	require.NoError(t, err)
	require.Equal(t, []any{1, "\x00payload"}, []any{task.Retried, string(task.Result)})
	_, err = inspector.GetTaskInfo(asynqQueue, "absent")
	require.ErrorIs(t, err, asynq.ErrTaskNotFound)
}

func TestAsynqCancelsARunningTask(t *testing.T) {
	c := dial(t, redis.Options{Addr: start(t)})
	task, err := asynq.NewClientFromRedisClient(c).Enqueue(asynq.NewTask("endless", nil), asynq.MaxRetry(0))
	require.NoError(t, err)
	ended := make(chan error, 1)
	serveAsynq(t, c, func(ctx context.Context, _ *asynq.Task) error {
		<-ctx.Done()
		ended <- ctx.Err()
		return ctx.Err()
	})
	// A cancellation is a message, which is lost until the task runs and its server listens.
	inspector := asynq.NewInspectorFromRedisClient(c)
	require.Eventually(t, func() bool { return inspector.CancelProcessing(task.ID) == nil && len(ended) > 0 }, patience, poll)
	require.ErrorIs(t, <-ended, context.Canceled)
}
