package server

import (
	"io/fs"
	"net"
	"os"
	"path/filepath"
	"runtime"
	"strconv"
	"testing"

	"github.com/stretchr/testify/require"
)

func socketPath(t *testing.T) string {
	t.Helper()
	dir, err := os.MkdirTemp("", "sorrel") //nolint:usetesting // a test's own folder can be too long for a socket's name
	require.NoError(t, err)
	t.Cleanup(func() { require.NoError(t, os.RemoveAll(dir)) })
	return filepath.Join(dir, "socket")
}

func TestUnixSocket(t *testing.T) {
	onEachTransport(t, func(t *testing.T, opts Options) {
		t.Helper()
		path := socketPath(t)
		stale, err := net.ListenUnix("unix", &net.UnixAddr{Name: path})
		require.NoError(t, err)
		stale.SetUnlinkOnClose(false)
		require.NoError(t, stale.Close())

		f := start(t, opts, "unixsocket "+path, "unixsocketperm 600")
		require.Contains(t, f.dial().do("CLIENT", "INFO").Text, " addr="+path+":0 ")
		if runtime.GOOS != "windows" {
			info, err := os.Stat(path)
			require.NoError(t, err)
			require.Equal(t, fs.FileMode(0o600), info.Mode().Perm())
		}

		_, err = ListenUnix(configured(t, "unixsocket "+path), nil)
		require.ErrorContains(t, err, "unixsocket", "a live socket is not taken over")
		value := noise(3 * mb)
		f.expectStream(encode("ECHO", value), bulk(value))

		require.NoError(t, f.Close())
		require.NoFileExists(t, path)
	})
}

func TestUnixSocketNeverReplacesAFile(t *testing.T) {
	path := socketPath(t)
	require.NoError(t, os.WriteFile(path, []byte("precious"), 0o600))
	_, err := Listen(configured(t, "port 0", "unixsocket "+path))
	require.ErrorContains(t, err, "unixsocket")
	content, err := os.ReadFile(path)
	require.NoError(t, err)
	require.Equal(t, "precious", string(content))
}

func TestUnixSocketNeverReplacesOneThatIsInUse(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("Windows has no datagram sockets with a path")
	}
	path := socketPath(t)
	live, err := net.ListenPacket("unixgram", path) // it fails a probe, as a full or forbidden one does
	require.NoError(t, err)
	_, err = Listen(configured(t, "port 0", "unixsocket "+path))
	require.ErrorContains(t, err, "unixsocket")
	require.NoError(t, live.Close())
}

func TestListenRefuses(t *testing.T) {
	_, err := Listen(configured(t, "port 0"))
	require.ErrorContains(t, err, "nowhere to listen")

	taken := start(t, Options{}).addr.(*net.TCPAddr)
	_, err = Listen(configured(t, "bind -127.0.0.1", "port "+strconv.Itoa(taken.Port)))
	require.ErrorContains(t, err, taken.String(), "even an optional address must not be in use")
}
