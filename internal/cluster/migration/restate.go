package migration

import (
	"bufio"
	"bytes"
	"cmp"
	"strconv"

	"github.com/sorrel-db/sorrel/internal/clock"
	"github.com/sorrel-db/sorrel/internal/keyspace"
	"github.com/sorrel-db/sorrel/internal/persist/aof"
	"github.com/sorrel-db/sorrel/internal/rdb"
	"github.com/sorrel-db/sorrel/internal/value"
	"github.com/sorrel-db/sorrel/internal/value/bloom"
)

// The most that one command carries of a collection that is restored whole, and of a string or a filter.
const maxRestored, pieceSize = 16 << 10, 64 << 10

// A maker makes the keys of a snapshot. Its arguments are only lent.
type maker interface {
	Apply([]aof.Command) error
	// FillSlot is a transaction of [keyspace.Tx.FillSlot].
	FillSlot([]keyspace.Key, []keyspace.Filling) error
}

// A restater turns the keys of a snapshot that Sorrel has written into runs of strings, and commands that make the rest.
type restater struct {
	batch
	run     stringRun
	fill    func([]keyspace.Key, []keyspace.Filling) error
	ks      *keyspace.Keyspace
	in      *rdb.Reader
	framed  rdb.Decoder
	stash   stash
	payload []byte
}

// restate reads a snapshot, and leaves in at the byte after it. The keys must not exist.
func restate(in *bufio.Reader, ks *keyspace.Keyspace, to maker) error {
	r := restater{batch: batch{apply: to.Apply}, fill: to.FillSlot, ks: ks, stash: newStash(ks.Heap())}
	defer r.stash.close()
	r.in = rdb.NewReader(in, rdb.Hooks{
		Aux:       func(_, _ []byte) error { return nil },
		ModuleAux: func(rdb.ModuleID) {},
		Read:      func(int64) error { return r.err },
		Function: func(source []byte) error {
			r.begin("FUNCTION", []byte("LOAD")).word("REPLACE").arg(source).end()
			return nil
		},
	})
	var key rdb.Key
	for r.err == nil && r.in.Next(&key) {
		if key.Type == rdb.TypeString && key.Freq == rdb.Unset {
			r.string(&key, r.in.String())
		} else if framed := r.in.FrameUpTo(key.Type, maxRestored); framed != nil {
			r.small(&key, framed)
		} else {
			r.end()
			r.large(&key, bytes.Clone(r.in.String()))
		}
	}
	if r.in.OK() {
		r.storeRun()
		r.flush()
	}
	return cmp.Or(r.err, r.in.Err())
}

func (r *restater) small(key *rdb.Key, framed []byte) {
	d := &r.framed
	d.Reset(framed, r.in.Version(), 0)
	name := d.String()
	r.payload = append(append(r.payload[:0], byte(key.Type)), framed[d.Offset():]...)
	r.restore(name, max(key.Expiry, 0))
	if key.Freq != rdb.Unset {
		r.word("FREQ").int(int64(key.Freq))
	} else if key.Idle != rdb.Unset {
		r.word("IDLETIME").int(key.Idle)
	}
	r.in.Fail(d.Err())
	r.token(key, name)
}

// restore completes the payload.
func (r *restater) restore(name []byte, expiry int64) {
	r.payload = rdb.AppendFooter(r.payload, r.in.Version())
	r.begin("RESTORE", name).int(expiry).arg(r.payload).word("ABSTTL")
}

func (r *restater) token(key *rdb.Key, name []byte) {
	if key.Token != 0 {
		r.storeRun() // the key may be in it
		channel, message := keyspace.TokenNote(name, keyspace.Token(key.Token))
		r.begin("PUBLISH", channel).arg(message)
	}
}

func (r *restater) large(key *rdb.Key, name []byte) {
	switch d, t := r.in, key.Type; t {
	case rdb.TypeString:
		r.string(key, name)
		return
	case rdb.TypeListQuicklist2:
		d.List(t, func(element []byte) { r.extend("RPUSH", name).arg(element) })
	case rdb.TypeSet, rdb.TypeSetIntset, rdb.TypeSetListpack:
		d.Set(t, func(member []byte) { r.extend("SADD", name).arg(member) })
	case rdb.TypeZSet2, rdb.TypeZSetListpack:
		d.SortedSet(t, func(member []byte, score float64) {
			r.extend("ZADD", name)
			r.take(strconv.AppendFloat(r.bytes, score, 'g', -1, 64)).arg(member)
		})
	case rdb.TypeHash, rdb.TypeHashListpack, rdb.TypeHashTTL, rdb.TypeHashListpackTTL:
		d.Hash(t, func(field, text []byte, deadline int64) {
			if deadline == 0 {
				r.extend("HSET", name).arg(field).arg(text)
			} else {
				r.begin("HSETEX", name).word("PXAT").int(deadline).word("FIELDS").int(1).arg(field).arg(text).end()
			}
		})
	case rdb.TypeStream2, rdb.TypeStream3, rdb.TypeStream4, rdb.TypeStream5:
		(&streamRestater{restater: r, format: t, name: name}).restate()
	case rdb.TypeModule:
		r.filter(name)
	default:
		d.Failf("the type numbered %d is %w", t, rdb.ErrUnsupported)
	}
	r.expire(key, name)
}

func (r *restater) expire(key *rdb.Key, name []byte) {
	if key.Expiry != rdb.Unset {
		r.begin("PEXPIREAT", name).int(key.Expiry)
	}
}

// string sets the last byte first, since a string that grew piece by piece would be copied again and again.
func (r *restater) string(key *rdb.Key, name []byte) {
	r.in.StringInPieces(pieceSize, func(piece []byte, at, length int) {
		switch {
		case len(piece) == length:
			r.set(name, piece, expiryOf(key))
		default:
			if at == 0 {
				r.begin("SETRANGE", name).int(int64(length - 1)).word("\x00")
				r.expire(key, name)
			}
			r.begin("SETRANGE", name).int(int64(at)).arg(piece)
		}
	})
	r.token(key, name)
}

func expiryOf(key *rdb.Key) keyspace.Expiry {
	if key.Expiry == rdb.Unset {
		return keyspace.NoExpiry
	}
	return keyspace.ExpireAt(clock.Time(key.Expiry))
}

// filter keeps the bits that are set until it has read all of the header, which BF.LOADCHUNK needs first.
func (r *restater) filter(name []byte) {
	d := r.in
	if id := rdb.ModuleID(d.Length()); id.Name() != value.Bloom.String() {
		d.Failf("the type %s is %w", id.Name(), rdb.ErrUnsupported)
	}
	_, layers := d.ModuleUint(), d.ModuleUint()
	filler, err := bloom.NewFiller(nil, d.ModuleUint(), d.ModuleUint())
	var header []byte
	end := 0
	for d.Fail(err); layers > 0 && d.OK(); layers-- {
		start, layer := end, bloom.SavedLayer{
			Capacity: d.ModuleUint(), ErrorRate: d.ModuleDouble(), Hashes: d.ModuleUint(), BitsPerItem: d.ModuleDouble(),
			Bits: d.ModuleUint(), Log2Bits: d.ModuleUint(),
		}
		d.ModuleStringInPieces(pieceSize, func(piece []byte, _, _ int) {
			if end += len(piece); bytes.Count(piece, []byte{0}) < len(piece) {
				r.stash.put(piece, end)
			}
		})
		header = filler.Describe(&layer, end-start, d.ModuleUint())
	}
	d.ModuleEnd()
	r.begin("BF.LOADCHUNK", name).int(1).arg(header)
	for piece, end := range r.stash.take {
		r.begin("BF.LOADCHUNK", name).int(int64(end + 1)).arg(piece)
	}
}
