package client

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"slices"
	"strings"

	"github.com/bulkhead-dev/bulkhead/api"
)

// This file holds the rules for reading a dry run's plan, and for adding up those of a series.

// planOf returns a dry run's plan. An older server sends no impact, which must not read as a harmless one.
func planOf(o api.Outcome) (plan api.Plan) {
	if o.DryRun != nil {
		plan = *o.DryRun
	}
	if plan.Impact.Summary == "" {
		plan.Impact = api.Impact{Summary: "The impact is unknown: this server does not report it."}
	}
	return plan
}

func changesRecords(plan *api.Plan) bool { return plan.TotalRecords > 0 || plan.HiddenChanges }

// leavingPlatform returns the namespaces that some isolated team would stop trusting.
func leavingPlatform(plan *api.Plan) (namespaces []string) {
	for _, lost := range plan.LostAccess {
		if lost.TotalTeams > 0 {
			namespaces = append(namespaces, lost.Namespace)
		}
	}
	return namespaces
}

// breakReasons says why an impact does not pass --fail-on-breaks.
func breakReasons(impact api.Impact) (reasons []string) {
	if impact.TotalBreaks > 0 {
		reasons = append(reasons, count(impact.TotalBreaks, "connection")+" would break")
	}
	if impact.HiddenBreaks {
		reasons = append(reasons, "something would break in a team that you cannot see")
	}
	if !impact.Complete {
		reasons = append(reasons, "the impact is incomplete")
	}
	return reasons
}

func mayBreak(impact api.Impact) bool { return breakWarning(impact) != "" }

// breakWarning goes before a question, since the top of a long review has scrolled away by then.
func breakWarning(impact api.Impact) string {
	switch {
	case impact.TotalBreaks > 0:
		return "This breaks " + pick(impact.HiddenBreaks || !impact.Complete, "at least ", "") + count(impact.TotalBreaks, "connection") + "."
	case impact.HiddenBreaks:
		return "This breaks something in a team that you cannot see."
	case impact.TotalUnknown > 0 || !impact.Complete:
		return "This may break connections."
	}
	return ""
}

// saysSomething is false for the impact of a change that has nothing to do with connections.
func saysSomething(impact api.Impact) bool {
	return mayBreak(impact) || impact.TotalOpens > 0 || impact.Hidden || impact.Observed > 0 || len(impact.Notes) > 0
}

// mergePlans adds up a series. That finds every break only if no write stands in for another, as the
// switches of different teams do not. A command whose writes can must amend the result.
func mergePlans(plans []api.Plan) *api.Plan {
	if len(plans) == 1 {
		return &plans[0]
	}
	sum := &api.Plan{Digest: seriesDigest(plans), Impact: mergeImpacts(each(plans, func(p api.Plan) api.Impact { return p.Impact }))}
	listed := map[api.Change]bool{}
	for _, p := range plans {
		sum.Records = append(sum.Records, p.Records...)
		sum.TotalRecords += p.TotalRecords
		sum.TotalChanges += p.TotalChanges - len(p.Changes)
		// Several writes may change one object, such as the guardrail that lists the isolated namespaces.
		for _, c := range p.Changes {
			object := api.Change{Action: c.Action, Kind: c.Kind, Namespace: c.Namespace, Name: c.Name}
			if !listed[object] {
				listed[object] = true
				sum.Changes = append(sum.Changes, c)
				sum.TotalChanges++
			}
		}
		sum.HiddenChanges = sum.HiddenChanges || p.HiddenChanges
		sum.LostAccess = append(sum.LostAccess, p.LostAccess...)
		sum.RemovedExceptions = append(sum.RemovedExceptions, p.RemovedExceptions...)
	}
	return sum
}

// seriesDigest stands for the writes that change something, in any order.
func seriesDigest(plans []api.Plan) string {
	var digests []string
	for _, p := range plans {
		if changesRecords(&p) {
			digests = append(digests, p.Digest)
		}
	}
	switch len(digests) {
	case 0:
		return plans[0].Digest
	case 1:
		return digests[0]
	}
	slices.Sort(digests)
	sum := sha256.Sum256([]byte(strings.Join(digests, "\n")))
	return hex.EncodeToString(sum[:16])
}

func mergeImpacts(impacts []api.Impact) api.Impact {
	sum := api.Impact{Complete: true}
	noted := map[string]int{}
	for _, i := range impacts {
		sum.Breaks = append(sum.Breaks, i.Breaks...)
		sum.Opens = append(sum.Opens, i.Opens...)
		sum.Unknown = append(sum.Unknown, i.Unknown...)
		sum.TotalBreaks += i.TotalBreaks
		sum.TotalOpens += i.TotalOpens
		sum.TotalUnknown += i.TotalUnknown
		sum.Observed += i.Observed
		sum.Complete = sum.Complete && i.Complete
		sum.Hidden = sum.Hidden || i.Hidden
		sum.HiddenBreaks = sum.HiddenBreaks || i.HiddenBreaks
		if i.Watched != nil && (sum.Watched == nil || i.Watched.TotalGaps > sum.Watched.TotalGaps) {
			sum.Watched = i.Watched
		}
		for _, note := range i.Notes {
			noted[note]++
			if noted[note] == 1 {
				sum.Notes = append(sum.Notes, note)
			}
		}
	}
	sum.Breaks, sum.TotalBreaks = eachOnce(sum.Breaks, sum.TotalBreaks)
	sum.Opens, sum.TotalOpens = eachOnce(sum.Opens, sum.TotalOpens)
	sum.Unknown, sum.TotalUnknown = eachOnce(sum.Unknown, sum.TotalUnknown)
	// A note such as that no traffic was seen is not true of the whole series.
	for i, note := range sum.Notes {
		if noted[note] < len(impacts) {
			sum.Notes[i] = fmt.Sprintf("For %d of the %d changes: %s", noted[note], len(impacts), note)
		}
	}
	sum.Summary = seriesSummary(sum)
	return sum
}

// eachOnce drops repeated connections: one between two teams can break at its source and at its target.
func eachOnce(items []api.ImpactItem, total int) (kept []api.ImpactItem, _ int) {
	listed := map[string]bool{}
	for _, item := range items {
		if key := fmt.Sprint(item.Source, item.Target, item.Port, item.EndPort, item.Protocol); !listed[key] {
			listed[key] = true
			kept = append(kept, item)
		}
	}
	return kept, total - len(items) + len(kept)
}

func seriesSummary(sum api.Impact) string {
	text := fmt.Sprintf("In all, this breaks %s and opens %d", count(sum.TotalBreaks, "known connection"), sum.TotalOpens)
	text += pick(sum.Complete, ".", ", and possibly more.")
	if sum.TotalUnknown > 0 {
		text += " The effect on " + count(sum.TotalUnknown, "connection") + " is unknown."
	}
	if sum.Hidden || sum.HiddenBreaks {
		text += " There is more in teams that you cannot see" + pick(sum.HiddenBreaks, ", and some of it breaks.", ".")
	}
	return text
}
