package app

import (
	"cmp"
	"slices"

	"github.com/bulkhead-dev/bulkhead/internal/base/problem"
	"github.com/bulkhead-dev/bulkhead/internal/isolation/netpol"
	"github.com/bulkhead-dev/bulkhead/internal/model/records"
	"github.com/bulkhead-dev/bulkhead/internal/model/view"
)

// This file has the warnings of a change to what teams may reach.

// warnEgress takes a team that is about to be put, or has been.
func (ch *change) warnEgress(team *records.Team) {
	if team.Egress != records.EgressRestricted {
		ch.warnLeavingRestriction(team)
		return
	}
	old := ch.before.Records.Team(team.Name)
	is := ch.Restricted(view.Placement{Team: team})
	if old == nil || old.Egress != team.Egress {
		if !is {
			ch.warn("team %s is not isolated, so its egress is not limited yet: it is restricted from the moment that it is isolated", team.Name)
		}
		ch.warnEarlierApprovals(team)
	} else if !is || ch.before.Restricted(view.Placement{Team: old}) {
		return
	}
	ch.warnDNS()
}

// warnDNS speaks once, however many teams a file restricts.
func (ch *change) warnDNS() {
	if ch.warnedOfDNS {
		return
	}
	ch.warnedOfDNS = true
	switch dns := ch.DNS(); {
	case !ch.FactsLoaded:
		ch.warn("the cluster has not been read yet, so it is unknown whether restricted teams can look up names: `bulkhead plugin` will say")
	case !dns.Found():
		ch.warn("no DNS server is known, so the pods of restricted teams cannot look up names: %s", dns.Problem)
	case dns.Problem != "":
		ch.warn("the pods of restricted teams may be unable to look up names: %s", dns.Problem)
	}
}

// warnEarlierApprovals names what someone else approved while that opened only the target's end.
// No record says whether that was a system admin.
func (ch *change) warnEarlierApprovals(team *records.Team) {
	var approved []string
	for e := range ch.Records.Touching(team.Name, "") {
		if e.Source.Team != team.Name || e.Target.Outside() || ch.InsideTeam(e) || e.State != records.Approved || e.Expired(ch.Now) {
			continue
		}
		switch s := e.Signoff; {
		case s == nil && e.Request() != nil:
			approved = append(approved, e.InWords())
		case s != nil && (s.OnRequest || e.Offered) && s.By != ch.Caller.Name:
			approved = append(approved, e.InWords()+" (by "+s.By+")")
		}
	}
	if len(approved) > 0 {
		ch.warn("these exceptions also let team %s out, and a team's admins may have approved them: %s. Review them with `bulkhead exceptions --from %[1]s`", team.Name, problem.Few(approved))
	}
}

// warnLeavingRestriction names the namespaces that lose their restriction by joining an open team.
func (ch *change) warnLeavingRestriction(team *records.Team) {
	if !ch.before.Records.HasRestricted() {
		return
	}
	freed := slices.DeleteFunc(ch.Namespaces(team), func(name string) bool {
		p := ch.before.Place(name)
		return !ch.before.Restricted(p) || p.Team != nil && p.Team.Name == team.Name
	})
	if len(freed) > 0 {
		ch.warn("the egress of team %s is open, so these namespaces are no longer restricted: %s", team.Name, problem.Few(freed))
	}
}

// warnEgressSettings takes the settings as they were, once the new ones have been put.
func (ch *change) warnEgressSettings(old *records.Settings) {
	s := ch.Records.Settings()
	otherBackend := s.PluginOrAuto() != old.PluginOrAuto() || s.AdminTier != old.AdminTier
	if len(s.BlockedRanges) > 0 && (otherBackend || !slices.Equal(s.BlockedRanges, old.BlockedRanges)) {
		ch.warnBlockedRanges()
	}
	otherDNS := !slices.Equal(s.ClusterDNS, old.ClusterDNS) || (s.ClusterDNS == nil) != (old.ClusterDNS == nil)
	if otherDNS && (s.ClusterDNS != nil || ch.Records.HasRestricted()) {
		ch.warnDNS()
	}
}

func (ch *change) warnBlockedRanges() {
	ch.warnings = append(ch.warnings, netpol.BlockedRangeWarnings(ch.View)...)
	if !ch.BlocksRanges() {
		ch.warn("the global switch is off, so no range is blocked until it is on")
		return
	}
	if why := ch.Blocking().Problem; why != "" {
		ch.warn("Bulkhead cannot block the ranges for teams whose egress is open: %s", why)
		return
	}
	var unblocked []string
	var why string
	for team := range ch.Records.Teams("") {
		for _, name := range ch.Namespaces(team) {
			if reason := netpol.WhyUnblocked(ch.View, ch.Place(name)); reason != "" {
				unblocked = append(unblocked, name)
				why = cmp.Or(why, reason)
			}
		}
	}
	if len(unblocked) > 0 {
		ch.warn("the ranges are not blocked for every pod of these namespaces: %s. In %s, %s", problem.Few(unblocked), unblocked[0], why)
	}
}
