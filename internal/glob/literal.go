package glob

// Prefix returns the plain text that a pattern starts with, up to its first wildcard or escape.
func Prefix(pattern []byte) []byte {
	for i, b := range pattern {
		if b == '*' || b == '?' || b == '[' || b == '\\' {
			return pattern[:i]
		}
	}
	return pattern
}

// Affixes reports whether a pattern is one star with only plain text around it, and so need not be compiled.
func Affixes(pattern []byte) (head, tail []byte, ok bool) {
	head = Prefix(pattern)
	if len(head) == len(pattern) || pattern[len(head)] != '*' {
		return nil, nil, false
	}
	tail = pattern[len(head)+1:]
	return head, tail, len(Prefix(tail)) == len(tail)
}
