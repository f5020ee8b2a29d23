package property

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/bulkhead-dev/bulkhead/api"
	"github.com/bulkhead-dev/bulkhead/internal/ops/local"
	"github.com/bulkhead-dev/bulkhead/test/harness"
)

const (
	impactCases    = 5
	changesPerCase = 70
)

// Each change is made as a dry run, and then for real. The oracle evaluates what the API server held before and after.
func TestBreaksAndOpensAreExactlyTheKnownConnectionsWhoseVerdictChanges(t *testing.T) {
	var lab harness.Lab
	t.Cleanup(func() { require.NoError(t, lab.Stop()) })
	require.NoError(t, lab.Start(t.Context(), local.ControlPlaneOptions{}))
	seen := map[string]int{}
	check(t, impactCases, func(rt *rapid.T) {
		s := newSite(&trial{t: rt, b: lab.Install(caseTB{t, rt}).Serve()})
		before := s.observe()
		for range changesPerCase {
			method, path, body := s.randomChange(before)
			rt.Logf("%s %s %s", method, path, body)
			dryRun := s.b.Do(method, withQuery(path, "dry_run=true"), body)
			if dryRun.Status >= 400 && dryRun.Status < 500 {
				continue
			}
			plan := harness.As[api.Outcome](dryRun.Want(200)).DryRun
			written := s.b.Do(method, withQuery(path, "wait=true&expect="+plan.Digest), body)
			require.Contains(rt, []int{200, 201, 204}, written.Status, written.Body)

			if strings.HasSuffix(path, "/revert") {
				seen["reverted"] += plan.Impact.TotalBreaks + plan.Impact.TotalOpens
			}

			after := s.observe()
			breaks, opens := s.expected(before, after)
			require.True(rt, plan.Impact.Complete, plan.Impact.Notes)
			require.Equal(rt, breaks, listed(rt, plan.Impact.Breaks, plan.Impact.TotalBreaks, "breaks", seen), "breaks")
			require.Equal(rt, opens, listed(rt, plan.Impact.Opens, plan.Impact.TotalOpens, "opens", seen), "opens")
			s.requireNoSilenceAboutHosts(before, after, plan.Impact)
			before = after
		}
	})
	t.Log(seen)
	if isChosen("seed") || isChosen("checks") {
		return
	}
	for _, kind := range []string{"observed", "exception", "own-service", "exposed", "ingress", "callback", "dns", "observed outside", "exception outside"} {
		require.NotZero(t, seen["breaks "+kind], "the fixed seed must reach this kind of evidence: %s", kind)
		require.NotZero(t, seen["opens "+kind], "the fixed seed must reach this kind of evidence: %s", kind)
	}
	require.NotZero(t, seen["reverted"], "the fixed seed must reach a revert that breaks or opens a connection")
	for _, words := range reasonsToReach {
		require.NotZero(t, seen["breaks "+words]+seen["opens "+words], "the fixed seed must reach an item with the words: %s", words)
	}
}

// reasonsToReach are words of the items that some change must break or open.
var reasonsToReach = []string{"quarantine of", "strict service", "admit the platform", "admit its own", "be suspended", "be resumed", "be among", "pods with", "metrics/TCP", "8000-"}

func withQuery(path, query string) string {
	if strings.Contains(path, "?") {
		return path + "&" + query
	}
	return path + "?" + query
}

// listed returns the items by name. Of those that nothing is evidence of, the oracle knows only the strangers' calls to Services.
func listed(t *rapid.T, items []api.ImpactItem, total int, list string, seen map[string]int) []string {
	require.Len(t, items, total)
	names := []string{}
	for _, item := range items {
		require.NotEmpty(t, item.Evidence)
		require.NotEmpty(t, item.Reason)
		if item.EvidenceKind != "possible" || item.Source.Name == strangers && item.Target.Kind == api.EndKindService {
			port, _ := onPort(api.Port{Port: item.Port, EndPort: item.EndPort})
			if item.Protocol == "UDP" {
				port += "/UDP"
			}
			names = append(names, fmt.Sprintf("%s -> %s %s", endName(item.Source), endName(item.Target), port))
			seen[list+" "+item.EvidenceKind]++
			for _, words := range reasonsToReach {
				if strings.Contains(item.Reason+item.Evidence+port, words) {
					seen[list+" "+words]++
				}
			}
			if item.Target.Namespace == "" {
				seen[list+" "+item.EvidenceKind+" outside"]++
			}
		}
	}
	slices.Sort(names)
	return names
}

func endName(e api.End) string {
	switch e.Kind {
	case api.EndKindService:
		return e.Namespace + "/" + e.Name
	case api.EndKindNode:
		return "nodes"
	}
	return e.Namespace + e.Name + e.Address
}

func (s *site) randomChange(now *observation) (method, path, body string) {
	team, namespace := pick(s.trial, teamNames), pick(s.trial, siteNamespaces)
	// A quarantine hides what other changes do, so it does not last long.
	if len(now.quarantines) > 0 && pick(s.trial, []bool{true, false, false}) {
		return "DELETE", "/network/quarantines/" + pick(s.trial, now.quarantines), ""
	}
	if now.teams[s.b.N(team)] != nil && pick(s.trial, []bool{true, true, false, false, false}) {
		method, path, body = s.randomLaterChange(now, team)
		if method != "" {
			return method, path, body
		}
	}
	return s.randomBasicChange(now, team, namespace)
}

func (s *site) randomBasicChange(now *observation, team, namespace string) (method, path, body string) {
	leaving := "?namespaces=" + pick(s.trial, []string{"keep", "release"})
	onOff := pick(s.trial, []string{"on", "on", "off"})
	egress := pick(s.trial, []string{"restricted", "open"})
	switch kind := pick(s.trial, []string{
		"except", "except", "except", "except", "ports", "source", "revoke", "revoke", "switch", "switch", "namespaces", "namespaces",
		"pattern", "node ports", "stop", "platform", "selector", "forget", "release", "delete team",
		"egress", "egress", "let out", "let out", "let out", "let out", "revoke", "blocked ranges", "blocked ranges", "dns",
	}); {
	case now.teams[s.b.N(team)] == nil:
		return "POST", "/teams", fmt.Sprintf(`{"name": %q, "namespaces": [%q], "adopt": true, "isolation": %q, "egress": %q}`, team, namespace, onOff, egress)
	case !now.enabled:
		return "PATCH", "/network/settings", `{"isolation_enabled": true}`
	case kind == "except", len(now.exceptions) == 0 && slices.Contains([]string{"ports", "source", "revoke"}, kind):
		target := fmt.Sprintf(`"target": {"team": %q}, "ports": [{"port": %s}]`, team, pick(s.trial, []string{"8080", "9090"}))
		if names := now.teams[s.b.N(team)]; len(names) > 0 && pick(s.trial, []bool{true, true, false}) {
			target = fmt.Sprintf(`"target": {"team": %q, "namespace": %q, "service": %q}`, team, pick(s.trial, names), pick(s.trial, apps))
		}
		return "POST", "/network/exceptions", fmt.Sprintf(`{"source": %s, %s}`, s.randomSource(now), target)
	case kind == "let out" && len(now.teams[s.b.N(team)]) > 0:
		ports := pick(s.trial, []string{`[]`, `[{"port": 443}]`, `[{"port": 8080}]`})
		return "POST", "/network/exceptions", fmt.Sprintf(`{"source": %s, "target": %s, "ports": %s}`, s.randomTeamSource(now, team, pick(s.trial, now.teams[s.b.N(team)])), s.randomOutsideTarget(), ports)
	case kind == "egress", kind == "let out":
		return "PATCH", "/teams/" + team, fmt.Sprintf(`{"egress": %q}`, egress)
	case kind == "blocked ranges":
		return "PATCH", "/network/settings", `{"blocked_ranges": ` + pick(s.trial, []string{`[]`, quoted(ranges[:1]), quoted(ranges[1:2]), quoted(ranges[1:])}) + `}`
	case kind == "dns":
		return "PATCH", "/network/settings", `{"cluster_dns": ` + pick(s.trial, []string{`null`, `null`, `[]`, quoted(hosts[:1]), quoted([]string{dnsService, hosts[2]})}) + `}`
	case kind == "ports":
		return "PATCH", "/network/exceptions/" + pick(s.trial, now.exceptions).ID, fmt.Sprintf(`{"ports": [{"port": %s}]}`, pick(s.trial, []string{"80", "8080", "9090"}))
	case kind == "source":
		return "PATCH", "/network/exceptions/" + pick(s.trial, now.exceptions).ID, `{"source": ` + s.randomSource(now) + `}`
	case kind == "revoke":
		return "DELETE", "/network/exceptions/" + pick(s.trial, now.exceptions).ID, ""
	case kind == "switch":
		return "PATCH", "/teams/" + team, fmt.Sprintf(`{"isolation": %q}`, pick(s.trial, []string{"on", "off"}))
	case kind == "namespaces":
		names := slices.DeleteFunc(slices.Clone(now.teams[s.b.N(team)]), func(name string) bool { return name == s.b.N(namespace) || strings.Contains(name, "-pr-") })
		if !slices.Contains(now.teams[s.b.N(team)], s.b.N(namespace)) {
			names = append(names, namespace)
		}
		return "PATCH", "/teams/" + team + leaving, fmt.Sprintf(`{"namespaces": %s, "adopt": true}`, quoted(names))
	case kind == "pattern":
		return "PATCH", "/teams/" + team + leaving, `{"namespace_patterns": ` + pick(s.trial, []string{`[]`, `["$x-pr-*"]`}) + `}`
	case kind == "node ports":
		return "PATCH", "/teams/" + team, fmt.Sprintf(`{"node_ports": %q}`, pick(s.trial, []string{"open", "closed"}))
	case kind == "stop":
		return "PATCH", "/network/settings", `{"isolation_enabled": false}`
	case kind == "platform":
		return "PATCH", "/network/settings", `{"platform_namespaces": ` + pick(s.trial, []string{`null`, `null`, `[]`, quoted([]string{namespace})}) + `}`
	case kind == "selector":
		return "PATCH", fmt.Sprintf("/teams/%s/services/%s?namespace=%s", now.teamOf(s.b.N(namespace)), pick(s.trial, apps), namespace),
			`{"selector": ` + pick(s.trial, []string{`null`, `{"app": "a"}`, `{"app": "b"}`, `{"role": "front"}`}) + `}`
	case kind == "forget":
		return "DELETE", fmt.Sprintf("/teams/%s/services/%s?namespace=%s", now.teamOf(s.b.N(namespace)), pick(s.trial, apps), namespace), ""
	case kind == "release":
		return "PATCH", "/namespaces/" + namespace, `{"disposition": "release"}`
	}
	return "DELETE", "/teams/" + team + leaving, ""
}

func (s *site) randomSource(now *observation) string {
	pods := s.randomTeamSource(now, pick(s.trial, teamNames), s.b.N(pick(s.trial, siteNamespaces)))
	return pick(s.trial, []string{
		`{"kind": "any"}`, `{"kind": "nodes"}`, fmt.Sprintf(`{"kind": "cidr", "cidr": %q}`, pick(s.trial, ranges)), pods, pods, pods,
	})
}

func (s *site) randomTeamSource(now *observation, team, namespace string) string {
	return pick(s.trial, []string{
		fmt.Sprintf(`{"kind": "team", "team": %q}`, team),
		fmt.Sprintf(`{"kind": "namespace", "namespace": %q}`, namespace),
		fmt.Sprintf(`{"kind": "service", "team": %q, "namespace": %q, "service": %q}`, now.teamOf(namespace), namespace, pick(s.trial, apps)),
	})
}

func (s *site) randomOutsideTarget() string {
	cidr := fmt.Sprintf(`{"kind": "cidr", "cidr": %q}`, pick(s.trial, ranges))
	return pick(s.trial, []string{
		cidr, cidr, `{"kind": "internet"}`, `{"kind": "api-server"}`, `{"kind": "domain", "domain": "api.example.com"}`,
		fmt.Sprintf(`{"kind": "namespace", "namespace": %q}`, pick(s.trial, siteNamespaces)),
	})
}

func quoted(names []string) string {
	if len(names) == 0 {
		return "[]"
	}
	return `["` + strings.Join(names, `", "`) + `"]`
}
