package usecase

import (
	"cmp"
	"context"
	"slices"

	"github.com/bulkhead-dev/bulkhead/api"
	"github.com/bulkhead-dev/bulkhead/internal/auth"
	"github.com/bulkhead-dev/bulkhead/internal/problem"
	"github.com/bulkhead-dev/bulkhead/internal/records"
	"github.com/bulkhead-dev/bulkhead/internal/render"
)

func teamName(t *records.Team) string { return t.Name }

// ListTeams returns the caller's teams, which for a system admin is all.
func (c *Cases) ListTeams(ctx context.Context, who auth.Principal, p Page) (list api.TeamList, err error) {
	s, err := c.read(ctx, who)
	if err != nil {
		return list, err
	}
	list.Items, list.NextCursor, err = listing[*records.Team, api.Team]{
		from: s.Records.Teams, key: teamName, show: s.showTeam,
		keep: func(t *records.Team) bool {
			return s.can(records.Viewer, t.Name) && (p.matches(t.Name, t.DisplayName) || p.matches(t.Named()...))
		},
	}.page(p)
	return list, err
}

// ListTeamNames returns the names of all teams, to a member of any.
func (c *Cases) ListTeamNames(ctx context.Context, who auth.Principal, p Page) (list api.NameList, err error) {
	s, err := c.read(ctx, who)
	if err == nil {
		err = s.needMembership()
	}
	if err != nil {
		return list, err
	}
	list.Items, list.NextCursor, err = listing[*records.Team, api.Name]{
		from: s.Records.Teams, key: teamName,
		keep: func(t *records.Team) bool { return p.matches(t.Name) },
		show: func(t *records.Team) api.Name { return api.Name{Name: t.Name} },
	}.page(p)
	return list, err
}

// GetTeam returns one of the caller's teams.
func (c *Cases) GetTeam(ctx context.Context, who auth.Principal, name string) (api.Team, error) {
	s, err := c.read(ctx, who)
	if err != nil {
		return api.Team{}, err
	}
	team, err := s.team(name, records.Viewer)
	if err != nil {
		return api.Team{}, err
	}
	return s.showTeam(team), nil
}

// ListTeamPolicies returns the objects that a team's namespaces should hold.
func (c *Cases) ListTeamPolicies(ctx context.Context, who auth.Principal, name string, p Page) (list api.ManifestList, err error) {
	s, err := c.readCluster(ctx, who)
	if err != nil {
		return list, err
	}
	team, err := s.team(name, records.Viewer)
	if err != nil {
		return list, err
	}
	var wanted []render.Object
	for _, namespace := range s.Namespaces(team) {
		wanted = append(wanted, s.Wanted(namespace)...)
	}
	list.Items, list.NextCursor, err = listing[render.Object, api.Manifest]{
		key: func(o render.Object) string { return o.GetNamespace() + " " + render.ID(o) },
		show: func(o render.Object) api.Manifest {
			kind, _ := render.KindOf(o)
			return api.Manifest{Kind: kind, Namespace: o.GetNamespace(), Name: o.GetName(), Yaml: manifest(o)}
		},
	}.pageOf(p, wanted)
	return list, err
}

// CreateTeam stores a team, whose namespaces are then created or adopted.
func (c *Cases) CreateTeam(ctx context.Context, who auth.Principal, o Options, in api.NewTeam) (Result[api.Team], error) {
	var team *records.Team
	out, err := c.write(ctx, who, o, func(ch *change) (err error) {
		if err := ch.needAdmin("create a team"); err != nil {
			return err
		}
		team = &records.Team{NodePorts: cmp.Or(records.NodePorts(in.NodePorts), records.NodePortsInherit)}
		if team.Name, err = records.ParseName("name", in.Name); err != nil {
			return err
		}
		if team.DisplayName, err = records.ParseText("display_name", in.DisplayName, records.MaxDisplayName); err != nil {
			return err
		}
		if ch.Records.Team(team.Name) != nil {
			return problem.In(problem.Conflict, "name", "team %s already exists: change it with PATCH, or choose another name", team.Name)
		}
		if ch.Records.Count(records.KindTeam) >= records.MaxTeams {
			return problem.New(problem.Invalid, "the limit of %d teams has been reached: delete one first", records.MaxTeams)
		}
		move := namespaceMove{names: in.Namespaces, patterns: in.NamespacePatterns, adopt: in.Adopt}
		if move.names == nil {
			move.names = []string{team.Name}
		}
		if team, err = ch.moveNamespaces(team, move); err != nil {
			return err
		}
		team.Isolation = records.Isolation(in.Isolation)
		if team.Isolation == "" {
			// Switching on could cut off what runs in an adopted namespace, unless it is isolated already.
			open := func(name string) bool {
				p := ch.before.Place(name)
				return p.Live != nil && (p.Retired == nil || p.Released() || p.Retired.Isolation == records.IsolationOff)
			}
			if team.Isolation = records.IsolationOn; in.Adopt && slices.ContainsFunc(ch.Namespaces(team), open) {
				team.Isolation = records.IsolationOff
				ch.warn("team %s was made by adoption, so its isolation is off: add its exceptions, then set isolation to on", team.Name)
			}
		}
		ch.put(team)
		return nil
	})
	return teamResult(out, team, err)
}

// UpdateTeam changes the given fields. Leaving says what becomes of namespaces that are no longer the team's.
func (c *Cases) UpdateTeam(ctx context.Context, who auth.Principal, o Options, name string, leaving api.Disposition, in api.TeamPatch) (Result[api.Team], error) {
	var team *records.Team
	out, err := c.write(ctx, who, o, func(ch *change) error {
		old, err := ch.team(name, records.Admin)
		if err != nil {
			return err
		}
		moves := in.Namespaces != nil || in.NamespacePatterns != nil
		if moves || in.Isolation != "" || in.NodePorts != "" {
			if err := ch.needAdmin("change a team's namespaces, isolation or node ports"); err != nil {
				return err
			}
		}
		if err := ch.match(old.Revision); err != nil {
			return err
		}
		if team = new(*old); moves {
			move := namespaceMove{names: in.Namespaces, patterns: in.NamespacePatterns, adopt: in.Adopt, leaving: records.Disposition(leaving)}
			if team, err = ch.moveNamespaces(old, move); err != nil {
				return err
			}
		}
		if in.DisplayName.IsSpecified() {
			if team.DisplayName, err = records.ParseText("display_name", valueOf(in.DisplayName), records.MaxDisplayName); err != nil {
				return err
			}
		}
		team.Isolation = cmp.Or(records.Isolation(in.Isolation), team.Isolation)
		team.NodePorts = cmp.Or(records.NodePorts(in.NodePorts), team.NodePorts)
		ch.put(team)
		return nil
	})
	return teamResult(out, team, err)
}

// DeleteTeam removes a team with its services, members and exceptions.
func (c *Cases) DeleteTeam(ctx context.Context, who auth.Principal, o Options, name string, leaving api.Disposition) (Result[api.Outcome], error) {
	return deleted(c.write(ctx, who, o, func(ch *change) error {
		if err := ch.needAdmin("delete a team"); err != nil {
			return err
		}
		team, err := ch.anyTeam(name)
		if err != nil {
			return err
		}
		if err := ch.match(team.Revision); err != nil {
			return err
		}
		if _, err := ch.moveNamespaces(team, namespaceMove{names: []string{}, patterns: []string{}, leaving: records.Disposition(leaving)}); err != nil {
			return err
		}
		ch.draft.Remove(team)
		return nil
	}))
}

func teamResult(out outcome, team *records.Team, err error) (Result[api.Team], error) {
	if err != nil {
		return Result[api.Team]{}, err
	}
	shown := out.showTeam(team)
	shown.Warnings, shown.DryRun = out.Warnings, out.DryRun
	return Result[api.Team]{shown, out.late}, nil
}

func (s scope) showTeam(t *records.Team) api.Team {
	shown := api.Team{
		Name: t.Name, DisplayName: t.DisplayName, Namespaces: t.Named(), NamespacePatterns: orEmpty(t.Patterns),
		NamespaceDetails: []api.TeamNamespace{},
		Isolation:        api.Isolation(t.Isolation), Isolated: s.Isolated(render.Placement{Team: t}), NodePorts: api.TeamNodePorts(t.NodePorts),
		Revision: t.Revision, CreatedAt: t.CreatedAt, UpdatedAt: t.UpdatedAt,
	}
	for _, name := range s.Namespaces(t) {
		if p := s.Place(name); p.Team != nil {
			shown.NamespaceDetails = append(shown.NamespaceDetails, api.TeamNamespace{Name: name, Origin: api.Origin(p.Origin), Phase: phase(p)})
		}
	}
	return shown
}
