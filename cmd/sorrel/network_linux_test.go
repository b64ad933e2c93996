package main

import (
	"flag"
	"fmt"
	"os"
	"os/exec"
	"runtime"
	"strings"
	"syscall"
	"testing"

	"github.com/stretchr/testify/require"
)

// isolatedRun, in the environment, tells the test binary that its network and its processes are its own.
const isolatedRun = "SORREL_TEST_ISOLATED"

// isolate runs a test in a second process that has new network and PID namespaces. However that ends,
// the kernel then removes all its links and processes. Where it cannot, the test runs here, and is told why.
func isolate(t *testing.T, test func(whyNot error)) {
	t.Helper()
	if os.Getenv(isolatedRun) != "" {
		test(nil)
		return
	}
	probe := inNewNamespaces("ip", "-batch", "-")
	probe.Stdin = strings.NewReader("link add name probe type bridge\nlink add name near type veth peer name far\n")
	if out, err := probe.CombinedOutput(); err != nil {
		test(fmt.Errorf("cannot make a network namespace and link it with iproute2's ip: %w %s", err, out))
		return
	}
	self, err := os.Executable()
	require.NoError(t, err)
	_, subtests, _ := strings.Cut(flag.Lookup("test.run").Value.String(), "/")
	args := []string{"-test.run=^" + t.Name() + "$/" + subtests, fmt.Sprint("-test.v=", testing.Verbose())}
	for _, name := range []string{"faults", "node-timeout", "test.parallel", "test.skip", "test.failfast"} {
		args = append(args, "-"+name+"="+flag.Lookup(name).Value.String())
	}
	run := inNewNamespaces(self, args...)
	run.Env = append(os.Environ(), isolatedRun+"=1", "TMPDIR="+t.TempDir(), raceExit)
	run.Stdout = t.Output()
	run.Stderr = run.Stdout
	runtime.LockOSThread() // the signal comes when the thread that started the process ends
	defer runtime.UnlockOSThread()
	require.NoError(t, run.Run())
}

func inNewNamespaces(program string, args ...string) *exec.Cmd {
	cmd := exec.Command(program, args...)
	cmd.SysProcAttr = &syscall.SysProcAttr{Cloneflags: syscall.CLONE_NEWNET | syscall.CLONE_NEWPID, Pdeathsig: syscall.SIGKILL}
	if os.Geteuid() != 0 {
		cmd.SysProcAttr.Cloneflags |= syscall.CLONE_NEWUSER
		cmd.SysProcAttr.UidMappings = []syscall.SysProcIDMap{{HostID: os.Geteuid(), Size: 1}}
		cmd.SysProcAttr.GidMappings = []syscall.SysProcIDMap{{HostID: os.Getegid(), Size: 1}}
	}
	return cmd
}

// A network is a bridge in an isolated test's namespace, which joins that to some hosts.
// Without isolation it is a range of loopback addresses, and has no hosts.
type network struct {
	t        *testing.T
	id       int
	isolated bool
	issued   int // addresses
}

// newNetwork needs an ID under 256 that no other has.
func newNetwork(t *testing.T, id int, isolated bool) *network {
	t.Helper()
	n := &network{t: t, id: id, isolated: isolated}
	if isolated {
		n.ip(nil, "link set dev lo up", "link add name "+n.bridge()+" address 02:00:00:00:00:01 up type bridge",
			"address add "+n.newAddress()+"/16 dev "+n.bridge())
	}
	return n
}

func (n *network) bridge() string { return fmt.Sprint("bridge", n.id) }

func (n *network) newAddress() string {
	first := 127
	if n.issued++; n.isolated {
		first = 10
	}
	return fmt.Sprintf("%d.%d.%d.%d", first, n.id, 1+n.issued/250, 1+n.issued%250)
}

// ip runs commands of ip(8) on a host, or with nil on the bridge's side.
func (n *network) ip(on *host, commands ...string) {
	require.True(n.t, n.isolated, "the machine's own network must be left alone")
	var out strings.Builder
	cmd := exec.Command("ip", "-batch", "-")
	cmd.Stdin, cmd.Stderr = strings.NewReader(strings.Join(commands, "\n")+"\n"), &out
	err := on.within(cmd.Run)
	require.NoError(n.t, err, "%q: %s", commands, &out)
}

// A host is a network namespace, which a thread keeps until the test ends.
type host struct {
	jobs chan func()
	ip   string
}

func (n *network) newHost() *host {
	if !n.isolated {
		return nil
	}
	h := &host{jobs: make(chan func())}
	go func() {
		runtime.LockOSThread() // for good, so that no other goroutine finds itself in the namespace
		for job := range h.jobs {
			job()
		}
	}()
	n.t.Cleanup(func() { close(h.jobs) })
	var thread int
	require.NoError(n.t, h.within(func() error {
		thread = syscall.Gettid()
		return syscall.Unshare(syscall.CLONE_NEWNET)
	}))
	n.ip(nil, fmt.Sprintf("link add name host%d master %s up type veth peer name eth0 netns %[1]d", thread, n.bridge()))
	n.ip(h, "link set dev lo up", "link set dev eth0 up")
	return h
}

// within runs a job so that the processes which it starts are on the host, unless that is nil.
func (h *host) within(job func() error) error {
	if h == nil {
		return job()
	}
	result := make(chan error)
	h.jobs <- func() { result <- job() }
	return <-result
}

// renumber gives a host a new address in place of any that it had.
func (n *network) renumber(h *host) (ip string) {
	if ip = n.newAddress(); h != nil {
		h.ip = ip
		n.ip(h, "address flush dev eth0", "address add "+ip+"/16 dev eth0")
	}
	return ip
}

// drop loses all that some processes send to others, with no error to either, by sending it to a card that nobody has.
func (n *network) drop(from, to []*process) (mend func()) {
	each := func(format string) {
		var commands []string
		for _, p := range to {
			commands = append(commands, fmt.Sprintf(format, p.host.ip))
		}
		for _, p := range from {
			n.ip(p.host, commands...)
		}
	}
	each("neighbour replace %s dev eth0 lladdr 02:00:00:00:00:02 nud permanent")
	return func() { each("neighbour delete %s dev eth0") }
}

// partition parts two sides. The test's clients still reach both.
func (n *network) partition(one, other []*process) (mend func()) {
	there, back := n.drop(one, other), n.drop(other, one)
	return func() { there(); back() }
}
