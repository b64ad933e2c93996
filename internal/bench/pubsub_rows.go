//go:build linux

package bench

import (
	"fmt"
	"strings"

	"github.com/sorrel-db/sorrel/internal/bench/load"
)

func pubSubRows() (rows []speedRow) {
	for _, subscribers := range []int{1, 100} {
		audience := load.Audience{Size: subscribers, Channel: "news", Payload: strings.Repeat("m", usualSize)}
		op := operation{
			name: fmt.Sprint("PUBLISH to ", subscribers), data: plainStrings(usualSize),
			steps: []load.Step{audience.Publish()}, audience: audience,
		}
		for _, depth := range []int{1, 16} {
			rows = append(rows, speedRow{operation: op, conns: usualConns, depth: depth})
		}
	}
	return rows
}
