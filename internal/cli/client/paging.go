package client

import (
	"errors"
	"net/http"
	"time"

	"github.com/bulkhead-dev/bulkhead/api"
)

// list is a whole list, as it is printed.
type list[T any] struct {
	Items    []T      `json:"items"`
	Warnings []string `json:"warnings,omitempty"`
	// Digest is that of a dry run of several writes.
	Digest string `json:"digest,omitempty"`
	// PrunedBefore is where retention has cut the audit log.
	PrunedBefore *time.Time `json:"pruned_before,omitempty"`
	// Watched comes with a list that rests on live traffic.
	Watched *api.Watched `json:"watched,omitempty"`
}

type pager func(limit *int, cursor *string) (*http.Response, error)

// listAll follows a list to its last page.
func listAll[T any](get pager) (list[T], error) {
	whole, _, err := listFirst[T](0, get)
	return whole, err
}

// listFirst follows a list until it has n items, or with 0 to its end.
func listFirst[T any](n int, get pager) (whole list[T], more bool, _ error) {
	whole.Items = []T{}
	var cursor *string
	for {
		limit := 1000
		if n > 0 {
			limit = min(limit, n-len(whole.Items))
		}
		page, err := read[struct {
			list[T]
			Next *string `json:"next_cursor"`
		}](get(&limit, cursor))
		if err == nil && page.Items == nil {
			err = errors.New("the answer is not one of Bulkhead's lists: check the URL")
		}
		if err != nil {
			return whole, false, err
		}
		whole.Items = append(whole.Items, page.Items...)
		whole.Warnings, whole.PrunedBefore, whole.Watched = page.Warnings, page.PrunedBefore, page.Watched
		cursor = page.Next
		if cursor == nil || n > 0 && len(whole.Items) >= n {
			return whole, cursor != nil, nil
		}
	}
}
