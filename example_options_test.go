package sorrel_test

import (
	"context"
	"errors"
	"fmt"
	"log"
	"os"

	"github.com/redis/go-redis/v9"

	"github.com/sorrel-db/sorrel"
)

// With a folder, the data outlives the server.
func ExampleOptions_dir() {
	dir, err := os.MkdirTemp("", "sorrel")
	if err != nil {
		log.Fatal(err)
	}
	for range 2 {
		server, err := sorrel.Start(sorrel.Options{Dir: dir})
		if err != nil {
			log.Fatal(err)
		}
		client := redis.NewClient(&redis.Options{Addr: server.Addr()})
		fmt.Println("start", client.Incr(context.Background(), "starts").Val())
		if err := errors.Join(client.Close(), server.Close()); err != nil {
			log.Fatal(err)
		}
	}
	_ = os.RemoveAll(dir)
	// Output:
	// start 1
	// start 2
}

// Config takes the lines of a redis.conf.
func ExampleOptions_config() {
	server, err := sorrel.Start(sorrel.Options{Config: `
		user default off
		user reports on >secret ~* +@read +@connection
	`})
	if err != nil {
		log.Fatal(err)
	}
	defer func() { _ = server.Close() }()

	client := redis.NewClient(&redis.Options{Addr: server.Addr(), Username: "reports", Password: "secret"})
	defer func() { _ = client.Close() }()

	fmt.Println(client.Del(context.Background(), "orders").Err())
	// Output: NOPERM User reports has no permissions to run the 'del' command
}
