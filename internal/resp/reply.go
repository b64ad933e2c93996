package resp

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"strconv"
	"strings"
	"unsafe"
)

// MaxReplyDepth is how deeply the aggregates of a reply may nest.
const MaxReplyDepth = 1024

// The refusals of [ReadReply].
var (
	ErrReplyTooLarge = errors.New("the reply is too large")
	ErrReplyTooDeep  = fmt.Errorf("the reply nests more than %d deep", MaxReplyDepth)
)

// A Reply is what another server has sent.
type Reply struct {
	Kind Kind
	// Text is a scalar as it was spelt, numbers included. A truth is "t" or "f", and a verbatim string lacks its format.
	Text  string
	Elems []Reply // in a map, keys and values alternate
}

// Err returns an error reply as an [Error], and nil for any other.
func (r Reply) Err() error {
	if r.Kind == KindError {
		return Error(r.Text)
	}
	return nil
}

// AppendRequest appends a command, as a client sends it.
func AppendRequest[Text string | []byte](b []byte, args ...Text) []byte {
	b = AppendArray(b, len(args))
	for _, arg := range args {
		b = AppendBulk(b, arg)
	}
	return b
}

// ReadReply reads one reply in RESP2 or RESP3, which may take up to limit bytes once parsed, and drops its attributes.
// Memory is taken as bytes arrive, not as they are announced. The error is [io.EOF] only if the stream ends
// between replies. After any error the stream is of no more use.
func ReadReply(in *bufio.Reader, limit int) (Reply, error) {
	if _, err := in.Peek(1); err != nil {
		return Reply{}, err
	}
	reply, err := (&replyReader{in, limit}).read(0)
	if errors.Is(err, io.EOF) {
		err = io.ErrUnexpectedEOF
	}
	return reply, err
}

type replyReader struct {
	in   *bufio.Reader
	room int
}

func malformed(line string) error { return fmt.Errorf("unexpected reply %.40q", line) }

func (r *replyReader) spend(count, each int) error {
	if count > r.room/each {
		return ErrReplyTooLarge
	}
	r.room -= count * each
	return nil
}

func (r *replyReader) read(depth int) (Reply, error) {
	if depth > MaxReplyDepth {
		return Reply{}, ErrReplyTooDeep
	}
	line, err := r.line()
	if err != nil {
		return Reply{}, err
	}
	switch text := line[1:]; {
	case line == "_", line == "$-1", line == "*-1":
		return Reply{Kind: KindNull}, nil
	case line == "#t", line == "#f":
		return Reply{Kind: KindBool, Text: text}, nil
	case line[0] == '+':
		return Reply{Kind: KindStatus, Text: text}, nil
	case line[0] == '-':
		return Reply{Kind: KindError, Text: text}, nil
	case line[0] == '(':
		return Reply{Kind: KindBigNumber, Text: text}, nil
	case line[0] == ':':
		if _, err := strconv.ParseInt(text, 10, 64); err == nil {
			return Reply{Kind: KindInt, Text: text}, nil
		}
	case line[0] == ',':
		if _, err := strconv.ParseFloat(text, 64); err == nil || text == "-nan" {
			return Reply{Kind: KindDouble, Text: text}, nil
		}
	default:
		if n, err := strconv.ParseUint(text, 10, strconv.IntSize-2); err == nil {
			return r.counted(line, int(n), depth)
		}
	}
	return Reply{}, malformed(line)
}

// counted reads the n bytes, elements or pairs that a header announces.
func (r *replyReader) counted(header string, n, depth int) (Reply, error) {
	switch header[0] {
	case '$':
		return r.blob(KindBulk, n)
	case '!':
		return r.blob(KindError, n)
	case '=':
		reply, err := r.blob(KindVerbatim, n)
		_, reply.Text, _ = strings.Cut(reply.Text, ":")
		return reply, err
	case '*':
		return r.aggregate(KindArray, n, depth)
	case '~':
		return r.aggregate(KindSet, n, depth)
	case '>':
		return r.aggregate(KindPush, n, depth)
	case '%':
		return r.aggregate(KindMap, 2*n, depth)
	case '|':
		if _, err := r.aggregate(KindMap, 2*n, depth); err != nil {
			return Reply{}, err
		}
		return r.read(depth + 1)
	}
	return Reply{}, malformed(header)
}

// line returns a line that is not empty, without its end.
func (r *replyReader) line() (string, error) {
	var whole strings.Builder
	for {
		piece, err := r.in.ReadSlice('\n')
		if err != nil && !errors.Is(err, bufio.ErrBufferFull) {
			return "", err
		}
		if err := r.spend(len(piece), 1); err != nil {
			return "", err
		}
		if whole.Write(piece); err == nil {
			break
		}
	}
	line, ended := strings.CutSuffix(whole.String(), "\r\n")
	if !ended || line == "" {
		return "", malformed(whole.String())
	}
	return line, nil
}

func (r *replyReader) blob(kind Kind, size int) (Reply, error) {
	if err := r.spend(size, 1); err != nil {
		return Reply{}, err
	}
	var whole strings.Builder
	for missing := size + len("\r\n"); missing > 0; {
		piece, err := r.in.Peek(min(missing, r.in.Size()))
		if err != nil {
			return Reply{}, err
		}
		whole.Grow(len(piece)) // it doubles, where Write would copy a long string many more times
		whole.Write(piece)
		_, _ = r.in.Discard(len(piece)) // they are in the buffer
		missing -= len(piece)
	}
	text, ended := strings.CutSuffix(whole.String(), "\r\n")
	if !ended {
		return Reply{}, malformed(text)
	}
	return Reply{Kind: kind, Text: text}, nil
}

func (r *replyReader) aggregate(kind Kind, n, depth int) (Reply, error) {
	if err := r.spend(n, int(unsafe.Sizeof(Reply{}))); err != nil {
		return Reply{}, err
	}
	reply := Reply{Kind: kind}
	for range n {
		elem, err := r.read(depth + 1)
		if err != nil {
			return Reply{}, err
		}
		reply.Elems = append(reply.Elems, elem)
	}
	return reply, nil
}
