package number

import "strings"

// Span returns the length of the longest start of s that Parse reads as a number,
// where s starts with no space.
func Span(s string) int {
	at := skipSign(s, 0)
	if at < len(s) && s[at] > '9' {
		if n := wordSpan(s[at:]); n > 0 {
			return at + n
		}
		return 0
	}
	if len(s) > at+2 && s[at] == '0' && s[at+1]|0x20 == 'x' {
		if end := digitsEnd(s, at+2, true); end > 0 {
			return end
		}
	}
	return digitsEnd(s, at, false)
}

func wordSpan(s string) int {
	for _, word := range [...]string{"infinity", "inf"} {
		if hasPrefixFold(s, word) {
			return len(word)
		}
	}
	if !hasPrefixFold(s, "nan") {
		return 0
	}
	if payload, ok := strings.CutPrefix(s[len("nan"):], "("); ok {
		const allowed = "0123456789_abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ"
		if rest := strings.TrimLeft(payload, allowed); strings.HasPrefix(rest, ")") {
			return len(s) - len(rest) + 1
		}
	}
	return len("nan")
}

func hasPrefixFold(s, prefix string) bool {
	return len(s) >= len(prefix) && strings.EqualFold(s[:len(prefix)], prefix)
}

// digitsEnd returns the end of the digits, point and exponent from start on, or 0
// if there is no digit.
func digitsEnd(s string, start int, hex bool) int {
	at := skipDigits(s, start, hex)
	if at < len(s) && s[at] == '.' {
		at, start = skipDigits(s, at+1, hex), start+1
	}
	if at == start {
		return 0
	}
	mark := byte('e')
	if hex {
		mark = 'p'
	}
	if at < len(s) && s[at]|0x20 == mark {
		exponent := skipSign(s, at+1)
		if end := skipDigits(s, exponent, false); end > exponent {
			return end
		}
	}
	return at
}

func skipSign(s string, at int) int {
	if at < len(s) && (s[at] == '-' || s[at] == '+') {
		at++
	}
	return at
}

func skipDigits(s string, at int, hex bool) int {
	for at < len(s) && (s[at]-'0' < 10 || hex && s[at]|0x20-'a' < 6) {
		at++
	}
	return at
}
