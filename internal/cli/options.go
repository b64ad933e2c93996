package cli

import (
	"cmp"
	"crypto/tls"
	"errors"
	"fmt"
	"net/url"
	"strconv"
	"strings"
	"time"

	"github.com/sorrel-db/sorrel/internal/config"
	"github.com/sorrel-db/sorrel/internal/resp"
	"github.com/sorrel-db/sorrel/internal/tlsconfig"
)

const usage = `Usage: sorrel cli [option ...] [command [argument ...]]

Without a command, it reads one from each line of input.

Connection
  -h HOST, -p PORT     127.0.0.1 and 6379 unless given
  -s SOCKET            a Unix socket instead
  -u URI               redis://user:password@host:port/db, or rediss:// for TLS
  -t SECONDS           how long connecting may take
  -n DB                the database
  -2, -3               the version of RESP
  -c                   follow a cluster's redirects
  --name NAME          the connection's name
  --user NAME          the user to log in as
  -a, --pass PASSWORD  others can see this; REDISCLI_AUTH or --askpass is safer
  --askpass            read the password from the input
  --no-auth-warning    do not warn about -a and -u
  --tls                with --cacert FILE, --cacertdir DIR, --cert FILE,
                       --key FILE, --sni NAME and --insecure

The command
  -r COUNT             run it so many times; -1 is for ever
  -i SECONDS           pause between runs, or between a tool's steps
  -x                   its last argument is the input
  -X TAG               the input replaces the argument TAG
  --quoted-input       its arguments are quoted strings, with escapes
  -e                   exit with 1 if its reply is an error

Output
  --raw, --no-raw      bare bytes, or formatted as on a terminal
  --csv, --json        --json implies -3, unless -2 is given
  -d TEXT, -D TEXT     in raw output, between elements and after a reply
  --show-pushes y|n    print the pushes of RESP3, as on a terminal

Tools
  --scan               list keys, with --pattern GLOB and --count N
  --bigkeys            find the largest key of each type, with the same options
  --eval FILE          run Lua; the arguments are: key ... , argument ...
  --pipe               send the input as it is, with --pipe-timeout SECONDS
  --rdb FILE           fetch a snapshot; "-" is the output
  --latency            time PING
  --stat               print the server's load each second
  --help, --version
`

type options struct {
	server           address
	timeout          time.Duration
	db               int
	protocol         resp.Protocol // 0 if none was asked for
	followRedirects  bool
	name             string
	user, password   string
	hasPassword      bool
	askPassword      bool
	quietLogin       bool
	useTLS, insecure bool
	tlsFiles         config.TLS
	serverName       string

	command       []string
	repeat        int
	interval      time.Duration
	lastFromInput bool
	inputTag      string
	quotedInput   bool
	failOnError   bool

	style      style
	showPushes bool

	tool        string // the option that chose it
	file        string // that of --eval or --rdb
	pattern     string
	scanCount   int
	pipeTimeout time.Duration
}

func parseOptions(args []string, sys process) (*options, error) {
	o := &options{
		server: address{host: "127.0.0.1", port: 6379}, repeat: 1, pattern: "*", scanCount: 10, pipeTimeout: 30 * time.Second,
		style: style{format: raw, between: "\n", after: "\n"},
	}
	if isTerminal(sys.stdout) {
		o.style.format, o.showPushes = formatted, true
	}
	switches, valued := o.switches(), o.valued()
	for len(args) > 0 && strings.HasPrefix(args[0], "-") {
		var err error
		if turnOn := switches[args[0]]; turnOn != nil {
			args, err = args[1:], turnOn()
		} else if set := valued[args[0]]; set != nil && len(args) > 1 {
			args, err = args[2:], set(args[1])
		} else {
			err = failf("Unrecognized option or bad number of args for: '%s'", args[0])
		}
		if err != nil {
			return o, err
		}
	}
	if o.command = args; o.style.format == json {
		o.protocol = cmp.Or(o.protocol, resp.RESP3)
	}
	switch {
	case o.lastFromInput && o.inputTag != "":
		return o, exclusive("-x", "-X")
	case o.followRedirects && o.server.socket != "":
		return o, exclusive("-c", "-s")
	case !o.useTLS && (o.insecure || o.serverName != "" || o.tlsFiles != config.TLS{}):
		return o, failure("The options of TLS need --tls.")
	case len(args) > 0 && o.tool != "" && o.tool != "--eval":
		return o, failf("Option %s takes no command, but '%s' follows it.", o.tool, args[0])
	}
	return o, nil
}

func exclusive(a, b string) error { return failf("Options %s and %s are mutually exclusive.", a, b) }

func (o *options) switches() map[string]func() error {
	on := func(field *bool) func() error { return func() error { *field = true; return nil } }
	output := func(f format) func() error { return func() error { o.style.format = f; return nil } }
	speak := func(p resp.Protocol) func() error {
		return func() error {
			if o.protocol = cmp.Or(o.protocol, p); o.protocol != p {
				return exclusive("-2", "-3")
			}
			return nil
		}
	}
	all := map[string]func() error{
		"-2": speak(resp.RESP2), "-3": speak(resp.RESP3), "-c": on(&o.followRedirects),
		"--askpass": on(&o.askPassword), "--no-auth-warning": on(&o.quietLogin), "--tls": on(&o.useTLS), "--insecure": on(&o.insecure),
		"-x": on(&o.lastFromInput), "--quoted-input": on(&o.quotedInput), "-e": on(&o.failOnError),
		"--raw": output(raw), "--no-raw": output(formatted), "--csv": output(csv), "--json": output(json),
	}
	for _, tool := range []string{"--scan", "--bigkeys", "--pipe", "--latency", "--stat", "--help", "--version"} {
		all[tool] = func() error { return o.choose(tool) }
	}
	all["-v"] = all["--version"]
	return all
}

func (o *options) choose(tool string) error {
	if o.tool = cmp.Or(o.tool, tool); o.tool != tool {
		return exclusive(o.tool, tool)
	}
	return nil
}

func (o *options) valued() map[string]func(string) error {
	text := func(field *string) func(string) error { return func(s string) error { *field = s; return nil } }
	toolOnFile := func(tool string) func(string) error {
		return func(s string) error { o.file = s; return o.choose(tool) }
	}
	password := func(s string) error { o.hasPassword = true; return text(&o.password)(s) }
	return map[string]func(string) error{
		"-h": text(&o.server.host), "-p": o.server.setPort, "-s": text(&o.server.socket), "-u": o.setURI,
		"-t": seconds(&o.timeout, "connection timeout for -t"), "-n": integer(&o.db, "database for -n"),
		"--name": text(&o.name), "--user": text(&o.user), "-a": password, "--pass": password,
		"--cacert": text(&o.tlsFiles.CAFile), "--cacertdir": text(&o.tlsFiles.CADir),
		"--cert": text(&o.tlsFiles.CertFile), "--key": text(&o.tlsFiles.KeyFile), "--sni": text(&o.serverName),
		"-r": integer(&o.repeat, "count for -r"), "-i": seconds(&o.interval, "interval for -i"), "-X": text(&o.inputTag),
		"-d": text(&o.style.between), "-D": text(&o.style.after), "--show-pushes": o.setShowPushes,
		"--eval": toolOnFile("--eval"), "--rdb": toolOnFile("--rdb"),
		"--pattern": text(&o.pattern), "--count": integer(&o.scanCount, "number for --count"),
		"--pipe-timeout": seconds(&o.pipeTimeout, "timeout for --pipe-timeout"),
	}
}

func integer(field *int, what string) func(string) error {
	return func(s string) (err error) {
		if *field, err = strconv.Atoi(s); err != nil {
			return failf("Invalid %s.", what)
		}
		return nil
	}
}

func seconds(field *time.Duration, what string) func(string) error {
	const longest = 1e9 // well within a Duration
	return func(s string) error {
		if n, err := strconv.ParseFloat(s, 64); err == nil && n >= 0 && n <= longest {
			*field = time.Duration(n * float64(time.Second))
			return nil
		}
		return failf("Invalid %s.", what)
	}
}

func (o *options) setShowPushes(s string) error {
	switch strings.ToLower(s) {
	case "y", "yes":
		o.showPushes = true
	case "n", "no":
		o.showPushes = false
	default:
		return failf("Unknown --show-pushes value '%s' (valid: '[y]es', '[n]o')", s)
	}
	return nil
}

// setURI repeats no part of the URI in its errors, since any might be a password.
func (o *options) setURI(s string) error {
	uri, err := url.Parse(s)
	switch {
	case err != nil || uri.RawQuery != "" || uri.Fragment != "":
		return failure("Invalid URI. In a password, write characters such as / ? # % with percent-encoding.")
	case uri.Scheme != "redis" && uri.Scheme != "rediss" || uri.Opaque != "":
		return failure("Invalid URI scheme")
	}
	o.useTLS = o.useTLS || uri.Scheme == "rediss"
	o.server.host = cmp.Or(uri.Hostname(), o.server.host)
	if password, withUser := uri.User.Password(); withUser {
		o.user, o.password, o.hasPassword = uri.User.Username(), password, true
	} else if uri.User != nil {
		o.password, o.hasPassword = uri.User.Username(), true
	}
	if uri.Port() != "" {
		err = o.server.setPort(uri.Port())
	}
	if db := strings.TrimPrefix(uri.Path, "/"); db != "" {
		err = errors.Join(err, integer(&o.db, "database in the URI")(db))
	}
	return err
}

// loadTLS returns nil without --tls.
func (o *options) loadTLS() (c *tls.Config, err error) {
	if !o.useTLS {
		return nil, nil
	}
	if (o.tlsFiles.CertFile == "") != (o.tlsFiles.KeyFile == "") {
		return nil, failure("Options --cert and --key go together.")
	}
	if c, err = tlsconfig.LoadTool(o.tlsFiles, o.insecure); err != nil {
		asOptions := strings.NewReplacer("tls-ca-cert-file", "--cacert", "tls-ca-cert-dir", "--cacertdir",
			"tls-cert-file", "--cert", "tls-key-file-pass", "an empty passphrase", "tls-key-file", "--key")
		return nil, failure(asOptions.Replace(fmt.Sprint("Could not set up TLS: ", err)))
	}
	c.ServerName = o.serverName
	return c, nil
}
