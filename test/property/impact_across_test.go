package property

import (
	"fmt"
	"maps"
	"slices"

	"github.com/stretchr/testify/require"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/bulkhead-dev/bulkhead/api"
	"github.com/bulkhead-dev/bulkhead/test/harness"
	"github.com/bulkhead-dev/bulkhead/test/reach"
)

// This file has the impact's changes and oracle for rules across teams, strictness, quarantines, suspension and revert.

// siteMetricsPort is named metrics by the pods with role=back.
const siteMetricsPort = 9100

var (
	siteSelectors = []string{"*", "*", "tier=web", "tier!=web"}
	// sitePortEdges has a port from each part of an exception's range that some policy of a site can tell from the others.
	sitePortEdges = []int32{8000, 8080, 8081, 8101, 9000, 9090, 9091, 9100}
)

// randomLaterChange returns no method if the site has nothing to make the change to.
func (s *site) randomLaterChange(now *observation, team string) (method, path, body string) {
	namespaces := now.teams[s.b.N(team)]
	yesNo := pick(s.trial, []string{"false", "false", "true"})
	switch kind := pick(s.trial, []string{
		"rule", "rule", "rule", "rule", "label", "label", "label", "admit_platform", "admit_own_team", "strict", "quarantine", "quarantine", "suspend", "suspend", "revert",
	}); {
	case kind == "label":
		return "PATCH", "/teams/" + team, fmt.Sprintf(`{"labels": {"tier": %q}}`, pick(s.trial, []string{"web", "web", "data"}))
	case kind == "admit_platform", kind == "admit_own_team":
		return "PATCH", "/teams/" + team, fmt.Sprintf(`{%q: %s}`, kind, yesNo)
	case kind == "revert":
		return "POST", fmt.Sprintf("/revisions/%d/revert", harness.As[api.AuditList](s.b.Get("/audit?limit=1")).Items[0].Revision), ""
	case kind == "suspend" && len(now.exceptions) > 0:
		if i := slices.IndexFunc(now.exceptions, func(e api.Exception) bool { return e.Suspension != nil }); i >= 0 {
			return "POST", "/network/exceptions/" + now.exceptions[i].ID + "/resume", ""
		}
		return "POST", "/network/exceptions/" + pick(s.trial, now.exceptions).ID + "/suspend", `{}`
	case len(namespaces) == 0:
		return "", "", ""
	case kind == "strict":
		return "PATCH", fmt.Sprintf("/teams/%s/services/%s?namespace=%s", team, pick(s.trial, apps), pick(s.trial, namespaces)), fmt.Sprintf(`{"strict": %t}`, yesNo == "false")
	case kind == "quarantine":
		service := pick(s.trial, []string{"", fmt.Sprintf(`, "namespace": %q, "service": %q`, pick(s.trial, namespaces), pick(s.trial, apps))})
		return "POST", "/network/quarantines", fmt.Sprintf(`{"team": %q, "reason": "a test"%s}`, team, service)
	}
	return "POST", "/network/exceptions", s.randomRule(now, team)
}

func (s *site) randomRule(now *observation, team string) string {
	teams := fmt.Sprintf(`{"kind": "teams", "teams": %q}`, pick(s.trial, siteSelectors))
	source := pick(s.trial, []string{
		teams, teams, s.randomSource(now),
		fmt.Sprintf(`{"kind": "namespace", "namespace": %q, "pods": %q}`, pick(s.trial, siteNamespaces), pick(s.trial, []string{"app=a", "role=front"})),
	})
	many := fmt.Sprintf(`{"teams": %q}`, pick(s.trial, siteSelectors))
	target := pick(s.trial, []string{
		many, many, fmt.Sprintf(`{"team": %q}`, team), s.randomOutsideTarget(),
		fmt.Sprintf(`{"team": %q, "namespace": %q, "service": %q}`, team, pick(s.trial, now.teams[s.b.N(team)]), pick(s.trial, apps)),
	})
	port := pick(s.trial, []string{`{"port": 9090}`, `{"name": "metrics"}`, `{"port": 8000, "end_port": 8100}`, `{"port": 8000, "end_port": 9100}`})
	return fmt.Sprintf(`{"source": %s, "target": %s, "ports": [%s], "inside_team": true}`, source, target, port)
}

// namespacesOf returns those of a team, or of the teams that a selector matches.
func (s *site) namespacesOf(o *observation, team, selector string) (names []string) {
	if selector == "" {
		return o.teams[team]
	}
	if selector == "*" {
		return slices.Concat(slices.Collect(maps.Values(o.teams))...)
	}
	parsed, err := labels.Parse(selector)
	require.NoError(s.t, err)
	for name, namespaces := range o.teams {
		if parsed.Matches(labels.Set(o.teamLabels[name])) {
			names = append(names, namespaces...)
		}
	}
	return names
}

// onPort returns how a port or a range is named in a connection, and the ports that it stands for.
func onPort(p api.Port) (dialled string, ports []string) {
	if p.EndPort == 0 {
		return fmt.Sprint(p.Port), []string{fmt.Sprint(p.Port)}
	}
	for _, number := range sitePortEdges {
		if p.Port <= number && number <= p.EndPort {
			ports = append(ports, fmt.Sprint(number))
		}
	}
	return fmt.Sprintf("%d-%d", p.Port, p.EndPort), ports
}

// toEveryPod returns an exception's connection to a whole namespace, or none if no pod there declares its port's name.
func (s *site) toEveryPod(from string, sources []reach.End, namespace string, port api.Port) []connection {
	if port.Name != "" {
		if !slices.ContainsFunc(s.pods[namespace], func(set map[string]string) bool { return set["role"] == "back" }) {
			return nil
		}
		port.Port = siteMetricsPort
	}
	c := connection{from: from, to: namespace, sources: sources, targets: s.everyPod(namespace)}
	c.dialled, c.ports = onPort(port)
	return []connection{c}
}
