package persist_test

import (
	"fmt"
	"io"
	"net"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/sorrel-db/sorrel/internal/clock"
	"github.com/sorrel-db/sorrel/internal/command/commandtest"
	"github.com/sorrel-db/sorrel/internal/config"
	"github.com/sorrel-db/sorrel/internal/persist/disk"
	"github.com/sorrel-db/sorrel/internal/persist/disk/disktest"
	"github.com/sorrel-db/sorrel/internal/resptest"
	"github.com/sorrel-db/sorrel/internal/server"
)

const (
	patience = 30 * time.Second

	dump      = "dump.rdb"
	manifest  = "appendonlydir/appendonly.aof.manifest"
	increment = "appendonlydir/appendonly.aof.1.incr.aof"
)

// A folder is where one server after another keeps its data.
type folder struct {
	t     *testing.T
	disk  disk.FS
	dir   string
	clock *clock.Manual
}

func onRealDisk(t *testing.T) *folder {
	t.Helper()
	return &folder{t, disk.System{}, t.TempDir(), clock.NewManual(time.Now())}
}

func inMemory(t *testing.T) (*folder, *disktest.Disk) {
	t.Helper()
	f := onRealDisk(t)
	d := disktest.New(f.dir)
	return f.on(d), d
}

// on returns the same folder on another disk.
func (f *folder) on(d disk.FS) *folder { return &folder{f.t, d, f.dir, f.clock} }

func (f *folder) path(name string) string { return filepath.Join(f.dir, name) }

func (f *folder) read(name string) string {
	file, err := f.disk.Open(f.path(name))
	require.NoError(f.t, err)
	defer file.Close()
	content, err := io.ReadAll(file)
	require.NoError(f.t, err)
	return string(content)
}

func (f *folder) write(name, content string) {
	require.NoError(f.t, disk.EnsureDir(f.disk, f.path("appendonlydir")))
	require.NoError(f.t, disk.Copy(f.disk, f.path(name), strings.NewReader(content)))
}

func (f *folder) list(dir string) []string {
	names, err := f.disk.List(f.path(dir))
	require.NoError(f.t, err)
	return names
}

// A running is a server, and one connection to it.
type running struct {
	*server.Server
	client
	addr string
}

func (f *folder) listen() net.Listener {
	l, err := net.Listen("tcp", "127.0.0.1:0")
	require.NoError(f.t, err)
	return l
}

func (f *folder) startOn(l net.Listener, directives ...string) (*server.Server, error) {
	cfg := config.Default()
	if err := cfg.Read("test", strings.NewReader(strings.Join(directives, "\n"))); err != nil {
		return nil, err
	}
	cfg.Dir = f.dir
	return server.Start(server.Options{Config: cfg, Listeners: []net.Listener{l}, DefaultLoops: 2, Disk: f.disk, Clock: f.clock})
}

func (f *folder) start(directives ...string) *running {
	f.t.Helper()
	l := f.listen()
	s, err := f.startOn(l, directives...)
	require.NoError(f.t, err)
	r := &running{s, dial(f.t, l.Addr().String()), l.Addr().String()}
	f.t.Cleanup(r.stop)
	return r
}

// refusal returns why a server does not start.
func (f *folder) refusal(directives ...string) string {
	f.t.Helper()
	_, err := f.startOn(f.listen(), directives...)
	require.Error(f.t, err)
	return strings.ReplaceAll(filepath.ToSlash(err.Error()), filepath.ToSlash(f.dir)+"/", "")
}

// stop saves nothing.
func (r *running) stop() {
	require.NoError(r.t, r.Shutdown(config.Shutdown{NoSave: true}))
	<-r.Done()
	_ = r.Conn.Close()
}

// saveAndStop stops as Close does.
func (r *running) saveAndStop() {
	require.NoError(r.t, r.Shutdown(config.Shutdown{Force: true}))
	<-r.Done()
}

type client struct {
	*resptest.Conn
	t *testing.T
}

func dial(t *testing.T, addr string) client {
	t.Helper()
	conn, err := resptest.Dial("tcp", addr)
	require.NoError(t, err)
	conn.SetTimeout(patience)
	t.Cleanup(func() { _ = conn.Close() })
	return client{conn, t}
}

func (c client) send(line string) {
	c.Queue(strings.Fields(line)...)
	require.NoError(c.t, c.Flush())
}

func (c client) receive() string {
	c.t.Helper()
	reply, err := c.Receive()
	require.NoError(c.t, err)
	return reply.String()
}

func (c client) do(line string) string {
	c.t.Helper()
	c.send(line)
	return c.receive()
}

// expect takes pairs of commands and replies.
func (c client) expect(pairs ...string) {
	c.t.Helper()
	for ; len(pairs) > 0; pairs = pairs[2:] {
		require.Equal(c.t, pairs[1], c.do(pairs[0]), pairs[0])
	}
}

func (c client) shows(fields ...string) bool {
	reply, err := c.Do("INFO")
	require.NoError(c.t, err)
	for _, field := range fields {
		if !strings.Contains(reply.Text, "\n"+field+"\r") {
			return false
		}
	}
	return true
}

// await waits until INFO has some lines.
func (c client) await(fields ...string) {
	c.t.Helper()
	commandtest.Until(c.t, fmt.Sprint("INFO shows ", fields), func() bool { return c.shows(fields...) })
}

func (c client) awaitIdle() {
	c.t.Helper()
	c.await("rdb_bgsave_in_progress:0", "aof_rewrite_in_progress:0", "aof_rewrite_scheduled:0")
}

func encode(commands ...string) string {
	var text strings.Builder
	for _, command := range commands {
		args := strings.Fields(command)
		fmt.Fprintf(&text, "*%d\r\n", len(args))
		for _, arg := range args {
			fmt.Fprintf(&text, "$%d\r\n%s\r\n", len(arg), arg)
		}
	}
	return text.String()
}

// failing makes one kind of step fail on the files whose names have a suffix.
func failing(cause error, suffix string, op disktest.Op) func(disktest.Step) error {
	return func(s disktest.Step) error {
		if s.Op == op && strings.HasSuffix(s.Path, suffix) {
			return cause
		}
		return nil
	}
}

// stall holds up one kind of step until it is released. Reached receives when one is waiting.
func stall(d *disktest.Disk, suffix string, op disktest.Op) (reached chan struct{}, release func()) {
	reached, released := make(chan struct{}, 1), make(chan struct{})
	d.Before(func(s disktest.Step) error {
		if s.Op == op && strings.HasSuffix(s.Path, suffix) {
			select {
			case reached <- struct{}{}:
			default:
			}
			<-released
		}
		return nil
	})
	return reached, func() { close(released) }
}
