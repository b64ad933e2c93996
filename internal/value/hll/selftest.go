package hll

import (
	"encoding/binary"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"

	"github.com/sorrel-db/sorrel/internal/value"
)

const (
	testRounds   = 100
	testElements = 1_000_000
)

// SelfTest checks the kernels and the estimator on this processor. Its
// inputs are fixed, so a failure is a fault and never bad luck.
func SelfTest(meter value.Meter) error {
	meter.Spend(testRounds*numRegisters + testElements*value.ElementCost)
	random := rand.New(rand.NewPCG(1, 2))
	for round := range testRounds {
		// The estimator has one kernel for low ranks and another for any.
		if err := checkRegisters(random, 1+round%rankMask); err != nil {
			return err
		}
	}
	return checkEstimates()
}

// checkRegisters takes random ranks, up to a highest, through each way of storing and counting them.
func checkRegisters(random *rand.Rand, highest int) error {
	var ranks, unpacked registers
	var oneByOne, packed denseRegisters
	for i := range ranks {
		ranks[i] = uint8(random.IntN(highest + 1))
		oneByOne.raise(i, ranks[i])
	}
	ranks.pack(&packed)
	unpacked.merge(&oneByOne)
	switch {
	case packed != oneByOne:
		return errors.New("registers packed together differ from those set one by one")
	case unpacked != ranks:
		return errors.New("registers do not read back as they were set")
	case ranks.estimate() != ranks.estimatePortable():
		return errors.New("the estimator's kernels disagree")
	}
	return nil
}

// checkEstimates counts the same elements in a sketch that starts sparse and in one that is always dense.
func checkEstimates() error {
	const (
		sparseBytes = 3000
		tolerance   = 6 * 0.0081 // standard errors
	)
	env := &value.Env{Limits: &value.Limits{HLLSparseBytes: sparseBytes}}
	growing, full := &value.Cell{Env: env}, &value.Cell{Env: env}
	Create(growing)
	Create(full)
	sound := MakeDense(full)
	var element [8]byte
	for added, checkpoint := int64(1), int64(1); added <= testElements; added++ {
		binary.LittleEndian.PutUint64(element[:], uint64(added))
		sound = sound && Add(growing, element[:]) && Add(full, element[:])
		if added < checkpoint {
			continue
		}
		checkpoint *= 10
		count, growingOK := Recount(growing)
		denseCount, fullOK := Recount(full)
		switch {
		case !sound || !growingOK || !fullOK:
			return fmt.Errorf("a sketch is damaged after %d elements", added)
		case count != denseCount:
			return fmt.Errorf("the encodings estimate %d elements as %d and %d", added, count, denseCount)
		case math.Abs(float64(count-added)) > math.Ceil(tolerance*float64(added)):
			return fmt.Errorf("%d elements are estimated as %d", added, count)
		}
	}
	return nil
}
