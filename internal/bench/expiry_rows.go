//go:build linux

package bench

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strconv"
	"time"

	"github.com/redis/go-redis/v9"

	"github.com/sorrel-db/sorrel/internal/bench/load"
)

const (
	// longLivedShare of the number of keys have a distant deadline: 200,000 by default.
	longLivedShare = 5
	shortLived     = 500
	// The short-lived keys' deadlines are a millisecond apart, and start after expiryLead.
	expiryLead = 200 * time.Millisecond
	// patienceScale durations after the last deadline, the events that are still missing are given up.
	patienceScale = 20
)

// expiry measures how late the events come of keys that expire unread, among many that will not for an hour.
func (b *bench) expiry(ctx context.Context) error {
	longLived := b.Keys / longLivedShare
	row := fmt.Sprintf("expired events among %d keys", longLived)
	if !b.Rows.MatchString(row) {
		return nil
	}
	patience := patienceScale * b.Duration
	samples := make([][]sample, len(b.programs))
	err := b.inTurns(ctx, b.Rounds, func(i int) error {
		return b.withFresh(b.programs[i], func(s *server) error {
			if err := s.sweep(longLived, load.Step{Command: "SET plain:{key} v EX 3600", Reply: "+OK"}); err != nil {
				return err
			}
			delays, arrived, err := expiryDelays(ctx, s, patience)
			if err == nil {
				slices.Sort(delays)
				samples[i] = append(samples[i], sample{
					milliseconds(delays[len(delays)/2]), milliseconds(delays[len(delays)*99/100]), float64(arrived),
				})
			}
			return err
		})
	})
	if err != nil {
		return err
	}
	note := fmt.Sprintf("From the deadline of each of %d unread keys to its `expired` event. "+
		"One that has not come %v after the last deadline counts as coming then.", shortLived, patience)
	return b.newTable("Expiry", note, metric{"Median delay, ms", lower}, metric{"p99 delay, ms", lower}, metric{"Events that came", unranked}).
		add(row, samples)
}

// expiryDelays lets the short-lived keys expire, and returns the delay of each one's event.
func expiryDelays(ctx context.Context, s *server, patience time.Duration) (delays []time.Duration, arrived int, err error) {
	subscriber := s.control.Subscribe(ctx, "__keyevent@0__:expired")
	defer func() { err = errors.Join(err, subscriber.Close()) }()
	if _, err := subscriber.Receive(ctx); err != nil {
		return nil, 0, err
	}
	first := time.Now().Add(expiryLead).Truncate(time.Millisecond)
	deadline := func(key int) time.Time { return first.Add(time.Duration(key) * time.Millisecond) }
	_, err = s.control.Pipelined(ctx, func(p redis.Pipeliner) error {
		p.ConfigSet(ctx, "notify-keyspace-events", "Ex")
		for key := range shortLived {
			p.Do(ctx, "SET", key, "v", "PXAT", deadline(key).UnixMilli())
		}
		return nil
	})
	if err != nil {
		return nil, 0, err
	}
	if time.Now().After(first) {
		return nil, 0, errors.New("the preparation overran the first deadline")
	}

	end := deadline(shortLived).Add(patience)
	for key := range shortLived {
		delays = append(delays, end.Sub(deadline(key)))
	}
	for ; arrived < shortLived && time.Now().Before(end); arrived++ {
		reply, err := subscriber.ReceiveTimeout(ctx, time.Until(end))
		if errors.Is(err, os.ErrDeadlineExceeded) {
			break
		}
		if err != nil {
			return nil, 0, err
		}
		key, err := shortLivedKey(reply)
		if err != nil {
			return nil, 0, err
		}
		delays[key] = time.Since(deadline(key))
	}
	return delays, arrived, nil
}

func shortLivedKey(reply any) (int, error) {
	if message, ok := reply.(*redis.Message); ok {
		if key, err := strconv.Atoi(message.Payload); err == nil && key >= 0 && key < shortLived {
			return key, nil
		}
	}
	return 0, fmt.Errorf("unexpected event %v", reply)
}
