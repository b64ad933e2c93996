package config

import (
	"errors"
	"fmt"
	"math"
	"net"
	"strconv"
	"strings"
	"time"
)

// Replication is the settings of primaries and replicas.
type Replication struct {
	ReplicaOf      Endpoint
	User, Password string
	TLS            bool
	SourceAddress  string
	AnnounceHost   string
	AnnouncePort   int
	Announced      bool
	Priority       int

	ReadOnly         bool
	ServeStale       bool
	IgnoreMaxMemory  bool
	IgnoreDiskErrors bool

	BacklogSize    int64
	BacklogSeconds int // 0 means for ever
	SpillLimit     int64
	Diskless       bool
	DisklessDelay  time.Duration
	DisklessBatch  int
	PingSeconds    int
	TimeoutSeconds int

	MinReplicas     int
	MaxLag          time.Duration
	ShutdownTimeout time.Duration
}

// Timeout returns how long either end of a link may be silent.
func (r *Replication) Timeout() time.Duration { return time.Duration(r.TimeoutSeconds) * time.Second }

// Source returns the local address that other servers are called from, or nil for any.
func (r *Replication) Source() (net.Addr, error) {
	if r.SourceAddress == "" {
		return nil, nil
	}
	if ip := net.ParseIP(r.SourceAddress); ip != nil {
		return &net.TCPAddr{IP: ip}, nil
	}
	return nil, fmt.Errorf("bind-source-addr %q is not an IP address", r.SourceAddress)
}

// An Endpoint is where a server listens. The zero Endpoint is none.
type Endpoint struct {
	Host string
	Port int
}

// IsSet reports whether there is an endpoint.
func (e Endpoint) IsSet() bool { return e != Endpoint{} }

// Is compares names without regard to letter case.
func (e Endpoint) Is(other Endpoint) bool {
	return e.Port == other.Port && strings.EqualFold(e.Host, other.Host)
}

func (e Endpoint) String() string { return net.JoinHostPort(e.Host, strconv.Itoa(e.Port)) }

// SetReplicaOf records what REPLICAOF has chosen, for CONFIG GET and REWRITE.
func (s *Store) SetReplicaOf(primary Endpoint) {
	s.writing.Lock()
	defer s.writing.Unlock()
	next := *s.Current()
	next.Replication.ReplicaOf = primary
	s.current.Store(&next)
}

var endpoint = syntax[Endpoint]{
	list: true, accepts: "host and port, or `no one`",
	parse: func(text string) (Endpoint, error) {
		words := strings.Fields(text)
		switch {
		case len(words) == 0, strings.EqualFold(strings.Join(words, " "), "no one"):
			return Endpoint{}, nil
		case len(words) != 2:
			return Endpoint{}, errArity
		}
		port, err := portNumber.parse(words[1])
		if err != nil {
			return Endpoint{}, errors.New("the primary's port must be a number from 0 to 65535")
		}
		return Endpoint{words[0], port}, nil
	},
	format: func(e Endpoint) string {
		if !e.IsSet() {
			return ""
		}
		return e.Host + " " + strconv.Itoa(e.Port)
	},
}

var replication = []setting{
	field("replicaof", endpoint, Endpoint{}, func(c *Config) *Endpoint { return &c.Replication.ReplicaOf },
		"The primary to [replicate](replication.md). While running, use `REPLICAOF`.").alias("slaveof").startOnly(),
	field("masterauth", anyText, "", func(c *Config) *string { return &c.Replication.Password },
		"The password that a replica gives its primary."),
	field("masteruser", anyText, "", func(c *Config) *string { return &c.Replication.User },
		"The user that it logs in as, if not `default`."),
	field("tls-replication", yesNo, false, func(c *Config) *bool { return &c.Replication.TLS },
		"Connect to the primary with TLS."),
	field("tls-client-cert-file", anyText, "", func(c *Config) *string { return &c.TLS.ClientCertFile },
		"The certificate to show the primary, if not that of `tls-cert-file`."),
	field("tls-client-key-file", anyText, "", func(c *Config) *string { return &c.TLS.ClientKeyFile },
		"Its private key."),
	field("tls-client-key-file-pass", anyText, "", func(c *Config) *string { return &c.TLS.ClientKeyFilePass },
		"That key's passphrase, if it has one."),
	field("bind-source-addr", anyText, "", func(c *Config) *string { return &c.Replication.SourceAddress },
		"The local IP address to connect to the primary from."),
	field("replica-announce-ip", anyText, "", func(c *Config) *string { return &c.Replication.AnnounceHost },
		"The address that the primary lists this replica under, if not the one that it sees.").alias("slave-announce-ip"),
	field("replica-announce-port", portNumber, 0, func(c *Config) *int { return &c.Replication.AnnouncePort },
		"Likewise the port.").alias("slave-announce-port"),
	field("replica-announced", yesNo, true, func(c *Config) *bool { return &c.Replication.Announced },
		"Whether sentinels tell clients of this replica."),
	field("replica-priority", count, 100, func(c *Config) *int { return &c.Replication.Priority },
		"Sentinels promote the replica with the lowest, and never one with 0.").alias("slave-priority"),
	field("replica-read-only", yesNo, true, func(c *Config) *bool { return &c.Replication.ReadOnly },
		"Whether a replica refuses its clients' writes.").alias("slave-read-only"),
	field("replica-serve-stale-data", yesNo, true, func(c *Config) *bool { return &c.Replication.ServeStale },
		"Whether it answers reads while its link is down.").alias("slave-serve-stale-data"),
	field("replica-ignore-maxmemory", yesNo, true, func(c *Config) *bool { return &c.Replication.IgnoreMaxMemory },
		"Whether it leaves eviction to its primary.").alias("slave-ignore-maxmemory"),
	field("replica-ignore-disk-write-errors", yesNo, false, func(c *Config) *bool { return &c.Replication.IgnoreDiskErrors },
		"Whether it goes on applying changes while its append-only file cannot be written. If not, it waits."),
	field("repl-backlog-size", clamped(sizeFrom(1), 16*kb, math.MaxInt64), mb, func(c *Config) *int64 { return &c.Replication.BacklogSize },
		"How much of the latest changes is kept, so that a replica can resume without a full sync."),
	field("repl-backlog-ttl", largeCount, 3600, func(c *Config) *int { return &c.Replication.BacklogSeconds },
		"Seconds for which a primary without replicas keeps that. 0 means for ever."),
	field("repl-spill-limit", size, 16*gb, func(c *Config) *int64 { return &c.Replication.SpillLimit },
		"How much of the changes during one replica's full sync may wait in temporary files. 0 means no limit. Redis has no such setting."),
	field("repl-diskless-sync", yesNo, true, func(c *Config) *bool { return &c.Replication.Diskless },
		"Send a full sync's snapshot as it is made. Otherwise it goes to a temporary file first."),
	field("repl-diskless-sync-delay", seconds, 5*time.Second, func(c *Config) *time.Duration { return &c.Replication.DisklessDelay },
		"How long such a sync waits for more replicas to share it."),
	field("repl-diskless-sync-max-replicas", count, 0, func(c *Config) *int { return &c.Replication.DisklessBatch },
		"It starts at once when so many are waiting. 0 means no such number."),
	field("repl-ping-replica-period", positive, 10, func(c *Config) *int { return &c.Replication.PingSeconds },
		"Seconds between a primary's pings.").alias("repl-ping-slave-period"),
	field("repl-timeout", positive, 60, func(c *Config) *int { return &c.Replication.TimeoutSeconds },
		"Seconds of silence after which either end drops a link."),
	field("min-replicas-to-write", count, 0, func(c *Config) *int { return &c.Replication.MinReplicas },
		"A primary refuses writes unless so many replicas have acknowledged lately.").alias("min-slaves-to-write"),
	field("min-replicas-max-lag", seconds, 10*time.Second, func(c *Config) *time.Duration { return &c.Replication.MaxLag },
		"How lately. 0 turns the rule off.").alias("min-slaves-max-lag"),
	field("shutdown-timeout", seconds, 10*time.Second, func(c *Config) *time.Duration { return &c.Replication.ShutdownTimeout },
		"How long a shutdown waits for replicas to catch up."),
}
