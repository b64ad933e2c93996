package acl

import (
	"errors"
	"fmt"
	"strings"
)

// An Error is a fault in a rule or a name, in the words of Redis.
type Error string

func (e Error) Error() string { return string(e) }

const (
	errSyntax         = Error("Syntax error")
	errUnknownCommand = Error("Unknown command or category name in ACL")
	errNestedFirstArg = Error("Allowing first-arg of a subcommand is not supported")
	errNoSuchPassword = Error("The password you are trying to remove from the user does not exist")
	errBadHash        = Error("The password hash must be exactly 64 characters and contain only lowercase hexadecimal characters")
	errAfterAllKeys   = Error("Adding a pattern after the * pattern (or the 'allkeys' flag) is not valid and does not " +
		"have any effect. Try 'resetkeys' to start with an empty list of patterns")
	errAfterAllChannels = Error("Adding a pattern after the * pattern (or the 'allchannels' flag) is not valid and does not " +
		"have any effect. Try 'resetchannels' to start with an empty list of channels")
	errBadName       = Error("Usernames can't contain spaces or null characters")
	errDeleteDefault = Error("The 'default' user cannot be removed")
	errUnmatched     = Error("Unmatched parenthesis in selector definition")
	errTooMany       = Error("A user can have at most 1024 passwords, 1024 selectors, and 1024 command rules in each")
)

// maxListed bounds the lists that are searched for each rule added to them.
const maxListed = 1024

// A ruleError quotes the rule at fault, which may hold a password. It is only for the client that sent it.
type ruleError struct {
	rule  string
	cause error
}

func (e *ruleError) Error() string {
	rule, _, _ := strings.Cut(e.rule, "\x00")
	if errors.Is(e.cause, errUnmatched) {
		return fmt.Sprintf("Unmatched parenthesis in acl selector starting at '%s'.", rule)
	}
	return fmt.Sprintf("Error in ACL SETUSER modifier '%s': %v", rule, e.cause)
}

// discreet returns the error as a log may show it: with the rule only if that names a command.
func (e *ruleError) discreet() error {
	if errors.Is(e.cause, errUnknownCommand) && !strings.HasPrefix(e.rule, "(") {
		return Error(fmt.Sprintf("Error in applying operation '%s': %v", e.rule, e.cause))
	}
	return e.cause
}
