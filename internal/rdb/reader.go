package rdb

import (
	"bufio"
	"errors"
	"math"
	"strconv"
	"strings"
)

// Hooks hear of all in a file that is not a key. All must be set. Their
// arguments are only lent, and an error from one stops the reading.
type Hooks struct {
	Aux      func(name, value []byte) error
	Function func(source []byte) error
	// ModuleAux hears of a module's state outside keys, which is passed over.
	ModuleAux func(ModuleID)
	// Read hears how many bytes have arrived, some of which may be past the file's end.
	Read func(offset int64) error
}

// ErrChecksum means that a file is damaged, but not where.
var ErrChecksum = errors.New("the checksum is wrong")

// A Reader reads a file, and leaves its input at the byte after it.
type Reader struct {
	Decoder
	hooks Hooks
	db    int

	lastToken  int64
	frameLimit int64
}

// Unset stands for what a file does not say about a key.
const Unset = -1

// A Key is what comes before a key's name and value.
type Key struct {
	Expiry int64 // in Unix milliseconds, or Unset
	Idle   int64 // in seconds, or Unset
	Token  int64 // a lock's fencing token, or 0
	DB     int
	Freq   int16 // or Unset
	Type   Type
}

// NewReader reads a file's header.
func NewReader(in *bufio.Reader, hooks Hooks) *Reader {
	r := &Reader{Decoder: Decoder{source: &source{in: in, onRead: hooks.Read}}, hooks: hooks}
	header := string(r.take(HeaderSize))
	number, err := strconv.ParseUint(strings.TrimPrefix(strings.TrimPrefix(header, "REDIS"), "VALKEY"), 10, 16)
	switch r.version = Version(number); {
	case err != nil || r.version == 0 || !strings.HasPrefix(header, "REDIS") && !strings.HasPrefix(header, "VALKEY"):
		r.Failf("not an RDB file: it starts with %q", header)
	case !r.version.isKnown() || header != string(AppendHeader(nil, r.version)):
		r.Failf("the format %s is %w", header, ErrUnsupported)
	}
	return r
}

// Next goes to the next key, whose name and value the caller must then read or Frame.
// It reports false after an error, or at the end of a file whose checksum is right.
func (r *Reader) Next(k *Key) bool {
	*k = Key{Expiry: Unset, Idle: Unset, Freq: Unset}
	r.source.spareOnLoan = false
	for hasMeta := false; ; {
		r.Release()
		switch op := Opcode(r.Byte()); {
		case !r.OK():
			return false
		case op < OpKeyMeta && hasMeta:
			r.Failf("key %.200q: metadata from a module is %w", r.String(), ErrUnsupported)
		case op < OpKeyMeta:
			k.DB, k.Type = r.db, Type(op)
			return true
		case op == OpEOF:
			r.finish()
			return false
		case op == OpKeyMeta && r.version.Dialect() == Redis:
			hasMeta = true
			r.skipKeyMeta()
		default:
			r.record(op, k)
		}
	}
}

func (r *Reader) record(op Opcode, k *Key) {
	switch op {
	case OpExpiryMillis:
		k.Expiry = r.Millis()
	case OpExpirySeconds:
		k.Expiry = 1000 * signed(r.take(4))
	case OpIdle:
		k.Idle = int64(min(r.Length(), math.MaxInt64))
	case OpFreq:
		k.Freq = int16(r.Byte())
	case OpSelectDB:
		r.db = int(min(r.Length(), math.MaxInt))
	case OpResizeDB: // a hint: keys, and those with a deadline
		_, _ = r.Length(), r.Length()
	case OpSlotInfo: // the same for a slot
		_, _, _ = r.Length(), r.Length(), r.Length()
	case OpAux:
		if name, value := r.String(), r.String(); r.OK() {
			r.aux(name, value, k)
		}
	case OpFunction:
		if source := r.String(); r.OK() {
			r.Fail(r.hooks.Function(source))
		}
	case OpModuleAux:
		id := ModuleID(r.Length())
		if r.skipModuleFields(); r.OK() {
			r.hooks.ModuleAux(id)
		}
	case OpFunctionPreGA:
		r.Failf("functions from a release candidate of Redis 7.0 are %w", ErrUnsupported)
	case OpSlotImport:
		r.Failf("a file that was saved while Valkey imported slots is %w", ErrUnsupported)
	case OpEOF:
	}
}

func (r *Reader) skipKeyMeta() {
	const classSize = 4
	for range r.Count {
		r.take(classSize)
		r.skipModuleFields()
	}
}

func (r *Reader) finish() {
	const firstWithChecksum = 5
	r.source.consume(&r.Decoder, r.at)
	if r.version < firstWithChecksum {
		return
	}
	computed := r.source.sum
	if stored := Checksum(r.littleEndian(8)); stored != notComputed && stored != computed {
		r.Failf("%w: it is %016x, but the content's is %016x", ErrChecksum, stored, computed)
	}
	if r.OK() {
		r.source.consume(&r.Decoder, r.at)
	}
}
