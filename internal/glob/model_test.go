package glob

// modelMatch tracks every prefix of s that the pattern so far can match.
func modelMatch(pattern, s []byte, fold bool) bool {
	if len(s) == 0 {
		return len(pattern) == 0 || string(pattern) == "*"
	}
	reached := make([]bool, len(s)+1)
	reached[0] = true
	for len(pattern) > 0 {
		next := make([]bool, len(s)+1)
		if pattern[0] == '*' {
			for i := range next {
				next[i] = reached[i] || i > 0 && next[i-1]
			}
			pattern = pattern[1:]
		} else {
			var rest []byte
			for i, c := range s {
				var ok bool
				ok, rest = modelAtom(pattern, c, fold)
				next[i+1] = reached[i] && ok
			}
			pattern = rest
		}
		reached = next
	}
	return reached[len(s)]
}

// modelAtom tries c on the atom that opens p.
func modelAtom(p []byte, c byte, fold bool) (ok bool, rest []byte) {
	rank := (&compiler{fold: fold}).rank
	within := func(from, to byte) bool {
		at := rank(int8(c))
		return rank(min(int8(from), int8(to))) <= at && at <= rank(max(int8(from), int8(to)))
	}
	switch {
	case p[0] == '?':
		return true, p[1:]
	case p[0] == '\\' && len(p) > 1:
		return within(p[1], p[1]), p[2:]
	case p[0] != '[':
		return within(p[0], p[0]), p[1:]
	}
	negated := len(p) > 1 && p[1] == '^'
	if p = p[1:]; negated {
		p = p[1:]
	}
	for len(p) > 0 && p[0] != ']' {
		switch {
		case p[0] == '\\' && len(p) > 1:
			ok, p = ok || p[1] == c, p[2:]
		case len(p) > 2 && p[1] == '-':
			ok, p = ok || within(p[0], p[2]), p[3:]
		default:
			ok, p = ok || within(p[0], p[0]), p[1:]
		}
	}
	return ok != negated, p[min(1, len(p)):]
}
