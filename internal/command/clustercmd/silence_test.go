package clustercmd_test

import (
	"net"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/sorrel-db/sorrel/internal/cluster/clustertest"
	"github.com/sorrel-db/sorrel/internal/command/commandtest"
)

func TestMigrateGivesUpOnATargetThatHasBeenReplaced(t *testing.T) {
	t.Parallel()
	c := clustertest.Create(t, 2, 1)
	source, target, heir := c[0], c[1], c[3]
	source.OK("SET {b} 1")
	open(source, target)
	silent, err := net.Listen("tcp", "127.0.0.1:0")
	require.NoError(t, err)
	defer func() { require.NoError(t, silent.Close()) }()
	operator := commandtest.Dial(t, source.Addr)
	operator.Send("MIGRATE " + strings.Replace(silent.Addr().String(), ":", " ", 1) + " {b} 0 3600000")
	conn, err := silent.Accept()
	require.NoError(t, err)
	defer func() { require.NoError(t, conn.Close()) }()

	heir.OK("CLUSTER FAILOVER")
	require.Contains(t, operator.Next().Text, "IOERR")
	source.Await("INCR {b}", "2")
}
