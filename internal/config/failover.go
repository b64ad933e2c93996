package config

import (
	"errors"
	"slices"
	"strings"
)

const sentinelPort = 26379

var errNotSentinel = errors.New("sentinel: this directive needs the option --sentinel")

// Sentinel is the settings of a server that runs as one.
type Sentinel struct {
	Enabled    bool
	Directives []Directive
}

// Failover is the settings of a data node that sentinels manage.
type Failover struct {
	Async    bool
	Required bool
}

var failover = []setting{
	repeated("sentinel", "an option and its values", 0, func(c *Config) *[]Directive { return &c.Sentinel.Directives },
		"Configures a [sentinel](high-availability.md), which `--sentinel` starts."),
	field("failover-durability", either("async", "sync"), false, func(c *Config) *bool { return &c.Failover.Async },
		"Under Sorrel's sentinels, whether a write waits for the in-sync replicas. With `async`, a failover can lose some.").ownStartOnly(),
	field("failover-required", yesNo, false, func(c *Config) *bool { return &c.Failover.Required },
		"Serve as a primary only once sentinels have appointed this node. For one whose `dir` may not outlive it.").ownStartOnly(),
}

// Mode returns the kind of server, as HELLO and INFO name it.
func (c *Config) Mode() string {
	switch {
	case c.Sentinel.Enabled:
		return "sentinel"
	case c.Cluster.Enabled:
		return "cluster"
	}
	return "standalone"
}

// takeSentinelFlag applies a --sentinel that has no values, and returns the other arguments.
func (c *Config) takeSentinelFlag(args []string) []string {
	for i, arg := range args {
		if arg == "--sentinel" && (i == 0 || i == len(args)-1 || strings.HasPrefix(args[i+1], "-")) {
			c.Sentinel.Enabled, c.Port = true, sentinelPort
			return slices.Delete(slices.Clone(args), i, i+1)
		}
	}
	return args
}

func (s *Sentinel) check() error {
	if !s.Enabled && len(s.Directives) > 0 {
		return place(s.Directives[0].Place).wrap(errNotSentinel)
	}
	return nil
}
