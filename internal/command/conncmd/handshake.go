package conncmd

import (
	"github.com/sorrel-db/sorrel/internal/acl"
	"github.com/sorrel-db/sorrel/internal/command"
	"github.com/sorrel-db/sorrel/internal/num"
	"github.com/sorrel-db/sorrel/internal/resp"
	"github.com/sorrel-db/sorrel/internal/version"
)

// hashCost is that of hashing a byte, in the units of Spend.
const hashCost = 4

const (
	errWrongPass  = resp.Error("WRONGPASS invalid username-password pair or user is disabled.")
	errNoPassword = resp.Error("ERR AUTH <password> called without any password configured for the default user. " +
		"Are you sure your configuration is correct?")
	errProtocolNotInt = resp.Error("ERR Protocol version is not an integer or out of range")
	errNoProtocol     = resp.Error("NOPROTO unsupported protocol version")
	errHelloNoAuth    = resp.Error("NOAUTH HELLO must be called with the client already authenticated, " +
		"otherwise the HELLO <proto> AUTH <user> <pass> option can be used to authenticate the client " +
		"and select the RESP protocol version at the same time")
)

var auth = command.Spec{
	Name:    "AUTH",
	Arity:   command.AtLeast(2),
	Flags:   handshake,
	ACL:     command.ACLConnection,
	Secrets: command.SecretsFrom(1),
	Doc: command.Doc{
		Summary: "Logs this connection in with a password.",
		Syntax:  "[username] password", Complexity: "O(1)", Since: "1.0.0",
	},
	Run: runAuth,
}

func runAuth(c *command.Call) error {
	user := []byte(acl.DefaultName)
	switch {
	case len(c.Args) > 3:
		return command.ErrSyntax
	case len(c.Args) == 3:
		user = c.Args[1]
	case !c.Server.Users.Default().Rules().NeedsPassword():
		return errNoPassword
	}
	if err := logIn(c, user, c.Args[len(c.Args)-1]); err != nil {
		return err
	}
	c.Out.OK()
	return nil
}

// logIn authenticates the client. A failure leaves it as it was.
func logIn(c *command.Call, name, password []byte) error {
	c.Tx.Spend(hashCost * (len(name) + len(password)))
	user := c.Server.Users.Authenticate(string(name), password)
	if user == nil {
		c.LogDenial(acl.DeniedAuth, c.Args[0], name)
		return errWrongPass
	}
	c.Client.LogIn(user)
	return nil
}

var hello = command.Spec{
	Name:    "HELLO",
	Arity:   command.AtLeast(1),
	Flags:   handshake,
	ACL:     command.ACLConnection,
	Secrets: helloSecrets,
	Doc: command.Doc{
		Summary: "Describes the server, and can choose a protocol, log in and name the connection.",
		Syntax:  "[protover:int [AUTH username password] [SETNAME clientname]]", Complexity: "O(1)", Since: "6.0.0",
	},
	Run: runHello,
}

// helloSecrets hides all but the version, the keywords and the name, so that a malformed request gives nothing away.
func helloSecrets(args [][]byte, hide func(int)) {
	for at := 2; at < len(args); at++ {
		switch {
		case command.Is(args[at], "SETNAME"):
			at++
		case command.Is(args[at], "AUTH"):
			command.SecretsFrom(at+1)(args[:min(at+3, len(args))], hide)
			at += 2
		default:
			hide(at)
		}
	}
}

// A greeting is what HELLO asks for.
type greeting struct {
	protocol             resp.Protocol
	logsIn, names        bool
	user, password, name []byte
}

func runHello(c *command.Call) error {
	g, err := parseGreeting(c)
	if err != nil {
		return err
	}
	if g.logsIn {
		if err := logIn(c, g.user, g.password); err != nil {
			return err
		}
	}
	if c.Server.IsGuest(c.Client) {
		return errHelloNoAuth
	}
	if g.names {
		setName(c, g.name)
	}

	out := c.Out
	out.Protocol = g.protocol
	out.Map(7)
	out.BulkString("server")
	out.BulkString("redis")
	out.BulkString("version")
	out.BulkString(version.Redis)
	out.BulkString("proto")
	out.Int(int64(g.protocol))
	out.BulkString("id")
	out.Int(c.Client.ID)
	out.BulkString("mode")
	out.BulkString(c.Server.Config.Current().Mode())
	out.BulkString("role")
	if c.Server.Replication.IsReplica() {
		out.BulkString("replica")
	} else {
		out.BulkString("master")
	}
	out.BulkString("modules")
	out.Array(0)
	return nil
}

func parseGreeting(c *command.Call) (greeting, error) {
	g := greeting{protocol: c.Out.Protocol}
	if len(c.Args) == 1 {
		return g, nil
	}
	switch n, ok := num.ParseInt(c.Args[1]); {
	case !ok:
		return g, errProtocolNotInt
	case n != int64(resp.RESP2) && n != int64(resp.RESP3):
		return g, errNoProtocol
	default:
		g.protocol = resp.Protocol(n)
	}
	for rest := c.Args[2:]; len(rest) > 0; {
		switch {
		case command.Is(rest[0], "AUTH") && len(rest) > 2:
			g.logsIn, g.user, g.password, rest = true, rest[1], rest[2], rest[3:]
		case command.Is(rest[0], "SETNAME") && len(rest) > 1:
			if err := checkLabel(c, clientNames, rest[1]); err != nil {
				return g, err
			}
			g.names, g.name, rest = true, rest[1], rest[2:]
		default:
			return g, resp.Errorf("ERR Syntax error in HELLO option '%s'", command.Quote(rest[0]))
		}
	}
	return g, nil
}
