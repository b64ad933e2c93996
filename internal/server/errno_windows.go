package server

import "golang.org/x/sys/windows"

// Package syscall has these names on Windows too, but with values that no socket returns.
const (
	errNoSuchAddress  = windows.WSAEADDRNOTAVAIL
	errNoSuchFamily   = windows.WSAEAFNOSUPPORT
	errNoSuchProtocol = windows.WSAEPROTONOSUPPORT
	errRefused        = windows.WSAECONNREFUSED
)
