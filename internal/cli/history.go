package cli

import (
	"errors"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/peterh/liner"

	"github.com/sorrel-db/sorrel/internal/command"
)

const ownerOnly = 0o600

// A history is the file of past lines. Each is appended as it is typed, so several clients can share it.
type history struct {
	path     string // empty if there is none
	commands *command.Registry
	log      *printer
}

func historyPath(getenv func(string) string) string {
	if path := getenv("REDISCLI_HISTFILE"); path != "" {
		return path
	}
	home, err := os.UserHomeDir()
	if err != nil {
		return ""
	}
	return filepath.Join(home, ".sorrel_history")
}

// use opens the file for one step. After a failure it is left alone.
func (h *history) use(step func(*os.File) error) {
	if h.path == "" {
		return
	}
	file, err := os.OpenFile(h.path, os.O_RDWR|os.O_APPEND|os.O_CREATE, ownerOnly)
	if err == nil {
		err = errors.Join(step(file), file.Close())
	}
	if err != nil {
		h.log.printf("History is not kept: %s\n", err)
		h.path = ""
	}
}

// load returns the latest lines, and drops the others from the file once they are as many again.
func (h *history) load() (lines []string) {
	h.use(func(file *os.File) error {
		if info, err := file.Stat(); err != nil || !info.Mode().IsRegular() {
			return err // such as /dev/null
		}
		if err := os.Chmod(h.path, ownerOnly); err != nil {
			return err
		}
		text, err := io.ReadAll(file)
		all := strings.FieldsFunc(string(text), func(r rune) bool { return r == '\n' || r == '\r' })
		if lines = all[max(0, len(all)-liner.HistoryLimit):]; err != nil || len(all) < 2*liner.HistoryLimit {
			return err
		}
		return os.WriteFile(h.path, []byte(strings.Join(lines, "\n")+"\n"), ownerOnly)
	})
	return lines
}

func (h *history) add(line string) {
	if mayHoldSecret(h.commands, line) {
		return
	}
	h.use(func(file *os.File) error {
		_, err := file.WriteString(line + "\n")
		return err
	})
}

// mayHoldSecret goes by the commands' own declarations. A line that fits none may be a mistyped login.
func mayHoldSecret(commands *command.Registry, line string) bool {
	args, _, err := parseLine(line)
	if err != nil || len(args) == 0 {
		return true
	}
	if isHelp(args) || is(args, "connect") && len(args) == 3 {
		return false
	}
	var request [][]byte
	for _, arg := range args {
		request = append(request, []byte(arg))
	}
	spec := commands.Resolve(request)
	if spec == nil || spec.Secrets == nil {
		return spec == nil
	}
	// The word also gives away a login that is in the wrong place.
	secret := slices.ContainsFunc(args, func(arg string) bool { return is([]string{arg}, "auth", "auth2") })
	spec.Secrets(request, func(int) { secret = true })
	return secret
}
