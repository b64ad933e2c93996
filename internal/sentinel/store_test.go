package sentinel

import (
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/sorrel-db/sorrel/internal/failover"
	"github.com/sorrel-db/sorrel/internal/failover/consensus"
	"github.com/sorrel-db/sorrel/internal/failover/statefile/statefiletest"
)

// The file is from the first release, after a failover and a SENTINEL SET. No sentinel is started, since it would call the addresses there.
func TestAnOldStoreOpens(t *testing.T) {
	t.Parallel()
	s, err := openStore(statefiletest.Unpack(t, "testdata/0.1-sentinel.conf.db.gz"))
	require.NoError(t, err)
	defer func() { require.NoError(t, s.Close()) }()
	id, err := s.identity("")
	require.NoError(t, err)
	require.Equal(t, "31b4620b6821e755d4556fa24fb6ff4f5261249b", id)
	records, err := s.records()
	require.NoError(t, err)
	r := records["m"]
	require.Equal(t, 2, r.Declared.Quorum)

	// With no more than the group's name beside it, the view must come from the log.
	seat, err := consensus.NewSeat(0, r.Self, consensus.Charter{}, consensus.State{View: failover.View{Group: r.State.View.Group}, Log: r.State.Log})
	require.NoError(t, err)
	_, _, err = seat.Flush(0)
	require.NoError(t, err)
	view := seat.Order().View
	require.Equal(t, r.State.View, view)
	require.Equal(t, "127.0.0.1:7002", view.Primary.Addr)
	require.Equal(t, 2500*time.Millisecond, view.Timeout)
	require.Len(t, view.InSync, 2)
	require.Len(t, view.Voters, 3)
}
