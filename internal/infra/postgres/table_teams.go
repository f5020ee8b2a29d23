package postgres

import (
	"context"
	"encoding/json"

	"github.com/bulkhead-dev/bulkhead/db"
	"github.com/bulkhead-dev/bulkhead/internal/model/records"
)

// teamTable stores a team in one row, and each of its namespaces in a row of another table.
type teamTable struct{}

func (teamTable) read(ctx context.Context, q *db.Queries, ids []string) ([]records.Record, error) {
	rows, err := fetch(ctx, ids, q.AllTeamNamespaces, q.SomeTeamNamespaces)
	if err != nil {
		return nil, err
	}
	namespaces := map[string][]records.Namespace{}
	for _, n := range rows {
		namespaces[n.Team] = append(namespaces[n.Team], records.Namespace{Name: n.Name, Origin: records.Origin(n.Origin), UID: n.Uid})
	}
	return readRows(ctx, ids, q.AllTeams, q.SomeTeams, func(r db.Team) (records.Record, error) {
		t := &records.Team{
			Name: r.Name, DisplayName: r.DisplayName, Isolation: records.Isolation(r.Isolation), NodePorts: records.NodePorts(r.NodePorts),
			Egress: records.Egress(r.Egress), Namespaces: orEmpty(namespaces[r.Name]), Patterns: r.NamespacePatterns, AppliedBy: r.AppliedBy,
			BlocksPlatform: !r.AdmitPlatform, BlocksOwnTeam: !r.AdmitOwnTeam, Meta: meta(r.Revision, r.CreatedAt, r.UpdatedAt),
		}
		return t, json.Unmarshal(r.Labels, &t.Labels)
	})
}

func (teamTable) remove(ctx context.Context, q *db.Queries, c records.Change) error {
	before, existed := c.Before.(*records.Team)
	if !existed {
		return nil
	}
	after, stays := c.After.(*records.Team)
	if !stays {
		return q.DeleteTeam(ctx, before.Name)
	}
	for _, n := range before.Namespaces {
		if _, kept := after.Namespace(n.Name); kept {
			continue
		}
		if err := q.DeleteTeamNamespace(ctx, n.Name); err != nil {
			return err
		}
	}
	return nil
}

func (teamTable) put(ctx context.Context, q *db.Queries, c records.Change) error {
	t, stays := c.After.(*records.Team)
	if !stays {
		return nil
	}
	err := q.PutTeam(ctx, db.PutTeamParams{
		Name: t.Name, DisplayName: t.DisplayName, NamespacePatterns: orEmpty(t.Patterns),
		Isolation: string(t.Isolation), NodePorts: string(t.NodePorts), Egress: string(t.Egress.OrOpen()), AppliedBy: t.AppliedBy,
		Labels: toJSON(t.Labels), AdmitPlatform: !t.BlocksPlatform, AdmitOwnTeam: !t.BlocksOwnTeam,
		Revision: t.Revision, CreatedAt: t.CreatedAt, UpdatedAt: t.UpdatedAt,
	})
	if err != nil {
		return err
	}
	before, existed := c.Before.(*records.Team)
	if !existed {
		before = &records.Team{}
	}
	for _, n := range t.Namespaces {
		old, listed := before.Namespace(n.Name)
		switch {
		case !listed:
			err = q.InsertTeamNamespace(ctx, db.InsertTeamNamespaceParams{Name: n.Name, Team: t.Name, Origin: string(n.Origin), Uid: n.UID})
		case old != n:
			err = q.UpdateTeamNamespace(ctx, db.UpdateTeamNamespaceParams{Name: n.Name, Origin: string(n.Origin), Uid: n.UID})
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func readRetired(ctx context.Context, q *db.Queries, ids []string) ([]records.Record, error) {
	return readRows(ctx, ids, q.AllRetired, q.SomeRetired, retiredFrom)
}

func retiredFrom(r db.RetiredNamespace) (records.Record, error) {
	return &records.Retired{
		Name: r.Name, UID: r.Uid, FormerTeam: r.FormerTeam, Origin: records.Origin(r.Origin),
		Isolation: records.Isolation(r.Isolation), NodePorts: records.NodePorts(r.NodePorts), Egress: records.Egress(r.Egress),
		BlocksPlatform: !r.AdmitPlatform, Disposition: records.Disposition(r.Disposition), Meta: meta(r.Revision, r.CreatedAt, r.UpdatedAt),
	}, nil
}

func putRetired(ctx context.Context, q *db.Queries, r *records.Retired) error {
	return q.PutRetired(ctx, db.PutRetiredParams{
		Name: r.Name, Uid: r.UID, FormerTeam: r.FormerTeam, Origin: string(r.Origin), Disposition: string(r.Disposition),
		Isolation: string(r.Isolation), NodePorts: string(r.NodePorts), Egress: string(r.Egress.OrOpen()), AdmitPlatform: !r.BlocksPlatform,
		Revision: r.Revision, CreatedAt: r.CreatedAt, UpdatedAt: r.UpdatedAt,
	})
}

func deleteRetired(ctx context.Context, q *db.Queries, r *records.Retired) error {
	return q.DeleteRetired(ctx, r.Name)
}

func readMembers(ctx context.Context, q *db.Queries, ids []string) ([]records.Record, error) {
	return readRows(ctx, ids, q.AllMembers, q.SomeMembers, memberFrom)
}

func memberFrom(r db.TeamMember) (records.Record, error) {
	return &records.Member{
		ID: r.ID, Team: r.Team, Kind: records.MemberKind(r.Kind), Name: r.Name, Role: records.Role(r.Role), AppliedBy: r.AppliedBy,
		Meta: meta(r.Revision, r.CreatedAt, r.UpdatedAt),
	}, nil
}

func putMember(ctx context.Context, q *db.Queries, r *records.Member) error {
	return q.PutMember(ctx, db.PutMemberParams{
		ID: r.ID, Team: r.Team, Kind: string(r.Kind), Name: r.Name, Role: string(r.Role), AppliedBy: r.AppliedBy,
		Revision: r.Revision, CreatedAt: r.CreatedAt, UpdatedAt: r.UpdatedAt,
	})
}

func deleteMember(ctx context.Context, q *db.Queries, r *records.Member) error {
	return q.DeleteMember(ctx, r.ID)
}
