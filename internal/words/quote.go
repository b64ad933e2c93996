package words

import (
	"encoding/hex"
	"strings"
)

func isPlain(b byte) bool { return b >= ' ' && b <= '~' && b != '\\' && b != '"' }

// QuotedSize returns at least as much as [AppendQuoted] adds.
func QuotedSize(word []byte) int {
	size := len(`""`) + len(word)
	for _, b := range word {
		if !isPlain(b) {
			size += len(`xff`)
		}
	}
	return size
}

// AppendQuoted appends a word in double quotes, as printable ASCII that [Split] reads back.
func AppendQuoted(dst, word []byte) []byte {
	const escaped, letters = "\\\"\n\r\t\a\b", `\"nrtab`
	dst = append(dst, '"')
	for i, b := range word {
		if isPlain(b) {
			dst = append(dst, b)
		} else if at := strings.IndexByte(escaped, b); at >= 0 {
			dst = append(dst, '\\', letters[at])
		} else {
			dst = hex.AppendEncode(append(dst, '\\', 'x'), word[i:i+1])
		}
	}
	return append(dst, '"')
}
