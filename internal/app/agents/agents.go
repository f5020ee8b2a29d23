// Package agents takes the reports of node agents, holds them until the watch of pods has caught up,
// and passes them on as traffic. It knows nothing of HTTP or SQL.
package agents

import (
	"context"
	"crypto/subtle"
	"slices"
	"sync"
	"time"

	"github.com/bulkhead-dev/bulkhead/internal/access/auth"
	"github.com/bulkhead-dev/bulkhead/internal/base/nodereport"
	"github.com/bulkhead-dev/bulkhead/internal/base/problem"
	"github.com/bulkhead-dev/bulkhead/internal/model/facts"
	"github.com/bulkhead-dev/bulkhead/internal/model/traffic"
	"github.com/bulkhead-dev/bulkhead/internal/model/view"
	"github.com/bulkhead-dev/bulkhead/internal/rollout/flows"
)

const (
	// maxWaiting bounds the reports, connections and spans in memory, at about 200 bytes each.
	maxWaiting   = 150_000
	readInterval = 500 * time.Millisecond
)

// Config is what an Intake needs.
type Config struct {
	Token   string
	History *facts.AddressHistory
	// View returns false while the nodes or the pods are not current.
	View   func() (view.View, bool)
	Record func(traffic.Batch)
}

// Intake is safe for concurrent use.
type Intake struct {
	config Config

	mu      sync.Mutex
	arrived []*nodereport.Report
	// size counts what has arrived and what is held.
	size    int
	stopped bool

	// held belongs to Run.
	held []*nodereport.Report
}

// New returns an Intake that passes nothing on until it is run.
func New(config Config) *Intake { return &Intake{config: config} }

// Authenticate accepts only the agents' token.
func (in *Intake) Authenticate(token string) error {
	if subtle.ConstantTimeCompare(auth.Hash(token), auth.Hash(in.config.Token)) != 1 {
		return problem.New(problem.CodeUnauthenticated, "this route takes only the token in the server's --agent-token-file")
	}
	return nil
}

// Take accepts a report whole, or not at all. An agent keeps one that is refused for now.
func (in *Intake) Take(report *nodereport.Report) error {
	if err := report.Validate(); err != nil {
		return problem.New(problem.CodeInvalid, "{reason}", err)
	}
	v, current := in.config.View()
	if !current {
		return problem.New(problem.CodeClusterUnavailable, "the cluster's pods and nodes are not known just now: send the report again")
	}
	// The cluster of `bulkhead dev` has no nodes to compare with.
	if v.Facts.Nodes.Get("", report.Node) == nil && len(v.Facts.Nodes.In("")) > 0 {
		return problem.New(problem.CodeInvalid, "the cluster has no node {name:quote}", report.Node)
	}
	clampTimes(report, time.Now())

	in.mu.Lock()
	defer in.mu.Unlock()
	if in.stopped || in.size+sizeOf(report) > maxWaiting {
		return problem.New(problem.CodeBusy, "this replica takes no more reports just now: send the report again")
	}
	in.size += sizeOf(report)
	in.arrived = append(in.arrived, report)
	return nil
}

func sizeOf(r *nodereport.Report) int {
	return 1 + len(r.Connections) + len(r.Watched) + len(r.Overruns) + len(r.Dropped)
}

// clampTimes keeps a report from waiting for the future, and from vouching for the distant past.
func clampTimes(r *nodereport.Report, now time.Time) {
	for i := range r.Connections {
		c := &r.Connections[i]
		c.From, c.To = slices.MinFunc([]time.Time{c.From, now}, time.Time.Compare), slices.MinFunc([]time.Time{c.To, now}, time.Time.Compare)
	}
	oldest := now.Add(-nodereport.MaxAge)
	r.Watched = slices.DeleteFunc(r.Watched, func(s nodereport.Span) bool { return s.To.Before(oldest) || s.From.After(now) })
	for i := range r.Watched {
		s := &r.Watched[i]
		s.From, s.To = slices.MaxFunc([]time.Time{s.From, oldest}, time.Time.Compare), slices.MinFunc([]time.Time{s.To, now}, time.Time.Compare)
	}
}

// Run passes reports on until ctx ends. The spans of those that still wait then are lost with them, and so show as a gap.
func (in *Intake) Run(ctx context.Context) {
	tick := time.NewTicker(readInterval)
	defer tick.Stop()
	for {
		select {
		case <-ctx.Done():
			in.mu.Lock()
			in.stopped = true
			in.mu.Unlock()
			in.read(time.Now())
			return
		case <-tick.C:
			in.read(time.Now())
		}
	}
}

func (in *Intake) read(now time.Time) {
	in.mu.Lock()
	in.held = append(in.held, in.arrived...)
	in.arrived = nil
	in.mu.Unlock()
	v, current := in.config.View()
	if len(in.held) == 0 || !current {
		return
	}
	reader := flows.NewConntrack(v, in.config.History, now)
	var freed int
	// A node's spans stay in order, or an earlier one that waits would look like a gap.
	waiting := map[string]bool{}
	in.held = slices.DeleteFunc(in.held, func(report *nodereport.Report) bool {
		freed += sizeOf(report)
		batch := resolve(reader, report)
		waiting[report.Node] = waiting[report.Node] || len(report.Connections) > 0
		if waiting[report.Node] {
			freed -= sizeOf(report)
		} else {
			addSpans(&batch, reader, report)
		}
		if len(batch.Flows)+len(batch.Gaps)+len(batch.Watched) > 0 {
			in.config.Record(batch)
		}
		return !waiting[report.Node]
	})
	in.mu.Lock()
	defer in.mu.Unlock()
	in.size -= freed
}

// resolve leaves in a report only the connections that must wait.
func resolve(reader *flows.Conntrack, report *nodereport.Report) traffic.Batch {
	batch := traffic.Batch{Feed: traffic.ConntrackFeed}
	var early []nodereport.Connection
	for _, c := range report.Connections {
		switch flow, reading := reader.Read(report.Node, c); reading {
		case flows.Resolved:
			batch.Flows = append(batch.Flows, flow)
		case flows.Unresolved:
			// It names no namespace, since the pod that is not known may be any team's.
			batch.Gaps = append(batch.Gaps, traffic.Gap{Span: spanOf(report, c.Span), Cause: traffic.Unreadable, Lost: max(c.Count, 1)})
		case flows.Early:
			early = append(early, c)
		case flows.Ignored:
		}
	}
	report.Connections = early
	return batch
}

func spanOf(report *nodereport.Report, s nodereport.Span) traffic.Span {
	return traffic.Span{Node: report.Node, From: s.From, To: s.To}
}

func addSpans(batch *traffic.Batch, reader *flows.Conntrack, report *nodereport.Report) {
	for _, s := range report.Watched {
		batch.Watched = append(batch.Watched, spanOf(report, s))
	}
	for _, l := range report.Overruns {
		batch.Gaps = append(batch.Gaps, traffic.Gap{Span: spanOf(report, l.Span), Cause: traffic.EventsLost, Lost: l.Count})
	}
	for _, l := range report.Dropped {
		gap := traffic.Gap{Span: spanOf(report, l.Span), Cause: traffic.OverLimit, Lost: l.Count}
		gap.SourceNamespace, gap.TargetNamespace = reader.Namespaces(report.Node, l)
		batch.Gaps = append(batch.Gaps, gap)
	}
}
