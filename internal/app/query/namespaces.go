package query

import (
	"context"

	corev1 "k8s.io/api/core/v1"

	"github.com/bulkhead-dev/bulkhead/api"
	"github.com/bulkhead-dev/bulkhead/internal/access/auth"
	"github.com/bulkhead-dev/bulkhead/internal/app/authz"
	"github.com/bulkhead-dev/bulkhead/internal/isolation/netpol"
	"github.com/bulkhead-dev/bulkhead/internal/model/records"
	"github.com/bulkhead-dev/bulkhead/internal/model/view"
)

// ListNamespaces returns the cluster's namespaces, or with a state only those in it.
func (q Queries) ListNamespaces(ctx context.Context, who auth.Principal, p Page, state api.NamespaceState) (list api.NamespaceList, err error) {
	s, err := q.clusterScope(ctx, who)
	if err == nil {
		err = s.Caller.Need(authz.ListNamespaces, authz.NoTeam)
	}
	if err != nil {
		return list, err
	}
	list.Items, list.NextCursor, err = listing[*corev1.Namespace, api.Namespace]{
		key: (*corev1.Namespace).GetName,
		show: func(n *corev1.Namespace) api.Namespace {
			shown := s.ShowNamespace(s.Place(n.Name))
			shown.Labels = n.Labels
			return shown
		},
		keep: func(n *corev1.Namespace) bool {
			shown := s.showPlacement(s.Place(n.Name))
			return (state == "" || shown.State == state) && s.namespaceMatches(p, shown)
		},
	}.pageOf(p, s.Facts.Namespaces.In(""))
	return list, err
}

func (s Scope) namespaceMatches(p Page, n api.Namespace) bool {
	return p.matches(n.Name, n.Team) || p.spells(string(n.State), string(n.Phase)) || n.Reserved && p.spells("reserved") || n.System && p.spells("system") ||
		n.Restricted && p.spells("restricted") || n.QuarantineID != "" && p.spells("quarantined") ||
		p.spells("open", "isolated") && p.spells("open") == s.isOpen(n)
}

// ShowNamespace returns a namespace as the API has it.
func (s Scope) ShowNamespace(p view.Placement) api.Namespace {
	shown := s.showPlacement(p)
	shown.Open = s.isOpen(shown)
	return shown
}

// isOpen also knows of a quarantine, which closes a team that is not isolated.
func (s Scope) isOpen(n api.Namespace) bool {
	return netpol.Open(s.View, n.Name) && (n.QuarantineID == "" || !netpol.QuarantineApplied(s.View, s.Records.Quarantine(n.QuarantineID)))
}

// showPlacement leaves out Open, which costs the most.
func (s Scope) showPlacement(p view.Placement) api.Namespace {
	shown := api.Namespace{
		Name: p.Name, State: api.NamespaceStateUntrusted, Phase: phase(p), Origin: api.Origin(p.Origin),
		Isolated: s.Isolated(p), Restricted: s.Restricted(p), Reserved: records.Reserved(p.Name, s.Home), System: p.System(),
	}
	switch {
	case p.Team != nil:
		shown.State, shown.Team = api.NamespaceStateTeam, p.Team.Name
		shown.Quarantined = s.Records.Quarantined(p.Team.Name)
		shown.QuarantineID = s.quarantineID(records.Target{Team: p.Team.Name})
	case p.Retired != nil:
		shown.State, shown.Team = api.NamespaceStateRetired, p.Retired.FormerTeam
		shown.Disposition, shown.Revision = api.Disposition(p.Retired.Disposition), p.Retired.Revision
	case s.Trusted(p):
		shown.State = api.NamespaceStatePlatform
	}
	return shown
}

func phase(p view.Placement) api.Phase {
	switch {
	case p.Live == nil:
		return api.PhaseMissing
	case p.Terminating():
		return api.PhaseTerminating
	}
	return api.PhaseActive
}
