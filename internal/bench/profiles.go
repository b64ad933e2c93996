//go:build linux

package bench

import (
	"bytes"
	"errors"
	"os"
	"path/filepath"
	"runtime"
	"runtime/pprof"
)

// startProfiles profiles this process until stop, which writes cpu.pprof,
// mutex.pprof and block.pprof into a folder. Without a folder, it does nothing.
func startProfiles(folder string) (stop func() error, err error) {
	if folder == "" {
		return func() error { return nil }, nil
	}
	if err := os.MkdirAll(folder, 0o755); err != nil {
		return nil, err
	}
	var cpu, mutex, block bytes.Buffer
	if err := pprof.StartCPUProfile(&cpu); err != nil {
		return nil, err
	}
	runtime.SetMutexProfileFraction(1)
	runtime.SetBlockProfileRate(1)
	return func() error {
		pprof.StopCPUProfile()
		runtime.SetMutexProfileFraction(0)
		runtime.SetBlockProfileRate(0)
		err := errors.Join(pprof.Lookup("mutex").WriteTo(&mutex, 0), pprof.Lookup("block").WriteTo(&block, 0))
		for name, profile := range map[string]*bytes.Buffer{"cpu": &cpu, "mutex": &mutex, "block": &block} {
			err = errors.Join(err, os.WriteFile(filepath.Join(folder, name+".pprof"), profile.Bytes(), 0o644))
		}
		return err
	}, nil
}
