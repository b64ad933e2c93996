package compare

import (
	"slices"
	"strconv"
	"strings"

	"github.com/sorrel-db/sorrel/internal/resptest"
)

func hashGroup() group {
	grows := pools{"field": either(anyField, between(0, 3000))}
	return group{
		name: "hash",
		pools: pools{
			"field":                  anyField,
			"value":                  fieldValue,
			"unix-time-seconds":      fieldTime(second),
			"unix-time-milliseconds": fieldTime(millisecond),
			"EXAT":                   fieldTime(second),
			"PXAT":                   fieldTime(millisecond),
		},
		rules: map[string]rule{
			"hset":         {weight: 40},
			"hmset":        {pools: grows},
			"hgetall":      {agree: orderedIfPacked(2), witness: encodingOfKey},
			"hkeys":        {agree: orderedIfPacked(1), witness: encodingOfKey},
			"hvals":        {agree: orderedIfPacked(1), witness: encodingOfKey},
			"hscan":        {agree: fieldPage, witness: allFields},
			"hrandfield":   {agree: randomFields, witness: allFields, avoid: picksTooMany},
			"httl":         {agree: timeSpan(second)},
			"hpttl":        {agree: timeSpan(millisecond)},
			"hexpiretime":  {agree: deadline(second)},
			"hpexpiretime": {agree: deadline(millisecond)},
		},
		readers: []reader{
			reading("HGETALL"),
			reading("HPEXPIRETIME", slices.Concat([]string{"FIELDS", strconv.Itoa(len(usualFields()))}, usualFields())...),
		},
	}
}

func usualFields() []string {
	return []string{"f", "g", "h", "name", "", "7", "42", "042", "\x00\xff", "FIELDS"}
}

// anyField and fieldValue are seldom long enough to make a hash large, so that small ones last.
func anyField(d *draw) string { return seldomLong(d, oneOf(d, usualFields()...)) }

func fieldValue(d *draw) string {
	text := anyString(d)
	return seldomLong(d, text[:min(len(text), 64)])
}

func seldomLong(d *draw, usual string) string {
	if d.IntN(600) == 0 {
		return patterned(d, oneOf(d, 64, 64, 255, 4096))
	}
	return usual
}

// fieldTime is like anyTime, within the narrower range of a field's deadline.
func fieldTime(u unit) pool {
	far := among("4102444800", "4102444801", "4102444802", "70368744177", "70368744178")
	if u == millisecond {
		far = among("4102444800000", "4102444800001", "4102444801000", "70368744177663", "70368744177664")
	}
	return mostly(far, either(anyTime, among("0", "1")))
}

func encodingOfKey(request Request) Request { return Request{"OBJECT", "ENCODING", keyOf(request)} }
func allFields(request Request) Request     { return Request{"HGETALL", keyOf(request)} }

// orderedIfPacked lets only a table's elements come in any order.
func orderedIfPacked(size int) agreement {
	return func(x exchange) bool { return x.witness.Text == "hashtable" && unordered(size)(x) }
}

// fieldPage is scanPage for pages that pair each name with its value, unless asked not to.
func fieldPage(x exchange) bool {
	withValues := true
	for i := 3; i < len(x.request); i += 2 {
		if strings.EqualFold(x.request[i], "NOVALUES") {
			withValues = false
			i--
		}
	}
	if !scanPage(2)(x) {
		return false
	}
	_, ok := fieldsOf(x.witness, x.got.Elems[1].Elems, withValues)
	return ok
}

// randomFields allows any fields with their own values, but no repeat unless the count is negative.
func randomFields(x exchange) bool {
	if !randomChoice(x) {
		return false
	}
	var flat []resptest.Reply
	for _, elem := range x.got.Elems {
		if elem.Kind == resptest.Array {
			flat = append(flat, elem.Elems...)
		} else {
			flat = append(flat, elem)
		}
	}
	if len(x.request) == 2 {
		flat = append(flat, x.got)
	}
	names, ok := fieldsOf(x.witness, flat, len(x.request) == 4)
	slices.Sort(names)
	return ok && (len(x.request) > 2 && strings.HasPrefix(x.request[2], "-") || len(slices.Compact(names)) == len(names))
}

// fieldsOf returns the names in a flat list, and reports whether a hash has them all, with the values listed.
func fieldsOf(hash resptest.Reply, list []resptest.Reply, withValues bool) (names []string, ok bool) {
	values, step := map[string]string{}, 1
	for pair := range slices.Chunk(hash.Elems, 2) {
		values[pair[0].Text] = pair[1].Text
	}
	if withValues {
		step = 2
	}
	for field := range slices.Chunk(list, step) {
		text, found := values[field[0].Text]
		if !found || len(field) != step || withValues && field[1].Text != text {
			return nil, false
		}
		names = append(names, field[0].Text)
	}
	return names, true
}
