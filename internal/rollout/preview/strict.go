package preview

import (
	"slices"

	"github.com/bulkhead-dev/bulkhead/internal/diagnosis/reach"
	"github.com/bulkhead-dev/bulkhead/internal/isolation/netpol"
	"github.com/bulkhead-dev/bulkhead/internal/model/records"
	"github.com/bulkhead-dev/bulkhead/internal/model/traffic"
	"github.com/bulkhead-dev/bulkhead/internal/model/view"
	"github.com/bulkhead-dev/bulkhead/internal/rollout/resolve"
)

// This file has what differs in the preview of a strict team or service.

// Switches are set for the previewed team, on a draft. The zero value leaves the team as it is.
type Switches struct {
	AdmitPlatform, AdmitOwnTeam *bool
	// Strict is a service of the team.
	Strict records.Target
}

// Set reports whether there is any.
func (s Switches) Set() bool { return s != Switches{} }

func (s Switches) applyTo(v view.View, name string) view.View {
	if !s.Set() {
		return v
	}
	draft, team := v.Records.Draft("", v.Now), *v.Records.Team(name)
	if s.AdmitPlatform != nil {
		team.BlocksPlatform = !*s.AdmitPlatform
	}
	if s.AdmitOwnTeam != nil {
		team.BlocksOwnTeam = !*s.AdmitOwnTeam
	}
	draft.Put(&team)
	if t := s.Strict; t.Service != "" {
		service := records.Service{Team: t.Team, Namespace: t.Namespace, Name: t.Service}
		if stored := v.Records.Service(t.Namespace, t.Service); stored != nil {
			service = *stored
		}
		service.Strict = true
		draft.Put(&service)
	}
	v.Records = draft.Snapshot
	return v
}

// StrictNamespaces returns, sorted, the previewed namespaces that have a strict team or service. There are none for egress.
func (p *Preview) StrictNamespaces() (names []string) {
	for team := range p.isolated.Records.Teams("") {
		if p.Egress || p.Team != "" && team.Name != p.Team {
			continue
		}
		for _, name := range p.isolated.Namespaces(team) {
			if team.BlocksPlatform || team.BlocksOwnTeam || len(p.strictSelectors(name)) > 0 {
				names = append(names, name)
			}
		}
	}
	slices.Sort(names)
	return names
}

func (p *Preview) strictSelectors(namespace string) (selectors []map[string]string) {
	for s := range p.isolated.Records.StrictIn(namespace) {
		if selector := netpol.StrictSelector(p.isolated.View, namespace, s.Name); len(selector) > 0 {
			selectors = append(selectors, selector)
		}
	}
	return selectors
}

// isStrict reports whether all pods with some labels are a strict service's.
func (p *Preview) isStrict(namespace string, labels map[string]string) bool {
	return slices.ContainsFunc(p.strictSelectors(namespace), func(selector map[string]string) bool { return reach.HasLabels(labels, selector) })
}

func (p *Preview) closedToPlatform(namespace string, labels map[string]string) bool {
	return !p.isolated.Place(namespace).AdmitsPlatform() || p.isStrict(namespace, labels)
}

// seen says which callers of the previewed team the observed traffic shows.
type seen struct {
	platform, siblings bool
	// services holds the strict ones that are called.
	services map[records.Key]bool
}

// noteSeen takes a flow log to have all the callers that there are. A row that someone wrote tells only of its own kind of caller.
func (p *Preview) noteSeen(f traffic.Flow, r resolve.Resolved) {
	if p.Team == "" || p.Egress || f.Evidence != "" || f.Denied || r.Doubt != "" {
		return
	}
	p.result.Captured = p.result.Captured || !f.Dialled
	if source := f.Source.Namespace; f.Source.Kind == traffic.Pods {
		p.seen.platform = p.seen.platform || p.live.Trusted(p.live.Place(source))
		p.seen.siblings = p.seen.siblings || source != f.Target.Namespace && p.live.TeamOf(source) == p.Team
	}
	for s := range p.isolated.Records.StrictIn(f.Target.Namespace) {
		selector := netpol.StrictSelector(p.isolated.View, s.Namespace, s.Name)
		if slices.ContainsFunc(r.Connections, func(c reach.Connection) bool { return reach.HasLabels(c.Target.Labels, selector) }) {
			p.seen.services[s.Key()] = true
		}
	}
}

// unseen describes the calls that the team would stop admitting, and of which no traffic has been observed.
func (p *Preview) unseen() (calls []string) {
	if p.Team == "" || p.Egress {
		return nil
	}
	was, is := p.live.Records.Team(p.Team), p.isolated.Records.Team(p.Team)
	isolated, namespaces := p.live.Isolated(view.Placement{Team: was}), p.isolated.Namespaces(is)
	if is.BlocksPlatform && !(isolated && was.BlocksPlatform) && !p.seen.platform && !p.result.Captured {
		calls = append(calls, "from the platform")
	}
	if is.BlocksOwnTeam && !(isolated && was.BlocksOwnTeam) && len(namespaces) > 1 && !p.seen.siblings && !p.result.Captured {
		calls = append(calls, "between the team's namespaces")
	}
	for _, namespace := range namespaces {
		for s := range p.isolated.Records.StrictIn(namespace) {
			if stored := p.live.Records.Service(namespace, s.Name); !(isolated && stored != nil && stored.Strict) && !p.seen.services[s.Key()] {
				calls = append(calls, "to "+namespace+"/"+s.Name)
			}
		}
	}
	return calls
}
