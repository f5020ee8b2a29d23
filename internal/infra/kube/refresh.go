package kube

import (
	"context"
	"errors"
	"slices"
	"sync"
	"time"

	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	"k8s.io/apimachinery/pkg/util/wait"

	"github.com/bulkhead-dev/bulkhead/internal/model/facts"
	"github.com/bulkhead-dev/bulkhead/internal/model/kinds"
	"github.com/bulkhead-dev/bulkhead/internal/model/naming"
	"github.com/bulkhead-dev/bulkhead/internal/model/plan"
)

// Watch keeps the facts and the inventory current until ctx ends.
func (c *Cluster) Watch(ctx context.Context) {
	var group sync.WaitGroup
	group.Go(func() { runAll(ctx, c.readers) })
	group.Go(func() { c.followOtherPolicies(ctx) })
	// The facts come first: repairs wait for them, and listing every pod would slow that down.
	_ = wait.PollUntilContextCancel(ctx, 10*time.Millisecond, true, func(context.Context) (bool, error) { return c.Loaded(), nil })
	group.Go(func() { c.inventory.run(ctx) })
	group.Wait()
}

// WatchCertificate is Watch and Listen for the webhook itself, which follows nothing else.
// It does not report a deletion. Setup.Webhook must be set.
func (c *Cluster) WatchCertificate(ctx context.Context, onSecret func(*corev1.Secret)) {
	c.Listen(Listener{OnAvailability: func(bool) {}, OnObject: func(change plan.Observed) {
		if secret, exists := change.After.(*corev1.Secret); exists {
			onSecret(secret)
		}
	}})
	// Without its part, whose other kinds the webhook may not read.
	alone := *c.feedsOf(kinds.WebhookCertificate)[0]
	alone.part = nil
	alone.run(ctx)
}

// Loaded reports whether every kind has been read in full at least once.
func (c *Cluster) Loaded() bool {
	return !slices.ContainsFunc(c.readers, func(r reader) bool { return !r.loaded() })
}

// Relist reads everything from the live API, and so finds what a watch has missed.
func (c *Cluster) Relist(ctx context.Context) error {
	select {
	case c.swept <- struct{}{}:
	default:
	}
	var errs []error
	for _, r := range c.readers {
		errs = append(errs, r.relist(ctx))
	}
	return errors.Join(errs...)
}

func (c *Cluster) feedsOf(role kinds.Role) []*feed {
	return slices.DeleteFunc(slices.Clone(c.feeds), func(f *feed) bool { return f.Role != role })
}

// refresh reads the objects of a role in a namespace, or the one with a name.
func (c *Cluster) refresh(ctx context.Context, role kinds.Role, namespace, name string) error {
	for _, f := range c.feedsOf(role) {
		if f.part == nil {
			if err := f.refresh(ctx, namespace, name); err != nil {
				return err
			}
		} else if c.Facts().Of(f.part.Name).Unavailable == "" {
			// An optional kind must not hold up a namespace's policies. If the fault lasts, its own write reports it.
			_ = f.refresh(ctx, namespace, name)
		}
	}
	return nil
}

// lookUp is refresh for a request, whose reads must not use up the rate of the repairs.
func (c *Cluster) lookUp(ctx context.Context, f *feed, namespace, name string) error {
	leave, err := c.refreshQueue.Acquire(ctx, namespace+name)
	if err != nil {
		return err
	}
	defer leave()
	apart := *f
	apart.resource = f.resource.forLookups
	return apart.refresh(ctx, namespace, name)
}

// RefreshNamespace reads one Namespace object from the live API.
func (c *Cluster) RefreshNamespace(ctx context.Context, name string) error {
	return c.lookUp(ctx, c.feedsOf(kinds.Namespaces)[0], "", name)
}

// RefreshServices reads a namespace's Services and EndpointSlices from the live API.
func (c *Cluster) RefreshServices(ctx context.Context, namespace string) error {
	if err := c.lookUp(ctx, c.feedsOf(kinds.Services)[0], namespace, ""); err != nil {
		return err
	}
	return c.lookUp(ctx, c.feedsOf(kinds.EndpointSlices)[0], namespace, "")
}

// RefreshPolicies reads a namespace's NetworkPolicies and CiliumNetworkPolicies from the live API.
func (c *Cluster) RefreshPolicies(ctx context.Context, namespace string) error {
	if p := c.partNamed(facts.CiliumPolicies); p != nil && c.current(p) {
		if err := c.refreshPart(ctx, p, namespace); err != nil {
			return err
		}
	}
	return c.lookUp(ctx, c.resources[c.registry.Of(&networkingv1.NetworkPolicy{})].feeds[0], namespace, "")
}

// RefreshKept reads from the live API all that Bulkhead writes under a key.
func (c *Cluster) RefreshKept(ctx context.Context, key plan.Key) error {
	switch key.Scope {
	case plan.ScopeTeamRoles:
		return c.refresh(ctx, kinds.KeptTeamRole, "", "")
	case plan.ScopeAdmission:
		return c.relistPartsOf(ctx, kinds.KeptAtAdmission)
	case plan.ScopeAdminTier:
		return c.refresh(ctx, kinds.KeptInAdminTier, "", "")
	case plan.ScopeNamespace:
	}
	err := errors.Join(c.refresh(ctx, kinds.KeptInNamespace, key.Name, ""), c.refresh(ctx, kinds.Namespaces, "", key.Name))
	// Only a namespace that is restricted or quarantined, or was, has ClusterNetworkPolicies.
	f := c.Facts()
	held := slices.ContainsFunc(naming.ClusterPrefixes(key.Name), func(prefix string) bool { return len(f.ClusterPolicies().Prefixed("", prefix)) > 0 })
	if held || f.Policies.Get(key.Name, naming.EgressPolicy()) != nil || len(f.Policies.Prefixed(key.Name, naming.Prefix+naming.KindQuarantine)) > 0 {
		return errors.Join(err, c.refresh(ctx, kinds.KeptInAdminTier, "", ""))
	}
	return err
}

// relistPartsOf also finds out whether they are still available.
func (c *Cluster) relistPartsOf(ctx context.Context, role kinds.Role) error {
	done := map[*part]bool{}
	for _, f := range c.feedsOf(role) {
		if done[f.part] {
			continue
		}
		done[f.part] = true
		if err := f.part.relist(ctx); err != nil {
			return err
		}
	}
	return nil
}
