package query

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/bulkhead-dev/bulkhead/api"
	"github.com/bulkhead-dev/bulkhead/internal/access/auth"
	"github.com/bulkhead-dev/bulkhead/internal/app/authz"
	"github.com/bulkhead-dev/bulkhead/internal/app/wire"
	"github.com/bulkhead-dev/bulkhead/internal/diagnosis/check"
	"github.com/bulkhead-dev/bulkhead/internal/isolation/netpol"
	"github.com/bulkhead-dev/bulkhead/internal/model/plugin"
	"github.com/bulkhead-dev/bulkhead/internal/model/records"
	"github.com/bulkhead-dev/bulkhead/internal/model/view"
)

const maxMatrixTeams = 100

// GetMatrix counts the exceptions between teams: all that the caller sees, or those of one team.
func (q Queries) GetMatrix(ctx context.Context, who auth.Principal, focus string) (api.Matrix, error) {
	s, err := q.Scope(ctx, who)
	if err == nil && focus != "" {
		_, err = s.Team(focus, authz.ReadTeam)
	}
	if err != nil {
		return api.Matrix{}, err
	}
	return s.matrix(focus), nil
}

func (s Scope) matrix(focus string) api.Matrix {
	names := s.matrixTeams(focus)
	matrix := api.Matrix{TotalTeams: len(names), Teams: []api.MatrixTeam{}}
	if len(names) > maxMatrixTeams {
		names = names[:maxMatrixTeams]
		if focus != "" && !slices.Contains(names, focus) {
			names[maxMatrixTeams-1] = focus
		}
	}
	// The cells also count those between two of the focus team's peers, or from outside into one.
	var exceptions []*records.Exception
	for _, name := range names {
		for e := range s.Records.Touching(name, "") {
			if e.Target.Team == name && !e.AcrossTeams() && s.seesException(e) {
				exceptions = append(exceptions, e)
			}
		}
		matrix.Teams = append(matrix.Teams, s.matrixTeam(name))
	}
	count := tally{View: s.View}
	matrix.Cells = s.cells(exceptions, sets.New(names...).Insert(""), &count)
	matrix.Outside = s.outsideCells(names, &count)
	matrix.Across = s.selectorCells(names, &count)
	matrix.NextExpiryAt = count.nextExpiry
	return matrix
}

func (s Scope) matrixTeam(name string) api.MatrixTeam {
	isolation, team := s.matrixIsolation(name), s.Records.Team(name)
	shown := api.MatrixTeam{Name: name, Isolation: isolation, Egress: s.matrixEgress(name, isolation)}
	if !s.Caller.Sees(name) {
		return shown
	}
	for q := range s.Records.QuarantinesOf(name) {
		if q.WholeTeam() {
			shown.Quarantined = true
		} else {
			shown.QuarantinedServices++
		}
	}
	if isolation == api.MatrixTeamIsolationUnknown {
		return shown
	}
	open := isolation == api.MatrixTeamIsolationOpen
	shown.AdmitsPlatform = new(!shown.Quarantined && (open || !team.BlocksPlatform))
	shown.AdmitsOwnTeam = new(!shown.Quarantined && (open || !team.BlocksOwnTeam))
	world := check.Live(s.View)
	for _, namespace := range s.Namespaces(team) {
		shown.OpenNodePorts += world.OpenNodePorts(namespace)
		if !open {
			shown.StrictServices += len(slices.Collect(s.Records.StrictIn(namespace)))
		}
	}
	return shown
}

// matrixTeams returns, sorted, the teams in question and their peers.
func (s Scope) matrixTeams(focus string) (names []string) {
	own, few := s.teamsInQuestion(focus)
	if !few {
		for team := range s.Records.Teams("") {
			names = append(names, team.Name)
		}
		return names
	}
	teams := sets.New(own...)
	// The teams that a selector matches are no peers: they may be all, and their labels are their own.
	for _, e := range s.ExceptionsOf(own...) {
		teams.Insert(e.Target.Team, s.SourceTeam(e.Source))
	}
	return sets.List(teams.Delete(""))
}

func (s Scope) matrixIsolation(name string) api.MatrixTeamIsolation {
	switch team := s.Records.Team(name); {
	case !s.Caller.Sees(name), !s.applied(team):
		return api.MatrixTeamIsolationUnknown
	case (s.Isolated(view.Placement{Team: team}) || s.Records.Quarantined(name)) && s.Plugin().Cannot(plugin.Enforces):
		return api.MatrixTeamIsolationUnknown
	case s.Isolated(view.Placement{Team: team}):
		return api.MatrixTeamIsolationIsolated
	}
	return api.MatrixTeamIsolationOpen
}

func (s Scope) matrixEgress(name string, isolation api.MatrixTeamIsolation) api.MatrixTeamEgress {
	switch {
	case isolation == api.MatrixTeamIsolationUnknown:
		return api.MatrixTeamEgressUnknown
	case s.Restricted(view.Placement{Team: s.Records.Team(name)}):
		return api.MatrixTeamEgressRestricted
	}
	return api.MatrixTeamEgressOpen
}

// tally counts exceptions by their status.
type tally struct {
	view.View
	// nextExpiry is when the first of the active ones expires, or nil.
	nextExpiry *time.Time
}

func (t *tally) add(e *records.Exception, active, requested, inactive *int) {
	switch netpol.Resolve(t.View, e).Status {
	case netpol.Active:
		*active++
		if e.ExpiresAt != nil && (t.nextExpiry == nil || e.ExpiresAt.Before(*t.nextExpiry)) {
			t.nextExpiry = e.ExpiresAt
		}
	case netpol.Requested:
		*requested++
	case netpol.Dormant, netpol.Expired, netpol.Declined, netpol.Suspended:
		*inactive++
	}
}

// outsideCells counts the exceptions from some teams to targets outside the teams.
func (s Scope) outsideCells(teams []string, count *tally) []api.MatrixOutsideCell {
	cells := map[api.MatrixOutsideCell]api.MatrixOutsideCell{}
	for _, e := range s.ExceptionsOf(teams...) {
		if !e.Target.Outside() || e.AcrossTeams() || !s.seesException(e) {
			continue
		}
		key := api.MatrixOutsideCell{SourceTeam: s.SourceTeam(e.Source), TargetKind: api.TargetKind(e.Target.Kind)}
		cell := cmp.Or(cells[key], key)
		count.add(e, &cell.Active, &cell.Requested, &cell.Inactive)
		cells[key] = cell
	}
	return slices.SortedFunc(maps.Values(cells), func(a, b api.MatrixOutsideCell) int {
		return cmp.Or(cmp.Compare(a.SourceTeam, b.SourceTeam), cmp.Compare(a.TargetKind, b.TargetKind))
	})
}

func (s Scope) cells(exceptions []*records.Exception, shown sets.Set[string], count *tally) []api.MatrixCell {
	cells := map[api.MatrixCell]api.MatrixCell{}
	for _, e := range exceptions {
		key := api.MatrixCell{SourceTeam: s.SourceTeam(e.Source), TargetTeam: e.Target.Team}
		if !shown.HasAll(key.SourceTeam, key.TargetTeam) {
			continue
		}
		if key.SourceTeam == "" {
			key.SourceKind = api.SourceKind(e.Source.Kind)
		}
		cell := cmp.Or(cells[key], key)
		count.add(e, &cell.Active, &cell.Requested, &cell.Inactive)
		cells[key] = cell
	}
	return wire.OrEmpty(slices.SortedFunc(maps.Values(cells), func(a, b api.MatrixCell) int {
		return cmp.Or(cmp.Compare(a.SourceTeam, b.SourceTeam), cmp.Compare(a.SourceKind, b.SourceKind), cmp.Compare(a.TargetTeam, b.TargetTeam))
	}))
}
