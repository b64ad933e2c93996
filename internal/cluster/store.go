package cluster

import (
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"

	"github.com/sorrel-db/sorrel/internal/cluster/council"
	"github.com/sorrel-db/sorrel/internal/cluster/nodesconf"
	"github.com/sorrel-db/sorrel/internal/cluster/topology"
	"github.com/sorrel-db/sorrel/internal/config"
	"github.com/sorrel-db/sorrel/internal/failover/statefile"
	"github.com/sorrel-db/sorrel/internal/persist/disk"
)

// The node's file has one bucket, with these keys.
const (
	bucket = "node"

	councilKey = "council"
	claimKey   = "claim"
	ipKey      = "ip"
)

func openFile(cfg *config.Config) (*statefile.File, error) {
	path := cfg.Path(cfg.Cluster.ConfigFile + ".db")
	file, err := statefile.Open(path, bucket)
	if errors.Is(err, disk.ErrLocked) {
		err = fmt.Errorf("%w; give each node its own dir or cluster-config-file", err)
	}
	if err != nil {
		return nil, fmt.Errorf("the node's state, %s: %w", path, err)
	}
	return file, nil
}

// LoadClaim implements [agent.Cluster].
func (n *node) LoadClaim() ([]byte, error) { return n.file.Get(bucket, claimKey) }

// StoreClaim implements [agent.Cluster].
func (n *node) StoreClaim(claim []byte) error { return n.file.Put(bucket, claimKey, claim) }

// Save implements [route.Control]. All that has been decided was stored before anybody heard of it.
func (n *node) Save() error { return n.file.Sync() }

// convene resumes the stored council, or founds one.
func (n *node) convene() error {
	cfg := n.server.Config.Current()
	stored, storedErr := n.file.Get(bucket, councilKey)
	ip, ipErr := n.file.Get(bucket, ipKey)
	if err := errors.Join(storedErr, ipErr); err != nil {
		return err
	}
	n.place = newPlace(n.listeners, string(ip))
	var former nodesconf.Self
	var err error
	if path := cfg.Path(cfg.Cluster.ConfigFile); stored == nil {
		if former, err = readNodesConf(path); err != nil {
			return fmt.Errorf("%s, which is taken for a file of Redis's: %w. To start as a new node, move it away", path, err)
		}
	}
	n.council, err = council.New(n.now(), council.Options{
		Name: former.Name, Boot: n.server.RunID, Address: n.place.address(cfg), Timeout: cfg.Cluster.NodeTimeout(), Random: rand.Reader,
	}, stored)
	if err != nil {
		return fmt.Errorf("the node's state, %s: %w", n.file.Path(), err)
	}
	n.log.Info("Running as a cluster's node", "name", n.council.Name(), "bus_port", cfg.BusPort(), "state", n.file.Path())
	if former.Name != "" {
		n.succeed(former)
	}
	return nil
}

func readNodesConf(path string) (self nodesconf.Self, err error) {
	file, err := disk.System{}.Open(path)
	if errors.Is(err, fs.ErrNotExist) {
		return self, nil
	} else if err != nil {
		return self, disk.Cause(err)
	}
	defer file.Close()
	return nodesconf.Read(file)
}

// succeed takes on the slots of the Redis node whose folder this was. They are in the first state that is stored.
func (n *node) succeed(former nodesconf.Self) {
	if former.Primary != "" {
		n.log.Warn("Took the name of a Redis replica, but not its place. Send FLUSHALL, then CLUSTER MEET and CLUSTER REPLICATE", "primary", former.Primary)
		return
	}
	n.council.Submit(n.now(), topology.SetConfigEpoch{Epoch: former.ConfigEpoch}, 0)
	n.council.Submit(n.now(), topology.AddSlots{Node: former.Name, Slots: former.Slots}, 0)
	n.log.Warn("Took the name and the slots of a Redis node. Once the others run Sorrel too, have each CLUSTER MEET the same one", "slots", former.Slots.Len())
}
