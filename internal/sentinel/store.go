package sentinel

import (
	"cmp"
	"encoding/json"
	"fmt"

	"go.etcd.io/bbolt"

	"github.com/sorrel-db/sorrel/internal/failover"
	"github.com/sorrel-db/sorrel/internal/failover/consensus"
	"github.com/sorrel-db/sorrel/internal/failover/statefile"
	"github.com/sorrel-db/sorrel/internal/hexid"
)

const (
	namesBucket = "names"
	selfBucket  = "self"
)

// A record is all that is kept of one monitored name.
type record struct {
	Settings settings
	// Declared is what the file said at the last start, so that an edit can be told from what SENTINEL SET has overruled.
	Declared *settings
	Removed  bool
	// Wanted holds a quorum or a timeout that was set here, until the group has taken it.
	Wanted settings

	Self  failover.Voter
	State consensus.State
}

// reconcile applies the edits to the file since the last start. It reports whether the record is still of use.
func (r *record) reconcile(declared *settings) bool {
	before := r.Declared
	r.Declared = declared
	switch {
	case declared == nil:
		return before == nil && !r.Removed
	case r.Self.ID == 0:
		r.Settings, r.Removed = *declared, r.Removed && before != nil && *before == *declared
		return true
	case before == nil:
		before = new(settings)
	}
	adopt(&r.Settings.Primary, before.Primary, declared.Primary)
	adopt(&r.Settings.Login, before.Login, declared.Login)
	adopt(&r.Wanted.Quorum, before.Quorum, declared.Quorum)
	adopt(&r.Wanted.Timeout, before.Timeout, declared.Timeout)
	return true
}

func adopt[T comparable](field *T, before, now T) {
	if before != now {
		*field = now
	}
}

// A store is the sentinel's file.
type store struct{ *statefile.File }

func openStore(path string) (*store, error) {
	file, err := statefile.Open(path, namesBucket, selfBucket)
	if err != nil {
		return nil, fmt.Errorf("the sentinel's state, %s: %w", path, err)
	}
	return &store{file}, nil
}

// identity returns the sentinel's ID: the given one, or else the stored one, or else a new one.
func (s *store) identity(given string) (id string, err error) {
	err = s.Update(func(tx *bbolt.Tx) error {
		bucket, key := tx.Bucket([]byte(selfBucket)), []byte("id")
		id = cmp.Or(given, string(bucket.Get(key)), hexid.New())
		return bucket.Put(key, []byte(id))
	})
	return id, err
}

func (s *store) records() (map[string]*record, error) {
	records := map[string]*record{}
	return records, s.View(func(tx *bbolt.Tx) error {
		return tx.Bucket([]byte(namesBucket)).ForEach(func(name, data []byte) error {
			r := new(record)
			records[string(name)] = r
			if err := json.Unmarshal(data, r); err != nil {
				return fmt.Errorf("%s: the record of %s: %w", s.Path(), name, err)
			}
			return nil
		})
	})
}

func (s *store) put(name string, r *record) error {
	data, err := json.Marshal(r)
	if err != nil {
		return err
	}
	return s.Put(namesBucket, name, data)
}

func (s *store) remove(name string) error {
	return s.Update(func(tx *bbolt.Tx) error { return tx.Bucket([]byte(namesBucket)).Delete([]byte(name)) })
}
