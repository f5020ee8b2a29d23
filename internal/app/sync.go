package app

import (
	"context"
	"slices"
	"time"

	"github.com/bulkhead-dev/bulkhead/api"
	"github.com/bulkhead-dev/bulkhead/internal/access/auth"
	"github.com/bulkhead-dev/bulkhead/internal/app/authz"
	"github.com/bulkhead-dev/bulkhead/internal/app/query"
	"github.com/bulkhead-dev/bulkhead/internal/base/problem"
	"github.com/bulkhead-dev/bulkhead/internal/model/plan"
)

// relistTimeout is how long it may take to read the whole cluster.
const relistTimeout = 30 * time.Second

// RunSync runs a sweep and waits for it. Its dry run shows what a sweep would write.
func (c Commands) RunSync(ctx context.Context, who auth.Principal, o Options) (Result[api.SyncStatus], error) {
	s, err := c.operator(ctx, who, authz.RunSweep)
	if err != nil {
		return Result[api.SyncStatus]{}, err
	}
	if _, err := o.recordlessPlan(); err != nil {
		return Result[api.SyncStatus]{}, err
	}
	var out outcome
	if o.DryRun {
		out.DryRun, err = c.difference(ctx, s)
	} else {
		// A sweep reads the whole cluster, which takes longer than one change.
		sweeping, cancel := context.WithTimeout(ctx, 3*c.WaitTimeout)
		defer cancel()
		var done bool
		done, err = c.Manager.Sweep(sweeping)
		out.late = !done
	}
	return c.syncResult(ctx, who, out, err)
}

func (c Commands) difference(ctx context.Context, s query.Scope) (*api.Plan, error) {
	reading, cancel := context.WithTimeout(ctx, relistTimeout)
	defer cancel()
	if err := c.Cluster.Relist(reading); err != nil {
		return nil, query.ClusterUnavailable(err)
	}
	s.Facts = c.Cluster.Facts()
	keys := plan.Everything(s.View)
	shown := showPlan(s, s.View, keys, nil)
	shown.Impact = c.Impact(ctx, query.Baseline{View: s.View, FromCluster: true}, s, namespacesOf(keys))
	return shown, nil
}

// Resume accepts this database as the truth about the cluster, although the marker
// names another. Objects of the install that the marker names become ours.
func (c Commands) Resume(ctx context.Context, who auth.Principal, o Options) (Result[api.SyncStatus], error) {
	if _, err := c.operator(ctx, who, authz.Resume); err != nil {
		return Result[api.SyncStatus]{}, err
	}
	hold, snapshot, err := c.Manager.Hold(ctx)
	switch {
	case snapshot == nil:
		return Result[api.SyncStatus]{}, err
	case err != nil:
		return Result[api.SyncStatus]{}, query.ClusterUnavailable(err)
	case hold.Marker == nil && o.DryRun:
		return c.RunSync(ctx, who, o)
	case hold.Marker == nil && hold.Reason != "":
		return Result[api.SyncStatus]{}, problem.New(problem.CodeOnHold, "resuming does not end this hold: {reason}", hold.Reason)
	}
	out, err := c.write(ctx, who, o, func(ch *change) error {
		if hold.Marker == nil {
			ch.warn("the manager is not on hold")
			return nil
		}
		ch.fromLive = true
		install := new(*ch.Records.Install())
		install.ResumedToken = hold.Marker.Token
		if hold.Marker.Install != "" && !install.Owns(hold.Marker.Install) {
			install.Inherited = append(slices.Clone(install.Inherited), hold.Marker.Install)
		}
		ch.draft.PutAs("resume", install)
		ch.subject = install
		ch.warnLostQuarantines()
		return nil
	})
	return c.syncResult(ctx, who, out, err)
}

func (c Commands) syncResult(ctx context.Context, who auth.Principal, out outcome, err error) (Result[api.SyncStatus], error) {
	if err != nil {
		return Result[api.SyncStatus]{}, err
	}
	shown, err := c.queries().GetSync(ctx, who)
	shown.Warnings, shown.DryRun = out.Warnings, out.DryRun
	return Result[api.SyncStatus]{shown, out.late}, err
}
