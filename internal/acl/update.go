package acl

import "strings"

// Update is given the words of definitions, and returns what each should be to define its user as it is
// now: the same words if they still do, and nil if the user is gone. Those of the other users follow.
func (us *Users) Update(definitions [][]string) [][]string {
	us.editing.Lock()
	defer us.editing.Unlock()
	wordsOf := func(user *User) []string { return strings.Split(user.String(), " ")[1:] }
	updated, defined := make([][]string, len(definitions)), map[string]*Rules{}
	for i, words := range definitions {
		user := us.Find(words[0])
		if user == nil || defined[user.name] != nil {
			continue
		}
		if updated[i] = words; us.define(defined, words) != nil || defined[user.name].String() != user.Rules().String() {
			updated[i], defined[user.name] = wordsOf(user), user.Rules()
		}
	}
	// A needless line for the default user would override whatever requirepass is later edited to say.
	if us.fallback.Rules().String() == us.defaultRules().String() {
		defined[DefaultName] = us.fallback.Rules()
	}
	for _, user := range us.all() {
		if defined[user.name] == nil {
			updated = append(updated, wordsOf(user))
		}
	}
	return updated
}
