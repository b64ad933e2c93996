package server

import (
	"cmp"
	"errors"
	"net/netip"
	"slices"
	"strings"

	"github.com/sorrel-db/sorrel/internal/acl"
	"github.com/sorrel-db/sorrel/internal/config"
)

// Why a visitor is not let in.
var (
	ErrProtected     = errors.New("the server is in protected mode and its default user has no password, so it is open to this machine only")
	ErrWrongPassword = errors.New("the name or the password is wrong, or the user is disabled")
	ErrLoggedOut     = errors.New("the user has been disabled or deleted, or has another password")
	ErrNeedsPassword = errors.New("a user with no password is let in only at an address where the ordinary port listens without TLS")
)

// A Visitor is somebody who has reached the process by another way than the server's own ports.
type Visitor struct {
	From netip.AddrPort
	To   netip.Addr
}

// Screen refuses a visitor whose connection protected mode would refuse.
func (s *Server) Screen(v Visitor) error {
	if s.isProtectedFrom(v.From.Addr().IsLoopback()) {
		return ErrProtected
	}
	return nil
}

// LogIn checks a name and a password. Wrong ones are entered in ACL LOG, and too many lead to [ErrTooManyTries].
func (s *Server) LogIn(name, password string, from netip.AddrPort) (login acl.Login, err error) {
	name = cmp.Or(name, acl.DefaultName)
	err = s.attempts.try(from.Addr(), s.shared.Clock.Now(), func() error {
		user := s.shared.Users.Authenticate(name, []byte(password))
		if user == nil {
			s.shared.LogDenialOf("addr="+from.String(), acl.Incident{Reason: acl.DeniedAuth, Context: acl.TopLevel, Object: "HTTP", Username: name})
			return ErrWrongPassword
		}
		login = acl.NewLogin(user, []byte(password))
		return nil
	})
	return login, err
}

// Guest returns the login that a new connection has without AUTH, and whether it has one.
func (s *Server) Guest() (acl.Login, bool) {
	return acl.NewLogin(s.shared.Users.Default(), nil), s.shared.Users.AreOpen()
}

// Allow returns why a visitor may not act under a login now, or nil.
func (s *Server) Allow(v Visitor, login acl.Login) error {
	switch {
	case !login.IsValid():
		return ErrLoggedOut
	case !login.User().Rules().NeedsPassword() && !listensInTheClear(s.Config(), v.To):
		// Then bind, a socket's permissions or client certificates are what guards the data.
		return ErrNeedsPassword
	}
	return s.Screen(v)
}

func listensInTheClear(cfg *config.Config, at netip.Addr) bool {
	return cfg.Port != 0 && slices.ContainsFunc(cfg.Bind, func(bound string) bool {
		switch bound = strings.TrimPrefix(bound, "-"); bound {
		case "*", "0.0.0.0":
			return at.Is4()
		case "::*", "::":
			return at.Is6()
		case "localhost":
			return at.IsLoopback()
		}
		addr, err := netip.ParseAddr(bound)
		return err == nil && addr == at
	})
}
