//go:build linux

package bench

import (
	"context"
	"errors"
	"fmt"
	"net"
	"slices"
	"strings"
	"time"

	"github.com/sorrel-db/sorrel/internal/peer"
)

// failover compares Sorrel's writes, which wait for a replica, with the peers', which do not.
func (b *bench) failover(ctx context.Context) error {
	t := b.newTable("Writes under a sentinel",
		"Sorrel acknowledges a write when its replica has it. The others do not wait. The replica and the sentinel run on the load's CPUs.",
		metric{"1000 commands/s", higher}, metric{"Primary CPU, ns/command", lower})
	for _, depth := range []int{1, 16, 64} {
		err := b.compareWithReplicas(ctx, t, fmt.Sprintf("SET 64 B under a sentinel, %d deep", depth), plainStrings(usualSize), b.Keys,
			func(primary, replica *server) (sample, error) { return b.measureGuarded(ctx, primary, replica, depth) })
		if err != nil {
			return err
		}
	}
	return nil
}

func (b *bench) measureGuarded(ctx context.Context, primary, replica *server, depth int) (figures sample, err error) {
	if err := replica.follow(ctx, primary); err != nil {
		return nil, err
	}
	if primary.name == sorrelName {
		var release func() error
		if release, err = b.guard(ctx, primary); err != nil {
			return nil, err
		}
		defer func() { err = errors.Join(err, release()) }()
	}
	if figures, err = b.measureFollowing(ctx, primary, replica, depth); err != nil {
		return nil, err
	}
	return figures[:2], nil
}

// guard starts a sentinel, and waits until the replica is in sync. Release stops it, and fails if the replica was dropped meanwhile.
func (b *bench) guard(ctx context.Context, primary *server) (release func() error, err error) {
	host, port, err := net.SplitHostPort(primary.Addr)
	if err != nil {
		return nil, err
	}
	path := b.programs[slices.IndexFunc(b.programs, func(p program) bool { return p.name == sorrelName })].path
	sentinel, err := peer.StartOn(b.LoadCPUs, path, "--sentinel", "--sentinel", "monitor", "bench", host, port, "1")
	if err != nil {
		return nil, err
	}
	ctx, cancel := context.WithTimeout(ctx, replicaPatience)
	defer cancel()
	for inSync := false; !inSync; time.Sleep(replicaPoll) {
		info := primary.control.InfoMap(ctx, "replication")
		if err := errors.Join(info.Err(), ctx.Err()); err != nil {
			return nil, errors.Join(err, sentinel.Stop())
		}
		inSync = strings.HasSuffix(info.Item("Replication", "sentinel"), "in_sync_replicas=1")
	}
	return func() error {
		return errors.Join(expect("the sentinel's count of dropped replicas", strings.Count(sentinel.Log(), "-in-sync"), 0, nil), sentinel.Stop())
	}, nil
}
