package server

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestAdministrationLeavesTheLoopOnlyIfItMayTakeLong(t *testing.T) {
	f := start(t, Options{})
	admin, other := f.openSession(t), f.openSession(t)
	run := func(wantLeaves int, request string) {
		t.Helper()
		admin.leaves, admin.output = 0, nil
		admin.feed(encode(strings.Fields(request)...))
		require.Regexp(t, `^(\+OK|:1)\r\n$`, string(admin.output))
		require.Equal(t, wantLeaves, admin.leaves, request)
	}
	run(0, "CONFIG SET timeout 100 set-max-intset-entries 7")
	run(1, "CONFIG SET timeout 0 maxmemory 1gb")
	run(1, "CONFIG SET proc-title-template "+strings.Repeat("x", 100_000))

	run(0, "ACL SETUSER idle on nopass +@read")
	run(0, "ACL DELUSER idle")
	run(1, "ACL SETUSER large"+strings.Repeat(" (+get)", 500))
	run(1, "ACL SETUSER large off")
	run(0, "ACL SETUSER active on nopass +@all")
	other.feed(encode("AUTH", "active", "any"))
	run(1, "ACL SETUSER active -get")
}

func TestATurnIsUnsettledAcrossCuts(t *testing.T) {
	var lane turns
	lane.current.Store(new(cohort))
	require.True(t, lane.areOver())
	turn := lane.join()
	require.False(t, lane.areOver())
	lane.cut()
	require.False(t, lane.areOver())
	turn.leave()
	require.True(t, lane.areOver())
}
