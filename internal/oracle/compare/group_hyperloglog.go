package compare

// The string group's reader shows all of a sketch, and its commands damage some.
func hyperLogLogGroup() group {
	return group{name: "hyperloglog", rules: map[string]rule{
		"pfadd":      {weight: 40, arguments: elementsToCount},
		"pfdebug":    {weight: 6, pools: pools{"subcommand": debugSubcommand}},
		"pfselftest": {excluded: "it has no input to vary, and each run is long"},
	}}
}

// debugSubcommand seldom makes a sketch dense, which it then stays. Sorrel refuses SIMD.
func debugSubcommand(d *draw) string {
	if d.percent(10) {
		return d.anyCase(oneOf(d, "TODENSE", "GETREG"))
	}
	return d.anyCase(oneOf(d, "DECODE", "DECODE", "ENCODING", "HELP"))
}

// elementsToCount now and then draws enough to make a sketch dense, alone or with the next.
func elementsToCount(d *draw) []string {
	args := []string{oneOf(d, keys()[:oneOf(d, 3, len(keys()))]...)}
	count := oneOf(d, 0, 1, 1, 1, 2, 5, 30)
	if d.percent(3) {
		count = d.IntN(2000)
	}
	for range count {
		args = append(args, mostly(between(0, 50_000), between(0, 9))(d))
	}
	if d.percent(20) {
		args = append(args, anyString(d))
	}
	return args
}
