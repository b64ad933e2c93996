package rdb

import "errors"

// maxFrame bounds a framed key. A longer one is decoded as it streams by.
const maxFrame = 8 << 20

var errUnframed = errors.New("the key is not framed")

// Frame passes over a key's name and value, and lends their bytes, for another
// Decoder, until the next read. That costs little, since it only follows lengths. If the
// key is too long, damaged, a stream or a module's, Frame reads nothing and returns nil.
func (r *Reader) Frame(t Type) []byte {
	start := r.Offset()
	r.source.held = start
	r.skipString()
	r.skipValue(t)
	r.source.held = 0
	from := int(start - r.base)
	if !r.OK() {
		r.at, r.err = from, nil
		return nil
	}
	return r.buf[from:r.at]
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
	default:
		if t == TypeValkeyHashTTL && r.version.Dialect() == Valkey {
			r.skipElements(0, 2, 8)
		} else {
			r.Fail(errUnframed)
		}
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
	if size > maxFrame || r.Offset()-r.source.held > maxFrame {
		r.Fail(errUnframed)
		return
	}
	r.take(int(size))
}
