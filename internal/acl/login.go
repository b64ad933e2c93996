package acl

import "crypto/sha256"

// A Login is a user, with the hash of the password that was given. It is for
// those who, unlike a connection, must be shut out once that password is no longer good.
type Login struct {
	user     *User
	password digest
}

// NewLogin returns the login of a user who has given a password.
func NewLogin(user *User, password []byte) Login { return Login{user, sha256.Sum256(password)} }

// User returns who has logged in.
func (l Login) User() *User { return l.user }

// IsValid reports whether the same name and password would still be accepted, as the same user.
func (l Login) IsValid() bool { return l.user.Rules().accepts(l.password) }
