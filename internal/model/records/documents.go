package records

import "github.com/bulkhead-dev/bulkhead/internal/model/document"

// This file converts records to their stored JSON types, and back where that JSON is read.

// Document implements Record.
func (i *Install) Document() any {
	return document.Install{ID: i.ID, Inherited: i.Inherited, ResumedToken: i.ResumedToken}
}

// Document implements Record.
func (s *Settings) Document() any {
	return document.Settings{
		IsolationEnabled: s.IsolationEnabled, NodePorts: string(s.NodePorts),
		PlatformNamespaces: s.PlatformNamespaces, TeamAdminsApprove: s.TeamAdminsApprove,
		RequireReason: s.RequireReason, MaxExceptionDays: s.MaxExceptionDays,
		Plugin: string(s.PluginOrAuto()), AdminTier: s.AdminTier,
		BlockedRanges: append([]string{}, s.BlockedRanges...), ClusterDNS: s.ClusterDNS,
	}
}

// Document implements Record.
func (g *Guardrails) Document() any { return GuardrailsDocument(g) }

// GuardrailsDocument returns the stored form of the guardrails.
func GuardrailsDocument(g *Guardrails) document.Guardrails {
	addresses, notary := g.ServiceAddresses, g.ImageNotary
	return document.Guardrails{
		ProtectIsolation: document.ProtectIsolation{Mode: string(g.ProtectIsolation.Mode)},
		ServiceAddresses: document.ServiceAddresses{
			Mode: string(addresses.Mode), NamespaceSelector: addresses.NamespaceSelector,
			Annotations: addresses.Annotations, Fields: addresses.Fields,
			ClaimAnnotation: addresses.ClaimAnnotation, DriverServiceAccount: addresses.DriverServiceAccount,
			AllowedUsernames: addresses.AllowedUsernames, AllowedGroups: addresses.AllowedGroups,
		},
		TeamRules:   document.TeamRules{Mode: string(g.TeamRules.Mode), AllowedResources: g.TeamRules.AllowedResources},
		ImageNotary: document.ImageNotary{Mode: string(notary.Mode), Registries: notary.Registries, Teams: notary.Teams, Approvers: notary.Approvers},
		Exempt:      document.Principals(g.Exempt),
		NeverExempt: document.Principals(g.NeverExempt),
		Contact:     g.Contact,
	}
}

// GuardrailsFrom is the inverse of GuardrailsDocument.
func GuardrailsFrom(d document.Guardrails) *Guardrails {
	addresses, notary := d.ServiceAddresses, d.ImageNotary
	g := &Guardrails{
		ServiceAddresses: ServiceAddresses{
			Mode: Mode(addresses.Mode), NamespaceSelector: addresses.NamespaceSelector,
			Annotations: addresses.Annotations, Fields: addresses.Fields,
			ClaimAnnotation: addresses.ClaimAnnotation, DriverServiceAccount: addresses.DriverServiceAccount,
			AllowedUsernames: addresses.AllowedUsernames, AllowedGroups: addresses.AllowedGroups,
		},
		TeamRules:   TeamRules{Mode: Mode(d.TeamRules.Mode), AllowedResources: d.TeamRules.AllowedResources},
		ImageNotary: ImageNotary{Mode: Mode(notary.Mode), Registries: notary.Registries, Teams: notary.Teams, Approvers: notary.Approvers},
		Exempt:      Principals(d.Exempt),
		NeverExempt: Principals(d.NeverExempt),
		Contact:     d.Contact,
	}
	g.ProtectIsolation.Mode = Mode(d.ProtectIsolation.Mode)
	return g
}

// Document implements Record.
func (t *Team) Document() any {
	namespaces := convertAll(t.Namespaces, func(n Namespace) document.Namespace {
		return document.Namespace{Name: n.Name, Origin: string(n.Origin), UID: n.UID}
	})
	return document.Team{
		Name: t.Name, DisplayName: t.DisplayName, Isolation: string(t.Isolation), NodePorts: string(t.NodePorts),
		Egress: string(t.Egress.OrOpen()), Namespaces: namespaces, Patterns: t.Patterns, AppliedBy: t.AppliedBy,
		Labels: t.Labels, AdmitPlatform: falseIf(t.BlocksPlatform), AdmitOwnTeam: falseIf(t.BlocksOwnTeam),
	}
}

// Document implements Record.
func (r *Retired) Document() any {
	return document.Retired{
		Name: r.Name, UID: r.UID, FormerTeam: r.FormerTeam, Origin: string(r.Origin),
		Isolation: string(r.Isolation), NodePorts: string(r.NodePorts), Egress: string(r.Egress.OrOpen()), Disposition: string(r.Disposition),
		AdmitPlatform: falseIf(r.BlocksPlatform),
	}
}

// falseIf is for a key that is left out while it is true.
func falseIf(blocks bool) *bool {
	if blocks {
		return new(false)
	}
	return nil
}

// Document implements Record.
func (q *Quarantine) Document() any {
	return document.Quarantine{ID: q.ID, Team: q.Team, Namespace: q.Namespace, Service: q.Service, Selector: q.Selector, Reason: q.Reason, StartedBy: q.StartedBy}
}

// Document implements Record.
func (m *Member) Document() any {
	return document.Member{ID: m.ID, Team: m.Team, Kind: string(m.Kind), Name: m.Name, Role: string(m.Role), AppliedBy: m.AppliedBy}
}

// Document implements Record.
func (r *Rule) Document() any { return RuleDocument(r) }

// RuleDocument returns the stored form of a rule.
func RuleDocument(r *Rule) document.Rule {
	return document.Rule{
		Team: r.Team, Name: r.Name, Resources: r.Resources, Expression: r.Expression,
		Module: r.Module, Settings: r.Settings, Mutating: r.Mutating,
		Message: r.Message, Mode: string(r.Mode), AppliedBy: r.AppliedBy,
	}
}

// RuleFrom is the inverse of RuleDocument.
func RuleFrom(d document.Rule) *Rule {
	return &Rule{
		Team: d.Team, Name: d.Name, Resources: d.Resources, Expression: d.Expression,
		Module: d.Module, Settings: d.Settings, Mutating: d.Mutating,
		Message: d.Message, Mode: Mode(d.Mode), AppliedBy: d.AppliedBy,
	}
}

// Document implements Record.
func (a *Approval) Document() any {
	return document.Approval{Team: a.Team, Image: a.Image, Note: a.Note, CreatedBy: a.CreatedBy, AppliedBy: a.AppliedBy}
}

// Document implements Record.
func (b *Bundle) Document() any {
	return document.Bundle{
		Team: b.Team, Name: b.Name, Namespace: b.Namespace, Entitlements: b.Entitlements, YumRepositories: b.YumRepositories,
		AlwaysInject: b.AlwaysInject, Teams: b.Teams, AppliedBy: b.AppliedBy,
	}
}

// Document implements Record.
func (s *Service) Document() any { return ServiceDocument(s) }

// ServiceDocument returns the stored form of a service.
func ServiceDocument(s *Service) document.Service {
	ports := convertAll(s.Ports, func(p ServicePort) document.ServicePort {
		return document.ServicePort{Port: document.Port{Port: p.Port.Port, Protocol: p.Protocol}, TargetPort: p.TargetPort}
	})
	return document.Service{Team: s.Team, Namespace: s.Namespace, Name: s.Name, Selector: s.Selector, Ports: ports, Strict: s.Strict, AppliedBy: s.AppliedBy}
}

// ServiceFrom is the inverse of ServiceDocument.
func ServiceFrom(d document.Service) *Service {
	ports := convertAll(d.Ports, func(p document.ServicePort) ServicePort {
		return ServicePort{Port: Port{Port: p.Port.Port, Protocol: p.Protocol}, TargetPort: p.TargetPort}
	})
	return &Service{Team: d.Team, Namespace: d.Namespace, Name: d.Name, Selector: d.Selector, Ports: ports, Strict: d.Strict, AppliedBy: d.AppliedBy}
}

// Document implements Record.
func (e *Exception) Document() any { return ExceptionDocument(e) }

// ExceptionDocument returns the stored form of an exception.
func ExceptionDocument(e *Exception) document.Exception {
	d := document.Exception{
		ID:     e.ID,
		Source: sourceDocument(e.Source),
		Target: targetDocument(e.Target), Terms: termsDocument(e.Terms),
		CreatedBy: e.CreatedBy, State: string(e.State), RequestedBy: e.RequestedBy,
		DecidedBy: e.DecidedBy, DecisionNote: e.DecisionNote, AppliedBy: e.AppliedBy,
		Labels: e.Labels, Suspension: (*document.Suspension)(e.Suspension), Offered: e.Offered,
	}
	if e.Pending != nil {
		d.Pending = new(termsDocument(*e.Pending))
	}
	if e.Signoff != nil {
		d.Signoff = new(document.Signoff(*e.Signoff))
	}
	if r := e.LastRequest; r != nil {
		d.LastRequest = &document.Request{
			Edit: r.Edit, Outcome: string(r.Outcome), Terms: termsDocument(r.Terms),
			Source: sourceDocument(r.Source), Target: targetDocument(r.Target), Teams: r.Teams, RewrittenBy: r.RewrittenBy,
			RequestedAt: r.RequestedAt, DecidedAt: r.DecidedAt, DecidedBy: r.DecidedBy, Note: r.Note,
		}
	}
	return d
}

// ExceptionFrom is the inverse of ExceptionDocument.
func ExceptionFrom(d document.Exception) *Exception {
	e := &Exception{
		ID:     d.ID,
		Source: sourceFrom(d.Source),
		Target: targetFrom(d.Target), Terms: termsFrom(d.Terms),
		CreatedBy: d.CreatedBy, State: State(d.State), RequestedBy: d.RequestedBy,
		DecidedBy: d.DecidedBy, DecisionNote: d.DecisionNote, AppliedBy: d.AppliedBy,
		Labels: d.Labels, Suspension: (*Suspension)(d.Suspension), Offered: d.Offered,
	}
	if d.Pending != nil {
		e.Pending = new(termsFrom(*d.Pending))
	}
	if d.Signoff != nil {
		e.Signoff = new(Signoff(*d.Signoff))
	}
	if r := d.LastRequest; r != nil {
		e.LastRequest = &Request{
			Edit: r.Edit, Outcome: Outcome(r.Outcome), Terms: termsFrom(r.Terms),
			Source: sourceFrom(r.Source), Target: targetFrom(r.Target), Teams: r.Teams, RewrittenBy: r.RewrittenBy,
			RequestedAt: r.RequestedAt, DecidedAt: r.DecidedAt, DecidedBy: r.DecidedBy, Note: r.Note,
		}
	}
	return e
}

func sourceDocument(s Source) document.Source {
	return document.Source{Kind: string(s.Kind), Team: s.Team, Namespace: s.Namespace, Service: s.Service, CIDR: s.CIDR, Teams: s.Teams, Pods: s.Pods}
}

func sourceFrom(s document.Source) Source {
	return Source{Kind: SourceKind(s.Kind), Team: s.Team, Namespace: s.Namespace, Service: s.Service, CIDR: s.CIDR, Teams: s.Teams, Pods: s.Pods}
}

func targetDocument(t Target) document.Target {
	return document.Target{Team: t.Team, Namespace: t.Namespace, Service: t.Service, Kind: string(t.Kind), CIDR: t.CIDR, Domain: t.Domain, Teams: t.Teams}
}

func targetFrom(t document.Target) Target {
	return Target{Team: t.Team, Namespace: t.Namespace, Service: t.Service, Kind: TargetKind(t.Kind), CIDR: t.CIDR, Domain: t.Domain, Teams: t.Teams}
}

func termsDocument(t Terms) document.Terms {
	ports := convertAll(t.Ports, func(p Port) document.ExceptionPort { return document.ExceptionPort(p) })
	return document.Terms{Ports: ports, Reason: t.Reason, ExpiresAt: t.ExpiresAt}
}

func termsFrom(d document.Terms) Terms {
	ports := convertAll(d.Ports, func(p document.ExceptionPort) Port { return Port(p) })
	return Terms{Ports: ports, Reason: d.Reason, ExpiresAt: d.ExpiresAt}
}

// Document implements Record.
func (a *Acknowledgement) Document() any {
	return document.Acknowledgement{
		Code: a.Code, Namespace: a.Namespace, Object: a.Object, Team: a.Team, ObjectUID: a.ObjectUID, Severity: string(a.Severity),
		Reason: a.Reason, ExpiresAt: a.ExpiresAt, AcknowledgedBy: a.AcknowledgedBy, AppliedBy: a.AppliedBy,
	}
}

// Document implements Record. It has neither the URL nor the secret.
func (c *Channel) Document() any { return ChannelDocument(c) }

// ChannelDocument returns a channel as the audit log has it.
func ChannelDocument(c *Channel) document.Channel {
	return document.Channel{
		Name: c.Name, Kind: string(c.Kind), Events: convertAll(c.Events, func(e EventType) string { return string(e) }), Team: c.Team,
		AppliedBy: c.AppliedBy, Origin: c.Origin, URLRevision: c.URLRevision, SecretRevision: c.SecretRevision,
	}
}

// ChannelFrom is the inverse of ChannelDocument.
func ChannelFrom(d document.Channel) *Channel {
	c := &Channel{
		Name: d.Name, Kind: ChannelKind(d.Kind), Team: d.Team,
		AppliedBy: d.AppliedBy, Origin: d.Origin, URLRevision: d.URLRevision, SecretRevision: d.SecretRevision,
	}
	for _, e := range d.Events {
		c.Events = append(c.Events, EventType(e))
	}
	return c
}

// convertAll keeps nil apart from empty, since JSON has null for one and [] for the other.
func convertAll[From, To any](list []From, convert func(From) To) []To {
	if list == nil {
		return nil
	}
	converted := make([]To, len(list))
	for i, item := range list {
		converted[i] = convert(item)
	}
	return converted
}
