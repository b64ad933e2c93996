package compare

import (
	"strings"

	"github.com/sorrel-db/sorrel/internal/command"
)

func recipesGroup() group {
	rules := map[string]rule{}
	for name := range strings.FieldsSeq("lock.acquire lock.extend lock.release delay.add delay.take window.hit cl.throttle delmatch") {
		rules[name] = rule{excluded: "the command is Sorrel's own"}
	}
	return group{name: command.Recipes, rules: rules}
}
