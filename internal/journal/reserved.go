package journal

import "bytes"

// ReservedChannels starts the names of the channels on which the journal carries state that only
// Sorrel has. To Redis such a PUBLISH changes nothing. No client may send one.
const ReservedChannels = "__sorrel__:"

// IsReserved reports whether a channel is the journal's own.
func IsReserved(channel []byte) bool { return bytes.HasPrefix(channel, []byte(ReservedChannels)) }
