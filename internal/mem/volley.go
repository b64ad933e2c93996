package mem

// A Volley gathers spots, to start loading them all at once. A prefetch holds up the
// instructions after it until its page has been looked up, which in a large heap costs
// as much as the miss that it hides. Those lookups overlap only if they come back to back.
type Volley struct {
	count int
	spots [VolleySize]Spot
}

// VolleySize is the most spots that a volley holds.
const VolleySize = 32

// Add takes a spot, which may be 0. A full volley fires first.
func (v *Volley) Add(s Spot) {
	if v.count == VolleySize {
		prefetchEach(&v.spots[0], VolleySize)
		v.count = 0
	}
	v.spots[v.count] = s
	v.count++
}

// AddPages takes the first few pages of so many bytes. The processor streams
// a long range unaided, except that it stops at each page to look up its address.
func (v *Volley) AddPages(s Spot, size int) {
	const most = 8 * PageSize
	for at := 0; at < min(size, most); at += PageSize {
		v.Add(s + Spot(at))
	}
}

// Fire starts loading the 64 bytes at each spot, and empties the volley.
func (v *Volley) Fire() {
	if v.count > 0 {
		prefetchEach(&v.spots[0], v.count)
		v.count = 0
	}
}
