package query

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/bulkhead-dev/bulkhead/api"
	"github.com/bulkhead-dev/bulkhead/internal/app/authz"
	"github.com/bulkhead-dev/bulkhead/internal/diagnosis/check"
	"github.com/bulkhead-dev/bulkhead/internal/infra/postgres"
	"github.com/bulkhead-dev/bulkhead/internal/model/records"
	"github.com/bulkhead-dev/bulkhead/internal/model/traffic"
	"github.com/bulkhead-dev/bulkhead/internal/model/view"
	"github.com/bulkhead-dev/bulkhead/internal/rollout/preview"
)

// addEgressCaveats adds what the stored traffic cannot show of restricting a team.
func (q Queries) addEgressCaveats(ctx context.Context, s Scope, team string, r preview.Result, shown *api.Preview) error {
	_, imports, err := q.Store.FlowSummary(ctx)
	if err != nil {
		return err
	}
	imports = slices.DeleteFunc(imports, func(i postgres.Import) bool { return !traffic.LacksOutbound(i.Skipped) })
	shown.Incomplete = r.Outbound == 0 || len(imports) > 0
	warn := func(when bool, format string, args ...any) {
		if when {
			shown.Warnings = append(shown.Warnings, fmt.Sprintf(format, args...))
		}
	}
	const advice = "a system admin can import flows, or scan the workloads"
	warn(r.Connections == 0, "no stored traffic comes from the team, so this proves nothing: %s", advice)
	warn(r.Connections > 0 && r.Outbound == 0, "none of the team's stored traffic goes to a host outside or to a node, and such calls would be blocked: if it makes any, %s", advice)
	if len(imports) > 0 && s.Caller.Can(authz.ImportTraffic, authz.NoTeam) {
		warn(true, "imports of an earlier release (%d, such as %s) lack what went out of the cluster: import each file again with --replace, or remove the import", len(imports), imports[0].ID)
	} else {
		warn(len(imports) > 0, "imports of an earlier release lack what went out of the cluster: ask a system admin to import them again")
	}
	aliases := s.externalNames(team)
	warn(len(aliases) > 0, "the team has ExternalName Services (%d: %s), and only a capture shows the calls through them: allow what each leads to", len(aliases), firstNames(aliases))
	dns := s.DNS()
	warn(dns.Problem != "", "the team's pods may be unable to look up names once it is restricted, since %s", dns.Problem)
	warn(r.BypassesDNS(), "the team calls a DNS server that is not the cluster's, and a domain is allowed only for pods that look it up at the cluster's: list that server in the setting cluster_dns")
	warn(!s.Isolated(view.Placement{Team: s.Records.Team(team)}), "team %s is restricted only while it is isolated, which it is not yet: preview what comes into it too", team)
	return nil
}

func (s Scope) externalNames(team string) (services []string) {
	for _, namespace := range s.Namespaces(s.Records.Team(team)) {
		for _, service := range s.Facts.Services.In(namespace) {
			if service.ExternalName != "" {
				services = append(services, namespace+"/"+service.Name)
			}
		}
	}
	return services
}

func firstNames(names []string) string { return strings.Join(names[:min(len(names), 5)], ", ") }

// restrictionWarnings says where isolating, or accepting the suggestions for it, also changes what a team can reach.
func (s Scope) restrictionWarnings(team string, r preview.Result) (warnings []string) {
	var pending []string
	for t := range s.Records.Teams("") {
		if (team == "" || t.Name == team) && t.Egress == records.EgressRestricted && !s.Isolated(view.Placement{Team: t}) {
			pending = append(pending, t.Name)
		}
	}
	if len(pending) > 0 {
		warnings = append(warnings, fmt.Sprintf("isolation also restricts the egress of teams that have that set (%d: %s), which this leaves out: preview the egress of each",
			len(pending), firstNames(pending)))
	}
	letsOut := func(e *check.Suggestion) bool {
		caller := s.CallingTeam(e.Source)
		return caller != nil && caller.Egress == records.EgressRestricted
	}
	if i := slices.IndexFunc(r.Suggestions, letsOut); i >= 0 && s.Caller.SeesEverything() {
		warnings = append(warnings, "some suggestions also let a team out whose egress is restricted, such as "+r.Suggestions[i].InWords())
	}
	return warnings
}
