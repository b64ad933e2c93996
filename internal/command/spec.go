// Package command declares what a command is. One [Spec] drives its dispatch,
// its locking, COMMAND and the random comparison with Redis. The families of
// commands are in the packages below this one.
//
// A handler states meaning only. By the time that it runs, the arity has been
// checked and its keys are held; the keyspace does expiry and journalling.
//
// The package has three parts:
//
//   - Declaring: [Spec], [KeySpec], and the [Registry] that finds them.
//   - Running: [Call.Admit], [Call.Route] and [Call.Execute], in that order, for a
//     session; [Call.Invoke] for MULTI and scripts; [Call.Block] for a command that waits.
//   - What several families' handlers share, such as [Int], [Span], [Pop] and [Call.Tally].
package command

import (
	"math/bits"
	"strings"

	"github.com/sorrel-db/sorrel/internal/value"
)

// A Handler runs a command. It writes one reply or returns an error, whose text
// is the reply. It checks everything before its first write.
type Handler func(c *Call) error

// A Spec declares a command.
type Spec struct {
	Name  string // in upper case; a subcommand's is without its container's
	Arity Arity
	Flags Flags
	ACL   Categories // those that do not follow from Flags
	Keys  []KeySpec
	// Channels are checked against the user's, as Keys are.
	Channels ChannelSpec
	Secrets  Secrets // nil if it has none
	// ShardChannels are not keys, but cluster clients route by them as if they were.
	ShardChannels []KeySpec
	// Member is the word that names a member of the first key, to be prefetched, or 0. If negative, it counts from the end.
	Member int
	Tips   string // hints to cluster clients, separated by spaces
	Doc    Doc

	// OnlyReads, which may be nil, reports whether a request of a command that MayWrite has promised not to.
	OnlyReads func(s *Server, args [][]byte) bool

	// Run may be nil for a container, which otherwise runs when it has no arguments.
	Run         Handler
	Subcommands []Spec

	// Set by the registry.
	id          int // its place in [Registry.Each]
	fullName    string
	group       Group
	soleKey     int
	subcommands *nameTable
}

// A Doc describes a command to people.
type Doc struct {
	Summary    string
	Syntax     string // the arguments, in the notation of package syntax
	Complexity string
	Since      string // the version of Redis that introduced it
	// For a deprecated command, the version that deprecated it, and what to use instead.
	DeprecatedSince, ReplacedBy string
}

// FullName returns the name as Redis prints it, such as "get" or "config|get".
func (s *Spec) FullName() string { return s.fullName }

// Title returns the name as people type it, such as "CONFIG GET".
func (s *Spec) Title() string { return strings.ToUpper(strings.ReplaceAll(s.fullName, "|", " ")) }

// SoleKey returns the word of the command's key if it always has just that one, or else 0.
func (s *Spec) SoleKey() int { return s.soleKey }

// MemberOf returns the member that a request names, or nil.
func (s *Spec) MemberOf(args [][]byte) []byte {
	switch {
	case s.Member > 0:
		return args[s.Member]
	case s.Member < 0:
		return args[len(args)+s.Member]
	}
	return nil
}

// Writes reports whether the command may change data.
func (s *Spec) Writes() bool { return s.Flags&(Write|MayWrite) != 0 }

// Group returns the command's place in the documentation.
func (s *Spec) Group() Group { return s.group }

// Categories returns all the ACL categories that the command is in.
func (s *Spec) Categories() Categories {
	all := s.ACL
	if s.Flags&Write != 0 {
		all |= ACLWrite
	}
	if s.Flags&ReadOnly != 0 && s.ACL&ACLScripting == 0 { // a right to read is not one to run scripts
		all |= ACLRead
	}
	if s.Flags&Admin != 0 {
		all |= ACLAdmin | ACLDangerous
	}
	if s.Flags&PubSub != 0 {
		all |= ACLPubSub
	}
	if s.Flags&Blocking != 0 {
		all |= ACLBlocking
	}
	if s.Flags&Fast != 0 {
		return all | ACLFast
	}
	return all | ACLSlow
}

// An Arity is the number of words in a request, the name included. If negative, it is the least number.
type Arity int

// Exactly returns the arity of a request of n words.
func Exactly(n int) Arity { return Arity(n) }

// AtLeast returns the arity of a request of n words or more.
func AtLeast(n int) Arity { return Arity(-n) }

// Allows reports whether a request may have n words.
func (a Arity) Allows(n int) bool { return n == int(a) || a < 0 && n >= int(-a) }

// A Group is a chapter of the documentation.
type Group string

// A Family is the commands of one group.
type Family struct {
	Group Group
	ACL   Categories // what they all have in common
	Specs []Spec
	Type  *value.Type // the type of value that they bring, if any
}

// Flags say how a command behaves.
type Flags uint32

// The flags, in the order in which COMMAND lists them.
const (
	Write Flags = 1 << iota
	ReadOnly
	DenyOOM
	Admin
	PubSub
	NoScript
	Blocking
	Loading
	Stale
	SkipMonitor
	SkipSlowlog
	Asking
	Fast
	NoAuth
	NoMandatoryKeys
	NoAsyncLoading
	NoMulti
	MovableKeys // set by the registry
	AllowBusy

	// COMMAND does not list the rest.

	// Roams marks a command that may use keys which Keys does not locate, or whole
	// databases. Within another's transaction, it needs that to be open-ended.
	Roams
	// MayWrite marks a command that changes data only through those that it invokes.
	MayWrite
	// SideEffects marks a command that is no write, but that read-only scripts may not call.
	SideEffects
	// Unqueued marks a command that runs at once even after MULTI.
	Unqueued
	// WhileSubscribed marks a command that a subscriber may send in RESP2.
	WhileSubscribed
)

// Names returns the flags as COMMAND lists them.
func (f Flags) Names() []string {
	return namesOf(f, "write readonly denyoom admin pubsub noscript blocking loading stale skip_monitor "+
		"skip_slowlog asking fast no_auth no_mandatory_keys no_async_loading no_multi movablekeys allow_busy")
}

// Categories is a set of ACL categories.
type Categories uint32

// The categories, in the order in which COMMAND lists them.
const (
	ACLKeyspace Categories = 1 << iota
	ACLRead
	ACLWrite
	ACLSet
	ACLSortedSet
	ACLList
	ACLHash
	ACLString
	ACLArray
	ACLBitmap
	ACLHyperLogLog
	ACLGeo
	ACLStream
	ACLPubSub
	ACLAdmin
	ACLFast
	ACLSlow
	ACLBlocking
	ACLDangerous
	ACLConnection
	ACLTransaction
	ACLScripting
	ACLBloom

	AllCategories = ACLBloom<<1 - 1
)

// Names returns the categories' names, without an @.
func (c Categories) Names() []string {
	return namesOf(c, "keyspace read write set sortedset list hash string array bitmap hyperloglog geo stream "+
		"pubsub admin fast slow blocking dangerous connection transaction scripting bloom")
}

func namesOf[Set ~uint32](set Set, all string) []string {
	names := make([]string, 0, bits.OnesCount32(uint32(set)))
	for ; set != 0 && all != ""; set >>= 1 {
		var name string
		if name, all, _ = strings.Cut(all, " "); set&1 != 0 {
			names = append(names, name)
		}
	}
	return names
}
