package app

import (
	"context"

	"github.com/bulkhead-dev/bulkhead/api"
	"github.com/bulkhead-dev/bulkhead/internal/access/auth"
	"github.com/bulkhead-dev/bulkhead/internal/app/authz"
	"github.com/bulkhead-dev/bulkhead/internal/model/records"
)

// CreateTeam stores a team, whose namespaces are then created or adopted.
func (c Commands) CreateTeam(ctx context.Context, who auth.Principal, o Options, in api.NewTeam) (Result[api.Team], error) {
	var team *records.Team
	out, err := c.write(ctx, who, o, func(ch *change) (err error) {
		if err := ch.Caller.Need(authz.CreateTeam, authz.NoTeam); err != nil {
			return err
		}
		team, err = ch.newTeam(in, nil)
		if err != nil {
			return err
		}
		ch.showsImpact = in.Isolation == "" && len(ch.isolatedAtOnce(team)) > 0
		ch.put(team)
		ch.warnTeam(team)
		return nil
	})
	return teamResult(out, team, err)
}

// UpdateTeam changes the given fields. Leaving says what becomes of namespaces that are no longer the team's.
func (c Commands) UpdateTeam(ctx context.Context, who auth.Principal, o Options, name string, leaving api.Disposition, in api.TeamPatch) (Result[api.Team], error) {
	var team *records.Team
	out, err := c.write(ctx, who, o, func(ch *change) error {
		old, err := ch.Team(name, authz.EditTeam)
		if err != nil {
			return err
		}
		if err := ch.mayPatchTeam(in); err != nil {
			return err
		}
		if err := ch.match(old.Revision); err != nil {
			return err
		}
		team, err = ch.patchTeam(old, in, records.Disposition(leaving), nil)
		if err != nil {
			return err
		}
		ch.put(team)
		ch.warnTeam(team)
		return nil
	})
	return teamResult(out, team, err)
}

// warnTeam takes a team that has been put.
func (ch *change) warnTeam(team *records.Team) {
	ch.warnEgress(team)
	ch.warnAdmission(team)
	ch.warnLabels(team)
}

func (ch *change) mayPatchTeam(in api.TeamPatch) error {
	switch {
	case in.Namespaces != nil, in.NamespacePatterns != nil, in.Isolation != "", in.NodePorts != "", in.Egress != "":
		return ch.Caller.Need(authz.ChangeTeamNetwork, authz.NoTeam)
	case in.AdmitPlatform != nil, in.AdmitOwnTeam != nil:
		return ch.Caller.Need(authz.ChangeTeamAdmission, authz.NoTeam)
	case in.Labels.IsSpecified():
		return ch.Caller.Need(authz.LabelTeam, authz.NoTeam)
	}
	return nil
}

// DeleteTeam removes a team with its services, members and exceptions.
func (c Commands) DeleteTeam(ctx context.Context, who auth.Principal, o Options, name string, leaving api.Disposition) (Result[api.Outcome], error) {
	return deleted(c.write(ctx, who, o, func(ch *change) error {
		if err := ch.Caller.Need(authz.DeleteTeam, authz.NoTeam); err != nil {
			return err
		}
		team, err := ch.AnyTeam(name)
		if err != nil {
			return err
		}
		if err := ch.match(team.Revision); err != nil {
			return err
		}
		for channel := range ch.Records.ChannelsOf(team.Name) {
			ch.warn("the team's notification channel %s is deleted with it, and no revert brings its URL or secret back", channel.Name)
		}
		return ch.removeTeam(team, records.Disposition(leaving))
	}))
}

func teamResult(out outcome, team *records.Team, err error) (Result[api.Team], error) {
	if err != nil {
		return Result[api.Team]{}, err
	}
	shown := out.ShowTeam(team)
	shown.Warnings, shown.DryRun, shown.Impact = out.Warnings, out.DryRun, out.impact
	return Result[api.Team]{shown, out.late}, nil
}
