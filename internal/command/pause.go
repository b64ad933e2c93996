package command

// MayChange reports whether a pause of writes holds the call back.
func (c *Call) MayChange() bool {
	if !c.Spec.IsExec() {
		return c.Spec.mayChange(c.Server, c.Args)
	}
	from := 0
	for _, q := range c.Multi.commands {
		if q.spec.mayChange(c.Server, c.Multi.args[from:q.argsEnd]) {
			return true
		}
		from = q.argsEnd
	}
	return false
}

func (s *Spec) mayChange(server *Server, args [][]byte) bool {
	return s.Flags&(Write|MayWrite|SideEffects) != 0 && (s.OnlyReads == nil || !s.OnlyReads(server, args))
}
