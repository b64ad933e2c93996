package sortcmd

import "github.com/sorrel-db/sorrel/internal/command"

type options struct {
	by            pattern // names no key if elements are their own weights
	gets          []pattern
	offset, count int64 // a negative count takes all
	unsorted      bool
	descending    bool
	alpha         bool
	stores        bool
}

func parseOptions(args [][]byte, mayStore bool) (o options, err error) {
	o.count = -1
	for len(args) > 0 {
		word, size := args[0], sizeOfOption(args[0])
		switch {
		case size > len(args):
			return o, command.ErrSyntax
		case command.Is(word, "ASC"):
			o.descending = false
		case command.Is(word, "DESC"):
			o.descending = true
		case command.Is(word, "ALPHA"):
			o.alpha = true
		case command.Is(word, "BY"):
			o.by = parsePattern(args[1])
			o.unsorted = o.unsorted || !o.by.namesKey
		case command.Is(word, "GET"):
			o.gets = append(o.gets, parsePattern(args[1]))
		case command.Is(word, "STORE") && mayStore:
			o.stores = true
		case command.Is(word, "LIMIT"):
			if o.offset, err = command.Int(args[1]); err != nil {
				return o, err
			}
			if o.count, err = command.Int(args[2]); err != nil {
				return o, err
			}
		default:
			return o, command.ErrSyntax
		}
		args = args[size:]
	}
	return o, nil
}

// sizeOfOption returns the number of words in the option that a keyword starts.
func sizeOfOption(keyword []byte) int {
	switch {
	case command.Is(keyword, "LIMIT"):
		return 3
	case command.Is(keyword, "BY"), command.Is(keyword, "GET"), command.Is(keyword, "STORE"):
		return 2
	}
	return 1
}

// findDestination locates the key of the last STORE, if there is one.
func findDestination(args [][]byte) (first, end int, ok bool) {
	for i := 2; i+1 < len(args); i += sizeOfOption(args[i]) {
		if command.Is(args[i], "STORE") {
			first, end = i+1, i+2
		}
	}
	return first, end, true
}

// window returns the places that LIMIT leaves of n.
func (o *options) window(n int) (start, end int) {
	start = int(min(max(o.offset, 0), int64(n)))
	if o.count < 0 {
		return start, n
	}
	return start, start + int(min(o.count, int64(n-start)))
}
