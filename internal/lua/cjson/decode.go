package cjson

import "github.com/sorrel-db/sorrel/internal/lua"

type decoder struct {
	scanner
}

func (s *settings) decode(m *lua.Machine) int {
	checkOneArg(m)
	text := m.CheckString(1)
	if len(text) >= 2 && (text[0] == 0 || text[1] == 0) {
		m.Raisef("JSON parser does not support UTF-16 or UTF-32")
	}
	d := decoder{scanner{settings: s, m: m, text: text}}
	d.scan()
	d.push(0)
	d.scan()
	d.expect(tokenEnd, "the end")
	return 1
}

func (d *decoder) expect(want token, description string) {
	if d.token != want {
		d.unexpected(description)
	}
}

func (d *decoder) unexpected(description string) {
	found := d.problem
	if d.token != tokenInvalid {
		found = d.token.String()
	}
	d.m.Raisef("Expected %s but found %s at character %d", description, found, d.start+1)
}

// push puts on the stack the value that starts with the token just scanned.
func (d *decoder) push(depth int) {
	switch d.token {
	case tokenString, tokenNumber, tokenBoolean, tokenNull:
		d.m.Push(d.value)
	case tokenObjectBegin:
		d.descend(depth+1, roomPerLevel)
		record := d.m.PushRecord()
		d.fillObject(&record, depth+1)
		record.Finish()
	case tokenArrayBegin:
		d.descend(depth+1, roomPerLevel-1)
		d.pushArray(depth + 1)
	default:
		d.unexpected("value")
	}
}

func (d *decoder) descend(depth, room int) {
	if depth > d.decodeDepth || !d.m.HasRoom(room) {
		d.m.Raisef("Found too many nested data structures (%d) at character %d", depth, d.at)
	}
}

func (d *decoder) fillObject(record *lua.Record, depth int) {
	if d.scanKey(); d.token == tokenObjectEnd {
		return
	}
	for {
		d.expect(tokenString, "object key string")
		d.m.Push(d.value)
		if !d.skipByte(':') {
			d.scan()
			d.expect(tokenColon, "colon")
		}
		d.scan()
		d.push(depth)
		record.Add()
		if !d.continues(tokenObjectEnd, "comma or object end") {
			return
		}
		d.scanKey()
	}
}

func (d *decoder) pushArray(depth int) {
	t := d.m.NewTable(0, 0)
	d.m.Push(t.Value())
	if d.markArrays == on {
		meta := d.m.NewTable(0, 1)
		d.m.RawSet(meta, lua.String(arrayMark), lua.Bool(true))
		meta.SetReadOnly(true)
		d.m.SetMetatable(t, meta)
	}
	if d.scan(); d.token == tokenArrayEnd {
		return
	}
	for i := 1; ; i++ {
		d.push(depth)
		d.m.RawSet(t, lua.Int(i), d.m.Pushed(1)[0])
		d.m.Pop(1)
		if !d.continues(tokenArrayEnd, "comma or array end") {
			return
		}
		d.scan()
	}
}

// continues reads the comma after an entry, or else the token that ends them.
func (d *decoder) continues(end token, description string) bool {
	if d.skipByte(',') {
		return true
	}
	if d.scan(); d.token == end {
		return false
	}
	d.expect(tokenComma, description)
	return true
}
