//go:build unix

package server

import "syscall"

const (
	errNoSuchAddress  = syscall.EADDRNOTAVAIL
	errNoSuchFamily   = syscall.EAFNOSUPPORT
	errNoSuchProtocol = syscall.EPROTONOSUPPORT
	errRefused        = syscall.ECONNREFUSED
)
