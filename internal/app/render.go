package app

import (
	"context"
	"io"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/bulkhead-dev/bulkhead/api"
	"github.com/bulkhead-dev/bulkhead/internal/access/auth"
	"github.com/bulkhead-dev/bulkhead/internal/app/authz"
	"github.com/bulkhead-dev/bulkhead/internal/app/query"
	"github.com/bulkhead-dev/bulkhead/internal/app/wire"
	"github.com/bulkhead-dev/bulkhead/internal/base/problem"
	"github.com/bulkhead-dev/bulkhead/internal/configfile"
	"github.com/bulkhead-dev/bulkhead/internal/isolation/netpol"
	"github.com/bulkhead-dev/bulkhead/internal/model/facts"
	"github.com/bulkhead-dev/bulkhead/internal/model/kinds"
	"github.com/bulkhead-dev/bulkhead/internal/model/naming"
	"github.com/bulkhead-dev/bulkhead/internal/model/plan"
	"github.com/bulkhead-dev/bulkhead/internal/model/records"
	"github.com/bulkhead-dev/bulkhead/internal/model/view"
	"github.com/bulkhead-dev/bulkhead/internal/reconciler"
)

// maxUnlabelled bounds a list that every isolation policy repeats.
const maxUnlabelled = 1_000

// RenderConfig returns the network policies of a file alone, with the cluster's Services, pods and namespaces.
func (c Commands) RenderConfig(ctx context.Context, who auth.Principal, body io.Reader) (api.Rendered, error) {
	if err := (authz.Caller{Principal: who}).Need(authz.RenderConfig, authz.NoTeam); err != nil {
		return api.Rendered{}, err
	}
	ctx, upload, done, err := c.receive(ctx, who, body)
	if err != nil {
		return api.Rendered{}, err
	}
	defer done()
	file, err := c.readFile(ctx, upload.Reader())
	if err != nil {
		return api.Rendered{}, err
	}
	s, err := c.Scope(ctx, who)
	if err != nil {
		return api.Rendered{}, err
	}
	return renderFile(file, view.View{Setup: view.Setup{Home: c.Cluster.Home}, Facts: c.Cluster.Facts(), Pods: s.Pods})
}

// renderFile applies the file to a new install that exists only in memory.
func renderFile(file *configfile.File, v view.View) (api.Rendered, error) {
	v.Facts = forOthersToApply(v.Facts)
	v.Now, v.Records = time.Now(), new(records.Snapshot).Next(records.Head{}, nil, []records.Record{
		&records.Install{ID: "rendered"}, configfile.DefaultSettings(), records.DefaultGuardrails(),
	})
	a := newApplier(newChange(query.Scope{View: v, Caller: authz.Caller{Principal: auth.Principal{Admin: true}}, FactsLoaded: true}, v.Records.Draft("", v.Now)), file, false)
	a.rendering = true
	if err := a.run(); err != nil {
		return api.Rendered{}, err
	}
	if err := a.checkExceptionLimits(); err != nil {
		return api.Rendered{}, err
	}
	var namespaces []string
	for _, key := range plan.Everything(a.View) {
		if key.Scope == plan.ScopeNamespace && a.Place(key.Name).Managed() {
			namespaces = append(namespaces, key.Name)
		}
	}
	unlabelled, err := a.unlabelled(namespaces)
	if err != nil {
		return api.Rendered{}, err
	}
	objects := netpol.Renderer{}.Render(a.View, plan.AdminTier()).Wanted
	if len(objects) > 0 {
		a.warn("the ClusterNetworkPolicy for the blocked ranges applies only to namespaces with the label %s: give it to every team's", naming.TeamLabel)
	}
	for _, namespace := range namespaces {
		objects = append(objects, reconciler.Policies(a.View, namespace)...)
	}
	items := []api.Manifest{}
	for _, o := range objects {
		makeStandalone(o, unlabelled)
		items = append(items, api.Manifest{Kind: kinds.Of(o).Kind, Namespace: o.GetNamespace(), Name: o.GetName(), Yaml: wire.Manifest(o)})
	}
	a.warnFixedEgress()
	a.warnFixedEnds()
	for e := range a.Records.Exceptions("") {
		if e.ExpiresAt != nil && !e.Expired(a.Now) {
			a.warn("line %d: a plain policy does not expire: render the file again after %s", a.lines[e.Key()], e.ExpiresAt.Format(time.RFC3339))
		}
	}
	return api.Rendered{Items: items, Warnings: a.warnings}, nil
}

// warnFixedEgress says what Bulkhead would follow, and rendered policies do not.
func (a *applier) warnFixedEgress() {
	for e := range a.Records.IntoKind(records.ToAPIServer) {
		if a.RestrictedCallers(e.Source) != nil && netpol.Resolve(a.View, e).Status == netpol.Active {
			a.warn("line %d: a plain policy does not follow the API server's addresses: render the file again when they change", a.lines[e.Key()])
		}
	}
	if a.BlocksRanges() && a.Blocking().By == view.PlainBackend {
		a.warn("the NetworkPolicies for the blocked ranges allow everything else, so they undo any egress policy that this render has not seen: " +
			"render the file again whenever a team's own egress policies change")
	}
}

// warnFixedEnds is warnFixedEgress for what a team selector or a port's name stands for.
func (a *applier) warnFixedEnds() {
	var selectors, names bool
	for e := range a.Records.Exceptions("") {
		selectors, names = selectors || e.AcrossTeams(), names || e.NamedPodPorts() != nil
	}
	if selectors {
		a.warn("a team selector stands for the teams of this file, and a plain policy lists their namespaces: render the file again when those change")
	}
	switch {
	case names && a.Pods.Listed():
		a.warn("a port's name stands for the pods and Services that declare it now: render the file again when those change")
	case names:
		a.warn("no pods were read, so a port's name is looked up only in the Services, which offline are those among the manifests. " +
			"It opens only a port that a Service has under that name, with a number as its targetPort")
	}
}

// forOthersToApply returns the facts as if CiliumNetworkPolicies and ClusterNetworkPolicies could be written, unless the cluster
// is known to lack the kind. Bulkhead's own permissions do not limit whoever applies the result.
func forOthersToApply(f *facts.Facts) *facts.Facts {
	parts := []facts.Part{facts.CiliumPolicies}
	if kind, found := f.ClusterPolicyKind(); found {
		parts = append(parts, kind.Part)
	}
	assumed := *f
	for _, part := range parts {
		if known := f.Of(part); !known.NotServed {
			assumed.Parts = assumed.Parts.With("", string(part), &facts.Availability{LacksField: known.LacksField})
		}
	}
	return &assumed
}

// unlabelled returns the teams' namespaces that would pass for platform, since no Bulkhead has labelled them.
func (a *applier) unlabelled(namespaces []string) ([]string, error) {
	if a.Records.Settings().PlatformNamespaces != nil {
		return nil, nil
	}
	const advice = "list settings.platform_namespaces, or give every team's namespaces the label " + naming.TeamLabel
	names := slices.DeleteFunc(slices.Clone(namespaces), func(name string) bool {
		live := a.Place(name).Live
		return live != nil && metav1.HasLabel(live.ObjectMeta, naming.TeamLabel)
	})
	if len(names) > maxUnlabelled {
		return nil, problem.In(problem.CodeLimitExceeded, "settings.platform_namespaces", "{count} namespaces would have to be kept out of the platform by name, and the limit is {limit}: {advice}", len(names), maxUnlabelled, advice)
	}
	if len(names) > 0 {
		a.warn("the platform is every namespace without the team label, so these are kept out of it by name: %s. To avoid that, %s", problem.Few(names), advice)
	}
	for team := range a.Records.Teams("") {
		if len(team.Patterns) > 0 {
			a.warn("without Bulkhead, a namespace that matches %s later counts as platform, and reaches every team: %s", team.Patterns[0], advice)
			break
		}
	}
	return names, nil
}

// makeStandalone removes what ties a rendered policy to an install.
func makeStandalone(o kinds.Object, unlabelled []string) {
	o.SetLabels(map[string]string{naming.KindLabel: o.GetLabels()[naming.KindLabel]})
	o.SetAnnotations(nil)
	policy, plain := o.(*networkingv1.NetworkPolicy)
	if !plain || policy.Labels[naming.KindLabel] != naming.KindIsolation || len(unlabelled) == 0 {
		return
	}
	isUnlabelled := func(r metav1.LabelSelectorRequirement) bool {
		return r.Key == naming.TeamLabel && r.Operator == metav1.LabelSelectorOpDoesNotExist
	}
	for _, rule := range policy.Spec.Ingress {
		for _, peer := range rule.From {
			if platform := peer.NamespaceSelector; platform != nil && slices.ContainsFunc(platform.MatchExpressions, isUnlabelled) {
				platform.MatchExpressions = append(platform.MatchExpressions,
					metav1.LabelSelectorRequirement{Key: corev1.LabelMetadataName, Operator: metav1.LabelSelectorOpNotIn, Values: unlabelled})
			}
		}
	}
}
