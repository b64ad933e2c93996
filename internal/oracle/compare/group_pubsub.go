package compare

func pubSubGroup() group {
	subscribes := rule{excluded: "it breaks the pairing of requests with replies"}
	return group{
		name: "pubsub",
		rules: map[string]rule{
			"subscribe": subscribes, "psubscribe": subscribes, "ssubscribe": subscribes,
			"unsubscribe": subscribes, "punsubscribe": subscribes, "sunsubscribe": subscribes,
		},
	}
}
