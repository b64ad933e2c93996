package client

import "sync/atomic"

// Routing is what bears on where a cluster serves a client.
type Routing struct {
	// TLS says that it came by the TLS port, and so is to be sent to others'. It is set before the first command.
	TLS bool
	// ReadsReplica is what READONLY sets.
	ReadsReplica atomic.Bool

	askingFor uint8 // requests, counting the one that is running
}

// Ask is for ASKING, which holds for the next request or transaction.
func (r *Routing) Ask() { r.askingFor = 2 }

// IsAsking reports whether ASKING came just before the running request, or its transaction.
func (r *Routing) IsAsking() bool { return r.askingFor > 0 }

// EndRequest follows each request that leaves no transaction open.
func (r *Routing) EndRequest() { r.askingFor = max(r.askingFor, 1) - 1 }
