package dumpcmd_test

import (
	"net"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/sorrel-db/sorrel"
	"github.com/sorrel-db/sorrel/internal/command/all"
	"github.com/sorrel-db/sorrel/internal/command/commandtest"
	"github.com/sorrel-db/sorrel/internal/peer"
	"github.com/sorrel-db/sorrel/internal/peer/peertest"
)

// migrator returns what sends MIGRATE to an address. In its request, _ is the empty word.
func migrator(c commandtest.Client, addr string) func(request string) string {
	host, port, _ := net.SplitHostPort(addr)
	return func(request string) string {
		return c.Ask(append([]string{"MIGRATE", host, port}, strings.Split(strings.ReplaceAll(request, "_", ""), " ")...)...).Text
	}
}

func TestMigrate(t *testing.T) {
	checkMigrate(t, commandtest.Start(t, sorrel.Options{Config: "requirepass pw"}).Addr())
}

func TestMigrateToRedis(t *testing.T) {
	addr := peertest.Start(t, peer.Redis).Addr
	commandtest.Dial(t, addr).Ask("CONFIG", "SET", "requirepass", "pw")
	checkMigrate(t, addr)
}

func checkMigrate(t *testing.T, addr string) {
	t.Helper()
	opts := sorrel.Options{Dir: t.TempDir(), Config: "save \"\"\nappendonly yes", Clock: sorrel.NewClock(time.Now())}
	source := commandtest.Start(t, opts)
	from, to := commandtest.Dial(t, source.Addr()), commandtest.Dial(t, addr)
	migrate, big := migrator(from, addr), strings.Repeat("0123456789", 30_000)
	from.Ask("SET", "brief", "v", "EX", "1000")
	from.Ask("RPUSH", "list", "a", big)
	from.Ask("SET", "taken", "ours")
	to.Ask("AUTH", "pw")
	to.Ask("SELECT", "3")
	to.Ask("SET", "taken", "theirs")

	const refused = "ERR Target instance replied with error: "
	require.Equal(t, "NOKEY", migrate("missing 3 5000"))
	require.Contains(t, migrate("brief 3 5000"), refused+"NOAUTH")
	require.Contains(t, migrate("brief 3 5000 AUTH wrong"), refused+"WRONGPASS")
	require.Equal(t, refused+"ERR DB index is out of range", migrate("brief 99 5000 AUTH pw"))
	require.Equal(t, "OK", migrate("brief 3 5000 COPY AUTH2 default pw"))
	require.Equal(t, "3", from.Ask("DBSIZE").Text)
	require.Regexp(t, `^(99\d|1000)$`, to.Ask("TTL", "brief").Text)

	require.Contains(t, migrate("_ 3 5000 AUTH pw KEYS taken missing list"), refused+"BUSYKEY")
	require.Equal(t, big, to.Ask("LINDEX", "list", "1").Text)
	require.Equal(t, "theirs", to.Ask("GET", "taken").Text)

	from.Ask("MULTI")
	migrate("taken 3 5000 REPLACE AUTH pw")
	require.Equal(t, "[OK]", from.Ask("EXEC").String())
	require.Equal(t, "ours", to.Ask("GET", "taken").Text)

	require.NoError(t, source.Close())
	require.Equal(t, `["brief"]`, commandtest.Dial(t, commandtest.Start(t, opts).Addr()).Ask("KEYS", "*").String())
}

func TestMigrateKeepsWhatIsNotAcknowledged(t *testing.T) {
	silent, err := net.Listen("tcp", "127.0.0.1:0")
	require.NoError(t, err)
	c := commandtest.Dial(t, commandtest.Start(t, sorrel.Options{}).Addr())
	migrate := migrator(c, silent.Addr().String())
	c.Ask("SET", "k", "v")
	require.Regexp(t, "^IOERR error or timeout", migrate("k 0 10"))
	require.NoError(t, silent.Close())
	require.Equal(t, "IOERR error or timeout connecting to the client", migrate("k 0 1000"))
	c.Ask("CONFIG", "SET", "tls-cluster", "yes")
	require.Contains(t, migrate("k 0 1000"), "cannot use TLS")
	require.Equal(t, "v", c.Ask("GET", "k").Text)
}

func TestMigrateHidesPasswords(t *testing.T) {
	var args [][]byte
	for word := range strings.FieldsSeq("MIGRATE h 1 k 0 1 AUTH keys AUTH2 u pw KEYS auth k") {
		args = append(args, []byte(word))
	}
	var hidden []int
	all.Commands().Named(args).Secrets(args, func(at int) { hidden = append(hidden, at) })
	require.Equal(t, []int{7, 9, 10}, hidden)
}
