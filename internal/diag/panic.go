package diag

import "runtime/debug"

// Recover turns a panic into an error, whose hint holds the stack. It must itself be deferred.
func Recover(err *error) {
	if cause := recover(); cause != nil {
		*err = Newf("internal error: %v", cause).
			Hintf("this is a fault in Frazil, and what was committed is safe; please report it with this:\n%s", debug.Stack())
	}
}
