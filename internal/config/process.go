package config

import (
	"errors"
	"fmt"
	"net/netip"
	"os"
	"regexp"
	"strings"
)

// Process is the settings that only the sorrel command acts on.
type Process struct {
	Daemonize   bool
	Supervised  Supervisor
	HTTPPort    int // 0 means none
	HTTPBind    netip.Addr
	HTTPConsole bool
	HTTPHosts   string // in lower case, separated by spaces
	Syslog      Syslog
}

// Syslog is the settings of the copy of the log that goes to the system's.
type Syslog struct {
	Enabled  bool
	Ident    string
	Facility uint8 // 0 for user, and from 1 on for local0 to local7
}

// A Supervisor is who is told that the server is ready.
type Supervisor uint8

// The values of supervised.
const (
	upstart Supervisor = iota
	Systemd
	AnySupervisor
	NoSupervisor
)

// UnderSystemd reports whether systemd is to be told, and has said where.
func (p *Process) UnderSystemd() bool {
	return p.Supervised != NoSupervisor && os.Getenv("NOTIFY_SOCKET") != ""
}

var process = []setting{
	field("daemonize", yesNo, false, func(c *Config) *bool { return &c.Daemonize },
		"Go into the [background](running.md#in-the-background) once the server is ready, unless systemd supervises it.").startOnly(),
	field("supervised", supervisor(), NoSupervisor, func(c *Config) *Supervisor { return &c.Supervised },
		"Tell [systemd](running.md#under-systemd) when the server is ready and when it stops.").startOnly(),
	field("syslog-enabled", yesNo, false, func(c *Config) *bool { return &c.Syslog.Enabled },
		"Send the [log](running.md#the-log) to syslog too.").startOnly(),
	field("syslog-ident", anyText, "redis", func(c *Config) *string { return &c.Syslog.Ident },
		"The program's name there.").startOnly(),
	field("syslog-facility", syslogFacility, 1, func(c *Config) *uint8 { return &c.Syslog.Facility },
		"The facility that it logs to.").startOnly(),
	field("http-port", portNumber, 0, func(c *Config) *int { return &c.HTTPPort },
		"The port for [metrics, health checks and profiles](running.md#the-http-port). 0 turns it off. Redis has no such setting.").ownStartOnly(),
	field("http-bind", ipAddress, netip.MustParseAddr("127.0.0.1"), func(c *Config) *netip.Addr { return &c.HTTPBind },
		"Where that port listens. Redis has no such setting.").ownStartOnly(),
	field("http-console", yesNo, true, func(c *Config) *bool { return &c.HTTPConsole },
		"Serve the [console](console.md) on that port. Redis has no such setting.").ownStartOnly(),
	field("http-hosts", hostList(), "", func(c *Config) *string { return &c.HTTPHosts },
		"The host names by which browsers may reach the console, besides localhost and IP addresses. Redis has no such setting.").ownStartOnly(),
}

var syslogFacility = enum[uint8]([]string{"user", "local0", "local1", "local2", "local3", "local4", "local5", "local6", "local7"})

func supervisor() syntax[Supervisor] {
	syn := enum[Supervisor]([]string{upstart: "upstart", Systemd: "systemd", AnySupervisor: "auto", NoSupervisor: "no"})
	syn.accepts = "systemd, auto, no"
	return syn.where(func(s Supervisor) error {
		if s == upstart {
			return fmt.Errorf("upstart is %w", errUnsupported)
		}
		return nil
	})
}

var ipAddress = syntax[netip.Addr]{
	parse: func(text string) (netip.Addr, error) {
		addr, err := netip.ParseAddr(text)
		if err != nil {
			return addr, errors.New("argument must be an IP address, such as 127.0.0.1 or 0.0.0.0")
		}
		return addr, nil
	},
	format:  netip.Addr.String,
	accepts: "an IP address",
}

var hostName = regexp.MustCompile(`^[a-z0-9_-]+(\.[a-z0-9_-]+)*$`)

func hostList() syntax[string] {
	syn := wordList(func(names []string) ([]string, error) {
		for i, name := range names {
			if names[i] = strings.TrimSuffix(strings.ToLower(name), "."); !hostName.MatchString(names[i]) {
				return nil, errors.New("argument must be host names such as cache.example.com, with no scheme, port or wildcard")
			}
		}
		return names, nil
	})
	syn.accepts = "host names"
	return syn
}
