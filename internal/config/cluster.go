package config

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"net/netip"
	"slices"
	"strings"
	"time"
	"unicode"
)

const (
	// BusPortOffset is how far a node's bus is from its clients' port, unless cluster-port says otherwise.
	BusPortOffset = 10000

	// A node timeout outside this range counts as its nearest end.
	minNodeTimeout = 250 * time.Millisecond
	maxNodeTimeout = 24 * time.Hour

	maxHostname    = 256
	maxAnnouncedIP = 46
)

// Cluster is the settings of a cluster's node.
type Cluster struct {
	Enabled           bool
	ConfigFile        string // see [Config.Path]
	Port              int    // see [Config.BusPort]
	TLS               bool
	NodeTimeoutMillis int // see [Cluster.NodeTimeout]
	LinkBufferLimit   int64
	NoFailover        bool
	ReplicaMigration  bool // see [Cluster.unsupported]

	RequireFullCoverage      bool
	AllowReadsWhenDown       bool
	AllowShardPubSubWhenDown bool
	PreferredEndpoint        EndpointType
	Announce                 Announcement
	SlotStats                SlotStats

	HandoffMaxLag         int64
	WritePauseMillis      int
	MaxArchivedMigrations int
}

// An Announcement is what a node says of itself in place of what others would see. Its zero fields say nothing.
type Announcement struct {
	IP                     string // or a host name
	Port, TLSPort, BusPort int
	Hostname, HumanName    string
}

// An EndpointType says how redirections name a node.
type EndpointType uint8

// The values of cluster-preferred-endpoint-type.
const (
	EndpointIP EndpointType = iota
	EndpointHostname
	EndpointUnknown
)

// SlotStats says what CLUSTER SLOT-STATS measures besides the number of keys.
type SlotStats struct {
	CPU, Net bool
	Memory   bool // see [Cluster.unsupported]
	All      bool // it was "yes", which asks for whatever can be measured
}

// unsupported returns a setting that asks a node for what it does not do. A lone server ignores them, as Redis does.
func (c *Cluster) unsupported() (name string, err error) {
	switch {
	case c.Enabled && c.ReplicaMigration:
		return "cluster-allow-replica-migration", fmt.Errorf("yes is %w; move a spare replica with CLUSTER REPLICATE", errUnsupported)
	case c.Enabled && c.SlotStats.Memory:
		return "cluster-slot-stats-enabled", fmt.Errorf("mem is %w", errUnsupported)
	}
	return "", nil
}

// NodeTimeout returns the silence after which a node counts as failed.
func (c *Cluster) NodeTimeout() time.Duration {
	return max(time.Duration(min(int64(c.NodeTimeoutMillis), maxNodeTimeout.Milliseconds()))*time.Millisecond, minNodeTimeout)
}

// ClusterClientPort returns the port on which other nodes are this one's clients.
func (c *Config) ClusterClientPort() int {
	if c.Cluster.TLS {
		return c.TLS.Port
	}
	return c.Port
}

// BusPort returns the port on which a node listens for the others.
func (c *Config) BusPort() int { return cmp.Or(c.Cluster.Port, c.ClusterClientPort()+BusPortOffset) }

// settleCluster refuses what a node cannot start with, and leaves it one database.
func (c *Config) settleCluster() error {
	switch {
	case !c.Cluster.Enabled:
		return nil
	case c.Sentinel.Enabled:
		return errors.New("cluster-enabled: a sentinel cannot be a cluster's node")
	case c.Replication.ReplicaOf.IsSet():
		return errors.New("replicaof: not allowed in cluster mode; use CLUSTER REPLICATE")
	case c.BusPort() > math.MaxUint16:
		return fmt.Errorf("cluster-port: must be set, since the port plus %d is above %d", BusPortOffset, math.MaxUint16)
	}
	if name, err := c.Cluster.unsupported(); err != nil {
		return fmt.Errorf("%s: %w", name, err)
	}
	c.Databases = 1
	return nil
}

var (
	hostname = anyText.where(func(name string) error {
		if len(name) >= maxHostname {
			return redisError(fmt.Sprintf("Hostnames must be less than %d characters", maxHostname))
		}
		return checkHostname(name)
	})
	announcedIP = anyText.where(func(name string) error {
		if ip, err := netip.ParseAddr(name); err == nil && ip.Zone() == "" {
			return nil
		}
		if len(name) >= maxAnnouncedIP {
			return redisError(fmt.Sprintf("Hostnames for cluster-announce-ip must be less than %d characters", maxAnnouncedIP))
		}
		return checkHostname(name)
	})
	humanName = anyText.where(func(name string) error {
		if len(name) >= maxHostname || !isMadeOf(name, "-./_") {
			return redisError("Announced human node name contained invalid character")
		}
		return nil
	})
)

func checkHostname(name string) error {
	if !isMadeOf(name, "-.") {
		return redisError("Hostnames may only contain alphanumeric characters, hyphens or dots")
	}
	return nil
}

// isMadeOf reports whether a name has only ASCII letters, digits and some marks.
func isMadeOf(name, marks string) bool {
	return !strings.ContainsFunc(name, func(r rune) bool {
		return r > unicode.MaxASCII || !unicode.IsLetter(r) && !unicode.IsDigit(r) && !strings.ContainsRune(marks, r)
	})
}

var slotStats = syntax[SlotStats]{
	list: true, accepts: "no, yes, or any of cpu, net, mem",
	parse: func(text string) (SlotStats, error) {
		text, err := anyOf("no", "yes", "cpu", "net", "mem").parse(text)
		words := strings.Fields(text)
		has := func(word string) bool { return slices.Contains(words, word) }
		return SlotStats{CPU: has("cpu") || has("yes"), Net: has("net") || has("yes"), Memory: has("mem"), All: has("yes")}, err
	},
	format: func(s SlotStats) string {
		var words []string
		for i, on := range []bool{s.CPU, s.Net, s.Memory} {
			if on {
				words = append(words, []string{"cpu", "net", "mem"}[i])
			}
		}
		if s.All || s.CPU && s.Net && s.Memory {
			return "yes"
		}
		return cmp.Or(strings.Join(words, " "), "no")
	},
}

var cluster = []setting{
	field("cluster-enabled", yesNo, false, func(c *Config) *bool { return &c.Cluster.Enabled },
		"Run as a node of a [cluster](cluster.md), with one database.").startOnly(),
	field("cluster-config-file", anyText, "nodes.conf", func(c *Config) *string { return &c.Cluster.ConfigFile },
		"The node keeps its state under this name with `.db` added. A file of Redis's under the name itself is read once, and never written.").startOnly(),
	field("cluster-port", portNumber, 0, func(c *Config) *int { return &c.Cluster.Port },
		"The port of the bus between nodes. 0 means `port` plus 10000, or `tls-port` plus 10000 with `tls-cluster`.").startOnly(),
	field("tls-cluster", yesNo, false, func(c *Config) *bool { return &c.Cluster.TLS },
		"Use TLS on the bus, with a certificate at both ends."),
	field("cluster-node-timeout", largeCount, 15000, func(c *Config) *int { return &c.Cluster.NodeTimeoutMillis },
		"Milliseconds of silence after which a node counts as failed. Less than 250 counts as 250."),
	field("cluster-link-sendbuf-limit", size, 0, func(c *Config) *int64 { return &c.Cluster.LinkBufferLimit },
		"How much of published messages may wait for one node, past which it misses some. 0 means 64 MB."),
	field("cluster-replica-no-failover", yesNo, false, func(c *Config) *bool { return &c.Cluster.NoFailover },
		"Never promote this replica, unless by `CLUSTER FAILOVER`.").alias("cluster-slave-no-failover"),
	field("cluster-allow-replica-migration", yesNo, false, func(c *Config) *bool { return &c.Cluster.ReplicaMigration },
		"A node refuses `yes`, which is Redis's default: a spare replica never changes shards by itself."),
	field("cluster-require-full-coverage", yesNo, true, func(c *Config) *bool { return &c.Cluster.RequireFullCoverage },
		"Serve no keys while any slot lacks a working primary."),
	field("cluster-allow-reads-when-down", yesNo, false, func(c *Config) *bool { return &c.Cluster.AllowReadsWhenDown },
		"Answer reads of this node's slots while the cluster is down."),
	field("cluster-allow-pubsubshard-when-down", yesNo, true, func(c *Config) *bool { return &c.Cluster.AllowShardPubSubWhenDown },
		"Likewise for sharded pub/sub."),
	field("cluster-preferred-endpoint-type", enum[EndpointType]([]string{"ip", "hostname", "unknown-endpoint"}), EndpointIP,
		func(c *Config) *EndpointType { return &c.Cluster.PreferredEndpoint },
		"How redirections and `CLUSTER SLOTS` name a node."),
	field("cluster-announce-ip", announcedIP, "", func(c *Config) *string { return &c.Cluster.Announce.IP },
		"The address or host name at which others reach this node, if not the one that they see."),
	field("cluster-announce-port", portNumber, 0, func(c *Config) *int { return &c.Cluster.Announce.Port },
		"Likewise its port for clients."),
	field("cluster-announce-tls-port", portNumber, 0, func(c *Config) *int { return &c.Cluster.Announce.TLSPort },
		"Likewise its TLS port."),
	field("cluster-announce-bus-port", portNumber, 0, func(c *Config) *int { return &c.Cluster.Announce.BusPort },
		"Likewise the port of its bus."),
	field("cluster-announce-hostname", hostname, "", func(c *Config) *string { return &c.Cluster.Announce.Hostname },
		"Its host name, for clients, and for nodes that no longer find it at its address."),
	field("cluster-announce-human-nodename", humanName, "", func(c *Config) *string { return &c.Cluster.Announce.HumanName },
		"A name for it in the other nodes' logs."),
	field("cluster-slot-stats-enabled", slotStats, SlotStats{}, func(c *Config) *SlotStats { return &c.Cluster.SlotStats },
		"What `CLUSTER SLOT-STATS` measures besides the number of keys. Every command is then timed. `yes` means `cpu net`, and a node refuses `mem`."),
	field("cluster-slot-migration-handoff-max-lag-bytes", size, mb, func(c *Config) *int64 { return &c.Cluster.HandoffMaxLag },
		"How far behind the target of `CLUSTER MIGRATION` may be when writes to its slots are paused for the handoff."),
	field("cluster-slot-migration-write-pause-timeout", largeCount, 10000, func(c *Config) *int { return &c.Cluster.WritePauseMillis },
		"Milliseconds after which that pause is given up."),
	field("cluster-slot-migration-max-archived-tasks", positive, 32, func(c *Config) *int { return &c.Cluster.MaxArchivedMigrations },
		"How many finished migrations are remembered.").hidden(),
}
