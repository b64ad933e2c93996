package migration

import "github.com/sorrel-db/sorrel/internal/keyspace"

// A run ends at so many strings, or at batchBytes. It takes about 0.1 ms to store.
const runKeys = 1024

// A stringRun gathers the short strings of one slot, which mostly come together in a snapshot, to be stored at once.
type stringRun struct {
	keys     []keyspace.Key
	fillings []keyspace.Filling
	bytes    []byte
}

func (r *restater) set(name, text []byte, expiry keyspace.Expiry) {
	run, key := &r.run, r.ks.Key(name)
	if n := len(run.keys); n > 0 && (key.Slot() != run.keys[0].Slot() || n == runKeys || len(run.bytes) >= batchBytes) {
		r.storeRun()
	}
	key.Name = run.keep(name)
	run.keys, run.fillings = append(run.keys, key), append(run.fillings, keyspace.Filling{})
	f := &run.fillings[len(run.fillings)-1]
	f.Text, f.Expiry = run.keep(text), expiry
}

func (run *stringRun) keep(s []byte) []byte {
	run.bytes = append(run.bytes, s...)
	return run.bytes[len(run.bytes)-len(s):]
}

func (r *restater) storeRun() {
	run := &r.run
	if len(run.keys) > 0 && r.err == nil {
		r.err = r.fill(run.keys, run.fillings)
	}
	run.keys, run.fillings, run.bytes = run.keys[:0], run.fillings[:0], run.bytes[:0]
}
