package console

import (
	"fmt"
	"io/fs"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/sorrel-db/sorrel/internal/config"
)

func TestFilesComeWithAStrictPolicy(t *testing.T) {
	b := start(t, "requirepass secret")
	for path, kind := range map[string]string{"/": "text/html", "/console/app.js": "text/javascript", "/console/views.css": "text/css"} {
		response := b.send(http.MethodGet, path, nil)
		assert.Equal(t, http.StatusOK, response.Code, path)
		assert.Contains(t, response.Header().Get("Content-Type"), kind)
		assert.Contains(t, response.Header().Get("Content-Security-Policy"), "frame-ancestors 'none'")
	}
	for _, path := range []string{"/console/none.js", "/console/..%2fconsole.go", "/console/"} {
		assert.GreaterOrEqual(t, b.send(http.MethodGet, path, nil).Code, http.StatusBadRequest, path)
	}
	scripts, err := fs.Glob(files, "page/*.js")
	require.NoError(t, err)
	require.NotEmpty(t, scripts)
	for _, name := range scripts {
		source, err := files.ReadFile(name)
		require.NoError(t, err)
		assert.NotRegexp(t, `[a-z]HTML|document\.write|eval\(`, string(source), name)
	}
}

func TestOnlyKnownHostsAreServed(t *testing.T) {
	b := start(t, "http-hosts Cache.Example.com other")
	for host, known := range map[string]bool{
		"localhost": true, "127.0.0.1:80": true, "[::1]:9121": true, "[::1]": true, "CACHE.example.com.:9121": true, "other": true,
		"": false, "example.com": false, "localhost.example.com": false, "127.0.0.1.example.com:9121": false, "a.cache.example.com": false,
	} {
		want := map[bool]int{true: http.StatusOK, false: http.StatusMisdirectedRequest}[known]
		b.host = host
		assert.Equal(t, want, b.status("info", nil), host)
		assert.Equal(t, want, b.send(http.MethodGet, "/", nil).Code, host)
	}
	for _, bad := range []string{"cache:9121", "http://cache", "*"} {
		assert.ErrorContains(t, config.Default().Read("test", strings.NewReader("http-hosts "+bad)), "no scheme, port or wildcard")
	}
}

func TestOtherSitesAreRefused(t *testing.T) {
	b := start(t, "")
	for _, header := range []http.Header{{"Sec-Fetch-Site": {"cross-site"}}, {"Sec-Fetch-Site": {"same-site"}}, {"Origin": {"http://localhost:8000"}}} {
		b.header = header
		assert.Equal(t, []int{403, 403}, []int{b.status("keys", nil), b.status("sign-in", nil)}, header)
	}
	b.header = http.Header{"Origin": {"http://localhost:9121"}}
	assert.Equal(t, http.StatusOK, b.status("keys", nil))
	assert.Equal(t, http.StatusMethodNotAllowed, b.send(http.MethodGet, "/console/api/keys", nil).Code)
}

func TestProtectedMode(t *testing.T) {
	b := start(t, "user ann on >pw ~* +@all")
	b.from, b.to = "192.0.2.7:5000", "192.0.2.1"
	assert.Equal(t, []int{403, 403}, []int{b.status("keys", nil), b.status("sign-in", object{"user": "ann", "password": "pw"})})
	b.Converse("CONFIG SET protected-mode no => OK")
	assert.Equal(t, http.StatusOK, b.status("keys", nil))
	b.Converse("CONFIG SET protected-mode yes requirepass secret => OK")
	assert.Equal(t, []int{401, 200}, []int{b.status("keys", nil), b.as("", "secret").status("keys", nil)})
}

func TestNoPasswordOpensNoMoreThanTheOrdinaryPort(t *testing.T) {
	for settings, want := range map[string]int{"bind 127.0.0.1": 401, "port 0": 401, "bind ::*": 401, "bind -192.0.2.1": 200, "bind 0.0.0.0": 200} {
		b := start(t, "protected-mode no\nuser ann on >pw ~* +@all\n"+settings)
		b.from, b.to = "192.0.2.7:5000", "192.0.2.1"
		assert.Equal(t, []int{want, want, want}, []int{b.status("whoami", nil), b.status("keys", nil), b.status("sign-in", nil)}, settings)
		assert.Equal(t, http.StatusOK, b.as("ann", "pw").status("keys", nil), settings)
	}
}

func TestASessionEndsWithItsLogin(t *testing.T) {
	b := start(t, "")
	for change, want := range map[string]int{
		"SETUSER ann off": 401, "SETUSER ann resetpass >other": 401, "DELUSER ann": 401, "SETUSER ann >second": 200, "SETUSER ann -scan": 403,
	} {
		b.Converse("ACL SETUSER ann reset on >pw ~* +@all => OK")
		ann := b.as("ann", "pw")
		assert.Equal(t, "ann", answer[object](ann, "whoami", nil)["user"])
		b.Ask(strings.Fields("ACL " + change)...)
		assert.Equal(t, want, ann.status("keys", nil), change)
	}

	b.Converse("ACL SETUSER ann reset on >pw ~* +@all => OK")
	ann := b.as("ann", "pw")
	b.Converse("ACL DELUSER ann => 1\nACL SETUSER ann on >pw ~* +@all => OK")
	assert.Equal(t, http.StatusUnauthorized, ann.status("keys", nil), "a new user of the same name")
	ann = b.as("ann", "pw")
	assert.Equal(t, []int{200, 401}, []int{ann.status("sign-out", nil), ann.status("keys", nil)})
}

func TestSessionsAreBounded(t *testing.T) {
	b := start(t, "user default on >pw ~* +@all")
	idle, busy := b.as("", "pw"), b.as("", "pw")
	for range maxAge / maxIdle {
		b.clock.Advance(maxIdle)
		require.Equal(t, http.StatusOK, busy.status("whoami", nil))
	}
	assert.Equal(t, http.StatusUnauthorized, idle.status("whoami", nil))
	b.clock.Advance(time.Second)
	assert.Equal(t, http.StatusUnauthorized, busy.status("whoami", nil))

	first := b.as("", "pw")
	b.clock.Advance(time.Second)
	for range maxSessionsPerUser {
		b.as("", "pw")
	}
	assert.Equal(t, http.StatusUnauthorized, first.status("whoami", nil))

	b.Converse("AUTH pw => OK")
	for i := maxSessionsPerUser; i < maxSessions; i++ {
		name := fmt.Sprint("u", i/maxSessionsPerUser)
		if i%maxSessionsPerUser == 0 {
			b.Converse("ACL SETUSER " + name + " on >pw => OK")
		}
		b.as(name, "pw")
	}
	b.Converse("ACL SETUSER late on >pw => OK")
	assert.Equal(t, http.StatusServiceUnavailable, b.status("sign-in", object{"user": "late", "password": "pw"}))
}

func TestFailedSignInsAreLoggedAndLimited(t *testing.T) {
	b := start(t, "requirepass secret")
	right := object{"password": "secret"}
	b.from = "[2001:db8::1]:5000"
	for range 10 {
		require.Equal(t, http.StatusUnauthorized, b.status("sign-in", object{"password": "guess"}))
	}
	b.Converse("AUTH secret => OK")
	assert.Contains(t, b.Ask("ACL", "LOG").String(), `"count", 10, "reason", "auth", "context", "toplevel", "object", "HTTP", "username", "default"`)
	for from, want := range map[string]int{"[2001:db8::1]:5001": 429, "[2001:db8::2]:5000": 429, "192.0.2.7:5000": 200} {
		b.from = from
		assert.Equal(t, want, b.status("sign-in", right), from)
	}
	b.from = "[2001:db8::1]:5000"
	b.clock.Advance(time.Minute)
	assert.Equal(t, http.StatusOK, b.status("sign-in", right))

	for i := range 256 {
		b.from = fmt.Sprintf("192.0.2.%d:5000", i)
		require.Equal(t, http.StatusUnauthorized, b.status("sign-in", nil))
	}
	b.from = "198.51.100.1:5000"
	assert.Equal(t, http.StatusTooManyRequests, b.status("sign-in", nil))
}

func TestRulesOnCommandsAndKeysHold(t *testing.T) {
	b := start(t, "user ann on >pw ~open:* %W~drop:* +@read")
	b.Converse("MSET open:a 1 drop:a hidden closed:a hidden => OK")
	ann := b.as("ann", "pw")
	assert.ElementsMatch(t, []string{"open:a", "drop:a"}, ann.names(nil))
	assert.NotContains(t, ann.post("bigkeys", nil).Body.String(), "closed")
	assert.Equal(t, [][]string{{"1"}}, ann.view("open:a", "").Value.cells())
	writeOnly := ann.view("drop:a", "")
	assert.Equal(t, "User ann has no permissions to access the 'drop:a' key", writeOnly.Refusal)
	assert.Empty(t, writeOnly.Value)
	assert.Equal(t, http.StatusNotFound, ann.status("key", object{"key": []byte("closed:a")}))
	for _, name := range []string{"info", "latency", "slowlog", "clients", "hotkeys", "shards"} {
		assert.Equal(t, http.StatusForbidden, ann.status(name, nil), name)
	}
	assert.Contains(t, ann.post("keys", object{"db": 1}).Body.String(), "no permissions to run the 'select' command")
	b.Converse("ACL LOG => []")
}

func TestARenamedCommandIsNotRun(t *testing.T) {
	b := start(t, "rename-command SLOWLOG hidden\nrename-command PTTL \"\"\nrename-command DEL PTTL\nrename-command STRLEN \"\"\nrename-command GET STRLEN")
	b.Converse("SET k v => OK")
	assert.Contains(t, b.post("slowlog", nil).Body.String(), "has no SLOWLOG command")
	k := b.view("k", "").Key
	assert.Nil(t, k.TTL)
	assert.Nil(t, k.Length)
	b.Converse("EXISTS k => 1")
}

func TestBadRequests(t *testing.T) {
	b := start(t, "")
	b.Converse("RPUSH l a => 1\nSADD s a => 1")
	for _, c := range []struct {
		query, body string
		status      int
	}{
		{"flushall", `{}`, 404},
		{"keys", `{`, 400},
		{"keys", `{"command":"DEL"}`, 400},
		{"keys", `{"match":"\"open"}`, 400},
		{"keys", `{"match":"` + strings.Repeat("a", maxRequestBytes) + `"}`, 413},
		{"keys", `{"db":99}`, 409},
		{"keys", `{"cursor":"x"}`, 409},
		{"key", `{"key":"?"}`, 400},
		{"key", `{"key":"` + strings.Repeat("a", 2*maxName) + `"}`, 400},
		{"key", `{"key":"bA==","cursor":"-1"}`, 400},
		{"key", `{"key":"cw==","cursor":"x"}`, 409},
		{"shards", `{}`, 409},
	} {
		assert.Equal(t, c.status, b.send(http.MethodPost, "/console/api/"+c.query, []byte(c.body)).Code, "%s %.40s", c.query, c.body)
	}
}
