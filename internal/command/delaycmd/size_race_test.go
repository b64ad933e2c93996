//go:build race

package delaycmd_test

// The race detector makes each job cost far more.
const jobs = 3000
