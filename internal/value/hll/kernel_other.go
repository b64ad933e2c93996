//go:build !amd64 || purego

package hll

func (r *registers) merge(d *denseRegisters) { r.mergePortable(d) }

func (r *registers) pack(d *denseRegisters) { r.packPortable(d) }

func (r *registers) estimate() int64 { return r.estimatePortable() }
