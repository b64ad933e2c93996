// Package statefile is where a voter keeps its word: a bbolt file that one process has at a time.
//
// Each write is synced before it returns. Sentinels and a cluster's nodes share the package, and choose their own buckets.
package statefile

import (
	"bytes"
	"errors"
	"path/filepath"
	"time"

	"go.etcd.io/bbolt"
	bolterrors "go.etcd.io/bbolt/errors"

	"github.com/sorrel-db/sorrel/internal/persist/disk"
)

const lockPatience = 100 * time.Millisecond

// A File is safe for concurrent use.
type File struct{ *bbolt.DB }

// Open makes the file and its buckets if need be. Only its owner may read it, since it holds secrets.
func Open(path string, buckets ...string) (*File, error) {
	db, err := bbolt.Open(path, 0o600, &bbolt.Options{Timeout: lockPatience})
	if errors.Is(err, bolterrors.ErrTimeout) {
		err = disk.ErrLocked
	}
	if err != nil {
		return nil, err
	}
	err = db.Update(func(tx *bbolt.Tx) error {
		for _, name := range buckets {
			if _, err := tx.CreateBucketIfNotExists([]byte(name)); err != nil {
				return err
			}
		}
		return disk.System{}.SyncDir(filepath.Dir(path))
	})
	if err != nil {
		return nil, errors.Join(err, db.Close())
	}
	return &File{db}, nil
}

// Get returns nil for a key that is not there.
func (f *File) Get(bucket, key string) (value []byte, err error) {
	err = f.View(func(tx *bbolt.Tx) error {
		value = bytes.Clone(tx.Bucket([]byte(bucket)).Get([]byte(key)))
		return nil
	})
	return value, err
}

// Put returns once the value is on disk.
func (f *File) Put(bucket, key string, value []byte) error {
	return f.Update(func(tx *bbolt.Tx) error { return tx.Bucket([]byte(bucket)).Put([]byte(key), value) })
}
