package rdb

import (
	"errors"
	"math"
)

// maxFrame bounds a framed key. A longer one is decoded as it streams by.
const maxFrame = 8 << 20

var errUnframed = errors.New("the key is not framed")

// Frame passes over a key's name and value, and lends their bytes, for another
// Decoder, until the next read. That costs little, since it only follows lengths. If the
// key is too long, damaged or a module's, Frame reads nothing and returns nil.
func (r *Reader) Frame(t Type) []byte { return r.FrameUpTo(t, maxFrame) }

// FrameUpTo is Frame for keys of up to about so many bytes.
func (r *Reader) FrameUpTo(t Type, limit int64) []byte {
	return r.tryCapture(limit, func() {
		r.skipString()
		r.skipValue(t)
	})
}

// tryCapture is capture, but reads nothing if it fails.
func (r *Reader) tryCapture(limit int64, skip func()) []byte {
	if !r.OK() {
		return nil
	}
	start := r.Offset()
	framed := r.capture(limit, skip)
	if !r.OK() {
		r.at, r.err = int(start-r.base), nil
	}
	return framed
}

// capture returns the bytes that skip passes over, unless that fails.
func (r *Reader) capture(limit int64, skip func()) []byte {
	start := r.Offset()
	r.source.held, r.frameLimit = start, limit
	skip()
	if r.source.held = 0; !r.OK() {
		return nil
	}
	return r.buf[start-r.base : r.at]
}

// FrameStreamNode passes over what [Decoder.StreamNode] reads, and lends its bytes until the next read.
func (r *Reader) FrameStreamNode() []byte {
	return r.capture(math.MaxInt64, func() {
		r.skipString()
		r.skipString()
	})
}

// FrameStreamGroup is FrameUpTo for one of a stream's groups.
func (r *Reader) FrameStreamGroup(t Type, limit int64) []byte {
	return r.tryCapture(limit, func() { r.skipStreamGroup(t) })
}

// FrameStreamMessages is FrameUpTo for what follows the groups from TypeStream4 on: a memory of idempotent adds.
func (r *Reader) FrameStreamMessages(limit int64) []byte {
	return r.tryCapture(limit, r.skipStreamMessages)
}

func (r *Reader) skipValue(t Type) {
	switch t {
	case TypeString, TypeHashZipmap, TypeListZiplist, TypeSetIntset, TypeZSetZiplist, TypeHashZiplist,
		TypeHashListpack, TypeZSetListpack, TypeSetListpack:
		r.skipString()
	case TypeHashListpackTTL:
		r.Millis()
		r.skipString()
	case TypeList, TypeSet, TypeListQuicklist:
		r.skipElements(0, 1, 0)
	case TypeListQuicklist2:
		r.skipElements(1, 1, 0)
	case TypeZSet2:
		r.skipElements(0, 1, 8)
	case TypeHash:
		r.skipElements(0, 2, 0)
	case TypeHashTTL:
		r.Millis()
		r.skipElements(1, 2, 0)
	case TypeStream2, TypeStream3:
		r.skipStream(t)
	default:
		switch dialect := r.version.Dialect(); {
		case t == TypeValkeyHashTTL && dialect == Valkey:
			r.skipElements(0, 2, 8)
		case (t == TypeStream4 || t == TypeStream5) && dialect == Redis:
			r.skipStream(t)
		default:
			r.Fail(errUnframed)
		}
	}
}

// skipStream is for a type from TypeStream2 on.
func (r *Reader) skipStream(t Type) {
	r.skipElements(0, 2, 0)
	r.skipLengths(8) // its length, three IDs, and how many entries were ever added
	for range r.Count {
		r.skipStreamGroup(t)
	}
	if t >= TypeStream4 {
		r.skipStreamMessages()
	}
}

func (r *Reader) skipStreamGroup(t Type) {
	const timeSize = 8
	r.skipString()
	r.skipLengths(3)
	for range r.Count { // pending entries
		r.take(streamIDSize + timeSize)
		r.skipLengths(1)
	}
	for range r.Count { // consumers
		r.skipString()
		if r.take(timeSize); t >= TypeStream3 {
			r.take(timeSize)
		}
		r.skipElements(0, 0, streamIDSize)
	}
	if t >= TypeStream5 {
		r.skipElements(0, 0, streamIDSize)
	}
}

func (r *Reader) skipStreamMessages() {
	r.skipLengths(2)
	for range r.Count { // producers
		r.skipString()
		for range r.Count {
			r.skipString()
			r.skipLengths(2)
		}
	}
	r.skipLengths(2)
}

func (r *Reader) skipLengths(n int) {
	for range n {
		r.Length()
	}
	if r.Offset()-r.source.held > r.frameLimit {
		r.Fail(errUnframed)
	}
}

// skipElements passes over a count of elements, each of which is so many lengths, then strings, then bytes.
func (r *Reader) skipElements(lengths, strings, bytes int) {
	for range r.Count {
		for range lengths {
			r.Length()
		}
		for range strings {
			r.skipString()
		}
		r.take(bytes)
	}
}

func (r *Reader) skipString() {
	var size uint64
	switch first := r.Byte(); first {
	case formInt8, formInt16, formInt32:
		size = 1 << (first - formInt8)
	case formLZF:
		size, _ = r.Length(), r.Length()
	default:
		size = r.lengthFrom(first)
	}
	if size > uint64(r.frameLimit) || r.Offset()-r.source.held > r.frameLimit {
		r.Fail(errUnframed)
		return
	}
	r.take(int(size))
}
