package findings

import (
	"strings"
	"time"

	"github.com/bulkhead-dev/bulkhead/internal/isolation/netpol"
	"github.com/bulkhead-dev/bulkhead/internal/model/records"
	"github.com/bulkhead-dev/bulkhead/internal/model/view"
)

// ExpiryNotice is how long before its expiry an exception is reported.
const ExpiryNotice = 7 * 24 * time.Hour

// PlaceOf returns the team and the namespace that answer for an exception: its target's or, if that is not in one team, its source's.
func PlaceOf(v view.View, e *records.Exception) (team, namespace string) {
	if e.Target.Team != "" {
		return e.Target.Team, e.Target.Namespace
	}
	if caller := v.CallingTeam(e.Source); caller != nil {
		team = caller.Name
	}
	return team, e.Source.Namespace
}

func (f *finder) exception(e *records.Exception, unused string) {
	add := func(code Code, format string, args ...any) *Finding {
		team, namespace := PlaceOf(f.View, e)
		found := f.add(code, Warning, namespace, "Exception/"+e.ID, format, args...)
		found.Team = team
		found.Exception = e
		return found
	}
	r := netpol.Resolve(f.View, e)
	switch {
	case r.Quarantined: // The quarantine has a finding of its own.
	case r.Status == netpol.Dormant:
		add(DormantException, "It opens nothing (%s). Restore what it names, or change or delete it.", r.Reason)
	case r.Status != netpol.Active:
		return
	case r.Reason != "":
		add(DormantException, "Some of its ports open nothing (%s). Restore them, or take them out of it.", r.Reason)
	}
	if netpol.Idle(f.View, e) != "" {
		return // Its source reaches the target with or without it.
	}
	if r.Status == netpol.Active {
		if message, forSource := f.blockedAtSource(e, r); message != "" {
			add(BlockedException, "%s", message).ForSource = forSource
		}
	}
	if unused != "" && r.Status == netpol.Active {
		add(UnusedException, "%s Delete it, or suspend it first to see whether anything breaks. A rare job, or a connection that has been open all that time, may still need it.", unused)
	}
	if e.ExpiresAt != nil && e.ExpiresAt.Sub(f.Now) < ExpiryNotice {
		add(ExpiringException, "It expires at %s, and new connections are blocked from then on. Extend it if they are still needed.", e.ExpiresAt.UTC().Format("2006-01-02 15:04 MST"))
	}
	// Pods that are left out are their own team's finding.
	if warnings := netpol.NamedPortWarnings(f.View, e, func(string) bool { return false }); len(warnings) > 0 {
		add(NamedPort, "%s Check the name, or give the port by its number.", sentences(warnings))
	}
	if warnings := netpol.MeshWarnings(f.View, e); len(warnings) > 0 {
		add(MeshException, "%s", sentences(warnings))
	}
	if warnings := netpol.PortLimitWarnings(f.View, e); len(warnings) > 0 {
		add(PortLimit, "%s Open fewer.", sentences(warnings))
	}
	if warnings := netpol.RangeWarnings(f.View, e); len(warnings) > 0 && !f.isUnlistedNode(e.Source) {
		add(CIDRAddress, "The address that the pod sees may not be the caller's: %s. Narrow the range, or name the caller as a team, a service or the nodes.", list(warnings))
	}
}

// leftOutPods reports the pods that declare a port which an exception names, and that it does not open.
func (f *finder) leftOutPods(p view.Placement) {
	if !f.Records.HasNamedPorts() {
		return
	}
	var leftOut []string
	for e := range f.Records.AllIntoTeam(p.Team) {
		if e.NamedPodPorts() == nil {
			continue
		}
		if _, missed := netpol.NamedPortsIn(f.View, p.Name, e); len(missed) > 0 && netpol.Resolve(f.View, e).Status == netpol.Active {
			leftOut = append(leftOut, missed...)
		}
	}
	if leftOut != nil {
		f.add(NamedPort, Warning, p.Name, "Namespace/"+p.Name,
			"Pods declare a port that an exception names, and stay closed to it: %s. Give them labels of their own, or have the exception give the port by its number.", list(sortedOnce(leftOut)))
	}
}

func sentences(clauses []string) string {
	all := make([]string, len(clauses))
	for i, clause := range clauses {
		all[i] = capitalised(clause) + "."
	}
	return strings.Join(all, " ")
}
