package console

import (
	"bytes"
	"context"
	"encoding/json"
	"net"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/sorrel-db/sorrel/internal/clock"
	"github.com/sorrel-db/sorrel/internal/command/commandtest"
	"github.com/sorrel-db/sorrel/internal/config"
	"github.com/sorrel-db/sorrel/internal/server"
)

// A browser calls the handler directly, so that it can claim any address. It has a client of the same server.
type browser struct {
	commandtest.Client
	t       *testing.T
	ctx     context.Context
	handler http.Handler
	server  *server.Server
	clock   *clock.Manual

	from, to, host, token string
	header                http.Header
}

func start(t *testing.T, settings string) browser {
	t.Helper()
	return startWith(t, settings, server.Options{})
}

func startWith(t *testing.T, settings string, opts server.Options) browser {
	t.Helper()
	cfg, now := config.Default(), clock.NewManual(time.UnixMilli(commandtest.StageStart))
	require.NoError(t, cfg.Read("test", strings.NewReader(settings)))
	l, err := net.Listen("tcp", "127.0.0.1:0")
	require.NoError(t, err)
	opts.Config, opts.Listeners, opts.Clock = cfg, []net.Listener{l}, now
	s, err := server.Start(opts)
	require.NoError(t, err)
	t.Cleanup(func() { require.NoError(t, s.Close()) })
	return browser{
		Client: commandtest.Dial(t, l.Addr().String()), t: t, ctx: t.Context(), handler: New(s, now), server: s, clock: now,
		from: "127.0.0.1:5000", to: "127.0.0.1", host: "localhost:9121", header: http.Header{},
	}
}

func (b browser) send(method, path string, body []byte) *httptest.ResponseRecorder {
	ctx := context.WithValue(b.ctx, http.LocalAddrContextKey, &net.TCPAddr{IP: net.ParseIP(b.to)})
	request, response := httptest.NewRequestWithContext(ctx, method, path, bytes.NewReader(body)), httptest.NewRecorder()
	request.RemoteAddr, request.Host, request.Header = b.from, b.host, b.header.Clone()
	request.Header.Set("Sorrel-Session", b.token)
	b.handler.ServeHTTP(response, request)
	return response
}

func (b browser) post(name string, parameters object) *httptest.ResponseRecorder {
	b.t.Helper()
	body, err := json.Marshal(parameters)
	require.NoError(b.t, err)
	return b.send(http.MethodPost, "/console/api/"+name, body)
}

func (b browser) status(name string, parameters object) int {
	b.t.Helper()
	return b.post(name, parameters).Code
}

// answer returns that of a query which must succeed.
func answer[T any](b browser, name string, parameters object) (decoded T) {
	b.t.Helper()
	response := b.post(name, parameters)
	require.Equal(b.t, http.StatusOK, response.Code, response.Body.String())
	require.NoError(b.t, json.Unmarshal(response.Body.Bytes(), &decoded))
	return decoded
}

// as returns a browser that has signed in.
func (b browser) as(user, password string) browser {
	b.t.Helper()
	b.token = answer[map[string]string](b, "sign-in", object{"user": user, "password": password})["token"]
	return b
}

// impatient returns a browser whose queries time out soon.
func (b browser) impatient() browser {
	ctx, cancel := context.WithTimeoutCause(b.ctx, 10*time.Millisecond, errTimeout)
	b.t.Cleanup(cancel)
	b.ctx = ctx
	return b
}

type keyPage struct {
	Keys    []key
	Cursor  string
	Scanned int
}

type keyView struct {
	Key     key
	Value   preview
	Refusal string
}

func (b browser) view(name, cursor string) keyView {
	b.t.Helper()
	return answer[keyView](b, "key", object{"key": []byte(name), "cursor": cursor})
}

func (b browser) names(parameters object) []string {
	b.t.Helper()
	return each(answer[keyPage](b, "keys", parameters).Keys, func(k key) string { return string(k.ID) })
}

func (p preview) cells() [][]string {
	return each(p.Rows, func(row []text) []string { return each(row, func(cell text) string { return cell.Text }) })
}
