// Package limitcmd has two rate limiters. Each keeps its state in one ordinary key, which
// expires once it no longer matters, and neither writes anything for a call that it refuses.
//
// WINDOW.HIT is exact, and so must remember when calls came: see [history]. CL.THROTTLE
// spreads calls evenly, and for that needs only one time.
package limitcmd

import "github.com/sorrel-db/sorrel/internal/command"

// Family returns the commands.
func Family() command.Family {
	return command.Family{Group: command.Recipes, Specs: []command.Spec{windowHit, throttle}}
}

// never is the wait after which a call that asks for more than the whole limit would be allowed.
const never = -1

func reply(c *command.Call, numbers ...int64) {
	c.Out.Array(len(numbers))
	for _, n := range numbers {
		c.Out.Int(n)
	}
}
