package compare

func transactionsGroup() group {
	return group{
		name:  "transactions",
		rules: map[string]rule{"multi": {excluded: "the replies of queued commands would escape their own rules"}},
	}
}
