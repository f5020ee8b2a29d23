package flows

import (
	"io"

	"github.com/bulkhead-dev/bulkhead/internal/problem"
)

// Read reads a file of flows in any of the formats, gzipped or not.
func Read(io.Reader) (*File, error) {
	return nil, problem.New(problem.Unavailable, "this build reads no flow files")
}
