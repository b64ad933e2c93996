package script

import "bytes"

// maxPeeked is how much of a source DeclaredFlags looks at.
const maxPeeked = 4 << 10

// DeclaredFlags returns the flags in a script's first line, without compiling it. If that is malformed, it has none.
func DeclaredFlags(source []byte) Flags {
	source = source[:min(len(source), maxPeeked)]
	flags, _, _ := parseScriptHeader(string(source[:bytes.IndexByte(source, '\n')+1]))
	return flags
}
