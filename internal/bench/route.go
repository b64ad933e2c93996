//go:build linux

package bench

import (
	"context"
	"crypto/tls"
	"net"

	"github.com/sorrel-db/sorrel/internal/bench/request"
)

// route is a way for commands to reach a server. The zero route is RESP2 over TCP.
type route struct {
	block           int // requests in each MULTI
	lua, resp3, tls bool
}

func (r route) dial(ctx context.Context, s *server) (net.Conn, error) {
	if !r.tls {
		return net.Dial("tcp", s.Addr)
	}
	addr, id, err := s.offerTLS(ctx)
	if err != nil {
		return nil, err
	}
	return tls.Dial("tcp", addr, id.Trust())
}

// greet prepares a connection. It returns the digest of the script that runs commands, if the route has one.
func (r route) greet(conn *request.Conn) (script string, err error) {
	var batch request.Batch
	switch {
	case r.lua:
		batch.AddCommand("SCRIPT", "LOAD", "return redis.call(unpack(ARGV))")
		return conn.Ask(&batch)
	case r.resp3:
		batch.AddCommand("HELLO", "3")
		_, err = conn.Exchange(&batch)
	}
	return "", err
}
