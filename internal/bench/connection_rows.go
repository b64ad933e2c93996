//go:build linux

package bench

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"net"
	"strconv"

	"github.com/sorrel-db/sorrel/internal/bench/load"
	"github.com/sorrel-db/sorrel/internal/peer"
	"github.com/sorrel-db/sorrel/internal/tlsconfig/tlstest"
)

// tlsTurnScale lengthens a turn, which starts with handshakes, until they are a small part of it.
const tlsTurnScale = 5

// connections measures TLS, and what a connection costs while it does nothing.
func (b *bench) connections(ctx context.Context) error {
	if err := b.tlsSpeed(ctx); err != nil {
		return err
	}
	t := b.newTable("Idle connections", "The growth of a fresh server's RSS, with connections that have each sent one PING.",
		metric{"B/connection", lower}, metric{"RSS, MB", lower})
	for _, row := range []struct {
		kind  string
		count int
	}{{"plain", 10_000}, {"TLS", 2_000}} {
		weigh := func(s *server) (sample, error) { return b.weighIdle(ctx, s, row.count, row.kind == "TLS") }
		if err := b.compareFresh(ctx, t, fmt.Sprintf("%d idle %s connections", row.count, row.kind), weigh); err != nil {
			return err
		}
	}
	return nil
}

func (b *bench) tlsSpeed(ctx context.Context) (err error) {
	path, err := findPeer("redis-benchmark")
	if err != nil {
		return err
	}
	f := &fleet{bench: b}
	defer func() { err = errors.Join(err, f.stop()) }()

	t := b.newSpeedTable("TLS", fmt.Sprintf("`redis-benchmark --tls -c %d` with 64-byte values, on TLS 1.3 with AES-128-GCM. "+
		"Each turn includes its handshakes.", usualConns))
	values := dataset{load.Step{Command: "SET key:0000{key} {value:64}", Reply: "+OK"}, usualSize}
	for _, test := range []string{"GET", "SET"} {
		for _, depth := range []int{1, 16, 64} {
			measure := func(s *server) (sample, error) {
				addr, id, err := s.offerTLS(ctx)
				if err != nil {
					return nil, err
				}
				flags := []string{"--tls", "--cacert", id.CertFile, "--tls-ciphersuites", "TLS_AES_128_GCM_SHA256", "-d", strconv.Itoa(usualSize)}
				run := stockRun{path: path, test: test, depth: depth, keys: b.Keys, addr: addr, flags: flags}
				return run.measure(ctx, s, tlsTurnScale*b.Duration)
			}
			if err := f.compare(ctx, t, fmt.Sprintf("TLS %s -P %d", test, depth), values, measure); err != nil {
				return err
			}
		}
	}
	return nil
}

// offerTLS has a server open a TLS port. One that was built without TLS refuses.
func (s *server) offerTLS(ctx context.Context) (addr string, id *tlstest.Identity, err error) {
	if id, err = tlstest.New(s.Dir, "server", nil); err != nil {
		return "", nil, err
	}
	free, err := peer.FreeAddr()
	if err != nil {
		return "", nil, err
	}
	return free.String(), id, s.control.Do(ctx, "CONFIG", "SET", "tls-auth-clients", "no",
		"tls-cert-file", id.CertFile, "tls-key-file", id.KeyFile, "tls-port", free.Port).Err()
}

func (b *bench) weighIdle(ctx context.Context, s *server, count int, secure bool) (sample, error) {
	dial := func() (net.Conn, error) { return net.Dial("tcp", s.Addr) }
	if secure {
		addr, id, err := s.offerTLS(ctx)
		if err != nil {
			return nil, err
		}
		dial = func() (net.Conn, error) { return tls.Dial("tcp", addr, id.Trust()) }
	}
	if err := s.control.ConfigSet(ctx, "maxclients", strconv.Itoa(count+usualConns)).Err(); err != nil {
		return nil, err
	}
	var conns []net.Conn
	defer func() {
		for _, conn := range conns {
			_ = conn.Close() // no reply is awaited
		}
	}()
	return b.weigh(s, count, 0, func() error {
		for range count {
			conn, err := dial()
			if err != nil {
				return err
			}
			conns = append(conns, conn)
			if err := pingOnce(conn); err != nil {
				return err
			}
		}
		return nil
	})
}

func pingOnce(conn net.Conn) error {
	const pong = "+PONG\r\n"
	if _, err := io.WriteString(conn, "PING\r\n"); err != nil {
		return err
	}
	reply, err := io.ReadAll(io.LimitReader(conn, int64(len(pong))))
	if err == nil && string(reply) != pong {
		return fmt.Errorf("PING gave %q", reply)
	}
	return err
}
