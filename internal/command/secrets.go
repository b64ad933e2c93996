package command

import "slices"

// Secrets calls hide with the index of each of a request's words that must not be shown or logged.
// The request need not be well formed.
type Secrets func(args [][]byte, hide func(at int))

// SecretsFrom declares every word from an index on.
func SecretsFrom(index int) Secrets {
	return func(args [][]byte, hide func(int)) {
		for at := index; at < len(args); at++ {
			hide(at)
		}
	}
}

// Redact returns a request of the command as others may see it. It does not change args, and copies no word.
func (s *Spec) Redact(args [][]byte) [][]byte {
	if s.Secrets == nil {
		return args
	}
	shown, redacted := slices.Clone(args), []byte("(redacted)")
	s.Secrets(args, func(at int) { shown[at] = redacted })
	return shown
}
