package terminal

import (
	"errors"
	"fmt"
	"io"
)

// The exit codes other than 0. Scripts depend on them.
const (
	// Failed is any error.
	Failed = 1
	// No means that the command worked and its answer is no: blocked, changes pending, a failed check.
	No = 2
	// Unapplied means that a change is stored and the cluster does not hold it yet.
	Unapplied = 3
)

// ErrInterrupted is the error after Ctrl-C.
var ErrInterrupted = errors.New("interrupted")

type exit struct {
	code    int
	message string
}

func (e *exit) Error() string { return e.message }

// Exit returns an error that ends the program with code. An empty message prints nothing.
func Exit(code int, message string) error { return &exit{code, message} }

// Report prints a command's error, if any, and returns the exit code.
func Report(w io.Writer, err error) int {
	if err == nil {
		return 0
	}
	if message := err.Error(); message != "" {
		_, _ = fmt.Fprintln(w, "bulkhead:", Lines(message))
	}
	if e, ok := errors.AsType[*exit](err); ok {
		return e.code
	}
	return Failed
}
