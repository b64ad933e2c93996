package sentinel

import (
	"errors"
	"fmt"
	"math"
	"net"
	"net/netip"
	"strconv"
	"strings"
	"time"
	"unicode"

	"github.com/sorrel-db/sorrel/internal/config"
)

const (
	defaultTimeout = 30 * time.Second
	// minTimeout leaves room for a few polls and heartbeats.
	minTimeout = 300 * time.Millisecond
)

// These are worded as in Redis.
var (
	errQuorum        = errors.New("Quorum must be 1 or greater.")             //nolint:staticcheck,revive // a reply
	errPort          = errors.New("Invalid port number.")                     //nolint:staticcheck,revive // a reply
	errHost          = errors.New("Invalid IP address or hostname specified") //nolint:staticcheck // a reply
	errDuplicateName = errors.New("Duplicate master name.")                   //nolint:staticcheck,revive // a reply
	errNoSuchName    = errors.New("No such master with that name")            //nolint:staticcheck // a reply
)

var (
	errArity         = errors.New("wrong number of arguments")
	errUnknownOption = errors.New("unknown option")
	errUnsupported   = errors.New("not supported by Sorrel")
)

// options are what the sentinel directives of a configuration say.
type options struct {
	id                                  string
	announceHost                        string
	announcePort                        int
	peerLogin                           login
	resolveHostnames, announceHostnames bool
	declared                            map[string]*settings
}

// settings are those of one monitored name.
type settings struct {
	Primary string
	Quorum  int
	Timeout time.Duration
	Login   login
}

type login struct{ User, Password string }

func parseOptions(directives []config.Directive) (options, error) {
	o := options{declared: map[string]*settings{}}
	// Redis writes the global ones last, though they bear on the rest.
	for _, pass := range []func(name string, values []string) error{o.setGlobal, o.declare, o.setNamed} {
		var rest []config.Directive
		for _, d := range directives {
			name := strings.ToLower(d.Words[0])
			if err := pass(name, d.Words[1:]); errors.Is(err, errUnknownOption) {
				rest = append(rest, d)
			} else if err != nil {
				return o, fmt.Errorf("%s: sentinel %s: %w", d.Place, name, err)
			}
		}
		directives = rest
	}
	if len(directives) > 0 {
		return o, fmt.Errorf("%s: sentinel %s: %w", directives[0].Place, directives[0].Words[0], errUnknownOption)
	}
	return o, nil
}

func (o *options) setGlobal(name string, values []string) (err error) {
	value := strings.Join(values, " ")
	switch name {
	case "myid":
		o.id = value
	case "announce-ip":
		o.announceHost = value
	case "announce-port":
		o.announcePort, err = parseNumber(value, 0, math.MaxUint16)
	case "sentinel-user":
		o.peerLogin.User = value
	case "sentinel-pass":
		o.peerLogin.Password = value
	case "resolve-hostnames":
		o.resolveHostnames, err = parseYesNo(value)
	case "announce-hostnames":
		o.announceHostnames, err = parseYesNo(value)
	case "deny-scripts-reconfig", "current-epoch":
	default:
		return errUnknownOption
	}
	if len(values) != 1 {
		return errArity
	}
	return err
}

func (o *options) declare(name string, values []string) error {
	switch {
	case name != "monitor":
		return errUnknownOption
	case len(values) != 4:
		return fmt.Errorf("%w: expected a name, a host, a port and a quorum", errArity)
	case o.declared[values[0]] != nil:
		return errDuplicateName
	}
	set, err := o.parseMonitor(values)
	o.declared[values[0]] = &set
	return err
}

// parseMonitor takes a name, a host, a port and a quorum.
func (o *options) parseMonitor(values []string) (set settings, err error) {
	if values[0] == "" || strings.ContainsFunc(values[0], func(r rune) bool { return unicode.IsSpace(r) || !unicode.IsPrint(r) || r == unicode.ReplacementChar }) {
		return set, errors.New("a name must be printable and have no spaces")
	}
	if set.Quorum, err = parseNumber(values[3], 1, math.MaxInt32); err != nil {
		return set, errQuorum
	}
	port, err := parseNumber(values[2], 1, math.MaxUint16)
	if err != nil {
		return set, errPort
	}
	if _, err := netip.ParseAddr(values[1]); err != nil && !o.resolveHostnames {
		return set, errHost
	}
	set.Primary, set.Timeout = net.JoinHostPort(values[1], strconv.Itoa(port)), defaultTimeout
	return set, nil
}

func (o *options) setNamed(name string, values []string) error {
	switch name {
	case "config-epoch", "leader-epoch", "known-replica", "known-slave", "known-sentinel":
		return nil // Redis's record of what it had found, which is found again
	}
	if err := new(settings).set(name, ""); errors.Is(err, errUnknownOption) || errors.Is(err, errUnsupported) {
		return err
	}
	if len(values) != 2 {
		return errArity
	}
	set := o.declared[values[0]]
	if set == nil {
		return errNoSuchName
	}
	return set.set(name, values[1])
}

// set changes a setting by the name that it has in the file and in SENTINEL SET.
func (s *settings) set(name, value string) (err error) {
	switch name {
	case "quorum":
		s.Quorum, err = parseNumber(value, 1, math.MaxInt32)
	case "down-after-milliseconds":
		var ms int
		ms, err = parseNumber(value, int(minTimeout.Milliseconds()), math.MaxInt32)
		s.Timeout = time.Duration(ms) * time.Millisecond
	case "auth-user":
		s.Login.User = value
	case "auth-pass":
		s.Login.Password = value
	case "failover-timeout", "parallel-syncs", "master-reboot-down-after-period":
		_, err = parseNumber(value, 0, math.MaxInt32) // they pace steps that a failover here does not have
	case "notification-script", "client-reconfig-script", "rename-command":
		return errUnsupported
	default:
		return errUnknownOption
	}
	return err
}

func parseNumber(text string, least, most int) (int, error) {
	n, err := strconv.Atoi(text)
	if err != nil || n < least || n > most {
		return 0, fmt.Errorf("expected a whole number from %d to %d", least, most)
	}
	return n, nil
}

func parseYesNo(text string) (bool, error) {
	yes := strings.EqualFold(text, "yes")
	if !yes && !strings.EqualFold(text, "no") {
		return false, errors.New("expected yes or no")
	}
	return yes, nil
}
