//go:build !race

package delaycmd_test

const jobs = 100_000
