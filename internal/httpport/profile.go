package httpport

import (
	"fmt"
	"net/http"
	"net/http/pprof"
	"net/netip"
	"strconv"
)

const maxProfileSeconds = 60

func isAdmin(s Subject, r *http.Request) (bool, error) {
	user, password, given := r.BasicAuth()
	if !given {
		return false, nil
	}
	from, _ := netip.ParseAddrPort(r.RemoteAddr) // net/http has just printed it
	return s.IsAdmin(user, password, from)
}

// profile leaves out pprof's cmdline, which may hold a password.
func (p *Port) profile(s Subject, w http.ResponseWriter, r *http.Request) error {
	if admin, err := isAdmin(s, r); err != nil {
		http.Error(w, err.Error(), http.StatusTooManyRequests)
		return nil
	} else if !admin {
		w.Header().Set("WWW-Authenticate", `Basic realm="sorrel"`)
		http.Error(w, "profiles need the name and password of a user with every @admin command", http.StatusUnauthorized)
		return nil
	}
	if text := r.FormValue("seconds"); text != "" {
		if seconds, err := strconv.Atoi(text); err != nil || seconds < 1 || seconds > maxProfileSeconds {
			http.Error(w, fmt.Sprint("seconds must be from 1 to ", maxProfileSeconds), http.StatusBadRequest)
			return nil
		}
	}
	if !p.profiling.TryLock() {
		http.Error(w, "another profile is being taken", http.StatusTooManyRequests)
		return nil
	}
	defer p.profiling.Unlock()
	switch r.PathValue("name") {
	case "profile":
		pprof.Profile(w, r)
	case "trace":
		pprof.Trace(w, r)
	default:
		pprof.Index(w, r)
	}
	return nil
}
