// Package notify turns what happens to keys into the messages of Redis's keyspace notifications.
//
// A handler names what it did with an [Event], and the keyspace adds those that
// follow from the change. Both go in a transaction's [Log], which owns its bytes,
// so that it can be published once the transaction is in the journal. To publish
// each event as it happens would need no log, but a subscriber could then hear of
// a change that a crash undoes, and a key's creation is known only when its command ends.
package notify

import "strings"

// Flags are the classes of event to publish, and the kinds of channel to publish them on.
type Flags uint32

// letters has a letter for each flag, from the lowest bit up, in the order in which Redis prints them.
const letters = "g$lshzxetdanocKEmSTIV"

const (
	// usualClasses are those that the letter A stands for: all before n.
	usualClasses Flags = 1<<11 - 1
	// impliedClasses are n, o and c, which Redis does not print beside A.
	impliedClasses Flags = 7 << 11

	byKey         Flags = 1 << 14 // K
	byEvent       Flags = 1 << 15 // E
	fieldsByKey   Flags = 1 << 17 // S
	fieldsByEvent Flags = 1 << 18 // T
	byField       Flags = 1 << 19 // I
	fieldsByBoth  Flags = 1 << 20 // V

	keyChannels   = byKey | byEvent
	fieldChannels = fieldsByKey | fieldsByEvent | byField | fieldsByBoth
)

// ParseFlags reads the value of notify-keyspace-events, and reports whether each letter is known.
func ParseFlags(text string) (flags Flags, ok bool) {
	for _, letter := range []byte(text) {
		flag := flagOf(letter)
		if flag == 0 {
			return 0, false
		}
		flags |= flag
	}
	return flags, true
}

func flagOf(letter byte) Flags {
	if bit := strings.IndexByte(letters, letter); bit >= 0 {
		return 1 << bit
	}
	if letter == 'A' {
		return usualClasses
	}
	return 0
}

// String returns the flags as CONFIG GET shows them.
func (f Flags) String() string {
	var text []byte
	if f&usualClasses == usualClasses {
		text, f = append(text, 'A'), f&^(usualClasses|impliedClasses)
	}
	for bit, letter := range []byte(letters) {
		if f&(1<<bit) != 0 {
			text = append(text, letter)
		}
	}
	return string(text)
}

// Publishes reports whether the flags name both a class and a kind of channel.
func (f Flags) Publishes() bool {
	const channels = keyChannels | fieldChannels
	return f&channels != 0 && f&^channels != 0
}

func (f Flags) selects(e Event) bool { return f&flagOf(e[0]) != 0 }
