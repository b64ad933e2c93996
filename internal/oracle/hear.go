package oracle

import (
	"fmt"

	"github.com/sorrel-db/sorrel/internal/resptest"
)

// marker names both a channel and the connection that publishes to it. Its message ends those of a line.
const marker = "__end__"

// hear shows the messages that a connection, which subscribes to the pattern *, has been sent so far.
func (s *script) hear(name string) (string, error) {
	conn, err := s.conn(name)
	if err != nil {
		return "", err
	}
	if _, err := s.ask(marker, "PUBLISH", marker, ""); err != nil {
		return "", err
	}
	heard := resptest.Reply{Kind: resptest.Array}
	for {
		channel, payload, err := conn.ReceiveMatch()
		if err != nil {
			return "", fmt.Errorf("after %v: %w", heard, err)
		}
		if channel == marker {
			return heard.String(), nil
		}
		heard.Elems = append(heard.Elems, resptest.Reply{Kind: resptest.Bulk, Text: channel + " " + payload})
	}
}
