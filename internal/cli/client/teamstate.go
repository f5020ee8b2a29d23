package client

import (
	"slices"
	"strings"

	"github.com/bulkhead-dev/bulkhead/api"
	"github.com/bulkhead-dev/bulkhead/internal/cli/notation"
)

// This file words a team's state.

func (s *session) isolationOf(t api.Team) string {
	state := pick(t.Isolation == api.IsolationOn && !t.Isolated, "on, but off globally", string(t.Isolation)) + s.unapplied(t)
	return state + inBrackets(quarantineState(t))
}

// egressOf is empty for a server that does not know egress.
func (s *session) egressOf(t api.Team) string {
	quarantined := inBrackets(pick(whollyQuarantined(t), "quarantined", ""))
	switch {
	case t.Egress != api.EgressRestricted:
		return string(t.Egress) + quarantined
	case !t.Restricted:
		return "restricted once isolated" + quarantined
	}
	return "restricted" + s.unapplied(t) + quarantined
}

// unapplied qualifies a switch that the cluster does not follow yet.
func (s *session) unapplied(t api.Team) string {
	return pick(t.Applied || s.dryRun, "", ", not applied yet")
}

func inBrackets(text string) string { return pick(text == "", "", " ("+text+")") }

func whollyQuarantined(t api.Team) bool {
	return slices.ContainsFunc(t.Quarantines, func(q api.Quarantine) bool { return q.Service == "" })
}

// quarantineState is empty if nothing of the team is quarantined.
func quarantineState(t api.Team) string {
	if len(t.Quarantines) == 0 {
		return ""
	}
	unapplied := slices.ContainsFunc(t.Quarantines, func(q api.Quarantine) bool { return !q.Applied })
	return pick(whollyQuarantined(t), "", count(len(t.Quarantines), "service")+" ") + "quarantined" + pick(unapplied, ", not applied yet", "")
}

// quarantineLines describes each of a team's quarantines on a line.
func quarantineLines(t api.Team) string {
	return strings.Join(each(t.Quarantines, func(q api.Quarantine) string {
		_, subject := notation.Route(api.Source{}, api.Target{Team: q.Team, Namespace: q.Namespace, Service: q.Service}, nil)
		return pick(q.Service == "", "the whole team", subject) + ", since " + whenAndWho(&q.CreatedAt, q.StartedBy) + ": " + strings.Join(strings.Fields(q.Reason), " ")
	}), "\n")
}

// strictness says whom a team does not admit, or returns "".
func strictness(t api.Team) string {
	// A server that does not know strict teams sends no labels, and neither of the two switches.
	if t.Labels == nil || t.AdmitPlatform && t.AdmitOwnTeam {
		return ""
	}
	var refused []string
	if !t.AdmitPlatform {
		refused = append(refused, "the platform")
	}
	if !t.AdmitOwnTeam {
		refused = append(refused, "its other namespaces")
	}
	return "to " + strings.Join(refused, " and ") + pick(t.Isolated, "", ", once isolated")
}
