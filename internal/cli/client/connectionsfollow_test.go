package client

import (
	"testing"
	"time"

	"github.com/oapi-codegen/nullable"

	"github.com/bulkhead-dev/bulkhead/api"
)

func TestFollowingPrintsEachRefusalAndOnlyNewsOfAnAllowedConnection(t *testing.T) {
	const allowed, refused = api.ConnectionVerdictAllowed, api.ConnectionVerdictRefused
	history := newFollowHistory()
	for _, step := range []struct {
		name          string
		verdict       api.ConnectionVerdict
		second, count int64
		printed       bool
	}{
		{"a new connection", allowed, 0, 1, true},
		{"it is seen again", allowed, 30, 2, false},
		{"and a minute after it was printed", allowed, 60, 3, true},
		{"it is refused", refused, 61, 1, true},
		{"the same report comes twice", refused, 61, 1, false},
		{"it is refused again", refused, 62, 2, true},
		{"and on a node whose clock is behind", refused, 62, 3, true},
		{"it passes again", allowed, 63, 4, true},
		{"and once more", allowed, 64, 5, false},
	} {
		c := api.Connection{Port: 80, Verdict: step.verdict, Count: step.count, LastSeenAt: nullable.NewNullableWithValue(time.Unix(step.second, 0))}
		if printed, _ := history.add(c); printed != step.printed {
			t.Errorf("%s: printed is %v, want %v", step.name, printed, step.printed)
		}
	}
}
