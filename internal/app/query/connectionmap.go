package query

import (
	"cmp"
	"context"
	"slices"

	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/bulkhead-dev/bulkhead/api"
	"github.com/bulkhead-dev/bulkhead/internal/access/auth"
	"github.com/bulkhead-dev/bulkhead/internal/app/wire"
	"github.com/bulkhead-dev/bulkhead/internal/model/records"
	"github.com/bulkhead-dev/bulkhead/internal/model/traffic"
)

const maxEdges, maxEdgePorts = 500, 10

// GetConnectionMap joins the observed connections by their ends.
func (q Queries) GetConnectionMap(ctx context.Context, who auth.Principal, team, since string) (shown api.ConnectionMap, _ error) {
	r, err := q.readConnections(ctx, who, ConnectionFilter{Team: team, Since: since})
	if err != nil {
		return shown, err
	}
	defer r.close()
	var edges []*edge
	byEnds := map[[2]string]*edge{}
	counted := sets.New[[2]string]()
	err = r.each(ctx, lightScan/2-1, func(o *observation) bool {
		source, target := r.mapEnds(o.Flow, team == "")
		e := byEnds[[2]string{source.id, target.id}]
		if e == nil {
			e = &edge{ConnectionEdge: api.ConnectionEdge{SourceID: source.id, TargetID: target.id, Source: source.End, Target: target.End, LastSeenAt: timeOrNull(o.LastSeen)}}
			byEnds[[2]string{source.id, target.id}] = e
			edges = append(edges, e)
		}
		e.add(o, r.selectedShadows(o), counted)
		return true
	})
	if err != nil {
		return shown, err
	}
	slices.SortStableFunc(edges, func(a, b *edge) int {
		return cmp.Or(cmp.Compare(min(b.Refused, 1), min(a.Refused, 1)), cmp.Compare(min(b.WouldBeRefused, 1), min(a.WouldBeRefused, 1)))
	})
	shown = api.ConnectionMap{Edges: []api.ConnectionEdge{}, TotalEdges: len(edges), Complete: r.ended && len(edges) <= maxEdges}
	for _, e := range edges[:min(len(edges), maxEdges)] {
		slices.SortFunc(e.ports, records.Port.Compare)
		slices.Sort(e.WouldBeRefusedBy)
		e.Ports = wire.Ports(e.ports)
		shown.Edges = append(shown.Edges, e.ConnectionEdge)
	}
	shown.Watched, shown.Warnings, err = r.watched(ctx)
	return shown, err
}

type edge struct {
	api.ConnectionEdge
	ports []records.Port
}

// add counts each item of the list once, however many flows it joins.
func (e *edge) add(o *observation, shadows []shadow, counted sets.Set[[2]string]) {
	count := func(when bool, name string, counter *int) {
		if key := [2]string{o.id, name}; when && !counted.Has(key) {
			counted.Insert(key)
			*counter++
		}
	}
	count(!o.Denied, "allowed", &e.Allowed)
	count(o.Denied, "refused", &e.Refused)
	count(o.Denied && o.policies != api.ConnectionPoliciesAllow, "still refused", &e.StillRefused)
	count(len(shadows) > 0, "would be refused", &e.WouldBeRefused)
	for _, s := range shadows {
		e.WouldBeRefusedBy = appendOnce(e.WouldBeRefusedBy, "%s", s.by)
	}
	if len(e.ports) < maxEdgePorts && !slices.Contains(e.ports, o.Port) {
		e.ports = append(e.ports, o.Port)
	}
}

// mapEnd is an end as the map groups it.
type mapEnd struct {
	api.End
	id string
}

func (s Scope) mapEnds(f traffic.Flow, byTeam bool) (source, target mapEnd) {
	shown := s.showFlow(f)
	return groupEnd(shown.Source, byTeam, true), groupEnd(shown.Target, byTeam, byTeam)
}

func groupEnd(e api.End, byTeam, joinOutside bool) mapEnd {
	switch {
	case byTeam && e.Team != "":
		return mapEnd{api.End{Kind: api.EndKindGroup, Team: e.Team, Name: "team " + e.Team}, "team:" + e.Team}
	case byTeam && e.Namespace != "":
		return mapEnd{api.End{Kind: api.EndKindNamespace, Namespace: e.Namespace}, "namespace:" + e.Namespace}
	case e.Namespace != "":
		return mapEnd{e, e.Namespace + "/" + e.Name}
	case e.Name == traffic.APIServer:
		return mapEnd{api.End{Kind: api.EndKindGroup, Name: e.Name}, "api-server"}
	case e.Name == traffic.CiliumIngress:
		return mapEnd{api.End{Kind: api.EndKindGroup, Name: e.Name}, "cilium-ingress"}
	case e.Kind == api.EndKindNode:
		return mapEnd{api.End{Kind: api.EndKindGroup, Name: "the nodes"}, "nodes"}
	case !joinOutside && e.Kind == api.EndKindDomain:
		return mapEnd{api.End{Kind: api.EndKindDomain, Name: e.Name}, "domain:" + e.Name}
	case !joinOutside && e.Address != "":
		return mapEnd{e, "address:" + e.Address}
	}
	return mapEnd{api.End{Kind: api.EndKindGroup, Name: "outside the cluster"}, "outside"}
}
