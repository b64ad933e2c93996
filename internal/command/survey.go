package command

import (
	"time"

	"github.com/sorrel-db/sorrel/internal/cluster/route"
	"github.com/sorrel-db/sorrel/internal/hotkeys"
)

// rankCost is that of ranking a key, in the units of Spend.
const rankCost = 512

func (s *Server) measuresSlots() bool {
	wanted := s.Config.Current().Cluster.SlotStats
	return s.Cluster != nil && (wanted.CPU || wanted.Net)
}

// survey tells HOTKEYS and CLUSTER SLOT-STATS of a call with a reply of some size. A script counts against the keys that it declares.
func (c *Call) survey(took time.Duration, replySize int) {
	bySlot := c.Server.measuresSlots()
	if !bySlot && !c.Server.HotKeys.IsOn() || c.Origin == InScript {
		return
	}
	size := headerSize(len(c.Args))
	for _, arg := range c.Args {
		size += headerSize(len(arg)) + len(arg) + len("\r\n")
	}
	if bySlot {
		var reach route.Reach
		if c.extend(&reach); reach.Any {
			c.Server.Cluster.Usage.Add(reach.Slot, route.Cost{Time: took, BytesIn: int64(size), BytesOut: int64(replySize)})
		}
	}
	if !c.Server.HotKeys.IsOn() {
		return
	}
	c.Tx.Spend(rankCost * len(c.Keys))
	c.Server.HotKeys.Note(c.Server.Clock.Now(), hotkeys.Use{Keys: c.Keys, Took: took, Bytes: int64(size + replySize), Within: c.Origin == InMulti})
}

// headerSize returns the length of the line that announces n elements or bytes.
func headerSize(n int) int {
	size := len("$0\r\n")
	for ; n >= 10; n /= 10 {
		size++
	}
	return size
}
