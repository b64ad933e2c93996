package config

import "github.com/sorrel-db/sorrel/internal/notify"

// notifications declares the setting of keyspace notifications.
var notifications = []setting{
	field("notify-keyspace-events", eventFlags, 0, func(c *Config) *notify.Flags { return &c.NotifyKeyspaceEvents },
		"The [keyspace notifications](notifications.md) to publish. It takes both a class of event and a kind of channel."),
}

var eventFlags = syntax[notify.Flags]{
	parse: func(text string) (notify.Flags, error) {
		flags, ok := notify.ParseFlags(text)
		if !ok {
			return 0, redisError("Invalid event class character. Use 'Ag$lshzxeKEtmdnocaSTIV'.")
		}
		return flags, nil
	},
	format:  notify.Flags.String,
	accepts: "letters",
}
