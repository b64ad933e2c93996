package console

import (
	"crypto/rand"
	"crypto/sha256"
	"maps"
	"net/http"
	"sync"
	"time"

	"github.com/sorrel-db/sorrel/internal/acl"
	"github.com/sorrel-db/sorrel/internal/clock"
	"github.com/sorrel-db/sorrel/internal/server"
)

const (
	maxSessions        = 1024
	maxSessionsPerUser = 32
	maxIdle            = 30 * time.Minute
	maxAge             = 12 * time.Hour
)

var (
	errSignIn  = statusError{http.StatusUnauthorized, "sign in first"}
	errExpired = statusError{http.StatusUnauthorized, "the session has ended"}
	errFull    = statusError{http.StatusServiceUnavailable, "too many users are signed in"}
)

// A sessionID is a token's hash, so that the time of a look-up says nothing of any token.
type sessionID [sha256.Size]byte

func idOf(token string) sessionID { return sha256.Sum256([]byte(token)) }

type session struct {
	login         acl.Login
	started, used time.Time
}

func (s *session) isOver(now time.Time) bool {
	return now.Sub(s.used) > maxIdle || now.Sub(s.started) > maxAge
}

// sessions are who has signed in.
type sessions struct {
	clock clock.Clock

	mu   sync.Mutex
	open map[sessionID]*session
}

// start returns the token of a new session.
func (ss *sessions) start(login acl.Login) (token string, err error) {
	ss.mu.Lock()
	defer ss.mu.Unlock()
	now := ss.clock.Now()
	if ss.makeRoom(login.User(), now); len(ss.open) >= maxSessions {
		return "", errFull
	}
	if ss.open == nil {
		ss.open = map[sessionID]*session{}
	}
	token = rand.Text()
	ss.open[idOf(token)] = &session{login: login, started: now, used: now}
	return token, nil
}

// makeRoom drops the sessions that are over, and the stalest of a user who has all that one may.
func (ss *sessions) makeRoom(user *acl.User, now time.Time) {
	maps.DeleteFunc(ss.open, func(_ sessionID, s *session) bool { return s.isOver(now) || !s.login.IsValid() })
	var stalest sessionID
	count := 0
	for id, s := range ss.open {
		if s.login.User() != user {
			continue
		}
		if count++; count == 1 || s.used.Before(ss.open[stalest].used) {
			stalest = id
		}
	}
	if count >= maxSessionsPerUser {
		delete(ss.open, stalest)
	}
}

func (ss *sessions) resume(token string) (acl.Login, error) {
	ss.mu.Lock()
	defer ss.mu.Unlock()
	id, now := idOf(token), ss.clock.Now()
	switch s := ss.open[id]; {
	case s == nil || s.isOver(now):
		return acl.Login{}, errExpired
	case !s.login.IsValid():
		delete(ss.open, id)
		return acl.Login{}, server.ErrLoggedOut
	default:
		s.used = now
		return s.login, nil
	}
}

func (ss *sessions) end(token string) {
	ss.mu.Lock()
	defer ss.mu.Unlock()
	delete(ss.open, idOf(token))
}

// tokenOf leaves the Authorization header to any proxy in front.
func tokenOf(r *http.Request) string { return r.Header.Get("Sorrel-Session") }

// loginOf returns whom a request acts as. Without a token that is whom a new connection would.
func (c *console) loginOf(r *http.Request) (acl.Login, error) {
	if token := tokenOf(r); token != "" {
		return c.sessions.resume(token)
	}
	login, open := c.server.Guest()
	if !open {
		return login, errSignIn
	}
	return login, nil
}

func (c *console) signIn(r *http.Request) (any, error) {
	var given struct{ User, Password string }
	if err := decode(r, &given); err != nil {
		return nil, err
	}
	visitor := visitorOf(r)
	login, err := c.server.LogIn(given.User, given.Password, visitor.From)
	if err != nil {
		return nil, err
	}
	if err := c.server.Allow(visitor, login); err != nil {
		return nil, err
	}
	token, err := c.sessions.start(login)
	return object{"token": token}, err
}

func (c *console) signOut(r *http.Request) (any, error) {
	c.sessions.end(tokenOf(r))
	return object{}, nil
}

func (c *console) whoami(r *http.Request) (any, error) {
	login, err := c.loginOf(r)
	if err != nil {
		return nil, err
	}
	return object{"user": login.User().Name(), "databases": c.server.Config().Databases}, c.server.Allow(visitorOf(r), login)
}
