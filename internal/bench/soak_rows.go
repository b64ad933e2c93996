//go:build linux

package bench

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/montanaflynn/stats"

	"github.com/sorrel-db/sorrel/internal/bench/host"
	"github.com/sorrel-db/sorrel/internal/command/all"
	"github.com/sorrel-db/sorrel/internal/oracle/compare"
	"github.com/sorrel-db/sorrel/internal/resptest"
)

const (
	// soakScale times the duration is how long a soak lasts: half an hour by default.
	soakScale = 6000
	soakParts = 6
	soakPause = 50 * time.Millisecond // between clients
)

// soak has one short-lived client after another use every feature, under names that never recur.
func (b *bench) soak(ctx context.Context) error {
	i := slices.Index(b.Servers, sorrelName)
	if i < 0 || !b.Rows.MatchString("soak") {
		return nil
	}
	alone := *b
	alone.Servers, alone.programs = b.Servers[i:i+1], b.programs[i:i+1]
	defer func() { b.rowsRun = alone.rowsRun }()
	s, err := b.start(b.programs[i], "--appendonly", "yes", "--maxmemory", strconv.Itoa(cacheLimit), "--maxmemory-policy", "allkeys-lru",
		"--notify-keyspace-events", "KEA")
	if err != nil {
		return err
	}
	return errors.Join(s.explain(alone.soakServer(ctx, s)), s.stop())
}

func (b *bench) soakServer(ctx context.Context, s *server) error {
	table, err := compare.NewTable(all.Commands())
	if err != nil {
		return err
	}
	episodes, err := table.Generator(b.Seed, 3, "string", "bitmap", "hyperloglog", "list", "hash", "set", "sorted-set", "geo", "stream")
	if err != nil {
		return err
	}
	t := b.newTable("Soak", "Sorrel alone, as a full cache with the append-only file on. Each client comes, uses every kind of command, and goes.",
		metric{"Median RSS, MB", unranked}, metric{"Highest RSS, MB", unranked}, metric{"Commands so far", unranked})
	random, part := rand.New(rand.NewPCG(b.Seed, 0)), soakScale*b.Duration/soakParts
	for clients, commands, done := 0, 0, 1; done <= soakParts; done++ {
		var sizes stats.Float64Data
		for end := time.Now().Add(part); ctx.Err() == nil && (len(sizes) == 0 || time.Now().Before(end)); clients++ {
			requests := append(soakRequests(random, clients), slices.DeleteFunc(episodes.Episode(200), mayBeHuge)...)
			rss, err := host.RSS(s.PID)
			if err := errors.Join(err, visit(s.Addr, requests)); err != nil {
				return err
			}
			sizes, commands = append(sizes, rss/mB), commands+len(requests)
			time.Sleep(soakPause)
		}
		median, err := sizes.Median()
		row := fmt.Sprint("soak, up to ", time.Duration(done)*part)
		if err := errors.Join(ctx.Err(), err); err != nil {
			return err
		}
		if err := t.add(row, [][]sample{{{median, slices.Max(sizes), float64(commands)}}}); err != nil {
			return err
		}
	}
	return nil
}

// mayBeHuge picks out what could make a string larger than the whole cache.
func mayBeHuge(request []string) bool {
	return slices.Contains([]string{"SETRANGE", "SETBIT", "BITFIELD"}, strings.ToUpper(request[0]))
}

// soakRequests leaves a watch and a tracked key behind, and ends in a database of its own for the random commands.
func soakRequests(random *rand.Rand, client int) (requests [][]string) {
	add := func(lines ...string) {
		for _, line := range lines {
			requests = append(requests, strings.Fields(strings.ReplaceAll(line, "#", strconv.Itoa(client))))
		}
	}
	add("HELLO 3", "CLIENT TRACKING ON", "SUBSCRIBE news:#", "PSUBSCRIBE __keyspace@0__:lock:#*")
	size := 50 << (client / 500 % 6) // so that whole classes of block fall out of use
	for i := range 300 {
		key := fmt.Sprint("page:", client, ":", i)
		requests = append(requests, []string{"SET", key, strings.Repeat("v", size+random.IntN(size)), "EX", strconv.Itoa(1 + random.IntN(600))},
			[]string{"GET", key}, []string{"ZADD", fmt.Sprint("board:", client/20), strconv.Itoa(random.Int()), key})
	}
	add("WATCH stock:#", "MULTI", "INCR stock:#", "PUBLISH news:# sold", "EXEC", "WATCH left:#", "BLPOP none:# 0.001",
		"LOCK.ACQUIRE lock:# me 1000", "WINDOW.HIT calls:# 5 1000", "DELAY.ADD jobs 0 #", "DELAY.TAKE jobs 1000", "ZREM jobs #",
		"EVAL return(redis.call('SET','script:#',cjson.encode({#}),'EX',5)) 0", "INFO", "SELECT 1", "FLUSHDB")
	if client%1000 == 0 {
		add("BGSAVE SCHEDULE")
	}
	return requests
}

// visit sends requests on a new connection, and reads until the reply to a last one. Some replies are pushes, or several.
func visit(addr string, requests [][]string) (err error) {
	const last = "the soak's last word"
	conn, err := resptest.Dial("tcp", addr)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, conn.Close()) }()
	for _, request := range requests {
		conn.Queue(request...)
	}
	conn.Queue("ECHO", last)
	err = conn.Flush()
	for reply := (resptest.Reply{}); err == nil && reply.Text != last; {
		reply, err = conn.Receive()
	}
	return err
}
