package config

var tracking = []setting{
	field("tracking-table-max-keys", largeCount, 1000000, func(c *Config) *int { return &c.TrackingTableMaxKeys },
		"How many keys are remembered for clients that cache them. Beyond it, keys are invalidated early. "+
			"Each 256 bytes of a name count as another key. 0 means no limit."),
}
