package cluster

import (
	"net/netip"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/sorrel-db/sorrel/internal/cluster/bus"
)

func TestANodeLearnsItsAddress(t *testing.T) {
	ip := netip.MustParseAddr
	calledAt := func(addr string) bus.Caller { return bus.Caller{OwnIP: ip(addr)} }
	seenFrom := func(addr string) bus.Caller { return bus.Caller{OwnIP: ip(addr), Outbound: true} }
	for name, c := range map[string]struct {
		bound string
		peers []bus.Caller
		want  string
	}{
		"the first word holds":       {"0.0.0.0", []bus.Caller{seenFrom("192.0.2.1"), calledAt("192.0.2.2")}, "192.0.2.1"},
		"loopback gives way":         {"0.0.0.0", []bus.Caller{calledAt("127.0.0.1"), seenFrom("192.0.2.1"), calledAt("127.0.0.1")}, "192.0.2.1"},
		"a source that is not bound": {"192.0.2.7", []bus.Caller{seenFrom("192.0.2.1")}, "192.0.2.7"},
		"behind a translation":       {"192.0.2.7", []bus.Caller{calledAt("192.0.2.1")}, "192.0.2.1"},
		"another family":             {"0.0.0.0", []bus.Caller{seenFrom("::1"), {}, calledAt("192.0.2.1")}, "192.0.2.1"},
	} {
		p := place{bound: []netip.Addr{ip(c.bound)}}
		for _, peer := range c.peers {
			p.learn(peer)
		}
		require.Equal(t, c.want, p.ip.String(), name)
	}
}
