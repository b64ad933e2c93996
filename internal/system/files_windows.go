package system

// OpenFiles returns 0, since Windows has no such limit.
func OpenFiles() int64 { return 0 }
