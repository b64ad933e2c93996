package oracle

import (
	"errors"
	"fmt"
	"net"
	"regexp"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/sorrel-db/sorrel/internal/peer"
	"github.com/sorrel-db/sorrel/internal/resptest"
)

const awaitPatience, awaitPoll = 20 * time.Second, 5 * time.Millisecond

// A Node is one of a cluster's. A file gets four: a and b with half the slots each, and their replicas c and d.
type Node struct{ Addr, Name string }

func (n Node) port() string { return n.Addr[strings.LastIndexByte(n.Addr, ':')+1:] }

// VerifyCluster is [Verify] for files that need a cluster.
func VerifyCluster(t *testing.T, dir string) {
	t.Helper()
	verify(t, dir, startRedisCluster)
}

// RecordCluster is [Record] for files that need a cluster.
func RecordCluster(t *testing.T, dir string) {
	t.Helper()
	record(t, dir, startRedisCluster)
}

func startRedisCluster(t *testing.T, config string) Server {
	t.Helper()
	s, buses := script{t: t, server: &Server{Advance: time.Sleep}, conns: map[string]*resptest.Conn{}}, []string{}
	for _, conn := range []string{"a", "b", "c", "d"} {
		bus, err := peer.FreeAddr()
		require.NoError(t, err)
		buses = append(buses, strconv.Itoa(bus.Port))
		started := startRedis(t, fmt.Sprintf("cluster-enabled yes\ncluster-port %d\nrepl-diskless-sync-delay 0\n%s", bus.Port, config))
		s.server.Nodes = append(s.server.Nodes, Node{Addr: started.Addr})
		name, err := s.ask(conn, "CLUSTER", "MYID")
		require.NoError(t, err)
		s.server.Nodes[len(buses)-1].Name = name.Text
	}
	// Each step is repeated until its reply has the last word in it.
	steps := []string{"a CLUSTER ADDSLOTSRANGE 0 8191 OK", "b CLUSTER ADDSLOTSRANGE 8192 16383 OK"}
	for i, n := range s.server.Nodes {
		host, port, _ := net.SplitHostPort(n.Addr)
		for other := range i {
			steps = append(steps, fmt.Sprintf("%c CLUSTER MEET %s %s %s OK", 'a'+other, host, port, buses[i]))
		}
	}
	steps = append(steps, "c CLUSTER REPLICATE {name a} OK", "d CLUSTER REPLICATE {name b} OK",
		"c ROLE connected", "d ROLE connected", "a FLUSHALL OK", "b FLUSHALL OK") // a replica is listed once it has an offset
	for _, conn := range "abcd" {
		for _, step := range []string{" CLUSTER INFO state:ok", ` CLUSTER SLOTS "{name c}"`, ` CLUSTER SLOTS "{name d}"`} {
			steps = append(steps, string(conn)+step)
		}
	}
	for _, step := range steps {
		_, err := s.await(step[2:], options{conn: step[:1]})
		require.NoError(t, err, step)
	}
	return *s.server
}

// addrOf returns where a connection goes: in a cluster, to the node that its first letter names.
func (s *Server) addrOf(conn string) string {
	if i := int(conn[0] - 'a'); i < len(s.Nodes) {
		return s.Nodes[i].Addr
	}
	return s.Addr
}

// nameNodes fills in {name NODE} and {port NODE}.
func (s *Server) nameNodes(line string) string {
	for i, n := range s.Nodes {
		line = strings.NewReplacer(fmt.Sprintf("{name %c}", 'a'+i), n.Name, fmt.Sprintf("{port %c}", 'a'+i), n.port()).Replace(line)
	}
	return line
}

// maskNodes undoes nameNodes.
func (s *Server) maskNodes(text string) string {
	for i, n := range s.Nodes {
		text = strings.ReplaceAll(text, n.Name, fmt.Sprintf("{name %c}", 'a'+i))
		text = regexp.MustCompile(`\b`+n.port()+`\b`).ReplaceAllLiteralString(text, fmt.Sprintf("{port %c}", 'a'+i))
	}
	return text
}

// await repeats a command until its reply has the line's last word in it.
func (s *script) await(line string, opts options) ([]string, error) {
	words, err := s.expand(line)
	if err != nil {
		return nil, err
	}
	conn, err := s.conn(opts.conn)
	if err != nil || len(words) < 2 {
		return nil, errors.Join(err, errors.New("await needs a connection, a command and a text"))
	}
	for deadline := time.Now().Add(awaitPatience); ; time.Sleep(awaitPoll) {
		reply, err := conn.Do(words[:len(words)-1]...)
		if err != nil || strings.Contains(reply.Text+reply.String(), words[len(words)-1]) {
			return nil, err
		}
		if time.Now().After(deadline) {
			return nil, fmt.Errorf("the reply is still %v", reply)
		}
	}
}
