//go:build !linux

package main

import "errors"

func run() error {
	return errors.New("the benchmark runs on Linux only: it needs epoll, CPU pinning and /proc")
}
