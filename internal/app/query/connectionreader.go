package query

import (
	"context"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/bulkhead-dev/bulkhead/internal/access/auth"
	"github.com/bulkhead-dev/bulkhead/internal/app/authz"
	"github.com/bulkhead-dev/bulkhead/internal/infra/postgres"
	"github.com/bulkhead-dev/bulkhead/internal/rollout/resolve"
)

// This file reads observed connections in order, and leaves out those that are not for the caller or did not happen.

const (
	// maxScanned is the most stored flows that one request looks at, and maxChunk the most that it holds.
	maxScanned = 20_000
	maxChunk   = 2_000
	// lightScan is how many it reads without a turn at heavy work.
	lightScan = 500
	// dropDelay is how much later a drop may be stored than the sender's report that it forwarded the packet.
	dropDelay = 3 * time.Second
	// retryPeriod is how long after a refusal the next call is expected to be refused too.
	retryPeriod = time.Hour
)

// connectionReader serves one request.
type connectionReader struct {
	*observer
	in     ConnectionFilter
	filter postgres.ObservedFilter
	// position is past the last flow that was taken or skipped, and ended says that none follows.
	position postgres.Position
	ended    bool
	// nextAfter is a cursor of the live traffic, from before anything that the reader has not seen or has held back.
	nextAfter int64
	// release ends the turn at heavy work. It is nil until one is needed.
	release func()
}

// readConnections returns a reader that must be closed.
func (q Queries) readConnections(ctx context.Context, who auth.Principal, in ConnectionFilter) (*connectionReader, error) {
	s, err := q.clusterScope(ctx, who)
	if err == nil {
		err = s.NeedTeamOrShared(in.Team, authz.ReadTeam, authz.Diagnose)
	}
	if err != nil {
		return nil, err
	}
	filter, err := in.parse(s.Now)
	if err != nil {
		return nil, err
	}
	switch {
	case in.Team != "":
		filter.Namespaces = s.namespacesOf(in.Team)
	case !s.Caller.SeesEverything():
		filter.Namespaces = s.namespacesOf(s.Caller.Teams()...)
	}
	state, err := q.Store.LiveState(ctx)
	if err != nil {
		return nil, err
	}
	if filter.After != nil && *filter.After > state.Cursor {
		*filter.After = 0 // The database has been restored.
	}
	return &connectionReader{observer: q.newObserver(ctx, s), in: in, filter: filter, nextAfter: state.Cursor}, nil
}

// namespacesOf never returns nil, which would select every flow.
func (s Scope) namespacesOf(teams ...string) []string {
	namespaces := []string{}
	for _, name := range teams {
		if team := s.Records.Team(name); team != nil {
			namespaces = append(namespaces, s.Namespaces(team)...)
		}
	}
	return namespaces
}

func (r *connectionReader) close() {
	if r.release != nil {
		r.release()
	}
}

// each visits connections until visit declines one, or maxScanned flows have been read. Wanted is about how many it will take.
func (r *connectionReader) each(ctx context.Context, wanted int, visit func(*observation) bool) (err error) {
	for scanned, size := 0, min(2*wanted+1, maxChunk); scanned < maxScanned; size = min(4*size, maxChunk, maxScanned-scanned) {
		scanned += size
		if scanned > lightScan && r.release == nil {
			_, r.release, err = r.backend.Heavy(ctx, r.Caller.Principal, Medium)
			if err != nil {
				return err
			}
		}
		flows, err := r.backend.Store.ListObserved(ctx, r.filter, r.position, size)
		if err != nil {
			return err
		}
		refusals, err := r.refusalsOf(ctx, flows)
		if err != nil {
			return err
		}
		for _, f := range flows {
			if o := r.take(f, refusals); o != nil && !visit(o) {
				return nil
			}
			r.position = f.Position()
		}
		if len(flows) < size {
			r.ended = true
			break
		}
	}
	return nil
}

// refusalsOf reads the refusals that may be of the same calls as some flows, which are in order.
func (r *connectionReader) refusalsOf(ctx context.Context, flows []postgres.ObservedFlow) (*resolve.Refusals, error) {
	refusals := resolve.NewRefusals(r.View)
	routes := sets.New[postgres.Route]()
	var since time.Time
	for _, f := range flows {
		if f.Denied {
			continue
		}
		namespaces, ports := refusals.Where(f.Connection)
		for i := range namespaces {
			routes.Insert(postgres.Route{SourceNamespace: f.Source.Namespace, TargetNamespace: namespaces[i], Port: ports[i]})
		}
		since = f.LastSeen
	}
	if !since.IsZero() {
		since = since.Add(-retryPeriod)
	}
	found, err := r.backend.Store.ListRefusals(ctx, routes.UnsortedList(), since)
	for _, f := range found {
		refusals.Add(f.LiveFlow)
	}
	return refusals, err
}

// take returns nil for a flow that is not listed.
func (r *connectionReader) take(f postgres.ObservedFlow, refusals *resolve.Refusals) *observation {
	if !f.Denied && !refusals.Passed(f.Flow) {
		return nil
	}
	if r.in.End != "" {
		if source, target := r.mapEnds(f.Flow, r.in.Team == ""); source.id != r.in.End && target.id != r.in.End {
			return nil
		}
	}
	o := r.observe(f)
	switch {
	case r.awaitsDrop(o, refusals):
		r.nextAfter = min(r.nextAfter, f.Batch-1)
		return nil
	case r.hides(o):
		return nil
	case r.in.WouldBeRefusedBy != "":
		o.shadows = r.selectedShadows(o)
		if len(o.shadows) == 0 {
			return nil
		}
	}
	first := f.Flow
	first.LastSeen = f.FirstSeen
	if !f.Denied && !refusals.Passed(first) {
		o.FirstSeen = time.Time{}
	}
	return o
}

// awaitsDrop reports whether a flow was forwarded just now, and its drop is probably on its way.
// One that keeps passing in spite of the policies is listed, unless it has been refused lately.
func (r *connectionReader) awaitsDrop(o *observation, refusals *resolve.Refusals) bool {
	if o.Denied || o.Batch == 0 || o.refusedBy == "" || r.Now.Sub(o.LastSeen) >= dropDelay {
		return false
	}
	return r.Now.Sub(o.FirstSeen) < dropDelay || len(refusals.Of(o.Connection)) > 0
}

// selectedShadows returns those that the filter asks for. Without one, that is any of the team's.
func (r *connectionReader) selectedShadows(o *observation) []shadow {
	return slices.DeleteFunc(slices.Clone(o.shadows), func(s shadow) bool {
		return r.in.Team != "" && s.team != r.in.Team || !slices.Contains([]string{"", byAny, s.by}, r.in.WouldBeRefusedBy)
	})
}
