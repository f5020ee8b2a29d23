package packets

import (
	"context"
	"slices"

	"github.com/bulkhead-dev/bulkhead/api"
)

// This file adds team selectors, strictness and quarantines to a policy set.

// spanTeams labels the teams, and adds exceptions that select them. The selectors stay within the stage.
func (p *policySet) spanTeams() {
	tier := func() string { return pick(p.random, "front", "back") }
	for i := range p.teams {
		p.switches[i].Labels.Set(map[string]string{"stage": p.teams[0], "tier": tier()})
	}
	selector := func() string { return "stage=" + p.teams[0] + pick(p.random, "", ",tier="+tier()) }
	p.exceptions = append(p.exceptions, several(p.random, 0, 2, func() api.NewException {
		protocol := string(pick(p.random, protocols...))
		narrowed := api.Source{Kind: api.SourceKindNamespace, Namespace: p.namespaces[len(p.namespaces)-1], Pods: "tier=" + tier()}
		return api.NewException{
			Source: pick(p.random, fromTeams(selector()), fromTeams(selector()), narrowed, fromNodes),
			Target: api.Target{Teams: selector()},
			Ports: pick(p.random,
				[]api.Port{{Name: "admin-tcp"}, {Name: "admin-udp", Protocol: "UDP"}}, []api.Port{{Name: "metrics", Protocol: protocol}},
				[]api.Port{{Port: 81, EndPort: 8080, Protocol: protocol}}),
		}
	})...)
}

// closeSome makes some teams and services strict, and quarantines a few.
func (p *policySet) closeSome() {
	for i := range p.teams {
		p.switches[i].AdmitPlatform, p.switches[i].AdmitOwnTeam = new(!p.oneIn(4)), new(!p.oneIn(4))
	}
	ofTeams := slices.DeleteFunc(slices.Clone(p.services), func(v backedService) bool { return p.teamOf[v.Namespace] == "" })
	if p.oneIn(3) {
		p.strict = append(p.strict, pick(p.random, ofTeams...))
	}
	if p.oneIn(4) {
		v := pick(p.random, ofTeams...)
		p.quarantines = append(p.quarantines, api.NewQuarantine{Team: p.teamOf[v.Namespace], Service: pick(p.random, "", v.Name, v.Name), Reason: "a drill"})
	}
}

func (p *policySet) putClosed(ctx context.Context) error {
	for _, v := range p.strict {
		set := func(strict bool) error {
			return succeeded(bulkhead.API.UpdateServiceWithResponse(ctx, p.teamOf[v.Namespace], v.Name, nil, api.ServicePatch{Strict: &strict}))
		}
		if err := set(true); err != nil {
			return err
		}
		p.undo = append(p.undo, func() error { return set(false) })
	}
	for _, q := range p.quarantines {
		r, err := bulkhead.API.StartQuarantineWithResponse(ctx, nil, q)
		if err := succeeded(r, err); err != nil {
			return err
		}
		p.undo = append(p.undo, func() error { return succeeded(bulkhead.API.LiftQuarantineWithResponse(ctx, r.JSON201.ID, nil)) })
	}
	return nil
}
