package compare

import (
	"slices"
	"strconv"
	"strings"
)

// distancesKey takes what STOREDIST stores, and is never read. Redis's C library
// rounds about one distance in a thousand the wrong way, which shows in a stored score.
const distancesKey = "distances"

// geoGroup has no readers, since those of sorted sets show its keys.
func geoGroup() group {
	byRadius := rule{weight: 20, avoid: radiusShowsDistances}
	return group{
		name: "geo",
		pools: pools{
			"longitude": coordinate(longitude),
			"latitude":  coordinate(latitude),
			"radius":    length, "width": length, "height": length,
			"member": placeName, "member1": placeName, "member2": placeName, "FROMMEMBER": placeName,
			"COUNT":     mostly(between(1, 20), anyInt),
			"STOREDIST": among(distancesKey),
		},
		rules: map[string]rule{
			"geoadd":            {weight: 60, arguments: manyPlaces},
			"geosearch":         {weight: 80},
			"georadius":         byRadius,
			"georadiusbymember": byRadius,
			"geosearchstore":    {pools: pools{"destination": among("a", "b", "key:1", distancesKey)}, avoid: searchShowsDistances},
		},
	}
}

func radiusShowsDistances(request Request) bool {
	for i, word := range request[1:] {
		if strings.EqualFold(request[i], "STOREDIST") && word != distancesKey {
			return true
		}
	}
	return false
}

func searchShowsDistances(request Request) bool {
	return keyOf(request) != distancesKey && hasWord(request, "STOREDIST")
}

func placeName(d *draw) string { return mostly(either(between(0, 5), between(0, 400)), anyString)(d) }

func length(d *draw) string {
	return mostly(func(d *draw) string { return decimal(d.ExpFloat64() * oneOf(d, 1.0, 30, 1000, 1e4, 1e6)) }, anyFloat)(d)
}

func coordinate(valid pool) pool { return mostly(valid, either(valid, anyFloat)) }

func longitude(d *draw) string { return onMap(13, 180)(d) }
func latitude(d *draw) string  { return onMap(52, 85.05112878)(d) }

// onMap crowds places around one spot, where some coincide, and along the edges of the map.
func onMap(usual, limit float64) pool {
	return func(d *draw) string {
		side := oneOf(d, -1.0, 1)
		return decimal(oneOf(d,
			usual, usual+side*float64(d.IntN(3))/8, usual+d.NormFloat64()/100, usual+d.NormFloat64(),
			side*limit*d.Float64(), side*(limit-float64(d.IntN(3))/4),
		))
	}
}

func decimal(f float64) string { return strconv.FormatFloat(f, 'f', -1, 64) }

// manyPlaces adds a valid GEOADD, often a big one, to those that the syntax gives.
func manyPlaces(d *draw) []string {
	if d.percent(70) {
		return d.bySyntax(d.subject)
	}
	args := []string{oneOf(d, "a", "b", "c")}
	for range oneOf(d, 3, 10, 60, 250) {
		args = append(args, longitude(d), latitude(d), placeName(d))
	}
	return args
}

// storesByRadius finds a GEORADIUS that stores, as the subject of COMMAND GETKEYS. If STORE is repeated
// or misplaced, Redis names the key after the first one, and Sorrel the key that would be written.
func storesByRadius(request Request) bool {
	starts := func(prefix string) bool {
		return slices.ContainsFunc(request, func(word string) bool { return strings.HasPrefix(strings.ToUpper(word), prefix) })
	}
	return starts("GEORADIUS") && starts("STORE")
}
