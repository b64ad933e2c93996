package compare

import (
	"strconv"
)

func setGroup() group {
	return group{
		name:  "set",
		pools: pools{"member": setMember},
		rules: map[string]rule{
			// The order of a small set is defined, but not if it was made from a large one. The recordings check it.
			"smembers":    {agree: orderedIfIntegers, witness: encodingOfKey},
			"sinter":      {agree: unordered(1)},
			"sunion":      {agree: unordered(1)},
			"sdiff":       {agree: unordered(1)},
			"sadd":        {arguments: addedMembers, weight: 60},
			"sscan":       {agree: scanPage(2), witness: allMembers},
			"srandmember": {agree: randomChoice, witness: allMembers, avoid: picksTooMany},
			"spop":        {agree: unordered(1), avoid: popsByChance, weight: 2, pools: pools{"count": edgeInt}},
		},
		readers: []reader{reading("SMEMBERS")},
	}
}

func orderedIfIntegers(x exchange) bool { return x.witness.Text != "intset" && unordered(1)(x) }

func allMembers(request Request) Request { return Request{"SMEMBERS", keyOf(request)} }

func setMember(d *draw) string {
	return mostly(either(between(-3, 12), between(0, 700), among("x", "y", "z", "007")), anyString)(d)
}

// addedMembers often keeps to integers, and now and then adds about as many as an encoding holds.
func addedMembers(d *draw) []string {
	args := []string{oneOf(d, keys()[:4]...)}
	member := oneOf(d, setMember, setMember, between(-3, 12), between(0, 700), mostly(between(0, 700), limitInt))
	count := d.IntN(6)
	if d.percent(8) {
		count = oneOf(d, 64, 128, 512) + d.IntN(5) - 2
	}
	for range count {
		args = append(args, member(d))
	}
	return args
}

// picksTooMany finds a negative count that Redis would try to honour at any cost.
func picksTooMany(request Request) bool {
	if len(request) < 3 {
		return false
	}
	count, err := strconv.ParseInt(request[2], 10, 64)
	return err == nil && -count > 1000
}

// popsByChance finds an SPOP that could leave the two servers with different members.
func popsByChance(request Request) bool {
	if len(request) != 3 {
		return len(request) == 2
	}
	count, err := strconv.Atoi(request[2])
	return err == nil && count > 0 && count < 30_000
}
