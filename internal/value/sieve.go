package value

// A Sieve spares whoever fills a packed value a search of it for most new names. Its zero value is empty.
type Sieve [256]uint64

// Add notes a name, and reports false if it is surely new.
func (s *Sieve) Add(env *Env, name []byte) (maybeSeen bool) {
	hash := int(HashOf(env.Seed, name))
	word, bit := &s[hash/64%len(s)], uint64(1)<<(hash%64)
	maybeSeen = *word&bit != 0
	*word |= bit
	return maybeSeen
}
