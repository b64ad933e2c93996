package compare

func transactionsGroup() group {
	return group{
		name: "transactions",
		rules: map[string]rule{
			"multi": {weight: 60, sequel: restOfTransaction},
			"watch": {weight: 20},
		},
	}
}

// restOfTransaction queues only commands whose replies must match to the byte, since no rule sees them inside EXEC's.
func restOfTransaction(d *draw) []Request {
	var requests []Request
	for range d.IntN(8) {
		if s := oneOf(d, d.deck...); len(s.spec.Keys) > 0 && s.agree == nil && s.prelude == nil && !s.opensBatch {
			requests = append(requests, d.allowedRequest(s))
		}
	}
	return append(requests, Request{oneOf(d, "EXEC", "EXEC", "EXEC", "DISCARD")})
}
