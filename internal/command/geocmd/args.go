package geocmd

import (
	"math"
	"strconv"
	"strings"

	"github.com/sorrel-db/sorrel/internal/command"
	"github.com/sorrel-db/sorrel/internal/num"
	"github.com/sorrel-db/sorrel/internal/resp"
	"github.com/sorrel-db/sorrel/internal/value/geo"
)

const (
	pointSyntax = "longitude:float latitude:float"
	unitSyntax  = "M|KM|FT|MI"
)

// parsePoint reads a longitude and a latitude.
func parsePoint(args [][]byte) (geo.Point, error) {
	longitude, okLongitude := num.ParseFloat(args[0])
	latitude, okLatitude := num.ParseFloat(args[1])
	p := geo.Point{Longitude: longitude, Latitude: latitude}
	switch {
	case !okLongitude || !okLatitude:
		return p, command.ErrNotFloat
	case !p.IsOnMap():
		return p, resp.Error("ERR invalid longitude,latitude pair " + formatDegrees(longitude) + "," + formatDegrees(latitude))
	}
	return p, nil
}

// formatDegrees prints as C's %f does.
func formatDegrees(degrees float64) string {
	return strings.ToLower(strings.TrimPrefix(strconv.FormatFloat(degrees, 'f', 6, 64), "+"))
}

// parseUnit returns the metres in a unit.
func parseUnit(arg []byte) (float64, error) {
	switch {
	case command.Is(arg, "M"):
		return 1, nil
	case command.Is(arg, "KM"):
		return 1000, nil
	case command.Is(arg, "FT"):
		return 0.3048, nil
	case command.Is(arg, "MI"):
		return 1609.34, nil
	}
	return 0, resp.Error("ERR unsupported unit provided. please use M, KM, FT, MI")
}

func writePoint(out *resp.Writer, p geo.Point) {
	out.Array(2)
	out.Float(p.Longitude)
	out.Float(p.Latitude)
}

// distanceScale is how many steps a reply divides a unit into.
const distanceScale = 10_000

// writeDistance gives four decimal places, and a string even in RESP3.
func writeDistance(out *resp.Writer, distance float64) {
	scaled := int64(math.RoundToEven(distance * distanceScale))
	var room [24]byte
	text := num.AppendInt(room[:0], scaled/distanceScale)
	point := len(text)
	text = num.AppendInt(text, distanceScale+scaled%distanceScale) // the 1 in front keeps the zeros
	text[point] = '.'
	out.Bulk(text)
}
