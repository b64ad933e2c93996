package compare

func sentinelGroup() group {
	own := rule{excluded: "the command is Sorrel's own"}
	return group{name: "sentinel", rules: map[string]rule{"sentinel.order": own, "sentinel.release": own}}
}
