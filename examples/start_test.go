package examples_test

import (
	"errors"
	"time"

	"github.com/redis/go-redis/v9"

	"github.com/sorrel-db/sorrel"
)

// start returns a client of a new server, and the server's clock, which the examples move instead of sleeping.
func start() (client *redis.Client, clock *sorrel.Clock, stop func()) {
	clock = sorrel.NewClock(time.Now())
	server := must(sorrel.Start(sorrel.Options{Clock: clock}))
	client = redis.NewClient(&redis.Options{Addr: server.Addr()})
	return client, clock, func() { check(errors.Join(client.Close(), server.Close())) }
}

// check and must stand for a program's own handling of errors.
func check(err error) {
	if err != nil {
		panic(err)
	}
}

func must[T any](value T, err error) T {
	check(err)
	return value
}
