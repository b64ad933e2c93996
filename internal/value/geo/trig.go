package geo

import (
	"math"
	"slices"
)

// Package math is often a bit or two from the true value, and differs between
// processors. STOREDIST shows every bit of a distance, and Redis's C library nearly
// always rounds correctly. So do these functions, for angles of up to a half turn.

func sin(x float64) float64 { return sine(math.Abs(x), 0).hi * math.Copysign(1, x) }
func cos(x float64) float64 { return sine(math.Abs(x), 1).hi }

// asin takes no negative argument. It improves on math.Asin by a step of Newton's method.
func asin(x float64) float64 {
	if x >= 1 {
		return math.Pi / 2
	}
	guess := math.Asin(x)
	back := sine(guess, 0)
	return guess + (x-back.hi-back.lo)/math.Sqrt((1-x)*(1+x))
}

// sine returns the sine of x plus some quarter turns.
func sine(x float64, quarters int) wide {
	const quarterHi, quarterLo = math.Pi / 2, 6.123233995736766e-17
	whole := int(x*(2/math.Pi) + 0.5)
	r := sum(math.FMA(-float64(whole), quarterHi, x), float64(-float64(whole)*quarterLo))
	z := r.times(r)
	quarters += whole

	// Taylor's series, scaled so that the terms that need extra precision have exact coefficients.
	var y wide
	if quarters%2 == 0 {
		tail := horner(z.hi, 5040.0/362880, -5040.0/39916800, 5040.0/6227020800, -5040.0/1307674368000, 5040.0/355687428096000, -5040.0/121645100408832000)
		y = sum(-1, float64(tail*z.hi)).times(z).plus(42).times(z).plus(-840).times(z).plus(5040).times(r).over(5040)
	} else {
		tail := horner(z.hi, 720.0/40320, -720.0/3628800, 720.0/479001600, -720.0/87178291200, 720.0/20922789888000, -720.0/6402373705728000)
		y = sum(-1, float64(tail*z.hi)).times(z).plus(30).times(z).plus(-360).times(z).plus(720).over(720)
	}
	if quarters%4 >= 2 {
		return wide{-y.hi, -y.lo}
	}
	return y
}

// horner evaluates a polynomial, given from its constant term up.
func horner(x float64, coefficients ...float64) (y float64) {
	for _, c := range slices.Backward(coefficients) {
		y = math.FMA(y, x, c)
	}
	return y
}

// A wide is a number with twice the precision of a float64: hi plus the much smaller lo.
type wide struct{ hi, lo float64 }

// sum adds exactly, if a is zero or no smaller than b.
func sum(a, b float64) wide {
	hi := a + b
	return wide{hi, b - (hi - a)}
}

// plus adds a number that is no smaller than w.
func (w wide) plus(larger float64) wide {
	s := sum(larger, w.hi)
	return wide{s.hi, s.lo + w.lo}
}

func (w wide) times(v wide) wide {
	hi := float64(w.hi * v.hi)
	return wide{hi, math.FMA(w.lo, v.hi, math.FMA(w.hi, v.lo, math.FMA(w.hi, v.hi, -hi)))}
}

// over divides, and leaves the nearest float64 in hi.
func (w wide) over(divisor float64) wide {
	hi := w.hi / divisor
	return sum(hi, (math.FMA(-hi, divisor, w.hi)+w.lo)/divisor)
}
