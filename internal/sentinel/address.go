package sentinel

import (
	"net"
	"net/netip"
	"slices"
	"strconv"
	"strings"

	"github.com/sorrel-db/sorrel/internal/config"
)

// locate returns the address under which a primary is to be known, and this sentinel's own as seen from there.
func (o *options) locate(cfg *config.Config, addr string) (primary, self string, err error) {
	route, err := net.Dial("udp", addr) // it sends nothing
	if err != nil {
		return "", "", err
	}
	defer func() { _ = route.Close() }()
	if primary = addr; !o.announceHostnames {
		primary = route.RemoteAddr().String()
	}
	host := o.announceHost
	if host == "" {
		source, _ := splitAddr(route.LocalAddr().String())
		host = listeningHost(cfg.Bind, source)
	}
	return primary, net.JoinHostPort(host, strconv.Itoa(o.announcePort)), nil
}

// listeningHost returns a host if it is among those bound, or else the first that is.
func listeningHost(bind []string, host string) string {
	hosts := make([]string, len(bind))
	for i, b := range bind {
		hosts[i] = strings.TrimPrefix(b, "-")
	}
	covers := func(h string) bool {
		ip, err := netip.ParseAddr(h)
		return h == host || strings.HasSuffix(h, "*") || err == nil && ip.IsUnspecified()
	}
	if len(hosts) == 0 || slices.ContainsFunc(hosts, covers) {
		return host
	}
	return hosts[0]
}

// splitAddr gives empty strings for no address.
func splitAddr(addr string) (host, port string) {
	host, port, _ = net.SplitHostPort(addr)
	return host, port
}
