package servercmd

import "github.com/sorrel-db/sorrel/internal/resp"

// statusSet writes a set of flags, each after a prefix.
func statusSet(out *resp.Writer, prefix string, names []string) {
	out.Set(len(names))
	for _, name := range names {
		out.Status(prefix + name)
	}
}

// count returns how many of the conditions hold, for the size of a map with optional fields.
func count(conditions ...bool) int {
	n := 0
	for _, holds := range conditions {
		if holds {
			n++
		}
	}
	return n
}
