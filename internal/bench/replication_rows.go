//go:build linux

package bench

import (
	"context"
	"errors"
	"fmt"
	"net"
	"time"

	"github.com/sorrel-db/sorrel/internal/bench/load"
)

const (
	// syncScale times the number of keys are the strings in a full sync: 5 million by default.
	syncScale = 5
	// replicaPoll is how often a replica is asked how far it has got.
	replicaPoll = 2 * time.Millisecond
	// replicaPatience is far longer than any sync takes.
	replicaPatience = 5 * time.Minute
)

func (b *bench) replication(ctx context.Context) error {
	const note = "The replica runs the same program, on the load's CPUs."
	following := b.newTable("A replica under pipelined writes",
		note+" It keeps up if a command costs it no more than its primary. The last column is how long after the load it had everything.",
		metric{"1000 commands/s", higher}, metric{"Primary CPU, ns/command", lower}, metric{"Replica CPU, ns/command", lower}, metric{"Behind, ms", lower})
	for _, depth := range []int{16, 64} {
		err := b.compareWithReplicas(ctx, following, fmt.Sprintf("SET 64 B with a replica, %d deep", depth), plainStrings(usualSize), b.Keys,
			func(primary, replica *server) (sample, error) {
				if err := replica.follow(ctx, primary); err != nil {
					return nil, err
				}
				return b.measureFollowing(ctx, primary, replica, depth)
			})
		if err != nil {
			return err
		}
	}
	syncing := b.newTable("A full sync", note+" The time is from REPLICAOF until its link is up, with no delay before a diskless sync.",
		metric{"Sync, s", lower}, metric{"Replica CPU, s", lower})
	return b.compareWithReplicas(ctx, syncing, fmt.Sprintf("full sync of %d strings", syncScale*b.Keys), plainStrings(32), syncScale*b.Keys,
		func(primary, replica *server) (sample, error) {
			began := time.Now()
			err := replica.follow(ctx, primary)
			took := time.Since(began)
			cpu, cpuErr := replica.cpuTime()
			return sample{took.Seconds(), cpu.Seconds()}, errors.Join(err, cpuErr, replica.expectKeys(ctx, syncScale*b.Keys))
		})
}

// compareWithReplicas measures a row on a fresh primary that has some data, and an empty server beside it.
func (b *bench) compareWithReplicas(ctx context.Context, t *table, row string, data contents, keys int,
	measure func(primary, replica *server) (sample, error),
) error {
	if !b.Rows.MatchString(row) {
		return nil
	}
	beside := *b
	beside.ServerCPUs = b.LoadCPUs
	samples := make([][]sample, len(b.programs))
	err := b.inTurns(ctx, b.Rounds, func(i int) error {
		return b.withFresh(b.programs[i], func(primary *server) error {
			if err := errors.Join(data.fill(ctx, primary, keys), primary.control.ConfigSet(ctx, "repl-diskless-sync-delay", "0").Err()); err != nil {
				return err
			}
			return beside.withFresh(b.programs[i], func(replica *server) error {
				figures, err := measure(primary, replica)
				samples[i] = append(samples[i], figures)
				return err
			})
		})
	})
	if err != nil {
		return fmt.Errorf("%s: %w", row, err)
	}
	return t.add(row, samples)
}

func (b *bench) measureFollowing(ctx context.Context, primary, replica *server, depth int) (sample, error) {
	g, err := load.Dial("tcp", primary.Addr, load.Workload{Steps: []load.Step{set(usualSize)}, Keys: b.Keys, Seed: b.Seed, Conns: usualConns, Depth: depth})
	if err != nil {
		return nil, err
	}
	defer g.Close()
	if err := primary.awaitReplica(ctx); err != nil {
		return nil, err
	}
	primaryBefore, errPrimary := primary.cpuTime()
	replicaBefore, errReplica := replica.cpuTime()
	result, err := g.Run(idleScale * b.Duration)
	ended := time.Now()
	if err := errors.Join(err, errPrimary, errReplica, primary.awaitReplica(ctx)); err != nil {
		return nil, err
	}
	behind := time.Since(ended)
	primaryAfter, errPrimary := primary.cpuTime()
	replicaAfter, errReplica := replica.cpuTime()
	stats := primary.control.InfoMap(ctx, "stats")
	if syncs := stats.Item("Stats", "sync_full"); syncs != "1" {
		return nil, errors.Join(stats.Err(), fmt.Errorf("the replica needed %q full syncs", syncs))
	}
	commands := float64(result.Commands)
	return sample{
		commands / result.Elapsed.Seconds() / 1000, float64(primaryAfter-primaryBefore) / commands,
		float64(replicaAfter-replicaBefore) / commands, milliseconds(behind),
	}, errors.Join(errPrimary, errReplica)
}

// follow makes the server a replica, and waits for its link.
func (s *server) follow(ctx context.Context, primary *server) error {
	ctx, cancel := context.WithTimeout(ctx, replicaPatience)
	defer cancel()
	host, port, err := net.SplitHostPort(primary.Addr)
	if err == nil {
		err = s.control.Do(ctx, "REPLICAOF", host, port).Err()
	}
	for ; err == nil; time.Sleep(replicaPoll) {
		info := s.control.InfoMap(ctx, "replication")
		if err = errors.Join(info.Err(), ctx.Err()); info.Item("Replication", "master_link_status") == "up" {
			break
		}
	}
	return err
}

// awaitReplica waits until one has all that was written. Redis's WAIT covers only the client's own writes, so it makes one.
func (s *server) awaitReplica(ctx context.Context) error {
	pipe := s.control.Pipeline()
	pipe.Publish(ctx, "bench", "mark")
	wait := pipe.Do(ctx, "WAIT", 1, (time.Minute / 2).Milliseconds())
	_, err := pipe.Exec(ctx)
	replicas, _ := wait.Int() // Exec has any error
	return expect("WAIT", replicas, 1, err)
}
