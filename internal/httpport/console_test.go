package httpport

import (
	"net/http"
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestTheConsoleHasOnlyItsOwnPaths(t *testing.T) {
	p, paths := open(t), []string{"/", "/console/app.js", "/other", "/healthz"}
	assert.Equal(t, []int{503, 503, 404, 200}, statuses(t, p, paths...))
	attach(t, p, "")
	assert.Equal(t, []int{404, 404, 404, 200}, statuses(t, p, paths...))
	p.SetConsole(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusAccepted) }))
	assert.Equal(t, []int{202, 202, 404, 200}, statuses(t, p, paths...))
}
