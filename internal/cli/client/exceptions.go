package client

import (
	"cmp"
	"fmt"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/google/uuid"
	"github.com/oapi-codegen/nullable"
	"github.com/spf13/cobra"

	"github.com/bulkhead-dev/bulkhead/api"
	"github.com/bulkhead-dev/bulkhead/internal/cli/notation"
)

func exceptionsCommand() *cobra.Command {
	return commandGroup("exceptions", "List, make and approve the connections that may cross between teams, or leave a restricted one", []string{"exception", "ex"}, exceptionsList,
		exceptionsGet(), exceptionsCreate(), exceptionsUpdate(), exceptionsDelete(), exceptionsSuspend(), exceptionsResume(),
		requestsList(), decisionCommand(approve), decisionCommand(decline), decisionCommand(withdraw))
}

func (s *session) exceptions(params api.ListExceptionsParams) (list[api.Exception], error) {
	return listAll[api.Exception](func(limit *int, cursor *string) (*http.Response, error) {
		params.Limit = limit
		params.Cursor = cursor
		return s.ListExceptions(s.ctx, &params)
	})
}

// exception finds one by its id, or by the start or the end of that.
func (s *session) exception(typed string) (api.Exception, error) {
	if id, err := uuid.Parse(typed); err == nil {
		return read[api.Exception](s.GetException(s.ctx, id.String()))
	}
	// The server takes a short number for a port, and not for part of an id.
	found, err := s.exceptions(api.ListExceptionsParams{Q: optional(pick(len(typed) > len("65535"), typed, ""))})
	if err != nil {
		return api.Exception{}, err
	}
	return catalog[api.Exception]{"exception", "exceptions", func(e api.Exception) string { return e.ID }, formatEnds}.findByID(found.Items, typed)
}

func formatEnds(e api.Exception) string {
	from, to := notation.Route(e.Source, e.Target, e.Ports)
	return from + " -> " + to
}

// statusOf adds to the status where the cluster does not bear it out.
func statusOf(e api.Exception) string {
	switch e.InCluster {
	case api.ExceptionInClusterStillOpen:
		return recordedStatus(e) + pick(e.Status == api.ExceptionStatusActive, ", earlier version still open", ", still open")
	case api.ExceptionInClusterNotApplied:
		return recordedStatus(e) + ", not applied"
	case api.ExceptionInClusterUnknown:
		return recordedStatus(e) + ", effect unknown"
	}
	return recordedStatus(e) + pick(e.Quarantined, ", quarantined", "") + pick(e.Idle, ", limits nothing yet", "")
}

// recordedStatus adds to the status what became of the last request, unless the status says that.
func recordedStatus(e api.Exception) string {
	last := e.LastRequest
	switch {
	case e.Pending != nil:
		return string(e.Status) + ", edit requested"
	case last == nil || last.Outcome == api.RequestOutcomeApproved || last.Outcome == api.RequestOutcomeWaiting:
		return string(e.Status)
	case last.Kind == api.RequestKindEdit:
		return string(e.Status) + ", edit " + string(last.Outcome)
	case e.Status == api.ExceptionStatusDeclined:
		return string(last.Outcome)
	}
	return string(e.Status)
}

// exceptionSummary says what a write did to an exception, and whether that opens anything.
func exceptionSummary(verb string) func(api.Exception) string {
	return func(e api.Exception) string {
		text := fmt.Sprintf("exception %s %s: %s is %s", shortID(e.ID), verb, formatEnds(e), statusOf(e))
		if e.Status == api.ExceptionStatusRequested {
			return text + ", and opens nothing until it is approved"
		}
		return text + pick(e.StatusReason == "" || e.Idle, "", ": "+e.StatusReason)
	}
}

func exceptionsList() *cobra.Command {
	cmd := &cobra.Command{Use: "list", Aliases: []string{"ls"}, Short: "List exceptions", Example: "  bulkhead exceptions --team shop\n  bulkhead exceptions --pending"}
	var status api.ExceptionStatus
	team := teamFlag(cmd, "only those with this team at either end")
	search := searchFlag(cmd)
	from := cmd.Flags().String("from", "", "only those from this team")
	to := cmd.Flags().String("to", "", "only those into this team")
	labelled := cmd.Flags().StringArray("label", nil, "only those with this label, as `KEY=VALUE` or KEY; repeat it for more")
	pending := cmd.Flags().Bool("pending", false, "only requests and edits that wait for approval")
	choose(cmd, &status, "status", "active dormant expired requested declined suspended", "only those with this status")
	completeFlag(cmd, "from", "TEAM")
	completeFlag(cmd, "to", "TEAM")
	return readCommand(cmd, func(s *session, _ []string) error {
		if err := cmp.Or(s.needTeam(*team), s.needTeam(*from), s.needTeam(*to)); err != nil {
			return err
		}
		// An empty list would be sent as one empty label.
		if len(*labelled) == 0 {
			labelled = nil
		}
		exceptions, err := s.exceptions(api.ListExceptionsParams{
			Team: optional(*team), SourceTeam: optional(*from), TargetTeam: optional(*to), Status: optional(status), AwaitingApproval: pending, Q: optional(*search),
			Label: labelled,
		})
		if err != nil {
			return err
		}
		anyUsed := slices.ContainsFunc(exceptions.Items, func(e api.Exception) bool { return e.LastUsedAt.IsSpecified() && !e.LastUsedAt.IsNull() })
		return table(s, exceptions, "exceptions", "ID,SOURCE,TARGET,STATUS,EXPIRES,LAST USED?,REASON,LABELS?", func(e api.Exception) []string {
			from, to := notation.Route(e.Source, e.Target, e.Ports)
			return []string{shortID(e.ID), from, to, statusOf(e), relativeOrNever(e.ExpiresAt), pick(anyUsed, lastUse(e.LastUsedAt), ""), truncate(e.Reason), truncate(formatLabels(e.Labels, ","))}
		})
	})
}

func exceptionsGet() *cobra.Command {
	cmd := &cobra.Command{Use: "get ID", Aliases: []string{"describe"}, Short: "Show an exception; the start or the end of its id will do", Example: "  bulkhead exceptions get 5f3a9c1e"}
	return readCommand(cmd, func(s *session, args []string) error {
		e, err := s.exception(args[0])
		if err != nil {
			return err
		}
		defer s.warn(e.Warnings)
		return s.describe(e, exceptionPairs(e)...)
	})
}

func portsOrAll(target api.Target, ports []api.Port) string {
	switch {
	case len(ports) > 0:
		return notation.Ports(ports)
	case target.Kind == api.TargetKindAPIServer:
		return "those that the API server listens on"
	case notation.Outside(target):
		return "all"
	}
	return "all that the service declares"
}

func expiryOrNever(at nullable.Nullable[time.Time]) string {
	if t, err := at.Get(); err == nil {
		return fmt.Sprintf("%s (%s)", timestamp(t), relative(t))
	}
	return "never"
}

// whenAndWho leaves out what is not known.
func whenAndWho(at *time.Time, who string) string {
	by := pick(who == "", "", "by "+who)
	if at == nil {
		return by
	}
	return strings.TrimSpace(timestamp(*at) + " " + by)
}

func exceptionPairs(e api.Exception) []string {
	from, to := notation.Route(e.Source, e.Target, nil)
	approved := whenAndWho(e.ApprovedAt, e.ApprovedBy)
	if e.ApprovedBy == "" && e.Status != api.ExceptionStatusRequested && e.Status != api.ExceptionStatusDeclined {
		approved = "it is not known by whom"
	}
	lastUsed := "no call was seen: `bulkhead review` says what was watched"
	if !e.LastUsedAt.IsNull() && e.LastUsedAt.IsSpecified() {
		lastUsed = expiryOrNever(e.LastUsedAt)
	}
	var suspended string
	if by := e.Suspension; by != nil {
		suspended = whenAndWho(&by.At, by.By) + pick(by.Reason == "", "", ": "+by.Reason)
	}
	return slices.Concat([]string{
		"ID", e.ID, "Source", from, "Target", to, "Ports", portsOrAll(e.Target, e.Ports), "Pod ports", pick(notation.Outside(e.Target), "", notation.Ports(e.PodPorts)),
		"Status", statusOf(e), "Because", e.StatusReason, "Suspended", suspended, "Reason", e.Reason, "Labels", formatLabels(e.Labels, "\n"), "Expires", expiryOrNever(e.ExpiresAt),
		"Last used", lastUsed, "Created", whenAndWho(&e.CreatedAt, e.CreatedBy), "Approved", approved + pick(e.Offered, ", as an offer of the target's team", ""), "Applied by", e.AppliedBy,
	}, requestPairs(e), []string{"Revision", strconv.FormatInt(e.Revision, 10)})
}

func exceptionsDelete() *cobra.Command {
	cmd := &cobra.Command{Use: "delete ID...", Aliases: []string{"rm"}, Short: "Delete exceptions", Example: "  bulkhead exceptions delete 5f3a9c1e"}
	return writeCommand(cmd, func(s *session, args []string) error {
		var toDelete []api.Exception
		seen := map[string]bool{}
		for _, typed := range args {
			e, err := s.exception(typed)
			if err != nil {
				return err
			}
			if !seen[e.ID] {
				toDelete = append(toDelete, e)
				seen[e.ID] = true
			}
		}
		remove := change[api.Outcome]{
			prompt: askIfBreaks("Delete " + count(len(toDelete), "exception") + "?"),
			requests: each(toDelete, func(e api.Exception) request {
				return func(o options) (*http.Response, error) {
					params := &api.DeleteExceptionParams{Wait: o.wait, DryRun: o.dryRun, Expect: o.expect}
					// A review shows the exception as it is by then.
					if !*o.dryRun {
						params.IfMatch = o.ifMatch(e.Revision)
					}
					return s.DeleteException(o.ctx, e.ID, params)
				}
			}),
			amend: func(plan *api.Plan, tried []api.Outcome) {
				doubtOverlaps(&plan.Impact, toDelete[len(toDelete)-len(tried):])
			},
		}
		return remove.writeAll(s, func(i int, _ api.Outcome) string {
			return "exception " + shortID(toDelete[i].ID) + " deleted: " + formatEnds(toDelete[i])
		})
	})
}

// doubtOverlaps marks the impact of several deletions as incomplete if one exception may stand in for another.
// Each is tried with the others still there, so a connection that two of them allow breaks in neither dry run.
func doubtOverlaps(impact *api.Impact, deleted []api.Exception) {
	into := map[string]int{}
	selects := slices.ContainsFunc(deleted, func(e api.Exception) bool { return e.Target.Teams != "" && e.Status == api.ExceptionStatusActive })
	for _, e := range deleted {
		if e.Status != api.ExceptionStatusActive {
			continue
		}
		// A range, a domain and the internet can all hold one address.
		where := pick(notation.Outside(e.Target), "outside the teams", pick(selects, "into teams that one selector may match", "into team "+e.Target.Team))
		into[where]++
		if into[where] == 2 {
			impact.Complete = false
			impact.Summary = seriesSummary(*impact)
			impact.Notes = append(impact.Notes, "Several of these exceptions lead "+where+", and each deletion was tried alone. "+
				"A connection that two of them allow would break too, and is not listed. Delete them one at a time to see it.")
		}
	}
}
