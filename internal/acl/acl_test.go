package acl

import (
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/sorrel-db/sorrel/internal/clock"
)

func newTestUsers(settings Settings) *Users {
	return NewUsers(NewCatalog([]Command{
		{"get", []string{"read"}}, {"select", nil}, {"config", []string{"slow"}}, {"config|get", []string{"admin"}}, {"config|set", nil},
	}, []string{"read", "slow", "admin", "empty"}, func(name string) bool { return strings.HasPrefix(name, "json.") }), settings)
}

func saved(t *testing.T, us *Users) (text string) {
	t.Helper()
	require.NoError(t, us.Save(func(all string) error { text = all; return nil }))
	return text
}

func loadText(us *Users, text string) error {
	definitions, err := parseFile("f", text)
	if err != nil {
		return err
	}
	return us.Define(definitions)
}

// requireRoundTrip checks that what is saved loads as the same users, whatever the settings are then.
func requireRoundTrip(t *testing.T, us *Users) {
	t.Helper()
	text, again := saved(t, us), newTestUsers(Settings{AllChannels: true, Password: "other"})
	require.NoError(t, loadText(again, text))
	require.Equal(t, text, saved(t, again))
	for _, user := range us.All(func() {}) {
		for i, s := range again.Find(user.name).Rules().selectors {
			require.Equal(t, user.Rules().selectors[i].commands.allowed, s.commands.allowed)
		}
	}
}

func FuzzRules(f *testing.F) {
	f.Add("app", "on\n>pw\n%R~a*\n%W~a*\n&c\n+@slow\n-config|set\n+select|0\n(+get\n~b)")
	f.Add("", "%R~*\n%W~*\n~z\n~\n&\n()")
	f.Add("a", "(~a))")
	f.Add("a", "(\"~a'b\")")
	f.Add("a", "+get|a b")
	f.Add("a", "+json.get\n-json.set\n-json.a b")
	f.Fuzz(func(t *testing.T, name, rules string) {
		us := newTestUsers(Settings{})
		before := saved(t, us)
		if us.Set(new(worker), name, strings.Split(rules, "\n")) != nil {
			require.Equal(t, before, saved(t, us))
		}
		requireRoundTrip(t, us)
	})
}

func FuzzFile(f *testing.F) {
	f.Add("user a on >pw (+get ~a)\r\n# note\n\nuser default off\n")
	f.Add("user a (\nuser a\nusers\nuser")
	f.Fuzz(func(t *testing.T, text string) {
		us := newTestUsers(Settings{})
		before := saved(t, us)
		if loadText(us, text) != nil {
			require.Equal(t, before, saved(t, us))
		}
		requireRoundTrip(t, us)
	})
}

func TestFileReadsAsPeopleSaveIt(t *testing.T) {
	clean, us := newTestUsers(Settings{}), newTestUsers(Settings{})
	require.NoError(t, loadText(clean, "user a on >pw ~k +get\nuser b\n"))
	require.NoError(t, loadText(us, "\ufeffUSER  a\tON >pw ~k  +GET \r\n\r\n  # a note\r\nuser b"))
	require.Equal(t, saved(t, clean), saved(t, us))
	require.ErrorContains(t, loadText(us, "\xff\xfeu\x00s\x00"), "f:1: the line holds a NUL")
}

func TestFileErrorsNameLinesAndNoPassword(t *testing.T) {
	err := loadText(newTestUsers(Settings{}), "user a +nosuch\nuser b <hunter2\nuser c (>hunter2\nhunter2\nuser a\nuser d on hunter2\nuser e (+no >hunter2)")
	require.EqualError(t, err, "f:1: Error in applying operation '+nosuch': Unknown command or category name in ACL. "+
		"f:2: The password you are trying to remove from the user does not exist. f:3: Unmatched parenthesis in selector definition. "+
		"f:4: should start with user keyword followed by the username. f:5: Duplicate user 'a' found. f:6: Syntax error in word 2 after the user's name. "+
		"f:7: Unknown command or category name in ACL.")
}

func TestAFileWithoutTheDefaultUserKeepsItsPassword(t *testing.T) {
	us := newTestUsers(Settings{Password: "secret"})
	require.NoError(t, loadText(us, "user a on"))
	require.Nil(t, us.Authenticate(DefaultName, []byte("guess")))
	require.Same(t, us.Default(), us.Authenticate(DefaultName, []byte("secret")))
}

func TestListsAreBounded(t *testing.T) {
	us := newTestUsers(Settings{})
	require.NoError(t, us.Set(new(worker), "a", strings.Fields(strings.Repeat("() ", maxListed))))
	require.ErrorContains(t, us.Set(new(worker), "a", []string{"()"}), "at most 1024")
}

func TestLogGroupsOnlyRecentIncidents(t *testing.T) {
	var log Log
	incident := Incident{Reason: DeniedKey, Object: strings.Repeat("k", 2*MaxLogged)}
	for _, at := range []time.Duration{0, time.Minute, 2*time.Minute + time.Millisecond} {
		log.Add(incident, "client", clock.Time(at.Milliseconds()), 10)
	}
	entries := log.Latest(10)
	require.Len(t, entries, 2)
	require.Equal(t, []int64{1, 2}, []int64{entries[0].Count, entries[1].Count})
	require.Len(t, entries[0].Object, MaxLogged)
}
