package cli

const listening = "Reading messages... (press Ctrl-C to quit)"

// keyIsWaiting is never true: a console is ready for other events than keys too, such as the release of Enter.
func keyIsWaiting() bool { return false }
