// Package nodesconf reads what a node of Redis or Valkey knew of itself from its nodes.conf.
//
// With that, a Sorrel node that starts in the same folder has the same name and slots, beside the same data.
// What the file says of other nodes is not taken over: a group is made by meeting, so that there is only ever one.
package nodesconf

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"

	"github.com/sorrel-db/sorrel/internal/hexid"
	"github.com/sorrel-db/sorrel/internal/slot"
)

// The fields of a node's line. Its slots follow.
const (
	nameField, flagsField, primaryField, epochField, slotsField = 0, 2, 3, 6, 8

	// maxLine has room for every slot to be open.
	maxLine = 1 << 20
)

// Self is the line that is marked "myself".
type Self struct {
	Name        string
	Primary     string // "" unless it was a replica
	ConfigEpoch uint64
	Slots       slot.Set
}

// Read returns the zero Self for a file that lists no nodes.
func Read(file io.Reader) (self Self, err error) {
	lines, nodes := bufio.NewScanner(file), 0
	lines.Buffer(nil, maxLine)
	for number := 1; lines.Scan(); number++ {
		switch fields := strings.Fields(strings.TrimPrefix(lines.Text(), "\ufeff")); {
		case len(fields) == 0, fields[0] == "vars", strings.HasPrefix(fields[0], "#"):
			continue
		case len(fields) < slotsField || !hexid.IsValid(fields[nameField]):
			err = errors.New("it does not describe a node")
		case !slices.Contains(strings.Split(fields[flagsField], ","), "myself"):
		case self.Name != "":
			err = errors.New(`it is the second to be marked "myself"`)
		default:
			self, err = parseSelf(fields)
		}
		if nodes++; err != nil {
			return Self{}, fmt.Errorf("line %d: %w", number, err)
		}
	}
	if err = lines.Err(); err == nil && nodes > 0 && self.Name == "" {
		err = errors.New(`no node is marked "myself"`)
	}
	return self, err
}

func parseSelf(fields []string) (self Self, err error) {
	if self.Name = strings.ToLower(fields[nameField]); hexid.IsValid(fields[primaryField]) {
		self.Primary = fields[primaryField]
	}
	if self.ConfigEpoch, err = strconv.ParseUint(fields[epochField], 10, 63); err != nil {
		return self, fmt.Errorf("%.40q is not a config epoch", fields[epochField])
	}
	slots := fields[slotsField:]
	if at := slices.IndexFunc(slots, func(field string) bool { return field[0] == '[' }); at >= 0 {
		return self, fmt.Errorf("slot %.60q is on its way to another node; finish that under Redis, with redis-cli --cluster fix", slots[at])
	}
	err = self.Slots.UnmarshalText([]byte(strings.Join(slots, " ")))
	return self, err
}
