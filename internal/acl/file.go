package acl

import (
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"
)

const (
	maxFileSize = 64 << 20
	// maxFaults is how many bad definitions one error tells of.
	maxFaults = 20

	errNotUserLine = Error("should start with user keyword followed by the username")
)

// A Definition is a line that declares a user.
type Definition struct {
	Place string   // such as "users.acl:3"
	Words []string // the name and the rules
}

// Define replaces all users with those defined, or changes nothing. A user who is still
// there keeps its connections. The error names each place at fault, and no password.
func (us *Users) Define(definitions []Definition) error {
	us.editing.Lock()
	defer us.editing.Unlock()
	defined := map[string]*Rules{}
	var faults []string
	for _, def := range definitions {
		if err := us.define(defined, def.Words); err != nil {
			if faults = append(faults, fmt.Sprintf("%s: %v.", def.Place, err)); len(faults) == maxFaults {
				break
			}
		}
	}
	if len(faults) > 0 {
		return Error(strings.Join(faults, " "))
	}
	if defined[DefaultName] == nil {
		defined[DefaultName] = us.defaultRules()
	}
	for _, user := range us.all() {
		if defined[user.name] == nil {
			us.remove(user)
		}
	}
	for name, rules := range defined {
		us.put(name, rules)
	}
	return nil
}

func (us *Users) define(defined map[string]*Rules, words []string) error {
	if len(words) == 0 {
		return errNotUserLine
	}
	name := words[0]
	if !isOneWord(name) {
		return errBadName
	}
	if _, seen := defined[name]; seen {
		return Error("Duplicate user '" + name + "' found")
	}
	rules, err := us.dialect().edit(us.blank, words[1:])
	if defined[name] = rules; err != nil {
		if errors.Is(err.cause, errSyntax) {
			first, _, _ := strings.Cut(err.rule, " ")
			return Error(fmt.Sprintf("%v in word %d after the user's name", errSyntax, 1+slices.Index(words[1:], first)))
		}
		return err.discreet()
	}
	return nil
}

// Load is Define for an ACL file.
func (us *Users) Load(path string) error {
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	text, err := io.ReadAll(io.LimitReader(file, maxFileSize+1))
	if err = errors.Join(err, file.Close()); err != nil {
		return err
	}
	if len(text) > maxFileSize {
		return fmt.Errorf("%s is larger than %d MiB", path, maxFileSize>>20)
	}
	definitions, err := parseFile(path, string(text))
	if err != nil {
		return err
	}
	return us.Define(definitions)
}

// parseFile splits lines at blanks. As in Redis, a quote is a character like any other.
func parseFile(name, text string) ([]Definition, error) {
	var definitions []Definition
	number := 0
	for line := range strings.Lines(text) {
		number++
		line = strings.Trim(strings.TrimPrefix(line, "\ufeff"), blanks)
		if strings.ContainsAny(line, "\x00\r") {
			return nil, fmt.Errorf("%s:%d: the line holds a NUL or a carriage return; save the file as UTF-8, with LF or CRLF", name, number)
		}
		if line == "" || line[0] == '#' {
			continue
		}
		words := strings.FieldsFunc(line, func(r rune) bool { return strings.ContainsRune(blanks, r) })
		switch {
		case lower(words[0]) != "user":
			words = nil
		case strings.HasPrefix(line, "user  on "), strings.HasPrefix(line, "user  off "):
			words[0] = "" // how a user with an empty name is saved
		default:
			words = words[1:]
		}
		definitions = append(definitions, Definition{fmt.Sprintf("%s:%d", name, number), words})
	}
	return definitions, nil
}

// Save hands write an ACL file that defines the users. Edits wait for it, so that an older text never replaces a newer.
func (us *Users) Save(write func(text string) error) error {
	us.editing.Lock()
	defer us.editing.Unlock()
	var text strings.Builder
	for _, user := range us.all() {
		text.WriteString(user.String() + "\n")
	}
	return write(text.String())
}
