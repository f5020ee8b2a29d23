package query

import (
	"context"
	"errors"
	"fmt"
	"runtime/debug"
	"slices"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/bulkhead-dev/bulkhead/api"
	"github.com/bulkhead-dev/bulkhead/internal/base/problem"
	"github.com/bulkhead-dev/bulkhead/internal/diagnosis/check"
	"github.com/bulkhead-dev/bulkhead/internal/infra/postgres"
	"github.com/bulkhead-dev/bulkhead/internal/model/facts"
	"github.com/bulkhead-dev/bulkhead/internal/model/traffic"
	"github.com/bulkhead-dev/bulkhead/internal/model/view"
	"github.com/bulkhead-dev/bulkhead/internal/rollout/impact"
)

// This file gathers the evidence for an impact. What cannot be read makes it incomplete, and never fails it.

const (
	// impactTimeout bounds a whole comparison, and evidenceTimeout the reads of the cluster for it.
	impactTimeout   = 30 * time.Second
	evidenceTimeout = 10 * time.Second
)

// RefreshForImpact reads the policies and Services of a few namespaces from the live API. For more, the watches have to do,
// and it only looks for new kinds of policy.
func (b *Backend) RefreshForImpact(ctx context.Context, namespaces []string) error {
	if len(namespaces) == 0 {
		return nil
	}
	ctx, cancel := context.WithTimeout(ctx, ClusterTimeout)
	defer cancel()
	if len(namespaces) > fewNamespaces {
		return b.Cluster.FindOtherPolicies(ctx)
	}
	var group errgroup.Group
	group.SetLimit(8)
	group.Go(func() error { return b.Cluster.RefreshOtherPolicies(ctx, namespaces...) })
	for _, name := range namespaces {
		group.Go(func() error { return b.Cluster.RefreshPolicies(ctx, name) })
		group.Go(func() error { return b.Cluster.RefreshServices(ctx, name) })
	}
	return group.Wait()
}

// Baseline is what an impact compares with.
type Baseline struct {
	view.View
	// FromCluster takes the policies that the cluster holds, and not those that the view's records call for.
	FromCluster bool
	// declaredOnly leaves the stored traffic out.
	declaredOnly bool
}

// Impact compares who reaches whom now with who will once the cluster holds the scope's records.
// Candidates are the namespaces that may differ. It reads pods, so it must not run while the write lock is held.
func (b *Backend) Impact(ctx context.Context, baseline Baseline, after Scope, candidates []string) (shown api.Impact) {
	// It runs beside the emergency stop, outside the request's goroutine, where a panic would end the process.
	defer func() {
		if cause := recover(); cause != nil {
			b.Manager.Log.Error("the impact of a change could not be worked out", "panic", cause, "stack", string(debug.Stack()))
			shown = after.showImpact(impact.Result{}, nil, []string{"Bulkhead has a bug, and its log has the cause."})
		}
	}()
	before := check.Planned(baseline.View)
	if baseline.FromCluster {
		before = check.Live(baseline.View)
	}
	if !b.Cluster.Loaded() {
		return after.showImpact(impact.Result{}, nil, []string{"The cluster has not been read since Bulkhead started."})
	}
	ctx, cancel := context.WithTimeout(ctx, impactTimeout)
	defer cancel()
	reading, cancel := context.WithTimeout(ctx, evidenceTimeout)
	defer cancel()

	var podsErr error
	pods := b.newWorkloadReader()
	c := impact.New(before, check.Planned(after.View), candidates, impact.Reader{
		FromCluster: baseline.FromCluster,
		Sees:        func(namespace string) bool { return after.Caller.SeesEverything() || after.SeesNamespace(namespace) },
		Pods: func(namespace string) (found []*facts.Pod) {
			if podsErr == nil {
				found, podsErr = pods.in(reading, namespace)
			}
			return found
		},
	})
	targets, sources := c.Targets(), c.Sources()
	if len(targets)+len(sources) == 0 {
		return NoImpact()
	}

	var declared declarations
	var listing sync.WaitGroup
	listing.Go(func() { declared = b.readDeclarations(reading, targets, len(sources) > 0) })
	filter := postgres.FlowFilter{Into: targets, From: sources, SkipsLive: after.endIsGone}
	if c.Isolates() {
		// A row with a mistyped namespace may be about one of those.
		filter.IntoNoneOf = after.liveNamespaces()
	}
	var flowsErr error
	var coverage traffic.Coverage
	if !baseline.declaredOnly {
		coverage, flowsErr = b.FlowCoverage(ctx, time.Time{}, after.seenOf(slices.Concat(targets, sources)))
		flowsErr = errors.Join(flowsErr, b.Store.EachFlow(ctx, filter, func(f traffic.Flow) error { return errors.Join(ctx.Err(), c.AddFlow(f)) }))
	}
	listing.Wait()
	timeout := c.AddDeclared(ctx, declared.callbacks, declared.routes)

	gaps := declared.gaps
	gaps = appendGap(gaps, "The pods", podsErr)
	if timeout != nil {
		gaps = []string{"Time ran out before every connection was compared."}
	} else {
		gaps = appendGap(gaps, "The stored traffic", flowsErr)
	}
	result := c.Finish()
	if result.TooManyPairs {
		gaps = append(gaps, "An exception from many teams to many teams connects more namespaces than are compared, so the totals are too low.")
	}
	if result.UnknownPods {
		gaps = append(gaps, "The cluster's pods have not been listed yet, so it is not known which of them declare an exception's named ports.")
	}
	if c.Isolates() && slices.ContainsFunc(slices.Concat(result.Breaks.Items, result.Unknown.Items), func(i *impact.Item) bool { return i.NotPods }) {
		declared.notes = append(declared.notes, "For the calls of the API server and of load balancers into a team, `bulkhead findings` offers exceptions, also while its isolation is off.")
	}
	if len(result.Unobserved) > 0 && flowsErr == nil {
		declared.notes = append(declared.notes, "The stored traffic does not show what all pods in "+problem.Few(result.Unobserved)+
			" call, so more may break than is listed. Import their outbound traffic with `bulkhead flows import`.")
	}
	shown = after.showImpact(result, append(declared.notes, before.UnreadPolicies()...), gaps)
	shown.Watched = after.ShowWatched(coverage)
	return shown
}

// seenOf returns the namespaces that the caller sees. It is never nil.
func (s Scope) seenOf(namespaces []string) []string {
	return slices.DeleteFunc(append([]string{}, namespaces...), func(name string) bool { return !s.SeesNamespace(name) })
}

// declarations is what the cluster says of connections, beyond the facts.
type declarations struct {
	callbacks []facts.Backend
	routes    []facts.Route
	// notes limit the result, and gaps say what could not be read.
	notes, gaps []string
}

// readDeclarations reads the Ingresses of the namespaces or, with everywhere, of all.
func (b *Backend) readDeclarations(ctx context.Context, namespaces []string, everywhere bool) (d declarations) {
	if everywhere || len(namespaces) > fewNamespaces {
		namespaces = nil
	}
	var gateways facts.Gateways
	var hold string
	var callbacksErr, ingressErr, gatewayErr error
	var reading sync.WaitGroup
	reading.Go(func() { d.callbacks, callbacksErr = b.Cluster.Callbacks(ctx) })
	reading.Go(func() { gateways, gatewayErr = b.Cluster.Gateways(ctx) })
	reading.Go(func() {
		// If it cannot be read, neither can the rest.
		h, _, _ := b.Manager.Hold(ctx)
		hold = h.Reason
	})
	if namespaces == nil {
		d.routes, ingressErr = b.allIngressRoutes(ctx)
	}
	for _, namespace := range namespaces {
		routes, err := b.Cluster.IngressRoutes(ctx, namespace)
		d.routes = append(d.routes, routes...)
		ingressErr = errors.Join(ingressErr, err)
	}
	if len(d.routes) > 0 {
		classes, err := b.Cluster.IngressClasses(ctx)
		d.routes = facts.LookUpClasses(d.routes, classes)
		d.gaps = appendGap(d.gaps, "The IngressClasses", err)
	}
	conversions, conversionsErr := b.Cluster.ConversionWebhooks(ctx)
	reading.Wait()
	d.routes = append(d.routes, gateways.Routes...)
	d.callbacks = append(d.callbacks, conversions...)

	d.gaps = appendGap(d.gaps, "The API server's webhooks and aggregated APIs", callbacksErr)
	d.gaps = appendGap(d.gaps, "The conversion webhooks of custom resources", conversionsErr)
	d.gaps = appendGap(d.gaps, "The Ingresses", ingressErr)
	d.gaps = appendGap(d.gaps, "The Gateway API's routes", gatewayErr)
	if hold != "" {
		d.notes = append(d.notes, "Writes to the cluster are on hold, so none of this happens until the hold ends.")
	}
	return d
}

func (b *Backend) allIngressRoutes(ctx context.Context) ([]facts.Route, error) {
	if followed, err := b.Cluster.Ingresses(ctx); err == nil {
		return followed.Routes(""), nil
	}
	return b.Cluster.IngressRoutes(ctx, "")
}

// liveNamespaces returns the names of all that exist. It is never nil.
func (s Scope) liveNamespaces() []string {
	names := []string{}
	for _, live := range s.Facts.Namespaces.In("") {
		names = append(names, live.Name)
	}
	return names
}

// appendGap says that some evidence is missing, and why.
func appendGap(gaps []string, what string, err error) []string {
	if err == nil {
		return gaps
	}
	why := "there was no answer"
	if p, known := errors.AsType[*problem.Error](Unreadable(err)); known && p.Code == problem.CodeMissingPermission {
		why = "Bulkhead lacks the permission, which `bulkhead doctor` names"
	}
	return append(gaps, fmt.Sprintf("%s could not be read: %s.", what, why))
}
