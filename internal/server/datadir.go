package server

import (
	"fmt"
	"os"
	"path/filepath"

	"github.com/sorrel-db/sorrel/internal/config"
)

// CheckDir refuses a folder with data that Redis would load. To start without it would serve wrong answers.
func CheckDir(cfg *config.Config) error {
	path := cfg.Path(cfg.DBFilename)
	if _, err := os.Stat(path); err != nil {
		return nil //nolint:nilerr // what cannot be seen here could not be loaded either
	}
	return fmt.Errorf("%s holds saved data, which this version cannot load: move it out of %s, or choose another dir",
		filepath.Base(path), filepath.Dir(path))
}
