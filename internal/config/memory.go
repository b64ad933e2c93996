package config

// Memory is the settings that bound the keys' memory.
type Memory struct {
	MaxMemory        int64 // 0 means no limit
	MaxMemoryClients Share // see [Memory.ClientMemoryLimit]
	MaxMemoryPolicy  MaxMemoryPolicy
	MaxMemorySamples int
	LFULogFactor     int
	LFUDecayTime     int // minutes
}

var memory = []setting{
	field("maxmemory", size, 0, func(c *Config) *int64 { return &c.MaxMemory },
		"The most memory for keys and clients' buffers. 0 means no limit."),
	field("maxmemory-policy", enum[MaxMemoryPolicy](policyNames), NoEviction,
		func(c *Config) *MaxMemoryPolicy { return &c.MaxMemoryPolicy },
		"Which keys are evicted at the limit. If none can be, commands that need memory are refused."),
	field("maxmemory-samples", integer(1, 64), 5, func(c *Config) *int { return &c.MaxMemorySamples },
		"The higher it is, the better and the slower the choice. Twice as many keys are looked at for each that is evicted.").light(),
	field("maxmemory-clients", sizeOrPercent, Share{}, func(c *Config) *Share { return &c.MaxMemoryClients },
		"The most memory for all clients' buffers, and at least 128 kB. Past it the largest clients are closed. 0 means no limit."),
	field("lfu-log-factor", count, 10, func(c *Config) *int { return &c.LFULogFactor },
		"The higher it is, the more uses it takes to raise a key's LFU counter.").light(),
	field("lfu-decay-time", count, 1, func(c *Config) *int { return &c.LFUDecayTime },
		"Idle minutes that lower an LFU counter by one. 0 means never.").light(),
}
