package config

import (
	"fmt"
	"slices"
)

// Access is the settings that say who may do what.
type Access struct {
	File        string // see [Config.Path]
	Users       []Directive
	AllChannels bool
	LogLength   int
	Renames     []Directive // each has a command's name and its new one, which is empty for none

	ProtectedConfigs, DebugCommand, ModuleCommand Permission
}

// A Directive is a line that may be repeated, and whose words another package understands.
type Directive struct {
	Place string // such as "redis.conf:3"
	Words []string
}

// A Permission says which clients may do something dangerous.
type Permission uint8

// The permissions.
const (
	Nobody Permission = iota
	Everybody
	LocalClients
)

// Allows reports whether a client has the permission. A local one is on loopback or a Unix socket.
func (p Permission) Allows(local bool) bool { return p == Everybody || p == LocalClients && local }

var permission = enum[Permission]([]string{Nobody: "no", Everybody: "yes", LocalClients: "local"})

var accessSettings = []setting{
	field("aclfile", anyText, "", func(c *Config) *string { return &c.Access.File },
		"A file of users, for the start, `ACL LOAD` and `ACL SAVE`.").startOnly(),
	repeated("user", "a name and rules", 0, func(c *Config) *[]Directive { return &c.Access.Users },
		"Declares a user, if there is no `aclfile`."),
	field("acl-pubsub-default", channelDefault, false, func(c *Config) *bool { return &c.Access.AllChannels },
		"The channels that a new user or selector starts with."),
	field("acllog-max-len", largeCount, 128, func(c *Config) *int { return &c.Access.LogLength },
		"How many entries `ACL LOG` keeps.").light(),
	repeated("rename-command", "a command and a name", 2, func(c *Config) *[]Directive { return &c.Access.Renames },
		"Gives a command another name. `\"\"` removes it."),
	field("enable-protected-configs", permission, Nobody, func(c *Config) *Permission { return &c.Access.ProtectedConfigs },
		"Which clients may `CONFIG SET` `dir` and `dbfilename`. `dir` cannot change while `appendonly` is on.").startOnly(),
	field("enable-debug-command", permission, Nobody, func(c *Config) *Permission { return &c.Access.DebugCommand },
		"Which clients may run `DEBUG`.").startOnly(),
	field("enable-module-command", permission, Nobody, func(c *Config) *Permission { return &c.Access.ModuleCommand },
		"Which clients may ask to load or unload a module. Sorrel loads none.").startOnly(),
}

var channelDefault = either("allchannels", "resetchannels")

// either is the syntax of a choice between two words, of which the first means true.
func either(yes, no string) syntax[bool] {
	choice := enum[uint8]([]string{yes, no})
	return syntax[bool]{
		parse: func(text string) (bool, error) {
			i, err := choice.parse(text)
			return i == 0, err
		},
		format: func(first bool) string {
			if first {
				return yes
			}
			return no
		},
		accepts: choice.accepts,
	}
}

// repeated declares a directive of the file, each line of which adds to a list. It has so many values, or if that is 0 any.
func repeated(name, accepts string, values int, at func(*Config) *[]Directive, about string) setting {
	return setting{
		names: []string{name}, listing: unlisted, frozen: errImmutable, accepts: accepts, about: about,
		add: func(c *Config, d Directive) error {
			if len(d.Words) == 0 || values > 0 && len(d.Words) != values {
				return fmt.Errorf("%w: expected %s", errArity, accepts)
			}
			*at(c) = append(*at(c), d)
			return nil
		},
		get:   func(*Config) string { return "" },
		reset: func(c *Config) { *at(c) = nil },
	}
}

// IsSecret reports whether a setting's value must be kept out of logs.
func IsSecret(name []byte) bool {
	_, decl := listed(name)
	return decl == nil || // it may be a secret one, misspelt
		slices.Contains([]string{"requirepass", "masterauth", "masteruser", "tls-key-file-pass", "tls-client-key-file-pass"}, decl.names[0])
}
