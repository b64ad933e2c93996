package disk

import (
	"errors"
	"os"
	"path/filepath"
)

// Replace leaves an operator's file with its old text or the new, whatever happens. The file
// keeps its mode, and any symbolic link to it. A new one is private, since it may hold passwords.
func Replace(path string, text []byte) error {
	mode := os.FileMode(0o600)
	if info, err := os.Stat(path); err == nil {
		mode = info.Mode().Perm()
		if path, err = filepath.EvalSymlinks(path); err != nil {
			return err
		}
	}
	// The dot hides the draft from an include with a wildcard.
	draft, err := os.CreateTemp(filepath.Dir(path), "."+filepath.Base(path)+".tmp-*")
	if err != nil {
		return err
	}
	_, err = draft.Write(text)
	if err = errors.Join(err, draft.Chmod(mode), draft.Sync(), draft.Close()); err == nil {
		err = Move(System{}, draft.Name(), path)
	}
	if err != nil {
		_ = os.Remove(draft.Name()) // it may have been moved already
	}
	return err
}
