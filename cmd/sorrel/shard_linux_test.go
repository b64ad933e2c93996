package main

import (
	"fmt"
	"io"
	"math/rand/v2"
	"net"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/sorrel-db/sorrel/internal/resptest"
)

const (
	downAfter = 500 * time.Millisecond
	shardName = "shard"
)

// A shard is three nodes and three sentinels. Each process calls from a loopback address of its
// own, and the others know it by the address of a proxy, which can hold its traffic back. Clients go direct.
type shard struct {
	t                *testing.T
	nodes, sentinels []*member
	all              []*member
}

type member struct {
	*process
	source, known string
	// cut has a bit for each member that it cannot exchange anything with.
	cut atomic.Uint32
	bit uint32
}

func newShard(t *testing.T, nodeConf string) *shard {
	t.Helper()
	s := &shard{t: t}
	var proxies []net.Listener
	for i := range 6 {
		proxy, err := net.Listen("tcp", "127.0.0.1:0")
		require.NoError(t, err)
		t.Cleanup(func() { _ = proxy.Close() })
		m := &member{process: newProcess(t), source: fmt.Sprint("127.0.0.", 10+i), known: proxy.Addr().String(), bit: 1 << i}
		s.all, proxies = append(s.all, m), append(proxies, proxy)
	}
	s.nodes, s.sentinels = s.all[:3], s.all[3:]
	first := strings.Replace(s.all[0].known, ":", " ", 1)
	for i, m := range s.all {
		port, release := holdPort(t)
		_, knownPort, _ := net.SplitHostPort(m.known)
		conf := "bind-source-addr " + m.source + "\n"
		if i < len(s.nodes) {
			conf += fmt.Sprintf("save \"\"\nevent-loops 2\nrepl-diskless-sync-delay 0\nreplica-announce-ip 127.0.0.1\nreplica-announce-port %s\n%s\n", knownPort, nodeConf)
		} else {
			m.args = append(m.args, "--sentinel")
			conf += fmt.Sprintf("sentinel monitor %s %s 2\nsentinel down-after-milliseconds %[1]s %[3]d\nsentinel announce-ip 127.0.0.1\nsentinel announce-port %s\n",
				shardName, first, downAfter.Milliseconds(), knownPort)
		}
		if i == 1 || i == 2 {
			conf += "replicaof " + first + "\n"
		}
		m.configure(fmt.Sprint("127.0.0.", 20+i), port, conf)
		release()
		go s.relay(proxies[i], m)
		m.start()
		t.Cleanup(func() { m.cut.Store(0) })
	}
	s.awaitWhole()
	return s
}

func (s *shard) relay(proxy net.Listener, to *member) {
	for {
		in, err := proxy.Accept()
		if err != nil {
			return
		}
		source, _, _ := net.SplitHostPort(in.RemoteAddr().String())
		at := slices.IndexFunc(s.all, func(m *member) bool { return m.source == source })
		out, err := net.Dial("tcp", to.addr)
		if at < 0 || err != nil {
			_ = in.Close()
			continue
		}
		from := s.all[at]
		isCut := func() bool { return from.cut.Load()&to.bit != 0 || to.cut.Load()&from.bit != 0 }
		for _, ends := range [][2]net.Conn{{in, out}, {out, in}} {
			go func() {
				_, _ = io.Copy(ends[0], stalled{ends[1], isCut}) // either end may die
				_ = ends[0].Close()
			}()
		}
	}
}

// A stalled reader brings nothing, not even the end, while its link is cut.
type stalled struct {
	io.Reader
	isCut func() bool
}

func (r stalled) Read(b []byte) (int, error) {
	n, err := r.Reader.Read(b)
	for r.isCut() {
		time.Sleep(poll)
	}
	return n, err
}

// primaryBy returns the node that a sentinel names, or nil.
func (s *shard) primaryBy(sentinel *member) *member {
	addr := sentinel.ask("SENTINEL", "GET-MASTER-ADDR-BY-NAME", shardName).Elems
	for _, m := range s.nodes {
		if len(addr) == 2 && m.known == net.JoinHostPort(addr[0].Text, addr[1].Text) {
			return m
		}
	}
	return nil
}

// awaitWhole waits until every sentinel sees the others and two replicas in sync, and returns the primary and those.
func (s *shard) awaitWhole() (primary *member, replicas []*member) {
	s.t.Helper()
	require.Eventually(s.t, func() bool {
		primary = s.primaryBy(s.sentinels[0])
		return primary != nil && primary.ask("GET", "any").Nil && !slices.ContainsFunc(s.sentinels, func(m *member) bool {
			return s.primaryBy(m) != primary || !strings.HasPrefix(m.ask("SENTINEL", "CKQUORUM", shardName).Text, "OK 3") ||
				strings.Count(m.ask("SENTINEL", "REPLICAS", shardName).String(), `"flags", "slave", `) != 2 ||
				strings.Count(m.ask("SENTINEL", "REPLICAS", shardName).String(), `"master-link-status", "ok"`) != 2
		})
	}, patience, poll)
	return primary, without(s.nodes, primary)
}

// client finds the primary as Sentinel's clients are meant to.
func (s *shard) client(timeout time.Duration) *client {
	return &client{connect: func() *resptest.Conn {
		primary := s.primaryBy(s.sentinels[rand.IntN(3)])
		if primary == nil {
			return nil
		}
		conn := primary.dial(askTimeout)
		if conn == nil {
			return nil
		}
		if role, err := conn.Do("ROLE"); err != nil || len(role.Elems) == 0 || role.Elems[0].Text != "master" {
			_ = conn.Close()
			return nil
		}
		conn.SetTimeout(timeout)
		return conn
	}}
}
