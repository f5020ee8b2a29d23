package query

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/bulkhead-dev/bulkhead/api"
	"github.com/bulkhead-dev/bulkhead/internal/base/problem"
	"github.com/bulkhead-dev/bulkhead/internal/isolation/netpol"
	"github.com/bulkhead-dev/bulkhead/internal/model/facts"
	"github.com/bulkhead-dev/bulkhead/internal/model/records"
	"github.com/bulkhead-dev/bulkhead/internal/model/view"
	"github.com/bulkhead-dev/bulkhead/internal/rollout/impact"
	"github.com/bulkhead-dev/bulkhead/internal/rollout/preview"
)

// previewSwitches reads the parameters that preview a strict team or service.
func (s Scope) previewSwitches(team string, in api.GetPreviewParams) (preview.Switches, error) {
	switches := preview.Switches{AdmitPlatform: in.AdmitPlatform, AdmitOwnTeam: in.AdmitOwnTeam}
	if in.Strict == nil {
		return switches, nil
	}
	path := ServicePath{Team: team, Name: *in.Strict}
	if namespace, name, qualified := strings.Cut(*in.Strict, "/"); qualified {
		path.Namespace, path.Name = namespace, name
	}
	if path.Name == "" {
		return switches, problem.In(problem.CodeRequired, "strict", "name the service that would be strict")
	}
	ref, err := s.FindService(path.Lookup(s.Records.Team(team)))
	switches.Strict = records.Target{Team: team, Namespace: ref.Namespace, Service: ref.Name}
	return switches, err
}

// addDeclared gives a preview the callers that the cluster declares, and returns what could not be read.
func (q Queries) addDeclared(ctx context.Context, p *preview.Preview) (gaps []string, _ error) {
	namespaces := p.StrictNamespaces()
	if len(namespaces) == 0 {
		return nil, nil
	}
	ctx, cancel := context.WithTimeout(ctx, evidenceTimeout)
	defer cancel()
	declared := q.readDeclarations(ctx, namespaces, false)
	return declared.gaps, p.AddDeclared(declared.callbacks, declared.routes)
}

// addStrictCaveats adds what the rows cannot show of a strict team or service.
func (q Queries) addStrictCaveats(ctx context.Context, s Scope, o preview.Options, r preview.Result, shown *api.Preview) {
	warn := func(when, incomplete bool, format string, args ...any) {
		if when {
			shown.Warnings = append(shown.Warnings, fmt.Sprintf(format, args...))
			shown.Incomplete = shown.Incomplete || incomplete
		}
	}
	warn(len(r.Unseen) > 0, true, "no traffic has been observed %s, so it is unknown what else would be blocked: a system admin can import flows",
		strings.Join(r.Unseen, ", or "))
	warn(r.UnknownScraper, !r.Captured, "some pods or Services have the annotation %s, and no Service of the platform is known to be Prometheus: "+
		"if no suggestion admits what scrapes them, make that exception by hand", facts.ScrapeAnnotation)
	if t := o.Switches.Strict; t.Service != "" {
		why := netpol.StrictProblem(r.Accepted, t.Namespace, t.Service)
		warn(why != "", true, "%s would not be strict as it is meant: %s", t.InWords(), why)
	}

	accepted := s
	accepted.View = r.Accepted
	left := q.Impact(ctx, Baseline{View: s.View, declaredOnly: true}, accepted, s.previewedNamespaces(o.Team, r.Strict))
	// That a team has a Service does not say that its other pods call it. To stop them is the point.
	unneeded := func(item api.ImpactItem) bool {
		return item.EvidenceKind == string(impact.OwnService) || item.EvidenceKind == string(impact.Possible)
	}
	if breaks := slices.DeleteFunc(left.Breaks, unneeded); len(breaks) > 0 {
		inUse := slices.ContainsFunc(breaks, func(item api.ImpactItem) bool { return item.EvidenceKind != string(impact.Exception) })
		warn(true, inUse, "even with the suggestions, this would block connections that the cluster or an exception declares, such as %s: a dry run of the change lists them", describeItem(breaks[0]))
	}
	if unknown := slices.DeleteFunc(left.Unknown, unneeded); len(unknown) > 0 {
		warn(true, !r.Captured, "even with the suggestions, this may block connections that the cluster declares, such as %s: %s", describeItem(unknown[0]), unknown[0].Reason)
	}
	warn(!left.Complete, true, "%s", declarationsUnread)
}

const declarationsUnread = "not all callers that the cluster declares, such as webhooks and Ingresses, could be looked at: a dry run of isolating says why"

// previewedNamespaces returns the strict ones, and those of the team, or with "" of all, that are not isolated yet.
func (s Scope) previewedNamespaces(team string, strict []string) []string {
	names := slices.Clone(strict)
	for t := range s.Records.Teams("") {
		if (team == "" || t.Name == team) && !s.Isolated(view.Placement{Team: t}) {
			names = append(names, s.Namespaces(t)...)
		}
	}
	slices.Sort(names)
	return slices.Compact(names)
}

// widenedMessage says what a team's own policy would also allow, and how to keep it from that.
func widenedMessage(team *records.Team, egress bool) string {
	own, switches := "all of team "+team.Name, []string{"admit_own_team"}
	if team.BlocksOwnTeam {
		own, switches = "all of their namespace", nil
	}
	if egress {
		return "its pods would also reach " + own + " on every port, and DNS, since policies only add up"
	}
	if !team.BlocksPlatform {
		own, switches = own+" and the platform", append(switches, "admit_platform")
	}
	message := "its pods would also allow " + own + ", on every port, since policies only add up. To prevent that, make their service strict"
	if len(switches) > 0 {
		message += ". To narrow it, set the team's " + strings.Join(switches, " or ") + " to false"
	}
	return message
}
