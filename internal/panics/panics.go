// Package panics turns a panic in a user's code into an error. Some of that code
// runs in the background, where a panic would end the process.
package panics

import (
	"fmt"
	"path"
	"runtime"
	"strings"
)

// Catch stops a panic, and sets err to say who panicked and where. Defer it.
func Catch(err *error, who string) {
	if cause := recover(); cause != nil {
		*err = fmt.Errorf("%s panicked%s: %s", who, origin(), Describe(cause))
	}
}

// Call returns what f does, or its panic as an error.
func Call[T any](who string, f func() (T, error)) (_ T, err error) {
	defer Catch(&err, who)
	return f()
}

// Describe words a panic's value. Only the runtime's own text is sure to hold no
// secret, argument or answer, so any other value is named by its type.
func Describe(cause any) string {
	if err, ok := cause.(runtime.Error); ok {
		return err.Error()
	}
	return fmt.Sprintf("%T", cause)
}

// origin returns the place of the panic that its caller is recovering from.
func origin() string {
	var stack [16]uintptr
	frames := runtime.CallersFrames(stack[:runtime.Callers(3, stack[:])])
	for more := true; more; {
		var frame runtime.Frame
		if frame, more = frames.Next(); !strings.HasPrefix(strings.TrimPrefix(frame.Function, "internal/"), "runtime") {
			return fmt.Sprintf(" in %s (%s:%d)", frame.Function, path.Base(frame.File), frame.Line)
		}
	}
	return ""
}
