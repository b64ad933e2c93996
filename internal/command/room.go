package command

// Room returns an empty slice with room for n items, such as those that a handler parses from its
// arguments. It is inlined, so unless they are very many, or the slice escapes, it is on the caller's stack.
func Room[T any](n int) []T {
	const few, many = 16, 256 // two sizes, since the room must be cleared
	switch {
	case n <= few:
		return make([]T, 0, few)
	case n <= many:
		return make([]T, 0, many)
	}
	return make([]T, 0, n)
}
