package check

import (
	"bufio"
	"bytes"
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"path/filepath"

	"github.com/sorrel-db/sorrel/internal/persist/aof"
	"github.com/sorrel-db/sorrel/internal/persist/disk"
	"github.com/sorrel-db/sorrel/internal/rdb"
	"github.com/sorrel-db/sorrel/internal/rdb/load"
)

const fixedSuffix = ".fixed"

// repair copies a log up to a fault in one of its parts.
func (c Checker) repair(ctx context.Context, log *aof.Log, faulty int, fault error) error {
	part := log.Parts[faulty]
	var size int64
	var ending []byte
	flaw, inCommands := errors.AsType[*aof.Flaw](fault)
	if inCommands {
		size = flaw.Whole
	} else if size, ending = salvage(ctx, part, fault); size == 0 {
		return fmt.Errorf("cutting the file would not mend this: %w", fault)
	}
	repaired := io.MultiReader(io.NewSectionReader(part, 0, size), bytes.NewReader(ending))
	copyPath, err := copyLog(log, faulty, repaired)
	if err != nil {
		return err
	}
	left := -size
	for _, dropped := range log.Parts[faulty:] {
		left += dropped.Size()
	}
	c.printf("  wrote %s, which leaves out the last %d bytes", copyPath, left)
	return nil
}

// salvage returns how much of a damaged snapshot is whole keys, or 0, and the bytes that end a file there without a checksum.
func salvage(ctx context.Context, part aof.Part, fault error) (size int64, ending []byte) {
	damage, ok := errors.AsType[*rdb.Error](fault)
	// A wrong checksum could be about any key.
	if !ok || errors.Is(fault, rdb.ErrUnsupported) || errors.Is(fault, rdb.ErrChecksum) {
		return 0, nil
	}
	in := bufio.NewReaderSize(io.NewSectionReader(part, 0, part.Size()), load.BufferSize)
	_, _ = load.Verify(ctx, in, load.Options{OnKeyEnd: func(end int64) { // it fails as before
		if end < damage.Offset || end == damage.Offset && errors.Is(fault, io.ErrUnexpectedEOF) {
			size = end
		}
	}})
	return size, binary.LittleEndian.AppendUint64([]byte{byte(rdb.OpEOF)}, 0)
}

func copyLog(log *aof.Log, last int, repaired io.Reader) (string, error) {
	fsys, path := disk.System{}, log.Path
	if log.Manifest == nil {
		copyPath, err := disk.Unused(fsys, path+fixedSuffix)
		if err != nil {
			return "", err
		}
		return copyPath, disk.Copy(fsys, copyPath, repaired)
	}
	original, err := filepath.Abs(filepath.Dir(path))
	if err != nil {
		return "", err
	}
	dir, err := disk.Unused(fsys, original+fixedSuffix)
	if err == nil {
		err = disk.EnsureDir(fsys, dir)
	}
	for i, part := range log.Parts[:last+1] {
		content := repaired
		if i < last {
			content = io.NewSectionReader(part, 0, part.Size())
		}
		if err == nil {
			err = disk.Copy(fsys, filepath.Join(dir, filepath.Base(part.Path)), content)
		}
	}
	if err != nil {
		return "", err
	}
	listed := bytes.NewReader(log.Manifest[:last+1].Bytes())
	return dir, errors.Join(disk.Copy(fsys, filepath.Join(dir, filepath.Base(path)), listed), fsys.SyncDir(dir))
}
