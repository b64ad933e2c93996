//go:build unix

package main

import (
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"syscall"

	"github.com/sorrel-db/sorrel/internal/config"
)

// A Go process cannot fork, so a daemon is the same command run again. It
// answers on a pipe: that it is serving, or else why it could not start.
const (
	daemonVariable = "SORREL_DAEMON"
	answerFD       = 3
	answerServing  = "serving"
)

// startDaemon returns once the daemon is serving or has failed. Input is what was read of standard input.
func startDaemon(cfg *config.Config, args []string, input io.Reader) error {
	if !canBeReadAgain(cfg.File) {
		return errors.New(`daemonize: the configuration must be a regular file, or be given on standard input with "-"`)
	}
	self, err := os.Executable()
	if err != nil {
		return err
	}
	answers, theirs, err := os.Pipe()
	if err != nil {
		return err
	}
	child := &exec.Cmd{
		Path: self, Args: append([]string{os.Args[0]}, args...), Env: append(os.Environ(), daemonVariable+"=1"),
		Stdin: input, ExtraFiles: []*os.File{theirs}, SysProcAttr: &syscall.SysProcAttr{Setsid: true},
	}
	if err := errors.Join(child.Start(), theirs.Close()); err != nil {
		return fmt.Errorf("daemonize: %w", err)
	}
	switch answer, err := io.ReadAll(answers); {
	case err != nil || string(answer) == answerServing:
		return err
	case len(answer) > 0:
		_ = child.Wait() // it has said why it fails
		return errors.New(string(answer))
	}
	return errors.Join(errors.New("the server ended before it was ready"), child.Wait())
}

// canBeReadAgain keeps a daemon from finding a pipe drained, and starting with no settings and so no password.
func canBeReadAgain(path string) bool {
	file, err := os.Stat(path)
	input, _ := os.Stdin.Stat() // if that fails, it is the same as no file
	return path == "" || err == nil && file.Mode().IsRegular() && !os.SameFile(file, input)
}

// waitingParent returns nil unless this process is a daemon. Otherwise it returns
// what tells the parent how the start went, of which only the first call counts.
func waitingParent() func(error) {
	if os.Getenv(daemonVariable) == "" {
		return nil
	}
	pipe := os.NewFile(answerFD, "parent")
	return func(failure error) {
		answer := answerServing
		if failure != nil {
			answer = failure.Error()
		}
		// The parent may have gone, and the server goes on without it.
		_, _ = io.WriteString(pipe, answer)
		_ = pipe.Close()
	}
}
