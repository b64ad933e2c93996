// Command sorrel is a Redis-compatible server. It takes the arguments of redis-server.
package main

import (
	"bytes"
	"fmt"
	"io"
	"os"
	"runtime"

	"github.com/sorrel-db/sorrel/internal/config"
	"github.com/sorrel-db/sorrel/internal/version"
)

const usage = `Usage: sorrel [redis.conf] [--name value ...]
       sorrel sentinel.conf --sentinel
       sorrel cli [option ...] [command [argument ...]]
       sorrel demo sentinel|cluster
       sorrel check [--fix] FILE-OR-FOLDER
       sorrel --help | --version

Serves the Redis protocol. Settings come from the file, or from standard input
if it is "-", and then from the options. Any directive of redis.conf is an option.
Data is kept in the current folder, or in that of --dir; --save "" keeps none.

"cli" is a client like redis-cli; "sorrel cli --help" lists its options.
"check" verifies snapshots and append-only files, and --fix repairs a copy.
"demo sentinel" runs a primary, two replicas and three sentinels on loopback,
and "demo cluster" three primaries with a replica each.
Through a link named redis-server, redis-sentinel, redis-cli, redis-check-aof
or redis-check-rdb, it is that program.

Examples:
  sorrel
  sorrel --port 7777 --requirepass secret
  sorrel /etc/redis/redis.conf --loglevel verbose
`

func main() {
	if err := runNamed(os.Args[0], os.Args[1:]); err != nil {
		fmt.Fprintln(os.Stderr, "sorrel:", err)
		os.Exit(1)
	}
}

func run(args []string) error {
	if len(args) > 0 {
		switch args[0] {
		case "cli":
			return runCLI(args[1:])
		case "check":
			return runCheck(args[1:])
		case "demo":
			return runDemo(args[1:])
		case "-h", "--help":
			_, err := fmt.Print(usage)
			return err
		case "-v", "--version":
			_, err := fmt.Printf("Sorrel server v=%s redis=%s %s %s/%s\n",
				version.Sorrel, version.Redis, runtime.Version(), runtime.GOOS, runtime.GOARCH)
			return err
		}
	}
	return runServer(args)
}

func runServer(args []string) error {
	if option := first(args); option == "--test-memory" || option == "--check-system" {
		return fmt.Errorf("%s is not supported", option)
	}
	var input bytes.Buffer // a daemon must read it too
	cfg, err := config.FromArgs(args, io.TeeReader(os.Stdin, &input))
	if tellParent := waitingParent(); tellParent != nil {
		if err == nil {
			err = serve(cfg, func() { tellParent(nil) })
		}
		if err != nil {
			tellParent(err)
		}
		return err
	}
	switch {
	case err != nil:
		return err
	case cfg.Daemonize && !cfg.UnderSystemd():
		return startDaemon(cfg, args, &input)
	}
	return serve(cfg, func() {})
}
