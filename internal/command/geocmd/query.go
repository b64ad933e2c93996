package geocmd

import (
	"math"

	"github.com/sorrel-db/sorrel/internal/command"
	"github.com/sorrel-db/sorrel/internal/num"
	"github.com/sorrel-db/sorrel/internal/resp"
	"github.com/sorrel-db/sorrel/internal/value/geo"
	"github.com/sorrel-db/sorrel/internal/value/zset"
)

// options is a set of a search's keywords.
type options uint16

const (
	withDist options = 1 << iota
	withHash
	withCoord
	optAny
	optCount
	optOrder
	fromMember
	fromPoint
	byRadius
	byBox
	storeKey       // STORE or STOREDIST, with a key
	storeDistances // STOREDIST

	details       = withDist | withHash | withCoord
	commonOptions = details | optAny | optCount | optOrder
	searchOptions = commonOptions | fromMember | fromPoint | byRadius | byBox
)

// A query is a search of a set, however it was spelt.
type query struct {
	set    zset.Set
	given  options
	centre geo.Point
	shape  geo.Shape
	unit   float64 // in metres
	count  int
	order  int // 1 for the nearest first, -1 for the farthest, or 0

	destination []byte // of storeKey
}

func (q *query) has(oneOf options) bool { return q.given&oneOf != 0 }

// parse reads those options that a command allows.
func (q *query) parse(args [][]byte, allowed options) error {
	for len(args) > 0 {
		option, values := identify(args[0], allowed)
		if option&allowed == 0 || values >= len(args) || q.has(rivalOf(option)) {
			return command.ErrSyntax
		}
		q.given |= option
		if err := q.parseOption(option, args); err != nil {
			return err
		}
		args = args[1+values:]
	}
	return nil
}

// identify returns the option that a word names, if any, and how many values follow it.
func identify(word []byte, allowed options) (option options, values int) {
	switch {
	case command.Is(word, "ASC"), command.Is(word, "DESC"):
		return optOrder, 0
	case command.Is(word, "COUNT"):
		return optCount, 1
	case command.Is(word, "FROMMEMBER"):
		return fromMember, 1
	case command.Is(word, "FROMLONLAT"):
		return fromPoint, 2
	case command.Is(word, "BYRADIUS"):
		return byRadius, 2
	case command.Is(word, "BYBOX"):
		return byBox, 3
	case command.Is(word, "WITHDIST"):
		return withDist, 0
	case command.Is(word, "WITHCOORD"):
		return withCoord, 0
	case command.Is(word, "WITHHASH"):
		return withHash, 0
	case command.Is(word, "ANY"):
		return optAny, 0
	case command.Is(word, "STOREDIST") && allowed&storeDistances != 0:
		return storeDistances, 0
	case command.Is(word, "STORE"), command.Is(word, "STOREDIST"):
		return storeKey, 1
	}
	return 0, 0
}

// rivalOf returns the option that cannot be given with another, if there is one.
func rivalOf(option options) options {
	for _, pair := range [...]options{fromMember | fromPoint, byRadius | byBox} {
		if option&pair != 0 {
			return pair &^ option
		}
	}
	return 0
}

// parseOption is given the request from the option's keyword on.
func (q *query) parseOption(option options, args [][]byte) (err error) {
	switch option {
	case optOrder:
		if q.order = 1; command.Is(args[0], "DESC") {
			q.order = -1
		}
	case optCount:
		return q.parseCount(args[1])
	case fromMember:
		return q.centreOn(args[1])
	case fromPoint:
		q.centre, err = parsePoint(args[1:])
	case byRadius:
		return q.parseCircle(args[1:])
	case byBox:
		return q.parseBox(args[1:])
	case storeKey:
		if q.destination, q.given = args[1], q.given|storeDistances; command.Is(args[0], "STORE") {
			q.given &^= storeDistances
		}
	default: // its presence says it all
	}
	return err
}

func (q *query) parseCount(arg []byte) error {
	count, err := command.Int(arg)
	if err == nil && count <= 0 {
		return resp.Error("ERR COUNT must be > 0")
	}
	q.count = int(count)
	return err
}

// centreOn accepts any member of a missing key, in which nothing will be found.
func (q *query) centreOn(member []byte) error {
	score, found := q.set.Score(member)
	if !found && q.set.Len() > 0 {
		return resp.Error("ERR could not decode requested zset member")
	}
	q.centre = geo.At(score)
	return nil
}

// parseCircle reads a radius and a unit.
func (q *query) parseCircle(args [][]byte) (err error) {
	radius, ok := num.ParseFloat(args[0])
	switch {
	case !ok:
		return resp.Error("ERR need numeric radius")
	case radius < 0:
		return resp.Error("ERR radius cannot be negative")
	}
	q.unit, err = parseUnit(args[1])
	q.shape = geo.Circle(radius, q.unit)
	return err
}

// parseBox reads a width, a height and a unit.
func (q *query) parseBox(args [][]byte) (err error) {
	width, okWidth := num.ParseFloat(args[0])
	height, okHeight := num.ParseFloat(args[1])
	switch {
	case !okWidth:
		return resp.Error("ERR need numeric width")
	case !okHeight:
		return resp.Error("ERR need numeric height")
	case width < 0 || height < 0:
		return resp.Error("ERR height or width cannot be negative")
	}
	q.unit, err = parseUnit(args[2])
	q.shape = geo.Box(width, height, q.unit)
	return err
}

// settle makes the last check of the options, and fills in what they imply.
func (q *query) settle() error {
	switch {
	case q.has(optAny) && !q.has(optCount):
		return resp.Error("ERR the ANY argument requires COUNT argument")
	case !q.has(optCount):
		q.count = math.MaxInt
	case !q.has(optAny | optOrder):
		q.order = 1
	}
	return nil
}
