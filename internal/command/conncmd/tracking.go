package conncmd

import (
	"github.com/sorrel-db/sorrel/internal/command"
	"github.com/sorrel-db/sorrel/internal/resp"
	"github.com/sorrel-db/sorrel/internal/tracking"
)

const (
	errTwoRedirects = resp.Error("ERR A client can only redirect to a single other client")
	errNoRedirect   = resp.Error("ERR The client ID you want redirect to does not exist")
	errLongPrefix   = resp.Error("ERR a tracking prefix may be at most 1024 bytes long")
	errNotTracking  = resp.Error("ERR CLIENT CACHING can be called only when the client is in tracking mode with OPTIN or OPTOUT mode enabled")
	errNotOptIn     = resp.Error("ERR CLIENT CACHING YES is only valid when tracking is enabled in OPTIN mode.")
	errNotOptOut    = resp.Error("ERR CLIENT CACHING NO is only valid when tracking is enabled in OPTOUT mode.")

	// prefixCost is that of checking and adding a prefix, in the units of Spend.
	prefixCost = 2 << 10
)

var clientTracking = command.Spec{
	Name:  "TRACKING",
	Arity: command.AtLeast(3),
	Flags: clientFlags,
	ACL:   command.ACLConnection,
	Doc: command.Doc{
		Summary:    "Starts or stops telling this connection when keys that it may have cached change.",
		Syntax:     "<ON|OFF> [REDIRECT client-id:int] [PREFIX prefix]... [BCAST] [OPTIN] [OPTOUT] [NOLOOP]",
		Complexity: "O(N log N) for N prefixes", Since: "6.0.0",
	},
	Run: runClientTracking,
}

func runClientTracking(c *command.Call) error {
	options, err := parseTracking(c)
	if err != nil {
		return err
	}
	tracker := &c.Client.Tracker
	if current, _ := tracker.Status(); current != nil {
		c.Tx.Spend(len(current.Prefixes) * prefixCost)
	}
	switch {
	case command.Is(c.Args[2], "ON"):
		if err := tracker.Start(c.Server.Tracking, c.Client.Address(), options); err != nil {
			return err
		}
	case command.Is(c.Args[2], "OFF"):
		tracker.Stop()
	default:
		return command.ErrSyntax
	}
	c.Out.OK()
	return nil
}

func parseTracking(c *command.Call) (o tracking.Options, err error) {
	for rest := c.Args[3:]; len(rest) > 0; rest = rest[1:] {
		switch option := rest[0]; {
		case command.Is(option, "REDIRECT") && len(rest) > 1:
			if rest = rest[1:]; o.Redirect.ID != 0 {
				return o, errTwoRedirects
			}
			if o.Redirect, err = findRedirect(c, rest[0]); err != nil {
				return o, err
			}
		case command.Is(option, "PREFIX") && len(rest) > 1:
			if rest = rest[1:]; len(rest[0]) > tracking.MaxPrefix {
				return o, errLongPrefix
			}
			c.Tx.Spend(prefixCost)
			o.Prefixes = append(o.Prefixes, string(rest[0]))
		case command.Is(option, "BCAST"):
			o.Broadcast = true
		case command.Is(option, "OPTIN"):
			o.OptIn = true
		case command.Is(option, "OPTOUT"):
			o.OptOut = true
		case command.Is(option, "NOLOOP"):
			o.NoLoop = true
		default:
			return o, command.ErrSyntax
		}
	}
	return o, nil
}

func findRedirect(c *command.Call, arg []byte) (tracking.Address, error) {
	id, err := command.Int(arg)
	if err != nil {
		return tracking.Address{}, err
	}
	target := c.Server.Clients.Find(id)
	if target == nil {
		return tracking.Address{}, errNoRedirect
	}
	return target.Address(), nil
}

var clientCaching = command.Spec{
	Name:  "CACHING",
	Arity: command.Exactly(3),
	Flags: clientFlags,
	ACL:   command.ACLConnection,
	Doc: command.Doc{
		Summary: "Says whether the keys that the next command or transaction reads are to be tracked.",
		Syntax:  "<YES|NO>", Complexity: "O(1)", Since: "6.0.0",
	},
	Run: runClientCaching,
}

func runClientCaching(c *command.Call) error {
	options, _ := c.Client.Tracker.Status()
	switch yes, no := command.Is(c.Args[2], "YES"), command.Is(c.Args[2], "NO"); {
	case options == nil:
		return errNotTracking
	case !yes && !no:
		return command.ErrSyntax
	case yes && !options.OptIn:
		return errNotOptIn
	case no && !options.OptOut:
		return errNotOptOut
	}
	c.Client.Tracker.SinglesOut = true
	c.Out.OK()
	return nil
}

var clientGetRedir = command.Spec{
	Name:  "GETREDIR",
	Arity: command.Exactly(2),
	Flags: clientFlags,
	ACL:   command.ACLConnection,
	Doc: command.Doc{
		Summary:    "Gives the ID of the connection that gets this one's invalidations: 0 for itself, or -1 if it does not track.",
		Complexity: "O(1)", Since: "6.0.0",
	},
	Run: func(c *command.Call) error {
		options, _ := c.Client.Tracker.Status()
		c.Out.Int(redirectOf(options))
		return nil
	},
}

func redirectOf(options *tracking.Options) int64 {
	if options == nil {
		return -1
	}
	return options.Redirect.ID
}

// trackingFlags returns those of a line of CLIENT LIST.
func trackingFlags(options *tracking.Options, brokenRedirect bool) string {
	if options == nil {
		return ""
	}
	flags := "t"
	if brokenRedirect {
		flags += "R"
	}
	if options.Broadcast {
		flags += "B"
	}
	return flags
}

var clientTrackingInfo = command.Spec{
	Name:  "TRACKINGINFO",
	Arity: command.Exactly(2),
	Flags: clientFlags,
	ACL:   command.ACLConnection,
	Doc:   command.Doc{Summary: "Describes how this connection tracks keys.", Complexity: "O(N) for N prefixes", Since: "6.2.0"},
	Run:   runClientTrackingInfo,
}

func runClientTrackingInfo(c *command.Call) error {
	tracker, out := &c.Client.Tracker, c.Out
	o, broken := tracker.Status()
	flags, prefixes := []string{"off"}, []string(nil)
	if o != nil {
		flags, prefixes = nil, o.Prefixes
		for _, flag := range []struct {
			name string
			set  bool
		}{
			{"on", true},
			{"bcast", o.Broadcast},
			{"optin", o.OptIn},
			{"caching-yes", o.OptIn && tracker.SinglesOut},
			{"optout", o.OptOut},
			{"caching-no", o.OptOut && tracker.SinglesOut},
			{"noloop", o.NoLoop},
			{"broken_redirect", broken},
		} {
			if flag.set {
				flags = append(flags, flag.name)
			}
		}
	}
	out.Map(3)
	out.BulkString("flags")
	out.Set(len(flags))
	for _, flag := range flags {
		out.BulkString(flag)
	}
	out.BulkString("redirect")
	out.Int(redirectOf(o))
	out.BulkString("prefixes")
	out.Array(len(prefixes))
	for _, prefix := range prefixes {
		out.BulkString(prefix)
	}
	return nil
}
