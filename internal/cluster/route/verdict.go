package route

import (
	"cmp"

	"github.com/sorrel-db/sorrel/internal/cluster/topology"
	"github.com/sorrel-db/sorrel/internal/config"
	"github.com/sorrel-db/sorrel/internal/resp"
	"github.com/sorrel-db/sorrel/internal/slot"
)

// A Verdict is what becomes of a request.
type Verdict uint8

// The verdicts.
const (
	Run       Verdict = iota
	Wait              // for the next table
	Moved             // the slot is another node's
	Ask               // the keys have left, or were never here
	TryAgain          // the keys are on both sides of a migration
	Unsettled         // the target of a migration is out of reach, and must hear of something first
	Scattered         // a key may be on a node that a migration was broken off with
	CrossSlot
	Unserved
	Down
	DownForWrites
)

// ErrWait is the refusal of a request that is to be tried again, unseen by its client, under the next table.
const ErrWait = resp.Error("TRYAGAIN The slot is being handed over")

// Refusal returns the error for a verdict on a slot, which is nil for Run. A client that uses TLS is sent to a TLS port.
func (t *Table) Refusal(v Verdict, s slot.Slot, tls bool) error {
	switch v {
	case Run:
		return nil
	case Wait:
		return ErrWait
	case Moved:
		return t.redirection("MOVED", s, t.State.Owner(s), tls)
	case Ask:
		return t.redirection("ASK", s, t.State.Shard(t.Shard.Migrating[s]), tls)
	case TryAgain:
		return resp.Error("TRYAGAIN Multiple keys request during rehashing of slot")
	case Unsettled:
		return resp.Error("TRYAGAIN The slot is being migrated to a node that cannot be reached")
	case Scattered:
		return resp.Error("TRYAGAIN Another node may still have keys of this slot. Move them here, as redis-cli --cluster fix does")
	case CrossSlot:
		return resp.Error("CROSSSLOT Keys in request don't hash to the same slot")
	case Unserved:
		return resp.Error("CLUSTERDOWN Hash slot not served")
	case DownForWrites:
		return resp.Error("CLUSTERDOWN The cluster is down and only accepts read commands")
	default:
		return resp.Error("CLUSTERDOWN The cluster is down")
	}
}

// ScriptRefusal is Refusal for a command that a script has called, which can be neither redirected nor put off.
func ScriptRefusal(v Verdict, command string) error {
	switch v {
	case Run:
		return nil
	case Moved, Ask:
		return resp.Error("ERR Script attempted to access a non local key in a cluster node")
	case TryAgain, Wait, Unsettled, Scattered:
		return resp.Errorf("ERR Unable to execute command '%s' in script because undeclared keys were accessed during rehashing of the slot", command)
	case CrossSlot:
		return resp.Errorf("ERR Command '%s' in script attempted to access keys that don't hash to the same slot", command)
	case Unserved:
		return resp.Error("ERR Script attempted to access a slot not served")
	case DownForWrites:
		return resp.Error("ERR Script attempted to execute a write command while the cluster is down and readonly")
	default:
		return resp.Error("ERR Script attempted to execute a command while the cluster is down")
	}
}

func (t *Table) redirection(kind string, s slot.Slot, to *topology.Shard, tls bool) error {
	node := t.State.Node(to.Primary())
	return resp.Errorf("%s %d %s:%d", kind, s, t.Endpoint(node), Port(node, tls))
}

// Endpoint returns the name by which clients are to reach a node. It is empty if they must use the one that they have.
func (t *Table) Endpoint(n *topology.Node) string {
	switch t.settings.PreferredEndpoint {
	case config.EndpointHostname:
		return cmp.Or(n.Hostname, "?")
	case config.EndpointUnknown:
		return ""
	default:
		return n.IP
	}
}

// Port returns a node's port for a client that does or does not use TLS, or else the one that it has.
func Port(n *topology.Node, tls bool) int {
	if tls {
		return cmp.Or(n.TLSPort, n.Port)
	}
	return cmp.Or(n.Port, n.TLSPort)
}

// EndpointType returns the kind of name that Endpoint gives.
func (t *Table) EndpointType() config.EndpointType { return t.settings.PreferredEndpoint }
