package servercmd

import (
	"fmt"
	"strings"

	"github.com/sorrel-db/sorrel/internal/command"
	"github.com/sorrel-db/sorrel/internal/config"
)

// notable is the least amount of memory that is worth a remark.
const notable = 32 << 20

func runMemoryDoctor(c *command.Call) error {
	var unread int64
	clients := c.Server.Clients.All()
	c.Tx.Spend(len(clients) * lookupCost)
	for _, client := range clients {
		unread += int64(client.Activity().Output)
	}
	c.Out.Verbatim([]byte(diagnose(measure(c.Server), unread, c.Server.Config.Current().Memory)))
	return nil
}

func diagnose(f footprint, unread int64, limit config.Memory) string {
	var findings strings.Builder
	remark := func(amount int64, format string) {
		if amount >= max(notable, f.used/4) {
			fmt.Fprintf(&findings, "* "+format+"\n", amount>>20)
		}
	}
	if limit.MaxMemory > 0 && limit.MaxMemoryPolicy == config.NoEviction && f.used > limit.MaxMemory/10*9 {
		findings.WriteString("* Over 90% of maxmemory is in use and nothing may be evicted. Writes are refused at the limit: " +
			"raise it, or choose another maxmemory-policy.\n")
	}
	remark(f.peak-f.used, "The peak was %d MB above the present use. Size the machine for the peak.")
	remark(f.resident-f.used, "%d MB is held but unused. It goes back to the system in the background, or at once with MEMORY PURGE.")
	remark(unread, "Clients have yet to read %d MB of replies. Look for a large omem in CLIENT LIST, and set client-output-buffer-limit.")
	remark(f.goRuntime, "Go holds %d MB, which maxmemory does not count. Scripts, connections, subscriptions and tracked keys live there.")
	if findings.Len() == 0 {
		return "Nothing is amiss with the use of memory.\n"
	}
	return findings.String()
}
