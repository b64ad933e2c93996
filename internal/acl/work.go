package acl

// A Worker is who edits the users. It may be on an event loop, which must not be held up.
type Worker interface {
	// Spend announces work, in about nanoseconds.
	Spend(cost int)
	// StepAside announces a wait.
	StepAside()
}

// deleteCost is that of removing a user.
const deleteCost = 512

// editCost bounds the work of an edit, from the length of the rules before it and of its own.
// Each rule about commands or passwords is compared with those before it.
func editCost(old *Rules, words []string) int {
	const perByte, saturated = 64, 1 << 20
	length := old.Length() + len(words)
	for _, word := range words {
		length += len(word)
	}
	length = min(length, saturated)
	return length*perByte + length*length/4
}

// beginEdit takes the lock on editing. Its holder may be writing a file, or compiling very many rules.
func (us *Users) beginEdit(w Worker) {
	if !us.editing.TryLock() {
		w.StepAside()
		us.editing.Lock()
	}
}
