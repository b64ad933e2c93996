// Package host is what the benchmark needs from Linux: placing threads on CPUs,
// and reading a process's CPU time and resident memory.
package host
