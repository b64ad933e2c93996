package httpport

import (
	"net/http"
	"net/netip"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/sorrel-db/sorrel/internal/server"
)

func TestTheConsoleHasOnlyItsOwnPaths(t *testing.T) {
	p, paths := open(t), []string{"/", "/console/app.js", "/other", "/healthz"}
	assert.Equal(t, []int{503, 503, 404, 200}, statuses(t, p, paths...))
	attach(t, p, "")
	assert.Equal(t, []int{404, 404, 404, 200}, statuses(t, p, paths...))
	p.SetConsole(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusAccepted) }))
	assert.Equal(t, []int{202, 202, 404, 200}, statuses(t, p, paths...))
}

func TestProfilesShareTheLimitOnSignIns(t *testing.T) {
	p := open(t)
	s, _ := attach(t, p, "user admin on >pw +@admin")
	for range 10 {
		assert.Equal(t, []int{401}, statuses(t, p, "/debug/pprof/"), "a request with no login is no guess")
		status, _ := get(t, p, "admin:guess@", "/debug/pprof/")
		assert.Equal(t, http.StatusUnauthorized, status)
	}
	status, _ := get(t, p, "admin:pw@", "/debug/pprof/")
	assert.Equal(t, http.StatusTooManyRequests, status)
	_, err := s.LogIn("admin", "pw", netip.MustParseAddrPort("127.0.0.1:5000"))
	assert.ErrorIs(t, err, server.ErrTooManyTries)
}
