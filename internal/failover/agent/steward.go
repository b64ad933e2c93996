package agent

import (
	"fmt"
	"strconv"
	"strings"

	"github.com/sorrel-db/sorrel/internal/failover"
	"github.com/sorrel-db/sorrel/internal/replication"
)

// issueTicket sets what the node shows a primary: its epoch, its name and its group.
func (a *Agent) issueTicket(view failover.View) {
	if a.vacant.Store(view.Primary.Node == a.self.Node); view.Group == "" {
		a.ticket.Store(nil)
	} else {
		a.ticket.Store(new(fmt.Sprintf("%d/%s/%s", view.Epoch, a.self.Node, view.Group)))
	}
}

// readTicket returns the name on a ticket, and whether this node is its holder's primary. The caller holds mu.
func (a *Agent) readTicket(ticket string) (node string, leads bool) {
	digits, rest, _ := strings.Cut(ticket, "/")
	node, group, _ := strings.Cut(rest, "/")
	epoch, err := strconv.ParseUint(digits, 10, 64)
	return node, err == nil && !a.changing && a.node.Leads(group, epoch)
}

// Ticket implements [replication.Steward].
func (a *Agent) Ticket() string {
	if ticket := a.ticket.Load(); ticket != nil {
		return *ticket
	}
	return ""
}

// IsVacant implements [replication.Steward].
func (a *Agent) IsVacant() bool {
	return a.vacant.Load() || a.Cluster != nil && a.Config.Current().Replication.ReplicaOf.Host == unknownHost
}

// Admits implements [replication.Steward].
func (a *Agent) Admits(ticket string) bool {
	a.mu.Lock()
	defer a.mu.Unlock()
	_, leads := a.readTicket(ticket)
	return leads
}

// Heard implements [replication.Steward].
func (a *Agent) Heard() {
	a.heardAt.Store(int64(a.now()))
	a.ousted.Store(false)
}

// Acknowledged implements [replication.Steward].
func (a *Agent) Acknowledged(r replication.Ward, offset int64) {
	a.mu.Lock()
	defer a.mu.Unlock()
	if node, leads := a.readTicket(r.Ticket); leads {
		if a.Cluster != nil {
			r.Addr = node
		}
		a.node.Acknowledged(failover.Member{Peer: failover.Peer{Node: node, Boot: r.BootID}, Addr: r.Addr}, offset)
		a.enforce()
	}
}

// Unlinked implements [replication.Steward].
func (a *Agent) Unlinked(r replication.Ward) {
	a.mu.Lock()
	defer a.mu.Unlock()
	if node, leads := a.readTicket(r.Ticket); leads {
		a.node.Unlinked(a.now(), failover.Peer{Node: node, Boot: r.BootID})
	}
}
