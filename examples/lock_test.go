package examples_test

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"time"

	"github.com/redis/go-redis/v9"
)

// A fencedStore is whatever the lock guards. It refuses a writer whose token is older than one that it has seen.
type fencedStore struct{ newest int64 }

func (s *fencedStore) write(token int64) bool {
	s.newest = max(s.newest, token)
	return token == s.newest
}

// A holder that stalls past its lease can neither release the next one's lock nor overwrite its work.
func Example_lock() {
	client, clock, stop := start()
	defer stop()
	ctx, store := context.Background(), new(fencedStore)
	slow, next := rand.Text(), rand.Text() // an owner is unique to one use of the lock

	slowToken := must(client.Do(ctx, "LOCK.ACQUIRE", "lock:report", slow, 10_000).Int64())
	err := client.Do(ctx, "LOCK.ACQUIRE", "lock:report", next, 10_000).Err()
	fmt.Println("busy:", errors.Is(err, redis.Nil))
	fmt.Println("extended:", must(client.Do(ctx, "LOCK.EXTEND", "lock:report", slow, 10_000).Bool()))

	granted := make(chan int64)
	go func() { // WAIT must be shorter than the client's ReadTimeout
		granted <- must(client.WithTimeout(time.Minute).Do(ctx, "LOCK.ACQUIRE", "lock:report", next, 30_000, "WAIT", 30_000).Int64())
	}()
	clock.Advance(11 * time.Second)
	fmt.Println("next writes:", store.write(<-granted))

	fmt.Println("slow writes:", store.write(slowToken))
	fmt.Println("slow releases:", must(client.Do(ctx, "LOCK.RELEASE", "lock:report", slow).Bool()))
	fmt.Println("next releases:", must(client.Do(ctx, "LOCK.RELEASE", "lock:report", next).Bool()))
	// Output:
	// busy: true
	// extended: true
	// next writes: true
	// slow writes: false
	// slow releases: false
	// next releases: true
}
