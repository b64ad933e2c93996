package server

import (
	"github.com/sorrel-db/sorrel/internal/journal"
	"github.com/sorrel-db/sorrel/internal/pubsub"
	"github.com/sorrel-db/sorrel/internal/value"
)

// publishEvent is the keyspace's Publisher.
func (s *Server) publishEvent(channel, payload []byte, needs journal.Offset, meter value.Meter) {
	s.shared.PubSub.Publish(pubsub.Channel, channel, payload, needs, meter)
}
