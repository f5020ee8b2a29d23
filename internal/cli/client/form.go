package client

import (
	"cmp"
	"io"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/bulkhead-dev/bulkhead/api"
	"github.com/bulkhead-dev/bulkhead/internal/cli/notation"
	"github.com/bulkhead-dev/bulkhead/internal/cli/terminal"
)

// shortList is how many items each part of a review shows without --full.
const shortList = 10

// form prints a plan. Every dry run and every question uses it.
type form struct {
	cmd *cobra.Command
	// full and objects are the flags of those names.
	full, objects bool
	// wholeRecords shows every record with its fields, as the review of a file needs.
	wholeRecords bool
}

func firstOf[T any](items []T, all bool) []T {
	if all {
		return items
	}
	return items[:min(len(items), shortList)]
}

// printRest ends a list of which the server sent some, and of those fewer may have been shown.
func printRest(w io.Writer, shown, sent, total int) {
	switch {
	case shown == total:
	case shown == sent:
		terminal.Linef(w, "  and %d more, which the server does not list", total-shown)
	case sent == total:
		terminal.Linef(w, "  and %d more: --full lists them", total-shown)
	default:
		terminal.Linef(w, "  and %d more: --full lists %d of them", total-shown, sent-shown)
	}
}

func (f form) printPlan(w io.Writer, plan *api.Plan) {
	f.printImpact(w, plan.Impact)
	f.printRecords(w, plan)
	f.printObjects(w, plan)
}

func (f form) printImpact(w io.Writer, impact api.Impact) {
	terminal.Linef(w, "%s", impact.Summary)
	f.printConnections(w, "Breaks", impact.Breaks, impact.TotalBreaks)
	f.printConnections(w, "Opens", impact.Opens, impact.TotalOpens)
	f.printConnections(w, "Unknown", impact.Unknown, impact.TotalUnknown)
	if !impact.Complete {
		terminal.Linef(w, "The impact is incomplete: more may break or open.")
	}
	printWatched(w, impact.Watched)
	notes := firstOf(impact.Notes, f.full)
	for _, note := range notes {
		terminal.Linef(w, "Note: %s", note)
	}
	printRest(w, len(notes), len(impact.Notes), len(impact.Notes))
}

func (f form) printConnections(w io.Writer, heading string, items []api.ImpactItem, total int) {
	if total == 0 {
		return
	}
	terminal.Linef(w, "%s (%d):", heading, total)
	shown := firstOf(items, f.full)
	for i, item := range shown {
		terminal.Linef(w, "  %s%s  (%s)", notation.Connection(item.Source, item.Target, api.Port{Port: item.Port, EndPort: item.EndPort, Protocol: item.Protocol}), pick(item.Partial, ", in part", ""), item.Evidence)
		// Connections in a row share their reason.
		if i == len(shown)-1 || reasonOf(shown[i+1]) != reasonOf(item) {
			terminal.Linef(w, "    %s", reasonOf(item))
		}
	}
	printRest(w, len(shown), len(items), total)
}

// reasonOf adds the deciding policies that the server's sentence does not name.
func reasonOf(item api.ImpactItem) string {
	unnamed := slices.DeleteFunc(slices.Clone(item.Policies), func(policy string) bool { return strings.Contains(item.Reason, policy) })
	return item.Reason + pick(len(unnamed) == 0, "", " (NetworkPolicy "+firstFew(unnamed, len(unnamed))+")")
}

func (f form) printRecords(w io.Writer, plan *api.Plan) {
	if plan.TotalRecords > 0 {
		terminal.Linef(w, "%s would change%s:", count(plan.TotalRecords, "record"),
			pick(len(plan.RemovedExceptions) == 0, "", " ("+count(len(plan.RemovedExceptions), "exception")+" would be deleted)"))
	}
	shown := 0
	for i, c := range plan.Records {
		// A deletion is never folded away: it cannot be looked up afterwards.
		if i >= shortList && !f.full && !f.wholeRecords && c.Action != api.RecordChangeActionDelete {
			continue
		}
		shown++
		terminal.Linef(w, "  %s", recordChange(c))
		if f.full || f.wholeRecords || c.Action == api.RecordChangeActionUpdate {
			terminal.Diff(f.cmd, w, c.Before, c.After)
		}
	}
	printRest(w, shown, len(plan.Records), plan.TotalRecords)
	if namespaces := leavingPlatform(plan); len(namespaces) > 0 {
		terminal.Linef(w, "No longer trusted as platform: %s", strings.Join(namespaces, ", "))
	}
}

func recordChange(c api.RecordChange) string {
	return string(c.Action) + " " + cmp.Or(c.Description, string(c.Kind)+" "+c.Name)
}

func (f form) printObjects(w io.Writer, plan *api.Plan) {
	// The server warns of what is hidden.
	switch {
	case plan.TotalChanges > 0:
		terminal.Linef(w, "In the cluster, %s%s would change%s:", count(plan.TotalChanges, "object"),
			pick(plan.HiddenChanges, " that you can see", ""), pick(f.objects, "", " (--objects shows how)"))
	case plan.HiddenChanges:
		terminal.Linef(w, "No object that you can see would change.")
	default:
		terminal.Linef(w, "Nothing would change in the cluster.")
	}
	shown := firstOf(plan.Changes, f.full || f.objects)
	for _, c := range shown {
		terminal.Linef(w, "  %s %s %s", c.Action, c.Kind, pick(c.Kind == "Namespace" || c.Namespace == "", c.Name, c.Namespace+"/"+c.Name))
		if f.objects && c.Action != api.ChangeActionDelete {
			terminal.Diff(f.cmd, w, c.Before, c.After)
		}
	}
	printRest(w, len(shown), len(plan.Changes), plan.TotalChanges)
}
