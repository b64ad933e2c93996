//go:build !amd64 || purego

package bitmap

// Without vector kernels, all of the input is left to the portable ones.

func countOnesVector([]byte) (ones uint64, done int) { return 0, 0 }

func runLengthVector([]byte, byte) (done int) { return 0 }

func mergeVector(_ gate, _, _, _ []byte) (done int) { return 0 }

func addToTallyVector(_, _ tally, _, _ []byte) (done int) { return 0 }
