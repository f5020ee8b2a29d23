package view

import (
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/bulkhead-dev/bulkhead/internal/model/facts"
	"github.com/bulkhead-dev/bulkhead/internal/model/naming"
	"github.com/bulkhead-dev/bulkhead/internal/model/plugin"
	"github.com/bulkhead-dev/bulkhead/internal/model/records"
)

// Unreadable is a part of the cluster that the records need, and of which the facts prove nothing.
type Unreadable struct {
	// Name is that of a facts.Part, "plugin", "pods" or "cluster".
	Name string
	// Message says what is unknown, and why. It names no team.
	Message string
}

const staleFacts = "Bulkhead's last attempt to read the cluster failed"

// WhyUnknown says why the facts do not show which objects of the parts the cluster holds, or returns "".
// A cluster that does not serve a part is known to hold none.
func (v View) WhyUnknown(parts ...facts.Part) string {
	if v.FactsStale {
		return staleFacts
	}
	for _, part := range parts {
		switch a := v.Facts.Of(part); {
		case a.NotServed:
		case a.Unavailable != "":
			return a.Unavailable
		case a.Stale:
			return "Bulkhead's last attempt to list the objects failed"
		}
	}
	return ""
}

// WhyPodsUnknown says why Pods are not the cluster's, or returns "".
func (v View) WhyPodsUnknown() string {
	switch {
	case !v.Pods.Listed():
		return "Bulkhead has not been able to list the pods yet"
	case v.PodsStale:
		return "Bulkhead's last attempt to follow the pods failed"
	}
	return ""
}

// Unreadable returns the parts that are in use and cannot be compared with the records.
func (v View) Unreadable() (parts []Unreadable) {
	if v.FactsStale {
		return []Unreadable{{"cluster", "it is unknown whether the cluster holds what the records say, because " + staleFacts}}
	}
	check := func(part facts.Part, used func() bool, what, otherwise string) {
		why := v.WhyUnknown(part)
		if why != "" && used() {
			parts = append(parts, Unreadable{string(part), "it is unknown whether " + what + ", because " + why + ". To do without them, " + otherwise})
		}
	}
	check(facts.AdmissionPolicies, v.usesAdmission, "the guardrails are in force", "set the mode of each to off")
	check(facts.Webhooks, v.usesWebhook, "the image notary, bundles and rules with modules are in force", "switch off or delete those in use")
	check(facts.Bundles, v.usesCopies, "teams have the copies of cluster bundles that they are granted", "revoke the grants")
	if why := v.WhyUnknown(facts.CiliumPolicies); why != "" && v.usesEntities() {
		parts = append(parts, Unreadable{string(facts.CiliumPolicies),
			"it is unknown which of Bulkhead's CiliumNetworkPolicies are in force, because " + why})
	}
	if why := v.WhyPodsUnknown(); why != "" && v.Records.HasNamedPorts() && v.Records.Settings().IsolationEnabled {
		parts = append(parts, Unreadable{"pods", "it is unknown whether ports that exceptions give by name are open on the right pods, because " + why})
	}
	parts = append(parts, v.unreadableForEgress()...)
	profile := v.Plugin()
	// With entities an exception has both kinds of policy, and so is right on any plugin.
	if why := profile.Unsure; why != "" && v.MayBeCilium(profile) && v.hasEntitySource() {
		parts = append(parts, Unreadable{"plugin", "it is unknown whether exceptions from the nodes, the API server or Cilium's Ingress have the policies that " +
			"the network plugin needs, because " + why + ". To settle that, name the plugin in the settings"})
	}
	if effect := v.ignoredByIsolation(profile); effect != "" && v.Records.Settings().IsolationEnabled {
		parts = append(parts, Unreadable{"plugin", "it is unknown whether the isolation policies do what they say, because Cilium's option labels drops the namespace label " + effect})
	}
	return parts
}

// unreadableForEgress is Unreadable for what only restricted teams and blocked ranges need.
func (v View) unreadableForEgress() (parts []Unreadable) {
	const unknownPolicies = "it is unknown whether domains and blocked ranges have the policies that the network plugin needs, because "
	settings := v.Records.Settings()
	restricts := settings.IsolationEnabled && v.Records.HasRestricted()
	if restricts && v.DNS().Unsure {
		parts = append(parts, Unreadable{string(facts.DaemonSets), "it is unknown whether restricted teams reach NodeLocal DNSCache, because " +
			v.Facts.Of(facts.DaemonSets).Unavailable + ". To settle that, name the DNS servers in the settings"})
	}
	blocks, domains := v.BlocksRanges(), false
	for e := range v.Records.IntoKind(records.ToDomain) {
		domains = restricts && e.State == records.Approved
		if domains {
			break
		}
	}
	if profile := v.Plugin(); (blocks || domains) && v.MayBeCilium(profile) {
		parts = append(parts, Unreadable{"plugin", unknownPolicies + profile.Unsure + ". To settle that, name the plugin in the settings"})
	} else if (blocks || domains) && profile.Name == plugin.Cilium && v.Facts.Unreadable(facts.CiliumConfig) {
		parts = append(parts, Unreadable{"plugin", unknownPolicies + v.Facts.Of(facts.CiliumConfig).Unavailable})
	}
	kind, found := v.Facts.ClusterPolicyKind()
	used := blocks && v.Blocking().By == ClusterBackend || domains && v.Domains().By == ClusterBackend ||
		v.Records.Count(records.KindQuarantine) > 0 && v.Denying().By == ClusterBackend ||
		v.Facts.ClusterPolicies().Find(func(p *unstructured.Unstructured) bool { return v.OursAtAdmission(p) }) != nil
	if why := v.WhyUnknown(kind.Part); found && used && why != "" {
		parts = append(parts, Unreadable{"admin-tier", "it is unknown which of Bulkhead's ClusterNetworkPolicies are in force, because " + why})
	}
	return parts
}

// ignoredByIsolation names a label that the isolation policies select by and the plugin ignores, and what follows, or returns "".
func (v View) ignoredByIsolation(profile plugin.Profile) string {
	switch {
	case IgnoresNamespaceLabel(profile, corev1.LabelMetadataName):
		return corev1.LabelMetadataName + ". Without it they admit neither the team nor the platform: keep it in that option"
	case IgnoresNamespaceLabel(profile, naming.TeamLabel) && v.Records.Settings().PlatformNamespaces == nil:
		return naming.TeamLabel + ". Without it they admit every team as platform: keep it in that option, or list the platform's namespaces"
	}
	return ""
}

// IgnoresNamespaceLabel reports whether policies see every namespace as if it lacked a label.
func IgnoresNamespaceLabel(profile plugin.Profile, key string) bool {
	return profile.IgnoresLabel("io.cilium.k8s.namespace.labels." + key)
}

// MayBeCilium reports whether a plugin that is not taken for Cilium may be that all the same. No Cilium runs without its definitions.
func (v View) MayBeCilium(profile plugin.Profile) bool {
	return profile.Unsure != "" && profile.Name != plugin.Cilium && !v.Facts.Of(facts.CiliumPolicies).NotServed
}

// MayHaveEntities reports whether the plugin has entities, or is not known to lack them.
func (v View) MayHaveEntities() bool {
	profile := v.Plugin()
	return profile.Can(plugin.Entities) || profile.Unsure != ""
}

// usesEntities reports whether Bulkhead should have CiliumNetworkPolicies, or may have left some. On Cilium it always may:
// one that could not be deleted outlives its exception, and a restart.
func (v View) usesEntities() bool {
	return v.Plugin().Name == plugin.Cilium || v.MayHaveEntities() && v.hasEntitySource() ||
		v.Facts.CiliumPolicies().Find(func(p *unstructured.Unstructured) bool { return v.labelledOurs(p.GetLabels()) }) != nil
}

// hasEntitySource counts expired exceptions too, since their policies may be left.
func (v View) hasEntitySource() bool {
	for e := range v.Records.FromNodes() {
		if e.State == records.Approved {
			return true
		}
	}
	return false
}

// usesAdmission includes the webhook, which is registered only while admission policies can be read.
func (v View) usesAdmission() bool {
	g := v.Records.Guardrails()
	return g.ProtectIsolation.Mode != records.Off || g.ServiceAddresses.Mode != records.Off ||
		v.hasRuleOn(func(r *records.Rule) bool { return r.Module == "" }) || v.usesWebhook()
}

func (v View) usesWebhook() bool {
	if v.Webhook == nil {
		return false
	}
	return v.Records.Guardrails().ImageNotary.Mode != records.Off || v.hasRuleOn(func(r *records.Rule) bool { return r.Module != "" }) ||
		v.hasBundle(func(b *records.Bundle) bool { return b.Team != "" || len(b.Teams) > 0 })
}

func (v View) usesCopies() bool {
	return v.hasBundle(func(b *records.Bundle) bool { return b.Team == "" && len(b.Teams) > 0 })
}

func (v View) hasRuleOn(matches func(*records.Rule) bool) bool {
	limits := v.Records.Guardrails().TeamRules
	for r := range v.Records.Rules() {
		if matches(r) && r.ModeUnder(limits) != records.Off {
			return true
		}
	}
	return false
}

func (v View) hasBundle(matches func(*records.Bundle) bool) bool {
	if v.Webhook == nil || !v.Webhook.Bundles {
		return false
	}
	for b := range v.Records.Bundles() {
		if matches(b) {
			return true
		}
	}
	return false
}
