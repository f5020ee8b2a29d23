package notation

import (
	"fmt"
	"time"

	"github.com/oapi-codegen/nullable"
	"k8s.io/apimachinery/pkg/util/duration"

	"github.com/bulkhead-dev/bulkhead/internal/base/problem"
	"github.com/bulkhead-dev/bulkhead/internal/base/syntax"
)

// ParseExpiry reads never, a span such as 12h, 7d or 2w, a date (its start, in UTC) or an RFC 3339 time.
func ParseExpiry(s string, now time.Time) (nullable.Nullable[time.Time], error) {
	if s == "never" {
		return nullable.NewNullNullable[time.Time](), nil
	}
	for _, layout := range []string{time.RFC3339, time.DateOnly} {
		if at, err := time.Parse(layout, s); err == nil {
			return nullable.NewNullableWithValue(at), nil
		}
	}
	if span, ok := syntax.ParseSpan(s); ok {
		return nullable.NewNullableWithValue(now.UTC().Truncate(time.Second).Add(span)), nil
	}
	return nil, fmt.Errorf("%s is not an expiry: write 12h, 7d, 2w, 2030-03-01, 2030-03-01T09:00:00Z or never", problem.Quote(s))
}

// IsSpan reports whether an expiry counts from now.
func IsSpan(s string) bool {
	_, ok := syntax.ParseSpan(s)
	return ok
}

// Relative says how far a time is from now, or "never".
func Relative(at nullable.Nullable[time.Time], now time.Time) string {
	t, err := at.Get()
	switch {
	case err != nil:
		return "never"
	case t.After(now):
		// Rounded up, so that what was just given 7d does not show as 6d23h.
		return "in " + duration.HumanDuration((t.Sub(now) + time.Minute - 1).Truncate(time.Minute))
	}
	return duration.HumanDuration(now.Sub(t)) + " ago"
}
