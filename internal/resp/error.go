package resp

import "fmt"

// An Error is the text of an error reply. Its first word is the code that clients act on.
type Error string

func (e Error) Error() string { return string(e) }

// Errorf formats an Error.
func Errorf(format string, args ...any) error { return Error(fmt.Sprintf(format, args...)) }
