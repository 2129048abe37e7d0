// Package problem lets a library say, along with an error, what kind of
// failure it is and what the user can do next.
package problem

import (
	"errors"
	"fmt"
	"syscall"
)

// Kind classifies a failure. The CLI turns it into an exit code.
type Kind int

const (
	// Local is a mistake in usage or configuration, or a fault of this machine.
	Local Kind = iota
	// Runtime means that the user's brain failed a check, a turn or an expectation.
	Runtime
	// Refused means that a registry said no: not found, or not authorized.
	Refused
	// Conflict is a version that holds other content, or a session in use.
	Conflict
	// Transient is safe to retry as it is.
	Transient
)

// Error is an error with a kind and a next step.
type Error struct {
	kind Kind
	err  error
	hint string
}

// New formats an error as fmt.Errorf does, %w included.
func New(kind Kind, format string, args ...any) *Error {
	return &Error{kind: kind, err: fmt.Errorf(format, args...)}
}

// Hint sets the next step, and returns e.
func (e *Error) Hint(format string, args ...any) *Error {
	e.hint = fmt.Sprintf(format, args...)
	return e
}

func (e *Error) Error() string { return e.err.Error() }

func (e *Error) Unwrap() error { return e.err }

// DiskFull reports whether err comes of a lack of space. That overrules the
// kind and the hint of whoever met it, who could only guess at the cause.
func DiskFull(err error) bool {
	return errors.Is(err, syscall.ENOSPC) || errors.Is(err, syscall.EDQUOT)
}

// KindOf returns the kind of the outermost Error in err's chain, else Local.
func KindOf(err error) Kind {
	if e, ok := errors.AsType[*Error](err); ok && !DiskFull(err) {
		return e.kind
	}
	return Local
}

// HintOf returns the outermost hint in err's chain, if there is one.
func HintOf(err error) string {
	e, ok := errors.AsType[*Error](err)
	switch {
	case DiskFull(err):
		return "the disk is full: free some space, and run the command again. `oc runtime cache prune` empties the build cache"
	case !ok:
		return ""
	case e.hint != "":
		return e.hint
	}
	return HintOf(e.err)
}
