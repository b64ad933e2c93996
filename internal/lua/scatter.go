package lua

// scatter is the part of a table that holds the keys outside its array: a hash
// table whose chains are doubly linked lists through its own nodes.
//
// pairs visits the nodes in order, so where each key lands is behaviour that has
// to be Redis's. The rules are these:
//
//   - A key takes its home node if that has no value.
//   - Otherwise the highest node that has never had a key is the spare. If the
//     home's occupant is at home too, the new key takes the spare, and comes
//     second in the chain. If not, the occupant moves there and gives way.
//   - Removal leaves the key where it is, which also lets a traversal go on.
//
// As the hash cannot be seeded, a script can choose keys that collide. So adding
// a key never walks a chain, and a lookup is charged for all that it walks.
type scatter struct {
	nodes   []node // none, or a power of two
	steps   *int   // the machine's, to charge
	visited int32  // the node that next gave last, probably
	spares  int32  // every node from here up has had a key
}

type node struct {
	key, value     Value
	previous, next link
}

// link is the index of a node plus one, or 0 for none.
type link int32

const absent = -1

func linkTo(index int) link { return link(index + 1) }

// index returns absent for no link.
func (l link) index() int { return int(l) - 1 }

// reset makes empty nodes the whole of s.
func (s *scatter) reset(nodes []node) { s.nodes, s.spares = nodes, int32(len(nodes)) }

// home returns the node at which the chain for a key starts; a string must be
// hashed. Strings and booleans are reduced by the number of nodes, and all else by one fewer.
func (s *scatter) home(key Value) int {
	mask := uint32(len(s.nodes) - 1)
	switch kind := key.Kind(); {
	case kind == KindString:
		return int(key.hash() & mask)
	case kind == KindBool:
		return flag(key.Truthy()) & int(mask)
	case kind != KindNumber:
		return int((uint32(uintptr(key.p)) + uint32(key.n)) % max(mask, 1))
	case key.float() == 0: // of either sign
		return 0
	}
	return int((uint32(key.n) + uint32(key.n>>32)) % max(mask, 1))
}

// find returns the index of the node for a key, or absent.
func (s *scatter) find(key Value) int {
	if len(s.nodes) == 0 || key.IsNil() {
		return absent
	}
	if key.isNumber() {
		return s.findNumber(key)
	}
	i, cost := s.home(key.asKey()), 1+len(key.Bytes())/bytesPerStep
	for ; i != absent && !RawEqual(key, s.nodes[i].key); i = s.nodes[i].next.index() {
		*s.steps -= cost
	}
	return i
}

func (s *scatter) findNumber(key Value) int {
	i := s.home(key)
	for ; i != absent; i = s.nodes[i].next.index() {
		if other := s.nodes[i].key; other.isNumber() && other.float() == key.float() {
			break
		}
		*s.steps--
	}
	return i
}

// fieldSlot returns the place of a hashed string key, or nil. It is find, made
// quick for the commonest keys.
func (s *scatter) fieldSlot(key Value) *Value {
	if len(s.nodes) == 0 {
		return nil
	}
	for i := int(key.hash()) & (len(s.nodes) - 1); i != absent; *s.steps-- {
		n := &s.nodes[i]
		if n.key.n == key.n && (n.key.p == key.p || s.sameText(n.key, key)) {
			return &n.value
		}
		i = n.next.index()
	}
	return nil
}

// sameText compares a string with a key that has the bits of its length and hash.
func (s *scatter) sameText(key, text Value) bool {
	*s.steps -= len(text.str()) / bytesPerStep
	return !key.isNumber() && key.str() == text.str()
}

// add returns the place for the value of a new key, hashed if a string, or nil if there is no room.
func (s *scatter) add(key Value) *Value {
	if len(s.nodes) == 0 {
		return nil
	}
	at := int(key.hash()) & (len(s.nodes) - 1)
	if !key.isString() {
		at = s.home(key)
	}
	n := &s.nodes[at]
	if !n.value.IsNil() {
		spare := s.takeSpare()
		if spare == absent {
			return nil
		}
		if moved := &s.nodes[spare]; s.home(n.key) == at {
			s.splice(spare, linkTo(at), n.next)
			n = moved
		} else {
			moved.key, moved.value = n.key, n.value
			s.splice(spare, n.previous, n.next)
			n.value, n.previous, n.next = Value{}, 0, 0
		}
	}
	n.key = key
	return &n.value
}

func (s *scatter) takeSpare() int {
	for s.spares > 0 {
		if s.spares--; s.nodes[s.spares].key.IsNil() {
			return int(s.spares)
		}
	}
	return absent
}

// splice puts a node between two others of a chain; the second may be none.
func (s *scatter) splice(at int, previous, next link) {
	s.nodes[at].previous, s.nodes[at].next = previous, next
	s.nodes[previous.index()].next = linkTo(at)
	if next.index() != absent {
		s.nodes[next.index()].previous = linkTo(at)
	}
}
