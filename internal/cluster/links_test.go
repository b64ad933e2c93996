package cluster

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/sorrel-db/sorrel/internal/cluster/bus"
	"github.com/sorrel-db/sorrel/internal/cluster/topology"
	"github.com/sorrel-db/sorrel/internal/pubsub"
)

// The host has no server, which it would need to do anything for a caller.
func TestTheSecretAloneGetsNothing(t *testing.T) {
	t.Parallel()
	h, forgotten := new(busHost), bus.Caller{Name: "forgotten"}
	h.outlook.Store(&outlook{state: topology.Found(topology.Card{Name: "member", ID: 1}, "boot", "shard")})
	require.True(t, h.isMember(bus.Caller{Name: "member"}))
	require.NotPanics(t, func() {
		h.Message(forgotten, pubsub.Channel, nil, nil)
		h.Stream(forgotten, routeService, nil)
		h.Stream(forgotten, migrationService, nil)
	})
}
