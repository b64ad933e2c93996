package num

import (
	"math"
	"math/bits"
)

// grisu2 returns digits × 10^exp that read back as a positive, finite f, by Loitsch's
// Grisu2 (PLDI 2010). Redis prints with it, and about one time in a thousand its digits
// are not the shortest or nearest ones that strconv gives: 0.832177 is 0.8321769999999999.
func grisu2(f float64) (digits uint64, exp int) {
	const hidden = 1 << 52
	mant, exp2 := math.Float64bits(f)%hidden, -1074
	if biased := int(math.Float64bits(f) / hidden); biased > 0 {
		mant, exp2 = mant+hidden, biased-1075
	}
	// The numbers that round to f lie within half a unit of it, or a quarter below a power of two.
	shift := bits.LeadingZeros64(mant)
	mid, half := mant<<shift, uint64(1)<<(shift-1)
	low, high := mid-half, mid+half
	if mant == hidden {
		low += half / 2
	}

	// Scale them to fixed point, and narrow the interval by what that may have lost.
	power, exp10, point := scaleFor(exp2 - shift)
	low, mid, high = mulRounded(low, power)+1, mulRounded(mid, power), mulRounded(high, power)-1
	slack, excess := high-low, high-mid

	// Cut high to the fewest digits that stay in the interval. The last is worth unit, and rest is cut off.
	unit := uint64(1) << point
	digits, exp = high>>point, -exp10
	rest := high & (unit - 1)
	for rest <= slack && digits >= 10 && digits%10*unit+rest <= slack {
		digits, rest, unit, exp = digits/10, digits%10*unit+rest, unit*10, exp+1
	}
	for outside := rest > slack; outside; outside = rest >= slack {
		rest, slack, excess, exp = rest*10, slack*10, excess*10, exp-1
		digits, rest = digits*10+rest>>point, rest&(unit-1)
	}
	// Of the decimals of that length in the interval, take the nearest to f. A tie goes to the greater.
	if reach := min(excess+unit/2-1, slack); reach > rest {
		digits -= (reach - rest) / unit
	}
	return digits, exp
}

func mulRounded(a, b uint64) uint64 {
	hi, lo := bits.Mul64(a, b)
	return hi + lo>>63
}

// scaleFor returns the least power 10^exp10 in the table whose product with a word × 2^exp2 has
// at most 60 bits after the point, which leaves room to multiply the fraction by ten.
func scaleFor(exp2 int) (power uint64, exp10 int, point uint) {
	const (
		maxPoint = 60
		// The products by these logarithms round down as the exact ones would, over the range of a double.
		log10Of2, log2Of10, logShift = 315653, 3483294, 20
	)
	least := -((exp2 + 1 + maxPoint) * log10Of2 >> logShift)
	i := (least - leastPower + powersApart - 1) / powersApart
	exp10 = leastPower + i*powersApart
	return powersOfTen[i], exp10, uint(-(exp2 + 1 + exp10*log2Of10>>logShift))
}

const leastPower, powersApart = -348, 8

// powersOfTen are the first 64 bits, rounded, of 10^leastPower and of every eighth power after it.
var powersOfTen = [...]uint64{
	0xfa8fd5a0081c0288, 0xbaaee17fa23ebf76, 0x8b16fb203055ac76, 0xcf42894a5dce35ea, 0x9a6bb0aa55653b2d, 0xe61acf033d1a45df,
	0xab70fe17c79ac6ca, 0xff77b1fcbebcdc4f, 0xbe5691ef416bd60c, 0x8dd01fad907ffc3c, 0xd3515c2831559a83, 0x9d71ac8fada6c9b5,
	0xea9c227723ee8bcb, 0xaecc49914078536d, 0x823c12795db6ce57, 0xc21094364dfb5637, 0x9096ea6f3848984f, 0xd77485cb25823ac7,
	0xa086cfcd97bf97f4, 0xef340a98172aace5, 0xb23867fb2a35b28e, 0x84c8d4dfd2c63f3b, 0xc5dd44271ad3cdba, 0x936b9fcebb25c996,
	0xdbac6c247d62a584, 0xa3ab66580d5fdaf6, 0xf3e2f893dec3f126, 0xb5b5ada8aaff80b8, 0x87625f056c7c4a8b, 0xc9bcff6034c13053,
	0x964e858c91ba2655, 0xdff9772470297ebd, 0xa6dfbd9fb8e5b88f, 0xf8a95fcf88747d94, 0xb94470938fa89bcf, 0x8a08f0f8bf0f156b,
	0xcdb02555653131b6, 0x993fe2c6d07b7fac, 0xe45c10c42a2b3b06, 0xaa242499697392d3, 0xfd87b5f28300ca0e, 0xbce5086492111aeb,
	0x8cbccc096f5088cc, 0xd1b71758e219652c, 0x9c40000000000000, 0xe8d4a51000000000, 0xad78ebc5ac620000, 0x813f3978f8940984,
	0xc097ce7bc90715b3, 0x8f7e32ce7bea5c70, 0xd5d238a4abe98068, 0x9f4f2726179a2245, 0xed63a231d4c4fb27, 0xb0de65388cc8ada8,
	0x83c7088e1aab65db, 0xc45d1df942711d9a, 0x924d692ca61be758, 0xda01ee641a708dea, 0xa26da3999aef774a, 0xf209787bb47d6b85,
	0xb454e4a179dd1877, 0x865b86925b9bc5c2, 0xc83553c5c8965d3d, 0x952ab45cfa97a0b3, 0xde469fbd99a05fe3, 0xa59bc234db398c25,
	0xf6c69a72a3989f5c, 0xb7dcbf5354e9bece, 0x88fcf317f22241e2, 0xcc20ce9bd35c78a5, 0x98165af37b2153df, 0xe2a0b5dc971f303a,
	0xa8d9d1535ce3b396, 0xfb9b7cd9a4a7443c, 0xbb764c4ca7a44410, 0x8bab8eefb6409c1a, 0xd01fef10a657842c, 0x9b10a4e5e9913129,
	0xe7109bfba19c0c9d, 0xac2820d9623bf429, 0x80444b5e7aa7cf85, 0xbf21e44003acdd2d, 0x8e679c2f5e44ff8f, 0xd433179d9c8cb841,
	0x9e19db92b4e31ba9, 0xeb96bf6ebadf77d9, 0xaf87023b9bf0ee6b,
}
