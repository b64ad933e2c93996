package rdb

import (
	"encoding/binary"
	"math"

	"github.com/sorrel-db/sorrel/internal/num"
)

// A pack steps through the elements of a listpack, or of the ziplist that came
// before it. It ignores the links for going backwards, which nothing here follows.
type pack struct {
	d       *Decoder
	b       []byte // the elements
	at      int
	ziplist bool
	left    int // by the header's count, or negative if it has none
}

// An element is text, or if that is nil, a number.
type element struct {
	text []byte
	n    int64
}

// A ziplist is its size(4), the offset of its last element(4), its count(2), its elements
// and a last byte. An element is the length of the one before, a tag and content.
const (
	ziplistHeader = 10
	longPrevious  = 0xFE // four bytes follow

	// A lower tag starts the length of a string, as outside a ziplist.
	zipInt16 = 0xC0
	zipInt32 = 0xD0
	zipInt64 = 0xE0
	zipInt24 = 0xF0
	zipZero  = 0xF1 // and so on, up to twelve
	zipInt8  = 0xFE
)

// pack reads a string, and opens it as a listpack or a ziplist.
func (d *Decoder) pack(ziplist bool) pack { return d.openPack(d.String(), ziplist) }

func (d *Decoder) openPack(b []byte, ziplist bool) pack {
	header := listpackHeader
	if ziplist {
		header = ziplistHeader
	}
	if len(b) <= header || int(binary.LittleEndian.Uint32(b)) != len(b) || b[len(b)-1] != packEnd {
		d.Failf("a run of packed elements is not of the size that it states")
		return pack{d: d}
	}
	count := int(binary.LittleEndian.Uint16(b[header-2:]))
	if count == uncounted {
		count = -1
	}
	return pack{d: d, b: b[header : len(b)-1], ziplist: ziplist, left: count}
}

// rest returns how many bytes are left.
func (p *pack) rest() int { return len(p.b) - p.at }

// more reports whether another element follows. At the end it checks the count.
func (p *pack) more() bool {
	if p.rest() == 0 && p.left > 0 {
		p.fail()
	}
	return p.rest() > 0 && p.d.OK()
}

func (p *pack) fail() {
	p.at = len(p.b)
	p.d.Failf("a run of packed elements is malformed")
}

// cut returns the next n bytes, or nil.
func (p *pack) cut(n int) []byte {
	if n > p.rest() {
		p.fail()
		return nil
	}
	p.at += n
	return p.b[p.at-n : p.at]
}

func (p *pack) byte() byte { return byte(unsigned(p.cut(1))) }

func (p *pack) next() element {
	if p.left == 0 || p.rest() == 0 {
		p.fail()
		return element{}
	}
	if p.left--; p.ziplist {
		return p.nextOfZiplist()
	}
	var e element
	start, tag := p.at, p.b[p.at]
	switch p.at++; {
	case tag < tagString6:
		e.n = int64(tag)
	case tag < tagInt13:
		e.text = p.cut(int(tag - tagString6))
	case tag < tagString12:
		e.n = (int64(tag)<<8 | int64(p.byte())) << (64 - 13) >> (64 - 13)
	case tag < tagString32:
		e.text = p.cut(int(tag-tagString12)<<8 | int(p.byte()))
	case tag == tagString32:
		e.text = p.cut(int(unsigned(p.cut(4))))
	case tag < tagInt64:
		e.n = signed(p.cut(2 + int(tag-tagInt16)))
	case tag == tagInt64:
		e.n = signed(p.cut(8))
	default:
		p.fail()
	}
	if p.rest() > 0 && p.b[p.at] == 0 {
		start-- // for a size that just fills its bytes, older servers wrote one more
	}
	if p.at += backLengthSize(p.at - start); p.rest() < 0 {
		p.fail()
	}
	return e
}

func (p *pack) nextOfZiplist() element {
	if p.byte() == longPrevious {
		p.cut(4)
	}
	switch tag := p.byte(); {
	case tag < length14:
		return element{text: p.cut(int(tag))}
	case tag < length32:
		return element{text: p.cut(int(tag-length14)<<8 | int(p.byte()))}
	case tag == length32 && p.rest() >= 4:
		return element{text: p.cut(int(binary.BigEndian.Uint32(p.cut(4))))}
	case tag == zipInt8:
		return element{n: signed(p.cut(1))}
	case tag == zipInt16:
		return element{n: signed(p.cut(2))}
	case tag == zipInt24:
		return element{n: signed(p.cut(3))}
	case tag == zipInt32:
		return element{n: signed(p.cut(4))}
	case tag == zipInt64:
		return element{n: signed(p.cut(8))}
	case tag >= zipZero && tag < zipInt8:
		return element{n: int64(tag - zipZero)}
	}
	p.fail()
	return element{}
}

func (p *pack) text() []byte {
	if b := p.b[p.at:]; len(b) > 0 && p.left != 0 && !p.ziplist {
		if size := int(b[0] - tagString6); size < tagInt13-tagString6 && size+2 <= len(b) && b[size+1] != 0 {
			p.at, p.left = p.at+size+2, p.left-1
			return b[1 : 1+size]
		}
	}
	e := p.next()
	if e.text == nil {
		return p.d.format(e.n)
	}
	return e.text
}

func (p *pack) integer() int64 {
	if b := p.b[p.at:]; len(b) >= 2 && b[0] < tagString6 && b[1] != 0 && p.left != 0 && !p.ziplist {
		p.at, p.left = p.at+2, p.left-1
		return int64(b[0])
	}
	e := p.next()
	if e.text != nil {
		p.fail()
	}
	return e.n
}

func (p *pack) score() float64 {
	e := p.next()
	if e.text == nil {
		return float64(e.n)
	}
	return parseScore(e.text)
}

// parseScore returns NaN for what is no score.
func parseScore(text []byte) float64 {
	if score, ok := num.ParseFloat(text); ok {
		return score
	}
	return math.NaN()
}

// elements yields once for each element or group of them, which the caller reads.
func (p *pack) elements(yield func() bool) {
	for kept := len(p.d.text); p.more() && yield(); {
		p.d.releaseTo(kept)
	}
}
