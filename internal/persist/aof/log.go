package aof

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"strings"

	"github.com/sorrel-db/sorrel/internal/persist/disk"
	"github.com/sorrel-db/sorrel/internal/persist/manifest"
)

// A Log is the files of an append-only file, open for reading.
type Log struct {
	Path     string            // of the manifest, or the single file
	Manifest manifest.Manifest // nil for a single file
	Parts    []Part            // at least one
}

// A Part is one file of a log.
type Part struct {
	Path string
	*disk.Reader
}

// Open opens the log that a manifest lists, or one that is a single file.
func Open(fsys disk.FS, path string) (*Log, error) {
	log, err := open(fsys, path)
	if err != nil {
		return nil, err
	}
	// A snapshot that has lost all its bytes would pass for a file of no commands.
	if first := log.Parts[0]; strings.HasSuffix(first.Path, ".rdb") && !first.hasSnapshot() {
		log.Close()
		return nil, fmt.Errorf("%s: offset 0: not an RDB file", first.Path)
	}
	return log, nil
}

func open(fsys disk.FS, path string) (*Log, error) {
	file, err := fsys.Open(path)
	if err != nil {
		return nil, err
	}
	if !strings.HasSuffix(path, manifest.Suffix) {
		return &Log{Path: path, Parts: []Part{{path, file}}}, nil
	}
	defer file.Close()
	log := &Log{Path: path}
	if log.Manifest, err = manifest.Read(file); err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	for _, listed := range log.Manifest {
		part := Part{Path: filepath.Join(filepath.Dir(path), listed.Name)}
		if part.Reader, err = fsys.Open(part.Path); err != nil {
			log.Close()
			return nil, fmt.Errorf("%s lists a file that cannot be read: %w", path, err)
		}
		log.Parts = append(log.Parts, part)
	}
	return log, nil
}

// Close closes the files. It may be called again.
func (l *Log) Close() {
	for _, part := range l.Parts {
		part.Close()
	}
}

// Size returns the size of all the files.
func (l *Log) Size() (size int64) {
	for _, part := range l.Parts {
		size += part.Size()
	}
	return size
}

// A Visitor is given what a log holds. An error from it stops the reading.
type Visitor struct {
	// Snapshot reads the snapshot that the log opens with, if any, and returns its length.
	Snapshot func(*bufio.Reader) (int64, error)
	// Start comes before the commands of each file.
	Start func() error
	// Commands is given whole transactions, and how much of the log has been read.
	Commands func(batch []Command, read int64) error
}

// Read goes through the log. With an error, which names the file, it returns the index of that part.
func (l *Log) Read(v Visitor) (int, error) {
	var read int64
	for i, part := range l.Parts {
		if err := part.read(v, i == 0, read); err != nil {
			return i, fmt.Errorf("%s: %w", part.Path, err)
		}
		read += part.Size()
	}
	return 0, nil
}

func (p Part) read(v Visitor, first bool, before int64) (err error) {
	var from int64
	if first && p.hasSnapshot() {
		if from, err = v.Snapshot(bufio.NewReaderSize(io.NewSectionReader(p, 0, p.Size()), readSize)); err != nil {
			return err
		}
	}
	r, err := NewReader(p.SectionReader, from)
	if err == nil {
		err = v.Start()
	}
	for err == nil {
		var batch []Command
		if batch, err = r.Next(); errors.Is(err, io.EOF) {
			return nil
		} else if err == nil {
			err = v.Commands(batch, before+r.Offset())
		}
	}
	return err
}

// hasSnapshot reports whether the file starts as a snapshot does.
func (p Part) hasSnapshot() bool {
	start := make([]byte, len("VALKEY"))
	n, _ := p.ReadAt(start, 0) // reading the commands will meet any error again
	return bytes.HasPrefix(start[:n], []byte("REDIS")) || string(start[:n]) == "VALKEY"
}
