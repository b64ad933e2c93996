package agent

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/sorrel-db/sorrel/internal/config"
	"github.com/sorrel-db/sorrel/internal/failover"
	"github.com/sorrel-db/sorrel/internal/persist/disk"
)

// A claim is what a node remembers of its group. Without it, a primary that restarts would take writes beside its successor.
type claim struct {
	Node string
	View failover.View // the first that it saw of the epoch
	// Logging says that the append-only file has had every change since the node was in sync.
	Logging bool
	// System names the boot of the operating system in which it was last in sync.
	System string
}

// systemBoot returns "" where the system does not name its boots.
func systemBoot() string {
	id, _ := os.ReadFile("/proc/sys/kernel/random/boot_id")
	return string(bytes.TrimSpace(id))
}

type claimStore interface {
	read() (claim, error)
	write(claim) error
	remove() error
}

// A claimFile keeps nothing if it has no disk.
type claimFile struct {
	disk disk.FS
	path string
}

// newClaimFile names the file by the port, since servers that save nothing may share a folder.
func newClaimFile(files disk.FS, cfg *config.Config) claimFile {
	return claimFile{files, cfg.Path(fmt.Sprintf("failover-%d.json", cmp.Or(cfg.Port, cfg.TLS.Port)))}
}

func (f claimFile) read() (c claim, err error) {
	if f.disk == nil {
		return c, nil
	}
	file, err := f.disk.Open(f.path)
	if errors.Is(err, fs.ErrNotExist) {
		return c, nil
	} else if err != nil {
		return c, err
	}
	defer file.Close()
	if err = json.NewDecoder(file).Decode(&c); err == nil {
		err = c.View.Check()
	}
	if err != nil {
		return c, fmt.Errorf("%s, which says which sentinels this node obeys, is damaged: %w", f.path, err)
	}
	return c, nil
}

func (f claimFile) write(c claim) error {
	if f.disk == nil {
		return nil
	}
	draft := f.path + ".tmp"
	if err := disk.WriteFile(f.disk, draft, func(w io.Writer) error { return json.NewEncoder(w).Encode(c) }); err != nil {
		return err
	}
	return disk.Move(f.disk, draft, f.path)
}

func (f claimFile) remove() error {
	if f.disk == nil {
		return nil
	}
	if err := f.disk.Remove(f.path); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return f.disk.SyncDir(filepath.Dir(f.path))
}
