package sentinel

import (
	"fmt"
	"io"
	"net"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/sorrel-db/sorrel/internal/config"
	"github.com/sorrel-db/sorrel/internal/persist/disk"
	"github.com/sorrel-db/sorrel/internal/resptest"
	"github.com/sorrel-db/sorrel/internal/server"
)

const (
	patience = 20 * time.Second
	common   = "requirepass secret\nmasterauth secret\nrepl-diskless-sync-delay 0\n"
)

// A process is a node or a sentinel, which can be started again in its folder and on its port.
type process struct {
	*server.Server
	t          *testing.T
	file, addr string
	flags      []string
}

func newProcess(t *testing.T, conf string, flags ...string) *process {
	t.Helper()
	p := &process{t: t, file: filepath.Join(t.TempDir(), "conf"), addr: "127.0.0.1:0", flags: flags}
	p.start(conf)
	t.Cleanup(p.stop)
	return p
}

func newSentinel(t *testing.T, primary string, quorum int) *process {
	t.Helper()
	return newProcess(t, monitoring(primary, quorum), "--sentinel")
}

func monitoring(primary string, quorum int) string {
	return fmt.Sprintf("sentinel monitor m %s %d\nsentinel down-after-milliseconds m 600\nsentinel auth-pass m secret\n", spaced(primary), quorum)
}

func (p *process) start(conf string) {
	l, err := net.Listen("tcp", p.addr)
	require.NoError(p.t, err)
	p.addr = l.Addr().String()
	_, port := splitAddr(p.addr)
	require.NoError(p.t, os.WriteFile(p.file, []byte(common+conf), 0o600))
	cfg, err := config.FromArgs(append([]string{p.file, "--port", port, "--dir", filepath.Dir(p.file), "--save", ""}, p.flags...), nil)
	require.NoError(p.t, err)
	start := server.Start
	if cfg.Sentinel.Enabled {
		start = Start
	}
	p.Server, err = start(server.Options{Config: cfg, Listeners: []net.Listener{l}, Disk: disk.System{}})
	require.NoError(p.t, err)
}

func (p *process) stop() { require.NoError(p.t, p.Close()) }

func (p *process) dial() *resptest.Conn {
	conn, err := resptest.Dial("tcp", p.addr)
	require.NoError(p.t, err)
	conn.SetTimeout(patience)
	_, _ = conn.Do("AUTH", "secret") // a node that changes roles hangs up, which shows in the next reply
	return conn
}

func (p *process) ask(request string) string {
	conn := p.dial()
	defer hangUp(conn)
	reply, err := conn.Do(strings.Fields(request)...)
	if err != nil {
		return err.Error()
	}
	return reply.String()
}

func (p *process) expect(request, want string) {
	p.t.Helper()
	require.Contains(p.t, p.ask(request), want, request)
}

func (p *process) await(request, want string) {
	p.t.Helper()
	require.EventuallyWithT(p.t, func(t *assert.CollectT) { assert.Contains(t, p.ask(request), want) }, patience, 10*time.Millisecond, request)
}

func (p *process) awaitField(name string, want any) {
	p.t.Helper()
	p.await("SENTINEL MASTER m", fmt.Sprintf(`"%s", "%v"`, name, want))
}

func (p *process) awaitClaim(want string) {
	_, port := splitAddr(p.addr)
	require.Eventually(p.t, func() bool {
		claim, err := os.ReadFile(filepath.Join(filepath.Dir(p.file), "failover-"+port+".json"))
		return err == nil && strings.Contains(string(claim), want)
	}, patience, 10*time.Millisecond)
}

func hangUp(c io.Closer) { _ = c.Close() } // the other end may have done so
