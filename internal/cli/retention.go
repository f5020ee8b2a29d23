package cli

import (
	"errors"
	"time"

	"github.com/bulkhead-dev/bulkhead/internal/base/syntax"
)

// retention is the value of --audit-retention.
type retention time.Duration

func (*retention) Type() string { return "span" }

func (r *retention) String() string {
	if *r == 0 {
		return ""
	}
	return time.Duration(*r).String()
}

// Set refuses less than a day: whoever writes 6m for six months would lose the whole log.
func (r *retention) Set(text string) error {
	if text == "" || text == "0" {
		*r = 0
		return nil
	}
	span, ok := syntax.ParseSpan(text)
	if !ok || span < 24*time.Hour {
		return errors.New("write a day or more, such as 90d, 12w or 48h, or 0 to keep everything")
	}
	*r = retention(span)
	return nil
}

// flowRetention is the value of --flow-retention.
type flowRetention retention

func (*flowRetention) Type() string     { return "span" }
func (r *flowRetention) String() string { return (*retention)(r).String() }

// Set has no value for "for ever": connections that never expire would fill the store.
func (r *flowRetention) Set(text string) error {
	const longest = 400 * 24 * time.Hour
	if (*retention)(r).Set(text) != nil || text == "0" || time.Duration(*r) > longest {
		return errors.New("write from 1 to 400 days, such as 7d or 12w")
	}
	return nil
}
