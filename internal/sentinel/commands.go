package sentinel

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/sorrel-db/sorrel/internal/command"
	"github.com/sorrel-db/sorrel/internal/command/servercmd"
	"github.com/sorrel-db/sorrel/internal/resp"
)

const (
	// borrowed are the commands of a data node that a sentinel has too.
	borrowed = "PING HELLO AUTH QUIT RESET CLIENT COMMAND ACL SHUTDOWN SUBSCRIBE UNSUBSCRIBE PSUBSCRIBE PUNSUBSCRIBE INFO ROLE"
	admin    = command.Admin | command.Loading | command.Stale
)

// commands returns those of a sentinel, given those of a data node.
func (s *sentinel) commands(all *command.Registry) *command.Registry {
	families := []command.Family{{Group: "sentinel", Specs: []command.Spec{s.container()}}}
	for name := range strings.FieldsSeq(borrowed) {
		spec := *all.Find([]byte(name))
		switch name {
		case "INFO":
			spec.Run = s.runInfo
		case "ROLE":
			spec.Run, spec.Doc.Summary = s.runRole, "Answers that this server is a sentinel, and of which names."
		}
		families = append(families, command.Family{Group: spec.Group(), Specs: []command.Spec{spec}})
	}
	return command.NewRegistry(families...)
}

func (s *sentinel) container() command.Spec {
	sub := func(name string, arity command.Arity, syntax, summary string, run command.Handler) command.Spec {
		return command.Spec{
			Name: name, Arity: arity, Flags: admin, Run: func(c *command.Call) error { return asReply(run(c)) },
			Doc: command.Doc{Summary: summary, Syntax: syntax, Complexity: "O(N) for N nodes and sentinels", Since: "2.8.4"},
		}
	}
	none, named := command.Exactly(2), command.Exactly(3)
	set := sub("SET", command.AtLeast(5), "name <option value>...", "Changes a name's settings. The quorum and the timeout are the whole group's.", s.change(runSet))
	set.Secrets = command.SecretsFrom(4)
	return command.Spec{
		Name: "SENTINEL", Arity: command.AtLeast(2),
		Doc: command.Doc{Summary: "Asks about the monitored shards, and manages them.", Complexity: "That of the subcommand.", Since: "2.8.4"},
		Subcommands: []command.Spec{
			sub("GET-MASTER-ADDR-BY-NAME", named, "name", "Gives the primary's host and port.", s.runAddress),
			sub("MASTERS", none, "", "Describes every primary.", s.runPrimaries),
			sub("MASTER", named, "name", "Describes one primary.", s.query(writePrimary)),
			sub("REPLICAS", named, "name", "Describes its replicas.", s.query(writeReplicas)),
			sub("SLAVES", named, "name", "Is the same as REPLICAS.", s.query(writeReplicas)),
			sub("SENTINELS", named, "name", "Describes the group's other sentinels.", s.query(writePeers)),
			sub("CKQUORUM", named, "name", "Checks that enough sentinels are there to fail over.", s.query(checkQuorum)),
			sub("MYID", none, "", "Gives this sentinel's ID.", func(c *command.Call) error { c.Out.BulkString(s.id); return nil }),
			sub("FAILOVER", command.AtLeast(3), "name [FORCE]", "Hands over to an in-sync replica. FORCE takes a stale one if none is left.", s.change(runFailover)),
			sub("MONITOR", command.Exactly(6), "name host port:int quorum:int", "Starts to monitor a primary.", s.runMonitor),
			sub("REMOVE", named, "name", "Stops monitoring a name.", s.runRemove),
			sub("RESET", named, "pattern", "Has the matching groups forget the sentinels and stale replicas that are down.", s.runReset),
			set,
			sub("FLUSHCONFIG", none, "", "Makes sure that the state is on disk.", s.runFlush),
			sub("PEER", command.Exactly(4), "name envelopes", "Carries one sentinel's messages to another.", s.runPeer),
			command.Help(command.Loading | command.Stale),
		},
	}
}

// asReply gives an error that has no code the usual one.
func asReply(err error) error {
	if _, coded := errors.AsType[resp.Error](err); err == nil || coded {
		return err
	}
	return resp.Errorf("ERR %v", err)
}

func (s *sentinel) runRole(c *command.Call) error {
	watches := s.all()
	c.Out.Array(2)
	c.Out.BulkString("sentinel")
	c.Out.Array(len(watches))
	for _, w := range watches {
		c.Out.BulkString(w.name)
	}
	return nil
}

func (s *sentinel) runInfo(c *command.Call) error {
	request := c.Args
	asked := func(section string) bool {
		return len(request) == 1 || slices.ContainsFunc(request[1:], func(arg []byte) bool {
			return command.Is(arg, section) || command.Is(arg, "ALL") || command.Is(arg, "DEFAULT") || command.Is(arg, "EVERYTHING")
		})
	}
	c.Args = [][]byte{request[0], nil} // a section that does not exist, in case none other is asked for
	for _, section := range []string{"SERVER", "CLIENTS", "STATS", "CPU"} {
		if asked(section) {
			c.Args = append(c.Args, []byte(section))
		}
	}
	text := servercmd.Info(c)
	c.Args = request
	if asked("SENTINEL") {
		text = s.appendInfo(text)
	}
	c.Out.Verbatim(text)
	return nil
}

func (s *sentinel) appendInfo(text []byte) []byte {
	if len(text) > 0 {
		text = append(text, "\r\n"...)
	}
	watches := s.all()
	text = fmt.Appendf(text, "# Sentinel\r\nsentinel_masters:%d\r\nsentinel_tilt:0\r\n", len(watches))
	for i, w := range watches {
		st, health := w.status.Load(), "ok"
		if st.agreedDown {
			health = "odown"
		} else if st.primary.down || st.primary.trouble != nil {
			health = "sdown"
		}
		text = fmt.Appendf(text, "master%d:name=%s,status=%s,address=%s,slaves=%d,sentinels=%d\r\n",
			i, st.name, health, resp.OneLine(st.primary.addr), len(st.replicas), len(st.peers)+1)
	}
	return text
}
