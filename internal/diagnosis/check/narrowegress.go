package check

import (
	"net/netip"
	"slices"

	"github.com/bulkhead-dev/bulkhead/internal/diagnosis/reach"
	"github.com/bulkhead-dev/bulkhead/internal/isolation/netpol"
	"github.com/bulkhead-dev/bulkhead/internal/model/naming"
	"github.com/bulkhead-dev/bulkhead/internal/model/records"
)

// This file finds the exception that lets a connection out of a restricted team.

// NarrowestOut is Narrowest for a connection that its source's restriction refuses. Into a team, the exception opens both ends.
func (s *Suggester) NarrowestOut(c reach.Connection, hint Hint) (e *Suggestion, why string, err error) {
	w := s.world
	switch {
	case c.Source.Kind != reach.Pod || w.TeamOf(c.Source.Namespace) == "":
		return nil, "the source is in no team, so no exception lets it out", nil
	case w.Quarantined(c):
		return nil, underQuarantine, nil
	case w.BlockedRangeOf(c).IsValid():
		return nil, "it is in the blocked ranges, which beat every exception", nil
	case w.Egress(c).Denied():
		return nil, "a policy denies it, and would overrule an exception: change that policy", nil
	case c.Via != nil:
		return nil, "no exception lets a restricted team out through a node port: dial the Service by its name", nil
	case c.Target.Kind == reach.Pod && w.TeamOf(c.Target.Namespace) != "":
		e, why, err = s.Narrowest(c, hint)
	default:
		e, why, err = s.outside(c, hint)
	}
	if e == nil || s.LetsOut(e, c) {
		return e, why, err
	}
	if c.Target.Kind == reach.Node {
		return nil, "the target is a node or on the host network, which no range matches on this network plugin", nil
	}
	return nil, "no exception that Bulkhead can work out would let it out: make one by hand", nil
}

// outside suggests an exception to a target that is in no team.
func (s *Suggester) outside(c reach.Connection, hint Hint) (_ *Suggestion, why string, _ error) {
	w, to := s.world, c.Target
	e := &Suggestion{Exception: &records.Exception{State: records.Approved}}
	if why, err := s.setPodSource(e, c.Source, hint.Source); why != "" || err != nil {
		return nil, why, err
	}
	e.Ports = []records.Port{c.Port}
	switch {
	case to.Kind == reach.Pod:
		e.Target = records.OutsideTarget(records.ToNamespace, to.Namespace)
		e.Notes = append(e.Notes, "the target is every pod of namespace "+to.Namespace+", which is in no team")
	case w.IsAPIServer(c):
		e.Target, e.Ports = records.OutsideTarget(records.ToAPIServer, ""), nil
	case to.Domain != "" && w.Domains().Works():
		e.Target = records.OutsideTarget(records.ToDomain, to.Domain)
	case to.Domain != "" && !to.Address.IsValid():
		e.Target = records.OutsideTarget(records.ToInternet, "")
		e.Notes = append(e.Notes, "the target is every public address, since no policy can allow a domain here: a range is narrower, if the host's addresses are fixed")
	case !to.Address.IsValid():
		return nil, "the target's address is not known: make an exception with its range as the target", nil
	case to.Kind == reach.Outside && w.InPodRange(to.Address):
		return nil, to.Address.String() + " is in the pod range, where addresses pass from team to team: name the target's namespace and service", nil
	default:
		e.Target = records.OutsideTarget(records.ToCIDR, netip.PrefixFrom(to.Address, to.Address.BitLen()).String())
		if to.Domain != "" {
			e.Notes = append(e.Notes, "the target is one address of "+to.Domain+", which may have others or move, since no policy can allow a domain here")
		}
	}
	if r := netpol.Resolve(s.accepted().View, e.Exception); r.Status != netpol.Active {
		return nil, "an exception would open nothing (" + r.Reason + ")", nil
	}
	return e, "", nil
}

// LetsOut reports whether one of its suggestions would let a connection out of its source.
func (s *Suggester) LetsOut(e *Suggestion, c reach.Connection) bool {
	return s.accepted().LetsOut(e.Exception, c)
}

// LetsOut is Opens for an exception's egress half, as if the source were restricted.
func (w *World) LetsOut(e *records.Exception, c reach.Connection) bool {
	place := w.Place(c.Source.Namespace)
	if !w.CallsFrom(e.Source, place) {
		return false
	}
	objects := netpol.EgressObjects(w.View, place, inForce(e))
	return len(objects) > 0 && w.LetOutBy(c, objects...)
}

// Restricts reports whether the policy of a restricted team is among those that select a source.
func (w *World) Restricts(egress reach.Side) bool {
	return slices.ContainsFunc(egress.Selecting, func(p *reach.Policy) bool { return p.Name == naming.EgressPolicy() && w.IsOurs(reach.RefOf(p)) })
}

// MeantFor reports whether an exception to a target outside the teams names a connection's
// source, target and port, whether or not a policy can be written for it.
func (w *World) MeantFor(e *records.Exception, c reach.Connection) bool {
	if e.Source.Kind == records.FromService && !reach.HasLabels(c.Source.Labels, w.Service(e.Source.Namespace, e.Source.Service).Selector) {
		return false
	}
	if !reach.HasLabels(c.Source.Labels, e.Source.PodLabels()) {
		return false
	}
	onPort := len(e.Ports) == 0 || c.CoveredBy(e.Ports)
	switch to := c.Target; e.Target.Kind {
	case records.ToAPIServer:
		return w.IsAPIServer(c)
	case records.ToDomain:
		return onPort && records.DomainMatches(e.Target.Domain, to.Domain)
	case records.ToCIDR:
		within, _ := netip.ParsePrefix(e.Target.CIDR)
		return onPort && within.Contains(to.Address)
	case records.ToInternet:
		return onPort && to.Kind == reach.Outside && (to.Domain != "" || netpol.Public(to.Address))
	case records.ToNamespace:
		return onPort && to.Namespace == e.Target.Namespace
	case records.ToTeams:
	}
	return false
}

// IsAPIServer reports whether a connection goes to one of the API server's own addresses and ports.
func (w *World) IsAPIServer(c reach.Connection) bool {
	if !c.Target.APIServer && !slices.Contains(w.APIServerAddresses(), c.Target.Address) {
		return false
	}
	ports, _ := netpol.APIServerPorts(w.View)
	return slices.Contains(ports, c.Port)
}

// BlockedRangeOf returns the blocked range that a connection's source should not reach, and that
// holds its target. It is invalid if there is none.
func (w *World) BlockedRangeOf(c reach.Connection) netip.Prefix {
	if c.Source.Kind == reach.Pod && c.Target.Kind != reach.Pod && w.BlocksRangesIn(w.Place(c.Source.Namespace)) {
		for _, r := range w.BlockedRanges() {
			if r.Contains(c.Target.Address) {
				return r
			}
		}
	}
	return netip.Prefix{}
}
