package words

import (
	"encoding/hex"
	"strings"
)

// AppendQuoted appends a word in double quotes, as printable ASCII that [Split] reads back.
func AppendQuoted(dst, word []byte) []byte {
	const escaped, letters = "\\\"\n\r\t\a\b", `\"nrtab`
	dst = append(dst, '"')
	for i, b := range word {
		switch at := strings.IndexByte(escaped, b); {
		case at >= 0:
			dst = append(dst, '\\', letters[at])
		case b < ' ' || b > '~':
			dst = hex.AppendEncode(append(dst, `\x`...), word[i:i+1])
		default:
			dst = append(dst, b)
		}
	}
	return append(dst, '"')
}
