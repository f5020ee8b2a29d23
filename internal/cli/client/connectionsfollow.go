package client

import (
	"errors"
	"fmt"
	"io"
	"net/http"
	"slices"
	"time"

	"k8s.io/utils/lru"

	"github.com/bulkhead-dev/bulkhead/api"
	"github.com/bulkhead-dev/bulkhead/internal/cli/terminal"
)

const (
	followInterval = 500 * time.Millisecond
	// repeatInterval is how often a connection that keeps being allowed is printed again.
	repeatInterval = time.Minute
	maxRemembered  = 100_000
)

// followConnections prints what was found, and then what the feeds report, until it is interrupted.
func (s *session) followConnections(params api.ListConnectionsParams, found api.ConnectionList) error {
	// A late report is wanted too, whatever its time.
	params.Since = nil
	history := newFollowHistory()
	var warnings []string
	for {
		if !slices.Equal(warnings, found.Warnings) {
			warnings = found.Warnings
			s.warn(warnings)
		}
		for _, c := range slices.Backward(found.Items) {
			if err := s.printFollowed(c, history); err != nil {
				return err
			}
		}
		params.After = new(found.NextAfter)
		var err error
		found, err = s.pollConnections(params)
		if s.ctx.Err() != nil {
			return nil
		}
		if err != nil {
			return err
		}
	}
}

// pollConnections outlasts a restart of the server. The cursor keeps what is reported meanwhile.
func (s *session) pollConnections(params api.ListConnectionsParams) (api.ConnectionList, error) {
	for failures := 0; ; failures++ {
		select {
		case <-s.ctx.Done():
			return api.ConnectionList{}, s.ctx.Err()
		case <-time.After(followInterval << min(failures, 3)):
		}
		found, err := s.connections(params, 0)
		p, answered := errors.AsType[*serverProblem](err)
		switch {
		case err == nil, s.ctx.Err() != nil, errors.Is(err, errTokenRefused), answered && p.Status < http.StatusInternalServerError && p.Status != http.StatusTooManyRequests:
			return found, err
		case failures == 0:
			s.warn([]string{fmt.Sprintf("trying again, since %v", err)})
		}
	}
}

func (s *session) printFollowed(c api.Connection, history followHistory) error {
	fresh, explain := history.add(c)
	if !fresh {
		return nil
	}
	if terminal.Format(s.cmd) == "yaml" {
		terminal.Linef(s.cmd.OutOrStdout(), "---")
	}
	return terminal.Print(s.cmd, c, func(w io.Writer) {
		line := connectionInWords(c)
		if last, err := c.LastSeenAt.Get(); err == nil {
			line = timestamp(last) + " " + line
		}
		if note := connectionNote(c); note != "" {
			line += " (" + note + ")"
		}
		terminal.Linef(w, "%s", line)
		if explain && s.explains(c) {
			s.printExplanation(w, c)
		}
	})
}

// followHistory remembers what was last printed of each pair of ends and port, for each verdict.
type followHistory struct{ printed *lru.Cache }

type printedConnection struct {
	lastSeen time.Time
	count    int64
	advice   string
}

type followKey struct {
	ends    string
	verdict api.ConnectionVerdict
}

func newFollowHistory() followHistory { return followHistory{lru.New(maxRemembered)} }

func (h followHistory) get(key followKey) (printedConnection, bool) {
	value, known := h.printed.Get(key)
	printed, _ := value.(printedConnection)
	return printed, known
}

// add reports whether to print a connection, and whether its explanation is new. Each new refusal is printed. An allowed
// connection is printed at first, after a refusal, and then once in a while.
func (h followHistory) add(c api.Connection) (fresh, explain bool) {
	key := followKey{c.Source.Namespace + "/" + c.Source.Name + " " + c.Source.Address + " " + connectionTarget(c), c.Verdict}
	now := printedConnection{count: c.Count, advice: c.Advice}
	now.lastSeen, _ = c.LastSeenAt.Get()
	before, known := h.get(key)
	refusal, _ := h.get(followKey{key.ends, api.ConnectionVerdictRefused})
	switch {
	case !known:
	case c.Verdict == api.ConnectionVerdictRefused:
		// A report from a node whose clock is behind moves only the count.
		if !now.lastSeen.After(before.lastSeen) && now.count <= before.count {
			return false, false
		}
	case now.lastSeen.After(refusal.lastSeen) && refusal.lastSeen.After(before.lastSeen):
	case now.lastSeen.Sub(before.lastSeen) < repeatInterval:
		return false, false
	}
	h.printed.Add(key, now)
	return true, !known || now.advice != before.advice
}
