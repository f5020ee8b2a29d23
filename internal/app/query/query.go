// Package query is the read side: everything that a caller can ask without changing anything,
// and how each record is shown to them. It answers in the API's models. It cannot reach the
// write side, and knows nothing of HTTP or SQL.
package query

import (
	"context"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/apimachinery/pkg/util/wait"

	"github.com/bulkhead-dev/bulkhead/internal/access/auth"
	"github.com/bulkhead-dev/bulkhead/internal/app/authz"
	"github.com/bulkhead-dev/bulkhead/internal/app/live"
	"github.com/bulkhead-dev/bulkhead/internal/base/problem"
	"github.com/bulkhead-dev/bulkhead/internal/infra/kube"
	"github.com/bulkhead-dev/bulkhead/internal/infra/postgres"
	"github.com/bulkhead-dev/bulkhead/internal/model/records"
	"github.com/bulkhead-dev/bulkhead/internal/reconciler"
)

// ClusterTimeout is how long a request waits for the cluster before it goes on without it.
const ClusterTimeout = 2 * time.Second

// Backend is what both the read side and the write side work with.
type Backend struct {
	Store   *postgres.Store
	Cluster *kube.Cluster
	Manager *reconciler.Manager
	// Live takes the feeds' traffic.
	Live *live.Recorder
	// WaitTimeout is how long a write waits for the cluster when it is asked to.
	WaitTimeout time.Duration

	heavy       heavyQueues
	allFindings allFindings
	verified    atomic.Pointer[recentVerification]
}

// Queries has a method for each read.
type Queries struct{ *Backend }

// ScopeAt returns a caller's scope for a snapshot, with the facts as they are now.
func (b *Backend) ScopeAt(snapshot *records.Snapshot, who auth.Principal) Scope {
	// Before the view is taken, so that it never vouches for facts that came later.
	loaded := b.Cluster.Loaded()
	return Scope{View: b.Manager.View(snapshot), Caller: authz.New(who, snapshot), FactsLoaded: loaded, OnHold: b.Manager.OnHold()}
}

// Scope is ScopeAt for the newest records.
func (b *Backend) Scope(ctx context.Context, who auth.Principal) (Scope, error) {
	snapshot, err := b.Store.Records(ctx)
	if err != nil {
		return Scope{}, err
	}
	return b.ScopeAt(snapshot, who), nil
}

// Authorized is Scope for a caller who has a permission that is not about one team.
func (b *Backend) Authorized(ctx context.Context, who auth.Principal, p authz.Permission) (Scope, error) {
	s, err := b.Scope(ctx, who)
	if err != nil {
		return s, err
	}
	return s, s.Caller.Need(p, authz.NoTeam)
}

// clusterScope is Scope for answers that are made of cluster facts.
func (b *Backend) clusterScope(ctx context.Context, who auth.Principal) (Scope, error) {
	if err := b.AwaitFacts(ctx); err != nil {
		return Scope{}, err
	}
	return b.Scope(ctx, who)
}

// AwaitFacts fails if the cluster has not been read since the start, and is not read soon.
func (b *Backend) AwaitFacts(ctx context.Context) error {
	loaded := func(context.Context) (bool, error) { return b.Cluster.Loaded(), nil }
	if wait.PollUntilContextTimeout(ctx, 10*time.Millisecond, ClusterTimeout, true, loaded) != nil {
		return problem.New(problem.CodeClusterUnavailable, "this needs the Kubernetes API, which has not answered since Bulkhead started: try again when it is back")
	}
	return nil
}

// Refresh reads from the live API some Namespace objects, and the Services in some namespaces.
// A scope that was made before does not see the result.
func (b *Backend) Refresh(ctx context.Context, namespaces, servicesIn sets.Set[string]) error {
	ctx, cancel := context.WithTimeout(ctx, ClusterTimeout)
	defer cancel()
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(8)
	for name := range namespaces {
		group.Go(func() error { return b.Cluster.RefreshNamespace(ctx, name) })
	}
	for name := range servicesIn {
		group.Go(func() error { return b.Cluster.RefreshServices(ctx, name) })
	}
	return group.Wait()
}
