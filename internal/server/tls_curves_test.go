package server

import (
	"crypto/tls"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestTLSTakesASlowCurveOnlyForLackOfAnother(t *testing.T) {
	f := startTLS(t, Options{}, "tls-auth-clients no")
	for want, offered := range map[tls.CurveID][]tls.CurveID{
		tls.CurveP256: {tls.SecP384r1MLKEM1024, tls.CurveP384, tls.CurveP256},
		tls.CurveP384: {tls.CurveP384},
	} {
		c := f.ca.Trust()
		c.CurvePreferences = offered
		conn := tls.Client(f.socket(), c)
		require.Equal(t, "+PONG", ask(conn, "PING"))
		require.Equal(t, want, conn.ConnectionState().CurveID)
	}
}
