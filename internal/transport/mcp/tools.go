package mcp

import (
	"cmp"
	"context"
	"fmt"

	"github.com/bulkhead-dev/bulkhead/api"
	"github.com/bulkhead-dev/bulkhead/internal/access/auth"
	"github.com/bulkhead-dev/bulkhead/internal/app/query"
	"github.com/bulkhead-dev/bulkhead/internal/base/problem"
)

const defaultLimit, maxLimit = 25, 100

type limited struct {
	Limit uint `json:"limit,omitempty" jsonschema:"The most items in a list: 25 by default, and 100 at most."`
}

func (l limited) limit() int { return int(min(cmp.Or(l.Limit, defaultLimit), maxLimit)) }

type paged struct {
	limited
	Cursor string `json:"cursor,omitempty" jsonschema:"The next_cursor of the page before."`
	Search string `json:"search,omitempty" jsonschema:"Only items that contain this text."`
}

func (p paged) page() query.Page {
	return query.Page{Limit: p.limit(), Cursor: p.Cursor, Search: p.Search}
}

type question struct {
	Source   string `json:"source" jsonschema:"Who dials: team/service, namespace/pod, namespace:NAME/app=x for the pods with a label, a Service's DNS name or an IP address."`
	Target   string `json:"target" jsonschema:"What is dialled, in the same forms, such as payments/ledger or ledger.payments.svc. It can also be api-server, or a host outside the cluster as domain:api.example.com, without scheme or path."`
	Port     uint16 `json:"port" jsonschema:"The port that the source dials: for a Service its port, not its targetPort."`
	Protocol string `json:"protocol,omitempty" jsonschema:"TCP (the default), UDP or SCTP."`
}

type serviceQuery struct {
	paged
	Team string `json:"team" jsonschema:"The team's name."`
}

type exceptionQuery struct {
	paged
	Team        string              `json:"team,omitempty" jsonschema:"Only those from or to this team."`
	Status      api.ExceptionStatus `json:"status,omitempty" jsonschema:"Only those that are active, dormant, expired, requested, declined or suspended."`
	Outcome     api.RequestOutcome  `json:"outcome,omitempty" jsonschema:"Only those whose last request is waiting, approved, declined, withdrawn or superseded."`
	RequestedBy string              `json:"requested_by,omitempty" jsonschema:"Only those whose last request this user wrote."`
	Labels      []string            `json:"labels,omitempty" jsonschema:"Only those with all of these labels, each as KEY=VALUE, or KEY for any value."`
}

type callerQuery struct {
	Team      string `json:"team" jsonschema:"The team's name."`
	Service   string `json:"service" jsonschema:"The service's name."`
	Namespace string `json:"namespace,omitempty" jsonschema:"Needed if the team has a service of that name in several namespaces."`
}

type connectionQuery struct {
	limited
	Cursor           string                `json:"cursor,omitempty" jsonschema:"The next_cursor of the page before."`
	Team             string                `json:"team,omitempty" jsonschema:"Only those with an end in this team."`
	Verdict          api.ConnectionVerdict `json:"verdict,omitempty" jsonschema:"Only those that were allowed, or refused."`
	Since            string                `json:"since,omitempty" jsonschema:"Only those last seen since then: a span such as 15m or 7d, or an RFC 3339 time."`
	WouldBeRefusedBy string                `json:"would_be_refused_by,omitempty" jsonschema:"Only allowed ones that a team's isolation or restriction would refuse once it is on: isolation, restriction or any."`
}

type quarantineQuery struct {
	paged
	Team string `json:"team,omitempty" jsonschema:"Only those of this team and its services."`
}

type findingQuery struct {
	paged
	Team         string       `json:"team,omitempty" jsonschema:"Only those about this team."`
	Severity     api.Severity `json:"severity,omitempty" jsonschema:"Only those that are critical, warning or info."`
	Acknowledged *bool        `json:"acknowledged,omitempty" jsonschema:"Only those that someone has accepted or, with false, only the others. The default is both."`
	Grouped      bool         `json:"grouped,omitempty" jsonschema:"List identical findings once, with their places in instances."`
}

type previewQuery struct {
	limited
	Team          string        `json:"team,omitempty" jsonschema:"Isolate only this team. The default is every team, which only system admins and auditors may preview."`
	Direction     api.Direction `json:"direction,omitempty" jsonschema:"With egress, restrict that team too, and show what goes out of it. The default is ingress."`
	AdmitPlatform *bool         `json:"admit_platform,omitempty" jsonschema:"With false, preview that team as if it shut the platform out."`
	AdmitOwnTeam  *bool         `json:"admit_own_team,omitempty" jsonschema:"With false, preview that team as if each of its namespaces admitted only itself."`
	Strict        *string       `json:"strict,omitempty" jsonschema:"Preview that team as if this service of it were strict."`
}

func (s *server) addTools() {
	addTool(s, "check_connection", "Check a connection",
		"Says whether a source can reach a target on a port, and why. Call it first when a connection in the cluster times out or fails. "+
			"It evaluates every NetworkPolicy, egress and ingress, names the ones that decide, and suggests the narrowest exception. It sends no packet. "+
			"refused_by says whether the policies of the source, the target or both refuse it. If certain is false, allowed is a guess, and uncertain says why.",
		func(ctx context.Context, who auth.Principal, in question) (any, error) {
			return s.Queries.Check(ctx, who, api.Question{Source: in.Source, Target: in.Target, Port: int32(in.Port), Protocol: in.Protocol})
		})
	addTool(s, "list_callers", "List who can reach a service",
		"Lists every way into a service's pods, with the pods' own ports and what grants it: its team, the platform, a node port, an exception or someone else's policy. "+
			"Empty ports mean every port. A caller's own egress policies may still stop it. If certain is false, there may be more ways in, or fewer, and uncertain says why.",
		func(ctx context.Context, who auth.Principal, in callerQuery) (any, error) {
			return s.Queries.GetCallers(ctx, who, query.ServicePath{Team: in.Team, Namespace: in.Namespace, Name: in.Service})
		})
	addTool(s, "list_connections", "List observed connections",
		"Lists who was seen to call whom, the last seen first, and whether the network plugin allowed or refused it. Call it with the verdict refused when it is not known which call fails. "+
			"The verdict is what happened; policies, reasons, advice and the suggested exception tell of today's policies. "+
			"Read warnings and watched first: if no feed reports, or it sees no refusals, an empty list is no all-clear.",
		func(ctx context.Context, who auth.Principal, in connectionQuery) (any, error) {
			return s.Queries.ListConnections(ctx, who, query.Page{Limit: in.limit(), Cursor: in.Cursor},
				query.ConnectionFilter{Team: in.Team, Verdict: in.Verdict, Since: in.Since, WouldBeRefusedBy: in.WouldBeRefusedBy})
		})
	addTool(s, "list_quarantines", "List quarantines",
		"Lists the teams and services that someone has cut off in both directions, with the reason. A quarantine overrides every exception, "+
			"and holds in the cluster only if applied is true. still_passes says what gets through it.",
		func(ctx context.Context, who auth.Principal, in quarantineQuery) (any, error) {
			return s.Queries.ListQuarantines(ctx, who, in.page(), in.Team)
		})
	addTool(s, "list_teams", "List teams",
		"Lists the teams that the caller may see, with their namespaces and whether they are isolated and their egress restricted, which holds in the cluster only if applied is true. "+
			"Each has its labels, its quarantines, and whether it admits the platform and its own other namespaces. Use it to find the team of a namespace.",
		func(ctx context.Context, who auth.Principal, in paged) (any, error) {
			return s.Queries.ListTeams(ctx, who, in.page())
		})
	addTool(s, "list_services", "List a team's services",
		"Lists a team's services with their namespaces, selectors and ports, and whether they are strict or quarantined. These are the names that checks and exceptions use.",
		func(ctx context.Context, who auth.Principal, in serviceQuery) (any, error) {
			return s.Queries.ListServices(ctx, who, in.Team, in.page())
		})
	addTool(s, "list_exceptions", "List exceptions",
		"Lists the connections that may cross into teams, or leave restricted ones for a range, a domain, the internet, the API server or a namespace, with their ports, reason, expiry and status, who approved them, and what became of their last request. "+
			"Only an active exception opens anything.",
		func(ctx context.Context, who auth.Principal, in exceptionQuery) (any, error) {
			if in.Status != "" && !in.Status.Valid() {
				return nil, problem.Field("status", "{value:quote} is not a status: use active, dormant, expired, requested, declined or suspended", string(in.Status))
			}
			filter := query.ExceptionFilter{Team: in.Team, Status: in.Status, RequestedBy: in.RequestedBy, Labels: in.Labels}
			if in.Outcome != "" {
				if !in.Outcome.Valid() {
					return nil, problem.Field("outcome", "{value:quote} is not an outcome: use waiting, approved, declined, withdrawn or superseded", string(in.Outcome))
				}
				filter.Outcomes = []api.RequestOutcome{in.Outcome}
			}
			return s.Queries.ListExceptions(ctx, who, in.page(), filter)
		})
	addTool(s, "list_findings", "List findings",
		"Lists what weakens isolation or breaks under it, such as an allow-all policy, a host-network ingress controller or an expiring exception. Each says what to do. "+
			"An acknowledged one is still true: someone has accepted it, with a reason.",
		func(ctx context.Context, who auth.Principal, in findingQuery) (any, error) {
			if in.Severity != "" && !in.Severity.Valid() {
				return nil, problem.Field("severity", "{value:quote} is not a severity: use critical, warning or info", string(in.Severity))
			}
			return s.Queries.ListFindings(ctx, who, in.page(), query.FindingFilter{Team: in.Team, Severity: in.Severity, Acknowledged: in.Acknowledged, Grouped: in.Grouped})
		})
	s.addReviewTool()
	addTool(s, "get_network_plugin", "Get the network plugin",
		"Says which network plugin Bulkhead assumes, and what that does: whether it enforces policies at all, cuts open connections, or lets a blocked one time out. "+
			"Each fact is measured, read or unknown. Its egress says which DNS servers restricted teams reach, and whether domains and blocked ranges can be enforced. Call it when a check is uncertain, or differs from what the user sees.",
		func(ctx context.Context, who auth.Principal, _ struct{}) (any, error) {
			return s.Queries.GetPlugin(ctx, who)
		})
	addTool(s, "preview_isolation", "Preview isolation",
		"Shows which of the observed and inferred connections would be blocked if every team, or one, were isolated, and the exceptions that would let them pass. "+
			"With the direction egress, it shows what restricting one team would block. If incomplete is true, traffic is missing, and the result is no all-clear. "+
			"Carried connections pass only through a policy that is not Bulkhead's. An unresolvable one is never known to pass. "+
			"It knows only traffic that a feed has reported, or an admin has imported or scanned for, so no connections is no all-clear: watched says how long and how completely the feeds have watched. Members give one of their own teams.",
		s.preview)
}

func (s *server) preview(ctx context.Context, who auth.Principal, in previewQuery) (any, error) {
	p, err := s.Queries.GetPreview(ctx, who, api.GetPreviewParams{
		Team: &in.Team, Direction: &in.Direction, AdmitPlatform: in.AdmitPlatform, AdmitOwnTeam: in.AdmitOwnTeam, Strict: in.Strict,
	})
	shorten(&p.Blocked, "blocked", in.limit(), &p.Warnings)
	shorten(&p.Carried, "carried", in.limit(), &p.Warnings)
	shorten(&p.NewlyAllowed, "newly_allowed", in.limit(), &p.Warnings)
	shorten(&p.Suggestions, "suggestions", in.limit(), &p.Warnings)
	shorten(&p.WidenedPolicies, "widened_policies", in.limit(), &p.Warnings)
	return p, err
}

func shorten[T any](list *[]T, name string, limit int, warnings *api.Warnings) {
	if len(*list) > limit {
		*warnings = append(*warnings, fmt.Sprintf("%s shows %d of %d: give a team, or run `bulkhead preview` for the rest", name, limit, len(*list)))
		*list = (*list)[:limit]
	}
}
