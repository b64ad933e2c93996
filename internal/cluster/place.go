package cluster

import (
	"cmp"
	"net"
	"net/netip"
	"slices"

	"github.com/sorrel-db/sorrel/internal/cluster/bus"
	"github.com/sorrel-db/sorrel/internal/cluster/topology"
	"github.com/sorrel-db/sorrel/internal/config"
)

// A place is what a node has found out about its own address, for when it is told to announce none.
type place struct {
	bound []netip.Addr
	ip    netip.Addr
}

// newPlace keeps the last run's address only if the node still listens there.
func newPlace(listeners []net.Listener, last string) (p place) {
	for _, l := range listeners {
		p.bound = append(p.bound, l.Addr().(*net.TCPAddr).AddrPort().Addr().Unmap())
	}
	if ip, err := netip.ParseAddr(last); err == nil && p.listensOn(ip) && isLocal(ip) {
		p.ip = ip
	}
	return p
}

func isLocal(ip netip.Addr) bool {
	socket, err := net.ListenUDP("udp", &net.UDPAddr{IP: ip.AsSlice()})
	return err == nil && socket.Close() == nil
}

func (p *place) listensOn(ip netip.Addr) bool {
	return slices.ContainsFunc(p.bound, func(b netip.Addr) bool { return b == ip || b.IsUnspecified() && b.Is4() == ip.Is4() })
}

// learn takes a peer's word for where the node is, and reports whether that is news.
// It keeps the first that it is told, unless that is on loopback, or it would move with each peer that sees it otherwise.
func (p *place) learn(from bus.Caller) bool {
	ip := from.OwnIP
	if from.Outbound && !p.listensOn(ip) { // the system chose the source of the call, where none can be taken
		at := slices.IndexFunc(p.bound, func(b netip.Addr) bool { return !b.IsUnspecified() && b.IsLoopback() == ip.IsLoopback() })
		if at < 0 {
			return false
		}
		ip = p.bound[at]
	}
	if !ip.IsValid() || ip.IsUnspecified() || p.ip.IsValid() && (!p.ip.IsLoopback() || ip.IsLoopback()) {
		return false
	}
	p.ip = ip
	return true
}

// address returns what the node tells the others.
func (p *place) address(cfg *config.Config) topology.Address {
	told := cfg.Cluster.Announce
	if cfg.Cluster.TLS && told.TLSPort == 0 {
		told.Port, told.TLSPort = 0, told.Port
	}
	if told.IP == "" && p.ip.IsValid() {
		told.IP = p.ip.String()
	}
	return topology.Address{
		IP: told.IP, Hostname: told.Hostname, Label: told.HumanName,
		Port: cmp.Or(told.Port, cfg.Port), TLSPort: cmp.Or(told.TLSPort, cfg.TLS.Port), BusPort: cmp.Or(told.BusPort, cfg.BusPort()),
	}
}
