package script

import (
	"slices"
	"strings"

	"github.com/sorrel-db/sorrel/internal/resp"
	"github.com/sorrel-db/sorrel/internal/words"
)

// Flags are what a script or function declares about itself.
type Flags uint8

// The flags, in the order in which FUNCTION LIST shows them.
const (
	NoWrites Flags = 1 << iota
	AllowOOM
	AllowStale
	NoCluster
	AllowCrossSlotKeys
	// Undeclared marks a script with no shebang, which is judged command by command instead.
	Undeclared
)

func flagNames() []string {
	return []string{"no-writes", "allow-oom", "allow-stale", "no-cluster", "allow-cross-slot-keys"}
}

// AppendNames appends the flags as scripts spell them.
func (f Flags) AppendNames(names []string) []string {
	for bit, name := range flagNames() {
		if f&(1<<bit) != 0 {
			names = append(names, name)
		}
	}
	return names
}

// add reports false for an unknown name.
func (f *Flags) add(name string) bool {
	bit := slices.Index(flagNames(), name)
	if bit >= 0 {
		*f |= 1 << bit
	}
	return bit >= 0
}

const shebang = "#!"

// cutShebang returns the words of the first line, or none if it is malformed. The
// body starts with that line's end, so that its lines keep their numbers.
func cutShebang(source string) (fields []string, body string) {
	end := strings.IndexByte(source, '\n')
	if end < 0 {
		return nil, ""
	}
	split, err := words.Split([]byte(source[:end]))
	if err != nil {
		return nil, source[end:]
	}
	for _, word := range split {
		fields = append(fields, string(word))
	}
	return fields, source[end:]
}

// parseScriptHeader reads the optional line "#!lua flags=a,b".
func parseScriptHeader(source string) (flags Flags, body string, err error) {
	if !strings.HasPrefix(source, shebang) {
		return Undeclared, source, nil
	}
	fields, body := cutShebang(source)
	switch {
	case body == "":
		return 0, "", resp.Error("ERR Invalid script shebang")
	case len(fields) == 0:
		return 0, "", resp.Error("ERR Invalid engine in script shebang")
	case fields[0] != shebang+"lua":
		return 0, "", resp.Errorf("ERR Unexpected engine in script shebang: %s", fields[0])
	}
	for _, field := range fields[1:] {
		list, ok := strings.CutPrefix(field, "flags=")
		if !ok {
			return 0, "", resp.Errorf("ERR Unknown lua shebang option: %s", field)
		}
		for name := range strings.SplitSeq(list, ",") {
			if list != "" && !flags.add(name) {
				return 0, "", resp.Errorf("ERR Unexpected flag in script shebang: %s", name)
			}
		}
	}
	return flags, body, nil
}

// errBadName speaks of libraries for a function's name too, as Redis does.
const errBadName = resp.Error("ERR Library names can only contain letters, numbers, or underscores(_) and must be at least one character long")

// parseLibraryHeader reads the line "#!lua name=library".
func parseLibraryHeader(source string) (name, body string, err error) {
	if !strings.HasPrefix(source, shebang) {
		return "", "", resp.Error("ERR Missing library metadata")
	}
	fields, body := cutShebang(source)
	if len(fields) == 0 {
		return "", "", resp.Error("ERR Invalid library metadata")
	}
	for i, field := range fields[1:] {
		option, value, ok := strings.Cut(field, "=")
		switch {
		case !ok || !strings.EqualFold(option, "name"):
			return "", "", resp.Errorf("ERR Invalid metadata value given: %s", field)
		case i > 0:
			return "", "", resp.Error("ERR Invalid metadata value, name argument was given multiple times")
		}
		name = value
	}
	switch language := fields[0][len(shebang):]; {
	case len(fields) == 1:
		return "", "", resp.Error("ERR Library name was not given")
	case !isName(name):
		return "", "", errBadName
	case !strings.EqualFold(language, "lua"):
		return "", "", resp.Errorf("ERR Engine '%s' not found", language)
	}
	return name, body, nil
}

// LibraryName returns the name that a library's source gives it.
func LibraryName(source string) (string, error) {
	name, _, err := parseLibraryHeader(source)
	return name, err
}

func isName(name string) bool {
	return name != "" && !strings.ContainsFunc(name, func(r rune) bool {
		return r != '_' && (r < '0' || r > '9') && (r < 'a' || r > 'z') && (r < 'A' || r > 'Z')
	})
}
