package plan_test

import (
	"slices"
	"strings"
	"testing"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/bulkhead-dev/bulkhead/internal/model/facts"
	"github.com/bulkhead-dev/bulkhead/internal/model/kinds"
	"github.com/bulkhead-dev/bulkhead/internal/model/modeltest"
	"github.com/bulkhead-dev/bulkhead/internal/model/plan"
	"github.com/bulkhead-dev/bulkhead/internal/model/records"
	"github.com/bulkhead-dev/bulkhead/internal/model/records/recordtest"
)

func texts(keys []plan.Key) []string {
	var all []string
	for _, key := range keys {
		all = append(all, key.String())
	}
	return all
}

func TestAChangeAffectsOnlyWhatDependsOnIt(t *testing.T) {
	w := modeltest.New()
	w.Draft.Put(&records.Service{Team: "pay", Namespace: "pay", Name: "ledger"})
	w.Except("e", records.Source{Kind: records.FromTeam, Team: "shop"}, modeltest.Ledger())
	for want, edit := range map[string]func(*records.Draft){
		"": func(d *records.Draft) {
			d.Put(d.Team("shop").With(records.Namespace{Name: "shop-pr-1", Origin: records.Matched, UID: "uid"}))
		},
		"pay":                                   func(d *records.Draft) { d.Remove(d.Service("pay", "ledger")) },
		"/guardrails pay shop shop-2 shop-pr-1": func(d *records.Draft) { d.Put(d.Team("shop").With(records.Namespace{Name: "shop-2"})) },
		"/guardrails pay shop shop-pr-1 third":  func(d *records.Draft) { d.Put(&records.Settings{}) },
	} {
		d, after := w.Records.Draft("next", w.Now), w.View
		edit(d)
		after.Records = d.Snapshot
		if got := texts(plan.Affected(w.View, after, d.Changes())); !slices.Equal(got, strings.Fields(want)) {
			t.Errorf("got %v, want %q", got, want)
		}
	}
}

func TestEveryKindOfRecordSaysWhatDependsOnIt(t *testing.T) {
	w := modeltest.New()
	w.AddNamespace("unmanaged")
	const managed = "pay shop shop-pr-1 third"
	want := map[records.Kind]string{
		records.KindInstall:         " /guardrails " + managed + " unmanaged",
		records.KindSettings:        "/guardrails " + managed,
		records.KindGuardrails:      "/guardrails",
		records.KindTeam:            "/guardrails shop-pr-1",
		records.KindRetired:         "/guardrails shop-old",
		records.KindMember:          " shop shop-pr-1",
		records.KindRule:            "/rules/shop",
		records.KindApproval:        "",
		records.KindBundle:          "/guardrails pay",
		records.KindService:         "pay-prod",
		records.KindException:       "pay-prod",
		records.KindAcknowledgement: "",
		records.KindChannel:         "",
		records.KindQuarantine:      "/guardrails pay-prod",
	}
	for _, kind := range records.Kinds() {
		got := strings.Join(texts(plan.Sorted(plan.DependingOn(w.View, recordtest.Full(t, kind)))), " ")
		if keys, listed := want[kind]; !listed || got != keys {
			t.Errorf("%s: got %q, want %q (listed: %t)", kind, got, keys, listed)
		}
	}
}

func TestAChangeInTheClusterAffectsOnlyWhatDependsOnIt(t *testing.T) {
	w := modeltest.New()
	w.Except("team", records.Source{Kind: records.FromTeam, Team: "shop"}, modeltest.Ledger())
	w.Except("service", records.Source{Kind: records.FromService, Team: "shop", Namespace: "shop", Service: "checkout"}, modeltest.Ledger())
	w.Except("nodes", records.Source{Kind: records.FromNodes}, records.Target{Team: "third"})
	w.Draft.Put(&records.Rule{Team: "pay", Name: "r"})
	w.Draft.Put(&records.Bundle{Name: "b", Teams: []string{"shop"}, Entitlements: []string{"keys/key"}})
	named := func(namespace, name string) metav1.ObjectMeta {
		return metav1.ObjectMeta{Namespace: namespace, Name: name}
	}
	matched := w.Facts.Namespaces.Get("", "shop-pr-1")
	covered := map[kinds.Role]bool{}
	for _, c := range []struct {
		change plan.Observed
		want   []string
	}{
		{plan.Observed{Role: kinds.KeptInNamespace, Before: &networkingv1.NetworkPolicy{ObjectMeta: named("pay", "p")}}, []string{"pay"}},
		{plan.Observed{Role: kinds.KeptAtAdmission, After: &admissionv1.ValidatingAdmissionPolicy{ObjectMeta: named("", "bulkhead-rule.pay.r.home")}}, []string{"/rules/pay"}},
		{plan.Observed{Role: kinds.KeptAtAdmission, After: &admissionv1.ValidatingAdmissionPolicy{ObjectMeta: named("", "bulkhead-all-teams.r.home")}}, []string{"/guardrails"}},
		{plan.Observed{Role: kinds.KeptTeamRole, After: &rbacv1.ClusterRole{}}, []string{""}},
		{plan.Observed{Role: kinds.Namespaces, Before: matched, After: matched}, []string{"shop-pr-1"}},
		{plan.Observed{Role: kinds.Namespaces, After: matched}, []string{"pay", "shop", "shop-pr-1"}},
		{plan.Observed{Role: kinds.Services, Before: &facts.Service{Namespace: "shop", Name: "checkout"}}, []string{"pay", "shop"}},
		{plan.Observed{Role: kinds.EndpointSlices, After: &facts.Slice{Namespace: "pay"}}, []string{"pay"}},
		{plan.Observed{Role: kinds.Nodes, After: &facts.Node{}}, []string{"third"}},
		{plan.Observed{Role: kinds.WebhookCertificate, After: &corev1.Secret{}}, []string{"/guardrails", "/rules/pay"}},
		{plan.Observed{Role: kinds.WebhookOwner, After: &rbacv1.ClusterRole{}}, []string{"/guardrails", "/rules/pay"}},
		{plan.Observed{Role: kinds.BundleSources, After: &corev1.Secret{ObjectMeta: named("keys", "key")}}, []string{"shop", "shop-pr-1"}},
		{plan.Observed{Role: kinds.BundleSources, After: &corev1.ConfigMap{ObjectMeta: named("keys", "key")}}, nil},
		{plan.Observed{Role: kinds.PodTemplates, After: facts.PackPod(&corev1.Pod{ObjectMeta: named("pay", "p")})}, nil},
		{plan.Observed{Role: kinds.OtherPolicies, After: &unstructured.Unstructured{}}, nil},
		{plan.Observed{Role: kinds.KeptInAdminTier, After: &unstructured.Unstructured{}}, nil},
		{plan.Observed{Role: kinds.PluginSigns, After: &facts.Agent{Namespace: "kube-system", Name: "cilium"}}, texts(plan.Sorted(plan.Everything(w.View)))},
		{plan.Observed{Role: kinds.PluginSigns, After: &facts.Agent{Namespace: "pay", Name: "cilium"}}, nil},
	} {
		covered[c.change.Role] = true
		own, others := c.change.Affects(w.View)
		if got := texts(plan.Sorted(append(own, others...))); !slices.Equal(got, c.want) {
			t.Errorf("role %d, %T: got %q, want %q", c.change.Role, c.change.Object(), got, c.want)
		}
	}
	for _, kind := range kinds.All() {
		for _, watch := range kind.Watches {
			if !covered[watch.Role] {
				t.Errorf("a watch of %s has a role that this test lacks", kind.Resource)
			}
		}
	}
}

func TestARestrictedNamespaceDependsOnWhatItsEgressPoliciesFollow(t *testing.T) {
	w := modeltest.New()
	w.SetEgress("shop", records.EgressRestricted)
	w.SetEgress("third", records.EgressRestricted)
	third := records.Source{Kind: records.FromTeam, Team: "third"}
	w.Except("service", modeltest.Checkout(), modeltest.Ledger())
	w.Except("team", third, records.Target{Team: "pay"})
	w.Except("api", third, records.OutsideTarget(records.ToAPIServer, ""))
	w.Except("namespace", modeltest.Checkout(), records.OutsideTarget(records.ToNamespace, "logs"))
	namespace := func(name string) *corev1.Namespace {
		return &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: name}}
	}
	for want, change := range map[string]plan.Observed{
		"pay shop": {Role: kinds.Services, After: &facts.Service{Namespace: "pay", Name: "ledger"}},
		"pay":      {Role: kinds.Services, After: &facts.Service{Namespace: "pay", Name: "other"}},
		"/guardrails kube-system shop shop-pr-1 third": {Role: kinds.Services, After: &facts.Service{Namespace: "kube-system", Name: "kube-dns"}},
		"default third":      {Role: kinds.EndpointSlices, After: &facts.Slice{Namespace: "default", Service: "kubernetes"}},
		"third":              {Role: kinds.Nodes, After: &facts.Node{}},
		"logs shop":          {Role: kinds.Namespaces, After: namespace("logs")},
		"pay pay-pr-1 third": {Role: kinds.Namespaces, After: namespace("pay-pr-1")},
	} {
		own, others := change.Affects(w.View)
		if got := strings.Join(texts(plan.Sorted(append(own, others...))), " "); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
	if got := texts(plan.Sorted(plan.DependingOn(w.View, w.Records.Exception("service")))); !slices.Equal(got, []string{"pay", "shop"}) {
		t.Errorf("an exception affects %q, and not only its two ends", got)
	}
}

func TestKeysKeepTheirStoredText(t *testing.T) {
	for text, key := range map[string]plan.Key{
		"": plan.TeamRoles(), "/admin-tier": plan.AdminTier(), "/guardrails": plan.Rules(""), "/rules/pay": plan.Rules("pay"), "pay": plan.Namespace("pay"),
	} {
		if key.String() != text || plan.ParseKey(text) != key {
			t.Errorf("%#v is %q, and %q is %#v", key, key, text, plan.ParseKey(text))
		}
	}
	if later := plan.ParseKey("/later"); later.Namespace() != "" || later != (plan.Key{}) {
		t.Errorf("a later release's scope is taken for %#v", later)
	}
}
