package preview

import (
	"slices"

	"github.com/bulkhead-dev/bulkhead/internal/diagnosis/check"
	"github.com/bulkhead-dev/bulkhead/internal/diagnosis/reach"
	"github.com/bulkhead-dev/bulkhead/internal/isolation/netpol"
	"github.com/bulkhead-dev/bulkhead/internal/model/records"
	"github.com/bulkhead-dev/bulkhead/internal/model/traffic"
	"github.com/bulkhead-dev/bulkhead/internal/model/view"
)

// This file has what differs in the preview of restricting a team's egress.

// restricting returns the view in which a team is restricted. Other teams stay as they are, unless the global switch is off.
func restricting(v view.View, name string) view.View {
	draft, team := v.Records.Draft("", v.Now), *v.Records.Team(name)
	team.Isolation, team.Egress = records.IsolationOn, records.EgressRestricted
	draft.Put(&team)
	settings := *v.Records.Settings()
	settings.IsolationEnabled = true
	draft.Put(&settings)
	v.Records = draft.Snapshot
	return v
}

// settleDomain removes the doubt about the address behind a name where it does not matter: they were all
// public, or the name itself is allowed, and only a blocked range could stop it.
func (p *Preview) settleDomain(f traffic.Flow, c reach.Connection, s reach.Side) reach.Side {
	if s.Caveats&reach.PrivateDomain == 0 || !s.Allowed() {
		return s
	}
	byName := func(e *records.Exception) bool {
		return e.Target.Kind == records.ToDomain && netpol.Resolve(p.isolated.View, e).Status == netpol.Active && p.isolated.LetsOut(e, c)
	}
	if f.Target.Name == traffic.ManyAddresses || slices.ContainsFunc(p.isolated.ExceptionsFrom(p.isolated.Place(c.Source.Namespace)), byName) {
		s.Caveats &^= reach.PrivateDomain
	}
	return s
}

// WhyNoTarget says why nothing narrow and lasting stands for a flow's target, or returns "".
func WhyNoTarget(w *check.World, f traffic.Flow, c reach.Connection) string {
	to := f.Target
	switch domains := w.Domains(); {
	case c.Target.Kind == reach.Pod, w.IsAPIServer(c):
		return ""
	case c.Target.Kind == reach.CiliumIngress:
		return "it goes to Cilium's ingress proxy, which no exception can have as its target: dial the Service behind it"
	case c.Target.Kind == reach.Node && to.Kind != traffic.Address && !to.Address.IsValid():
		return "the target is a node or on the host network, and no exception follows the nodes: where the network plugin matches ranges against nodes, make one to their range"
	case c.Target.Domain != "" && domains.Works():
		return ""
	case c.Target.Domain != "" && !to.Address.IsValid():
		return "its addresses are not known, and " + domains.Problem
	case to.Name == traffic.ManyAddresses:
		return "it calls more addresses than are kept, and no name is known for them: make an exception to their domains, their network or the internet"
	case !to.Address.IsValid():
		return "the flow log hides the target's address: make the exception by hand, or list the address or its domain in a CSV file in place of an import that hides it"
	case !to.Address.IsGlobalUnicast() && !to.Address.IsLinkLocalUnicast():
		return to.Address.String() + " is not the address of one other host: make the exception by hand, if it needs one"
	}
	return ""
}

// narrowestOut is narrowest for a connection that leaves the team.
func (p *Preview) narrowestOut(f traffic.Flow, c reach.Connection, hint check.Hint) (_ *check.Suggestion, why string, _ error) {
	place := p.isolated.Place(c.Source.Namespace)
	if r := p.isolated.BlockedRangeOf(c); r.IsValid() {
		return nil, "it is in the blocked range " + r.String() + ", which no team reaches, whatever its exceptions", nil
	}
	if why := p.whyOwnPolicyBlocks(p.isolated.EgressUnder(c, p.foreign(place)), "without the restriction"); why != "" {
		return nil, why, nil
	}
	if why := p.whyNotInForce(c); why != "" {
		return nil, why, nil
	}
	if why := WhyNoTarget(p.isolated, f, c); why != "" {
		return nil, why, nil
	}
	hidden := p.hides(c.Target.Namespace)
	closed := c.Target.Kind == reach.Pod && !p.live.AllowsIngress(p.live.Relabel(c))
	if closed {
		why = p.whyOwnPolicyBlocks(p.isolated.IngressUnder(c, p.foreign(p.isolated.Place(c.Target.Namespace))), "without the restriction")
	}
	var e *check.Suggestion
	if why == "" {
		var err error
		e, why, err = p.suggester.NarrowestOut(c, hint)
		if err != nil {
			return nil, "", err
		}
	}
	switch {
	case e == nil && hidden:
		return nil, "no exception can be made for this target: a system admin's preview says why", nil
	case e == nil:
		return nil, why, nil
	case hidden && !e.Target.Outside():
		e.Notes = nil // They may name the target's labels.
	case closed && !e.Target.Outside():
		e.Notes = append(e.Notes, "the target's isolation blocks it today, and this opens that end too")
	case e.Target.Kind == records.ToCIDR && c.Target.Domain == "":
		e.Notes = append(e.Notes, addressNote(c.Target))
	}
	return e, "", nil
}

// BypassesDNS reports whether a domain is suggested for a team that also asks another DNS server than the cluster's.
func (r Result) BypassesDNS() bool {
	toDomain := func(e *check.Suggestion) bool { return e.Target.Kind == records.ToDomain }
	toDNS := func(row *Row) bool { return row.Port.Port == 53 }
	return slices.ContainsFunc(r.Suggestions, toDomain) && slices.ContainsFunc(r.Blocked, toDNS)
}

// addressNote names no address, since several may be joined into one range.
func addressNote(to reach.End) string {
	switch {
	case to.Kind == reach.Node:
		return "the target is a node's address: other nodes, and one that replaces it, stay blocked"
	case to.Address.IsLinkLocalUnicast():
		return "the target is link-local, where clouds serve the node's credentials: allow it only if the pods need that"
	}
	return "the target is an address, since no name is known for it, and addresses can change"
}
