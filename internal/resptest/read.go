package resptest

import (
	"bufio"
	"fmt"
	"strconv"
	"strings"
)

const (
	crlf = "\r\n"
	// maxDepth is far beyond any real reply, and far short of the stack's limit.
	maxDepth = 10_000
)

func readReply(in *bufio.Reader, depth int) (Reply, error) {
	if depth > maxDepth {
		return Reply{}, fmt.Errorf("reply nested more than %d deep", maxDepth)
	}
	line, err := in.ReadString('\n')
	if err != nil {
		return Reply{}, fmt.Errorf("reply cut short at %q: %w", line, err)
	}
	kind := Kind(line[0])
	text, terminated := strings.CutSuffix(line[1:], crlf)
	if !terminated || !validLine(kind, text) {
		return Reply{}, fmt.Errorf("malformed reply %q", line)
	}
	switch kind {
	case Null:
		return Reply{Kind: Null, Nil: true}, nil
	case Simple, Error, Integer, Boolean, Double, BigNumber:
		return Reply{Kind: kind, Text: text}, nil
	default:
	}
	if text == "-1" && (kind == Bulk || kind == Array) {
		return Reply{Kind: kind, Nil: true}, nil
	}
	length, err := strconv.ParseUint(text, 10, 31)
	if err != nil || (text[0] == '0' && text != "0") {
		return Reply{}, fmt.Errorf("malformed length %q", line)
	}
	switch count := int(length); kind {
	case Bulk, BulkError, Verbatim:
		return readPayload(in, kind, count)
	case Map:
		return readElems(in, kind, 2*count, depth)
	case Attribute:
		return readElems(in, kind, 2*count+1, depth)
	default:
		return readElems(in, kind, count, depth)
	}
}

// validLine reports whether text may follow kind on a reply's first line.
func validLine(kind Kind, text string) bool {
	switch kind {
	case Simple, Error, Double:
		return !strings.Contains(text, "\r")
	case Null:
		return text == ""
	case Boolean:
		return text == "t" || text == "f"
	case Integer, BigNumber, Bulk, BulkError, Verbatim, Array, Map, Set, Push, Attribute:
		digits := strings.TrimPrefix(text, "-")
		return digits != "" && !strings.ContainsFunc(digits, func(r rune) bool { return r < '0' || r > '9' })
	default:
		return false
	}
}

// readPayload takes memory as bytes arrive, so that a wrong length costs nothing.
func readPayload(in *bufio.Reader, kind Kind, length int) (Reply, error) {
	var payload strings.Builder
	for total := length + len(crlf); payload.Len() < total; {
		chunk, err := in.Peek(min(total-payload.Len(), in.Size()))
		if err != nil {
			return Reply{}, fmt.Errorf("string of %d bytes cut short: %w", length, err)
		}
		payload.Write(chunk)
		_, _ = in.Discard(len(chunk)) // cannot fail for bytes that Peek returned
	}
	text, terminated := strings.CutSuffix(payload.String(), crlf)
	if !terminated {
		return Reply{}, fmt.Errorf("string of %d bytes does not end in CRLF", length)
	}
	return Reply{Kind: kind, Text: text}, nil
}

func readElems(in *bufio.Reader, kind Kind, count, depth int) (Reply, error) {
	reply := Reply{Kind: kind}
	for range count {
		elem, err := readReply(in, depth+1)
		if err != nil {
			return Reply{}, err
		}
		reply.Elems = append(reply.Elems, elem)
	}
	return reply, nil
}
