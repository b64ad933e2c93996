package main

import (
	"context"
	"flag"
	"fmt"
	"os"
	"os/signal"
	"regexp"
	"strconv"
	"strings"
	"syscall"
	"time"

	"github.com/sorrel-db/sorrel/internal/bench"
	"github.com/sorrel-db/sorrel/internal/bench/chart"
)

func run() error {
	opts := bench.Options{Rows: new(regexp.Regexp)}
	suites := flag.String("suites", "speed", "the suites to run, out of "+strings.Join(bench.Suites(), ","))
	servers := flag.String("servers", "sorrel,redis,valkey", "the servers; the first is compared with the best of the rest")
	flag.TextVar(opts.Rows, "rows", regexp.MustCompile(""), "run only the rows whose names match this `regexp`")
	flag.StringVar(&opts.Sorrel, "sorrel", "", "the `path` of Sorrel's program (default: build it)")
	flag.IntVar(&opts.Rounds, "rounds", 3, "how many turns each server gets at a row")
	flag.DurationVar(&opts.Duration, "duration", 300*time.Millisecond, "the length of a turn")
	flag.IntVar(&opts.Keys, "keys", 1_000_000, "the size of the keyspace and of large collections; memory also uses 3 times as many, stalls 10 times")
	flag.Uint64Var(&opts.Seed, "seed", 1, "the seed of the random keys")
	flag.BoolVar(&opts.AllRows, "all-rows", false, "have the sweeps list every row, not only those that fall short")
	flag.StringVar(&opts.Profiles, "profiles", "", "write CPU, mutex and block profiles of the scaling suite into this `folder`")
	flag.Func("server-cpus", "the servers' CPUs, as a comma-separated `list` (default: the last)", appendCPUs(&opts.ServerCPUs))
	flag.Func("load-cpus", "the load's CPUs, as a comma-separated `list` (default: the first free one)", appendCPUs(&opts.LoadCPUs))
	page := flag.String("chart", "", "measure nothing, and print a chart in SVG of the results in this `file`")
	flag.Parse()
	if flag.NArg() > 0 {
		return fmt.Errorf("unexpected argument %q; see -help", flag.Arg(0))
	}
	if *page != "" {
		results, err := os.ReadFile(*page)
		if err != nil {
			return err
		}
		return chart.Draw(os.Stdout, string(results))
	}
	opts.Suites, opts.Servers = strings.Split(*suites, ","), strings.Split(*servers, ",")

	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	return bench.Run(ctx, opts, os.Stdout)
}

func appendCPUs(cpus *[]int) func(string) error {
	return func(list string) error {
		for word := range strings.SplitSeq(list, ",") {
			cpu, err := strconv.Atoi(word)
			if err != nil {
				return err
			}
			*cpus = append(*cpus, cpu)
		}
		return nil
	}
}
