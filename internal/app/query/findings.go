package query

import (
	"context"
	"errors"
	"reflect"
	"slices"
	"strings"
	"sync"
	"time"
	"weak"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/bulkhead-dev/bulkhead/api"
	"github.com/bulkhead-dev/bulkhead/internal/access/auth"
	"github.com/bulkhead-dev/bulkhead/internal/diagnosis/check"
	"github.com/bulkhead-dev/bulkhead/internal/diagnosis/findings"
	"github.com/bulkhead-dev/bulkhead/internal/diagnosis/verify"
	"github.com/bulkhead-dev/bulkhead/internal/infra/kube"
	"github.com/bulkhead-dev/bulkhead/internal/model/facts"
	"github.com/bulkhead-dev/bulkhead/internal/model/records"
	"github.com/bulkhead-dev/bulkhead/internal/model/view"
)

// Findings returns those that the caller may see, of one team or with "" all, the most severe first. Callers share them.
// Each warning says that some may be missing. It reads the cluster, so call it before a write takes its lock.
func (q Queries) Findings(ctx context.Context, s Scope, team string) (found []*findings.Finding, warnings []string, err error) {
	everything := team == "" && s.Caller.SeesEverything()
	var webhook *api.WebhookStatus
	var probing sync.WaitGroup
	if everything {
		probing.Go(func() { webhook = q.WebhookStatus(ctx, s) })
	}
	in, warnings, err := q.inventory(ctx, s, everything)
	probing.Wait()
	if err != nil {
		return nil, nil, err
	}
	in.Unused, err = q.unusedExceptions(ctx, s, team)
	if err != nil {
		return nil, nil, err
	}
	if webhook != nil && webhook.State == api.WebhookStatusStateDown {
		in.WebhookDown, in.WebhookDenies = webhook.Message, s.WebhookDenies()
	} else if webhook != nil && webhook.State != api.WebhookStatusStateUp {
		warnings = append(warnings, "some findings may be missing: "+webhook.Message)
	}
	switch {
	case everything:
		return q.allFindings.get(s.View, in), warnings, nil
	case team != "":
		return s.findingsOfTeams(in, team), warnings, nil
	}
	return s.findingsOfTeams(in, s.Caller.Teams()...), warnings, nil
}

// findingsOfTeams costs as much as the teams are large, whatever the size of the cluster.
func (s Scope) findingsOfTeams(in inventory, teams ...string) (found []*findings.Finding) {
	for _, name := range teams {
		own := in.Inventory
		own.Routes = slices.Clip(own.Routes)
		if team := s.Records.Team(name); team != nil {
			for _, namespace := range s.Namespaces(team) {
				own.Routes = append(own.Routes, in.ingresses.Routes(namespace)...)
			}
		}
		for _, f := range findings.Find(s.View, name, own) {
			if s.SeesFinding(&f) {
				found = append(found, &f)
			}
		}
	}
	// An exception between two of the teams is found for both.
	slices.SortFunc(found, compareFindings)
	return slices.CompactFunc(found, func(a, b *findings.Finding) bool { return compareFindings(a, b) == 0 })
}

// SeesFinding reports whether a finding is about one of the caller's teams, or about an exception that touches one.
func (s Scope) SeesFinding(f *findings.Finding) bool {
	return s.Caller.Sees(f.Team) || f.Exception != nil && s.seesException(f.Exception)
}

// allFindings keeps the findings of the whole cluster, for as long as nothing that they depend on changes.
type allFindings struct {
	mu    sync.Mutex
	basis findingsBasis
	// until is zero if time changes nothing.
	until     time.Time
	inventory findings.Inventory
	found     []*findings.Finding
}

// findingsBasis identifies snapshots without keeping them alive.
type findingsBasis struct {
	records           weak.Pointer[records.Snapshot]
	facts             weak.Pointer[facts.Facts]
	ingresses         weak.Pointer[facts.Table[facts.Ingress]]
	classes           weak.Pointer[facts.Table[facts.Class]]
	stale, factsStale bool
	// pods is set only while an exception names a port, since they change all the time.
	pods weak.Pointer[facts.Table[facts.PackedPod]]
}

func (a *allFindings) get(v view.View, in inventory) []*findings.Finding {
	basis := findingsBasis{
		records: weak.Make(v.Records), facts: weak.Make(v.Facts), ingresses: weak.Make(in.ingresses.Table), classes: weak.Make(in.ingresses.Classes),
		stale: v.Stale, factsStale: v.FactsStale,
	}
	if v.Records.HasNamedPorts() {
		basis.pods = weak.Make(v.Pods.Table)
	}
	a.mu.Lock()
	defer a.mu.Unlock()
	if basis == a.basis && (a.until.IsZero() || v.Now.Before(a.until)) && reflect.DeepEqual(in.Inventory, a.inventory) {
		return a.found
	}
	whole := in.Inventory
	whole.Routes = append(in.ingresses.Routes(""), in.Routes...)
	all := findings.Find(v, "", whole)
	found := make([]*findings.Finding, len(all))
	for i := range all {
		found[i] = &all[i]
	}
	slices.SortFunc(found, compareFindings)
	a.basis, a.until, a.inventory, a.found = basis, findings.NextChange(v), in.Inventory, found
	return found
}

// inventory is a findings.Inventory whose Routes lack those of Ingresses, which are still to be chosen.
type inventory struct {
	findings.Inventory
	ingresses facts.Ingresses
}

// inventory gathers what findings need besides the facts. It warns of what is not known.
func (q Queries) inventory(ctx context.Context, s Scope, withVerification bool) (in inventory, warnings []string, err error) {
	callbacks, readGateways := q.Cluster.RecentCallbacks, q.Cluster.RecentGateways
	if s.Caller.SeesEverything() {
		callbacks, readGateways = q.Cluster.Callbacks, q.Cluster.Gateways
	}
	var verification verify.Result
	var gateways facts.Gateways
	var callbacksErr, verificationErr, gatewaysErr, podsErr, ingressesErr error
	var reading sync.WaitGroup
	if withVerification {
		reading.Go(func() { verification, verificationErr = q.verification(ctx) })
	}
	reading.Go(func() {
		ctx, cancel := context.WithTimeout(ctx, evidenceTimeout)
		defer cancel()
		gateways, gatewaysErr = readGateways(ctx)
	})
	in.Callbacks, callbacksErr = callbacks(ctx)
	reading.Wait()
	for _, err := range []error{callbacksErr, verificationErr} {
		if err != nil && !apierrors.IsForbidden(err) {
			return in, nil, ClusterUnavailable(err)
		}
	}
	in.VerifyFailed, in.VerifyMessage = verification.State == verify.Failed, verification.Message
	in.VerifyPassed, in.VerifyDifferences = verification.State == verify.Passed, verification.Differences
	in.Routes, in.SharedGateways = gateways.Routes, gateways.Shared

	ctx, cancel := context.WithTimeout(ctx, evidenceTimeout)
	defer cancel()
	in.HostPods, podsErr = q.Cluster.HostPods(ctx)
	in.MeshedPods = q.Cluster.MeshedPods()
	_, classesErr := q.Cluster.IngressClasses(ctx)
	in.ingresses, ingressesErr = q.Cluster.Ingresses(ctx)
	conversions, conversionsErr := q.Cluster.ConversionWebhooks(ctx)
	in.Callbacks = slices.Concat(in.Callbacks, conversions)
	for _, err := range []error{podsErr, callbacksErr, conversionsErr, ingressesErr, classesErr, gatewaysErr, verificationErr} {
		if errors.Is(err, kube.ErrStillReading) {
			warnings = append(warnings, "some findings may be missing: Bulkhead is "+err.Error())
		} else if err != nil {
			warnings = append(warnings, "some findings may be missing: "+Unreadable(err).Error())
		}
	}
	for _, sentence := range check.Live(s.View).UnreadPolicies() {
		warnings = append(warnings, "some findings may be missing: "+strings.ToLower(sentence[:1])+strings.TrimSuffix(sentence[1:], "."))
	}
	return in, warnings, nil
}

// CountOpenNamespaces counts the findings of open namespaces that nobody has acknowledged, from the
// last records that were seen. It returns false while the cluster's namespaces are not known.
func (q Queries) CountOpenNamespaces() (count int, known bool) {
	s := q.ScopeAt(q.Store.Last(), auth.Principal{Admin: true})
	if !s.FactsLoaded {
		return 0, false
	}
	for _, f := range findings.OpenNamespaces(s.View) {
		if s.Acknowledged(f) == nil {
			count++
		}
	}
	return count, true
}
