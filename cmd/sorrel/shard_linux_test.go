package main

import (
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/sorrel-db/sorrel/internal/resptest"
)

const (
	downAfter  = 500 * time.Millisecond
	shardName  = "shard"
	shardPoll  = 10 * time.Millisecond
	askTimeout = 200 * time.Millisecond
)

// A shard is three nodes and three sentinels. Each process calls from a loopback address of its
// own, and the others know it by the address of a proxy, which can hold its traffic back. Clients go direct.
type shard struct {
	t                *testing.T
	nodes, sentinels []*member
	all              []*member
}

type member struct {
	dir, source   string
	direct, known string
	args          []string
	cmd           *exec.Cmd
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
		m := &member{dir: t.TempDir(), source: fmt.Sprint("127.0.0.", 10+i), known: proxy.Addr().String(), bit: 1 << i, args: []string{"conf"}}
		s.all, proxies = append(s.all, m), append(proxies, proxy)
	}
	s.nodes, s.sentinels = s.all[:3], s.all[3:]
	first := strings.Replace(s.all[0].known, ":", " ", 1)
	for i, m := range s.all {
		port, release := holdPort(t)
		_, knownPort, _ := net.SplitHostPort(m.known)
		m.direct = net.JoinHostPort(fmt.Sprint("127.0.0.", 20+i), port)
		conf := fmt.Sprintf("bind 127.0.0.%d\nport %s\nlogfile log\nbind-source-addr %s\n", 20+i, port, m.source)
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
		require.NoError(t, os.WriteFile(filepath.Join(m.dir, "conf"), []byte(conf), 0o600))
		release()
		go s.relay(proxies[i], m)
		s.start(m)
		t.Cleanup(func() { s.dismiss(m) })
	}
	s.awaitWhole()
	return s
}

func (s *shard) start(m *member) {
	self, err := os.Executable()
	require.NoError(s.t, err)
	m.cmd = exec.Command(self, m.args...)
	m.cmd.Dir, m.cmd.Env, m.cmd.Stderr = m.dir, append(os.Environ(), asProgram+"=1", raceExit), os.Stderr
	require.NoError(s.t, m.cmd.Start())
}

func (m *member) kill() {
	_ = m.cmd.Process.Kill() // it may be dead already
	_ = m.cmd.Wait()
}

func (s *shard) dismiss(m *member) {
	m.cut.Store(0)
	if m.kill(); s.t.Failed() {
		log, _ := os.ReadFile(filepath.Join(m.dir, "log")) // it may not have got so far
		s.t.Logf("the log of %s:\n%s", m.known, log[max(0, len(log)-6000):])
	}
}

// wipe removes all of a dead member's files but its configuration.
func (s *shard) wipe(m *member) {
	entries, err := os.ReadDir(m.dir)
	for _, entry := range entries {
		if entry.Name() != "conf" && entry.Name() != "log" {
			err = errors.Join(err, os.RemoveAll(filepath.Join(m.dir, entry.Name())))
		}
	}
	require.NoError(s.t, err)
}

func (s *shard) relay(proxy net.Listener, to *member) {
	for {
		in, err := proxy.Accept()
		if err != nil {
			return
		}
		source, _, _ := net.SplitHostPort(in.RemoteAddr().String())
		at := slices.IndexFunc(s.all, func(m *member) bool { return m.source == source })
		out, err := net.Dial("tcp", to.direct)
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
		time.Sleep(shardPoll)
	}
	return n, err
}

// ask gives the zero reply if there is none soon.
func (m *member) ask(args ...string) resptest.Reply {
	conn, err := resptest.Dial("tcp", m.direct)
	if err != nil {
		return resptest.Reply{}
	}
	defer func() { _ = conn.Close() }()
	conn.SetTimeout(askTimeout)
	reply, _ := conn.Do(args...)
	return reply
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
	}, patience, shardPoll)
	return primary, slices.DeleteFunc(slices.Clone(s.nodes), func(m *member) bool { return m == primary })
}
