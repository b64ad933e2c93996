package acl

import (
	"crypto/sha256"
	"maps"
	"slices"
	"sync"
	"sync/atomic"
)

// DefaultName is the name of the user that a new connection has.
const DefaultName = "default"

// A User is what connections log in as. It is safe for concurrent use.
type User struct {
	name                  string
	rules                 atomic.Pointer[Rules]
	unrestricted, deleted atomic.Bool
}

// Name returns the user's name.
func (u *User) Name() string { return u.name }

// Rules returns the latest rules. Those of a deleted user allow nothing.
func (u *User) Rules() *Rules { return u.rules.Load() }

// IsUnrestricted reports whether every request is allowed, so that none need be checked.
func (u *User) IsUnrestricted() bool { return u.unrestricted.Load() }

// IsDeleted reports whether the user is gone. A new one of the same name is another User.
func (u *User) IsDeleted() bool { return u.deleted.Load() }

// AppendLine appends the user's line in ACL LIST and in the ACL file.
func (u *User) AppendLine(text []byte) []byte {
	return u.Rules().appendTo(append(append(append(text, "user "...), u.name...), ' '))
}

// String returns that line.
func (u *User) String() string { return string(u.AppendLine(nil)) }

func (u *User) set(r *Rules) {
	u.rules.Store(r)
	u.unrestricted.Store(r.selectors[0].allowsEverything())
}

// Settings are what the server's configuration says about users.
type Settings struct {
	// Password is the default user's, unless a definition of that user says otherwise. It is empty for none.
	Password string
	// AllChannels gives new users and selectors every channel.
	AllChannels bool
}

// Users are all of a server's users. They are safe for concurrent use.
type Users struct {
	fallback *User
	nothing  *Rules   // those of a deleted user
	byName   sync.Map // logging in never waits for an edit
	// listed is the last answer of All, or nil if a user has come or gone since.
	listed atomic.Pointer[[]*User]

	editing  sync.Mutex
	catalog  *Catalog
	settings Settings
	blank    *Rules // those of a new user, which depend on the settings
}

// NewUsers returns the default user alone, who may do everything.
func NewUsers(catalog *Catalog, settings Settings) *Users {
	us := &Users{catalog: catalog, settings: settings, nothing: dialect{catalog: catalog}.newRules()}
	us.blank = us.dialect().newRules()
	us.put(DefaultName, us.defaultRules())
	us.fallback = us.Find(DefaultName)
	return us
}

func (us *Users) dialect() dialect { return dialect{us.catalog, us.settings.AllChannels} }

func (us *Users) defaultRules() *Rules {
	rules, _ := us.dialect().edit(us.blank, []string{"on", "~*", "&*", "+@all"}) // they are well formed
	return us.withPassword(rules)
}

func (us *Users) withPassword(old *Rules) *Rules {
	rules := *old
	rules.passwords = nil
	if rules.noPassword = us.settings.Password == ""; !rules.noPassword {
		rules.passwords = []digest{sha256.Sum256([]byte(us.settings.Password))}
	}
	return &rules
}

// Configure takes new settings. A password that has changed replaces all of the default user's.
func (us *Users) Configure(settings Settings) {
	us.editing.Lock()
	defer us.editing.Unlock()
	old := us.settings
	us.settings = settings
	us.blank = us.dialect().newRules()
	if settings.Password != old.Password {
		us.fallback.set(us.withPassword(us.fallback.Rules()))
	}
}

// Default returns the default user, who is never deleted.
func (us *Users) Default() *User { return us.fallback }

// AreOpen reports whether a connection is the default user without logging in.
func (us *Users) AreOpen() bool {
	rules := us.fallback.Rules()
	return rules.enabled && rules.noPassword
}

// Find returns the user with a name, or nil.
func (us *Users) Find(name string) *User {
	found, _ := us.byName.Load(name)
	user, _ := found.(*User)
	return user
}

// All returns the users in order of name, which the caller must not change.
// If it has to list them anew, which may mean waiting for an edit, it first calls leave.
func (us *Users) All(leave func()) []*User {
	if listed := us.listed.Load(); listed != nil {
		return *listed
	}
	leave()
	us.editing.Lock()
	defer us.editing.Unlock()
	all := us.all()
	us.listed.Store(&all)
	return all
}

func (us *Users) all() []*User {
	byName := map[string]*User{}
	for name, user := range us.byName.Range {
		byName[name.(string)] = user.(*User)
	}
	users := make([]*User, 0, len(byName))
	for _, name := range slices.Sorted(maps.Keys(byName)) {
		users = append(users, byName[name])
	}
	return users
}

// Authenticate returns the user that a name and a password stand for, or nil.
func (us *Users) Authenticate(name string, password []byte) *User {
	hashed := sha256.Sum256(password) // first, so that the time does not tell which names exist
	if user := us.Find(name); user != nil && user.Rules().accepts(hashed) {
		return user
	}
	return nil
}

// Set applies all of the rules to a user, whom it creates if need be, or changes nothing.
// Its error may quote a password, and must not be logged.
func (us *Users) Set(w Worker, name string, words []string) error {
	if !isOneWord(name) {
		return errBadName
	}
	us.beginEdit(w)
	defer us.editing.Unlock()
	old := us.blank
	if user := us.Find(name); user != nil {
		old = user.Rules()
	}
	w.Spend(editCost(old, words))
	rules, err := us.dialect().edit(old, words)
	if err != nil {
		return err
	}
	us.put(name, rules)
	return nil
}

func (us *Users) put(name string, rules *Rules) {
	if user := us.Find(name); user != nil {
		user.set(rules)
		return
	}
	user := &User{name: name}
	user.set(rules)
	us.listed.Store(nil)
	us.byName.Store(name, user)
}

// Delete removes users, and returns how many there were.
func (us *Users) Delete(w Worker, names []string) (int, error) {
	if slices.Contains(names, DefaultName) {
		return 0, errDeleteDefault
	}
	w.Spend(len(names) * deleteCost)
	us.beginEdit(w)
	defer us.editing.Unlock()
	deleted := 0
	for _, name := range names {
		if user := us.Find(name); user != nil {
			us.remove(user)
			deleted++
		}
	}
	return deleted, nil
}

func (us *Users) remove(user *User) {
	us.listed.Store(nil)
	us.byName.Delete(user.name)
	user.deleted.Store(true)
	user.set(us.nothing)
}
