package command

import (
	"bytes"
	"errors"
	"fmt"
	"slices"

	"github.com/sorrel-db/sorrel/internal/acl"
	"github.com/sorrel-db/sorrel/internal/client"
	"github.com/sorrel-db/sorrel/internal/clock"
	"github.com/sorrel-db/sorrel/internal/keyspace"
	"github.com/sorrel-db/sorrel/internal/resp"
	"github.com/sorrel-db/sorrel/internal/stats"
)

// A ChannelSpec says which of a request's words are channels that the user must have a right to.
type ChannelSpec struct {
	Index    int  // the first, or 0 if there are none
	ToEnd    bool // all the words after it are, too
	Patterns bool
}

func (c *ChannelSpec) includes(at int, args [][]byte) bool {
	return at > 0 && at < len(args) && (c.ToEnd || at == c.Index)
}

// Catalog returns the commands as ACL rules name them, whatever rename-command has made of them.
func (r *Registry) Catalog() *acl.Catalog {
	var commands []acl.Command
	for spec := range r.Original().Each() {
		commands = append(commands, acl.Command{Name: spec.fullName, Categories: spec.Categories().Names()})
	}
	return acl.NewCatalog(commands, AllCategories.Names(), isAbsent)
}

// A Denial is why a user may not make a request.
type Denial struct {
	Reason acl.Reason
	Object []byte // the command's full name, the key or the channel
}

// Deny returns why rules forbid a request that has the command's arity, and whether they do.
func (s *Spec) Deny(rules *acl.Rules, args [][]byte) (Denial, bool) {
	var worst acl.Reason
	furthest, selectors := 0, rules.Selectors()
	for i := range selectors {
		reason, at := s.denyBy(&selectors[i], args)
		if reason == 0 {
			return Denial{}, false
		}
		if reason > worst || reason == worst && at > furthest {
			worst, furthest = reason, at
		}
	}
	if worst == acl.DeniedCommand {
		return Denial{worst, []byte(s.fullName)}, true
	}
	return Denial{worst, args[furthest]}, true
}

// IsAllowedBy reports whether rules let the command be run, whatever they say of its keys and channels.
func (s *Spec) IsAllowedBy(rules *acl.Rules) bool {
	name := bytes.Split([]byte(s.fullName), []byte("|"))
	return slices.ContainsFunc(rules.Selectors(), func(selector acl.Selector) bool { return selector.AllowsCommand(s.id, name) })
}

// denyBy returns the first thing that a selector does not allow, and its word, or else 0.
func (s *Spec) denyBy(selector *acl.Selector, args [][]byte) (acl.Reason, int) {
	if !selector.AllowsCommand(s.id, args) && s.Flags&NoAuth == 0 {
		return acl.DeniedCommand, 0
	}
	for i := range s.Keys {
		keys := &s.Keys[i]
		first, end, _ := keys.Locate(args)
		for at, uses := first, keys.uses(args); at < end; at += keys.Step {
			if !selector.AllowsKey(args[at], uses) {
				return acl.DeniedKey, at
			}
		}
	}
	for at := s.Channels.Index; s.Channels.includes(at, args); at++ {
		if !selector.AllowsChannel(args[at], s.Channels.Patterns) {
			return acl.DeniedChannel, at
		}
	}
	return 0, 0
}

func (k *KeySpec) uses(args [][]byte) (uses acl.Use) {
	flags := k.Flags
	if k.FlagsFor != nil {
		flags = k.FlagsFor(args)
	}
	if flags&Access != 0 {
		uses |= acl.Read
	}
	if flags&(Insert|Update|Delete) != 0 {
		uses |= acl.Write
	}
	return uses
}

// Explain describes a denial in full, as ACL DRYRUN does.
func (d Denial) Explain(user *acl.User) string {
	verb := "access"
	if d.Reason == acl.DeniedCommand {
		verb = "run"
	}
	return fmt.Sprintf("User %s has no permissions to %s the '%s' %v", user.Name(), verb, Quote(d.Object), d.Reason)
}

// refusal is the reply to a denied request. It does not repeat a key or a channel, which may be private.
func (d Denial) refusal(user *acl.User, origin Origin) error {
	text := "No permissions to access a " + d.Reason.String()
	if d.Reason == acl.DeniedCommand {
		text = d.Explain(user)
	}
	switch origin {
	case InScript:
		return errors.New("ERR ACL failure in script: " + text)
	case InMulti:
		return resp.Error("NOPERM ACLs rules changed between the moment the transaction was accumulated and the EXEC call. " +
			"This command is no longer allowed for the following reason: no permission to " + [...]string{
			acl.DeniedCommand: "execute the command or subcommand",
			acl.DeniedKey:     "touch the specified keys",
			acl.DeniedChannel: "access one of the channels used as arguments",
		}[d.Reason])
	default:
		return errors.New("NOPERM " + text)
	}
}

// CheckAccess returns, and logs, why the client's user may not make the call's request, or nil.
func (c *Call) CheckAccess() error {
	user := c.Client.User()
	if user == nil || user.IsUnrestricted() {
		return nil
	}
	denial, denied := c.Spec.Deny(user.Rules(), c.Args)
	if !denied {
		return nil
	}
	c.LogDenial(denial.Reason, denial.Object, []byte(user.Name()))
	return denial.refusal(user, c.Origin)
}

// MayReadAnyKey reports whether the call may go on to read keys that its request does not name.
func (c *Call) MayReadAnyKey() bool {
	return c.anySelector(func(s *acl.Selector) bool { return s.AllowsEveryKey(acl.Read) })
}

// MayWriteKey reports whether the call may go on to change a key that its request does not name.
func (c *Call) MayWriteKey(name []byte) bool {
	if user := c.Client.User(); user != nil {
		c.Tx.Spend(user.Rules().Cost().Of(name))
	}
	return c.anySelector(func(s *acl.Selector) bool { return s.AllowsKey(name, acl.Write) })
}

// anySelector reports whether one of the user's selectors allows both the request and something more.
func (c *Call) anySelector(allows func(*acl.Selector) bool) bool {
	user := c.Client.User()
	if user == nil || user.IsUnrestricted() {
		return true
	}
	selectors := user.Rules().Selectors()
	for i := range selectors {
		if reason, _ := c.Spec.denyBy(&selectors[i], c.Args); reason == 0 && allows(&selectors[i]) {
			return true
		}
	}
	return false
}

// LogDenial records that the call was refused.
func (c *Call) LogDenial(reason acl.Reason, object, username []byte) {
	clipped := func(name []byte) string { return string(name[:min(len(name), acl.MaxLogged)]) }
	incident := acl.Incident{Reason: reason, Context: acl.TopLevel, Object: clipped(object), Username: clipped(username)}
	switch {
	case c.Origin == InScript:
		incident.Context = "lua"
	case c.Multi != nil && c.Multi.IsOpen():
		incident.Context = "multi"
	}
	if c.Publish != nil { // a blocked call has none, and nothing new to publish
		c.Publish()
	}
	c.Server.LogDenial(c.Client, incident)
}

// LogDenial counts a refusal, and adds it to ACL LOG.
func (s *Server) LogDenial(of *client.Client, incident acl.Incident) {
	s.LogDenialOf(string(s.Describe(of, clock.Now(s.Clock))), incident)
}

// LogDenialOf is LogDenial for whoever fits a description.
func (s *Server) LogDenialOf(description string, incident acl.Incident) {
	s.Stats.Lane(0).Add([...]stats.Counter{
		acl.DeniedCommand: stats.DeniedCommands, acl.DeniedKey: stats.DeniedKeys, acl.DeniedChannel: stats.DeniedChannels,
		acl.DeniedAuth: stats.DeniedLogins, acl.DeniedCertificate: stats.DeniedCertificates,
	}[incident.Reason], 1)
	s.Denials.Add(incident, description, clock.Now(s.Clock), s.Config.Current().Access.LogLength)
}

// IsGuest reports whether a client must log in before anything else.
func (s *Server) IsGuest(c *client.Client) bool { return !c.Authenticated && !s.Users.AreOpen() }

// LogOut makes a client the default user, as a new one is.
func (s *Server) LogOut(c *client.Client) {
	c.SetUser(s.Users.Default())
	c.Authenticated = s.Users.AreOpen()
}

// DenyCost bounds the work of [Spec.Deny], in the units of Spend. It stops counting past a long job.
func (s *Spec) DenyCost(rules *acl.Rules, args [][]byte) (total int) {
	cost := rules.Cost()
	add := func(name []byte) { total = min(total+cost.Of(name), keyspace.LongJob+1) }
	for i := range s.Keys {
		first, end, _ := s.Keys[i].Locate(args)
		for at := first; at < end; at += s.Keys[i].Step {
			add(args[at])
		}
	}
	for at := s.Channels.Index; s.Channels.includes(at, args); at++ {
		add(args[at])
	}
	return total
}

// chargeAccess keeps a user with many patterns, or slow ones, from holding up an event loop.
func (c *Call) chargeAccess() {
	user := c.Client.User()
	if user == nil || user.IsUnrestricted() {
		return
	}
	cost := c.Spec.DenyCost(user.Rules(), c.Args)
	if c.Origin != Direct {
		c.Tx.Spend(cost)
	} else if c.accessWork += cost; c.accessWork > keyspace.LongJob { // there is no transaction yet to charge
		c.accessWork = 0
		c.Tx.Host.Leave()
	}
}
