// Package authz says who may do what, as one table. It is pure: a caller's roles come from a
// snapshot of the records. Who the caller is has been settled by access/auth.
package authz

import (
	"maps"
	"slices"

	"github.com/bulkhead-dev/bulkhead/internal/access/auth"
	"github.com/bulkhead-dev/bulkhead/internal/base/problem"
	"github.com/bulkhead-dev/bulkhead/internal/model/records"
)

// NoTeam is the team to pass for a permission that is not about one team.
const NoTeam = ""

// Caller is a principal with what the records grant them. With only Principal set, they have no role.
type Caller struct {
	auth.Principal
	roles    map[string]records.Role
	snapshot *records.Snapshot
	// These two are settings.
	approvesImages, teamAdminsApprove bool
}

// New looks up a principal's roles.
func New(who auth.Principal, snapshot *records.Snapshot) Caller {
	return Caller{
		Principal: who, roles: who.Roles(snapshot), snapshot: snapshot,
		approvesImages:    slices.Contains(snapshot.Guardrails().ImageNotary.Approvers, who.Name),
		teamAdminsApprove: snapshot.Settings().TeamAdminsApprove,
	}
}

// Teams returns the sorted teams in which the caller has a role.
func (c Caller) Teams() []string { return slices.Sorted(maps.Keys(c.roles)) }

// Role returns the caller's role in a team, or "".
func (c Caller) Role(team string) records.Role { return c.roles[team] }

// IsImageApprover reports whether the notary's settings name the caller.
func (c Caller) IsImageApprover() bool { return c.approvesImages }

// Can reports whether the caller has a permission in a team.
func (c Caller) Can(p Permission, team string) bool {
	if c.Admin || c.Auditor && table[p].effect == reads {
		return true
	}
	switch h := table[p].holder; h {
	case anyMember:
		return len(c.roles) > 0
	case teamViewer, teamEditor, teamAdmin:
		return c.roles[team].Includes(h.role())
	case imageApprover:
		return c.approvesImages
	case systemAdmin:
	}
	return false
}

func (h holder) role() records.Role {
	return [...]records.Role{teamViewer: records.Viewer, teamEditor: records.Editor, teamAdmin: records.Admin}[h]
}

// Sees is Can for ReadTeam.
func (c Caller) Sees(team string) bool { return c.Can(ReadTeam, team) }

// SeesEverything is Can for SeeEverything. It is true for an auditor, so it never says that the caller may change something.
func (c Caller) SeesEverything() bool { return c.Can(SeeEverything, NoTeam) }

// Need returns nil if the caller has a permission in a team, and otherwise a problem that says who has.
func (c Caller) Need(p Permission, team string) error {
	if c.Can(p, team) {
		return nil
	}
	return c.denial(p, team)
}

func (c Caller) denial(p Permission, team string) *problem.Error {
	r := table[p]
	switch {
	case r.holder == systemAdmin && r.effect == reads:
		return problem.New(problem.CodeAdminRequired, "only a system admin or an auditor can {action}", r.action)
	case r.holder == systemAdmin:
		return problem.New(problem.CodeAdminRequired, "only a system admin can {action}", r.action)
	case r.holder == anyMember:
		return problem.New(problem.CodeNoTeam, "{user} is in no team: ask an admin to add you to one", c.Name)
	case r.holder == imageApprover:
		return problem.New(problem.CodeForbidden, "only a system admin, or one of the notary's approvers, can approve images or withdraw that")
	case p == RedirectService:
		return problem.New(problem.CodeRoleRequired, "approved exceptions use this service, so changing it needs the role {role} in team {team}", r.holder.role(), team)
	case p == ChangeStrictService:
		return problem.New(problem.CodeRoleRequired, "making a service strict, or changing a strict one, needs the role {role} in team {team}", r.holder.role(), team)
	case p == DecideIncomingRequest:
		return problem.New(problem.CodeRoleRequired, "only a system admin or an {role} of team {team} can approve or decline this request", r.holder.role(), team)
	}
	return problem.New(problem.CodeRoleRequired, "this needs the role {role} in team {team:quote}: ask one of its admins", r.holder.role(), team)
}

// NeedFor is Need for a permission that one field of the request calls for.
func (c Caller) NeedFor(field string, p Permission, team string) error {
	if c.Can(p, team) {
		return nil
	}
	return c.denial(p, team).WithField(field)
}

// NeedWriter refuses a read-only token. Every write checks it, beside its permission.
func (c Caller) NeedWriter() error {
	if c.ReadOnly {
		return problem.New(problem.CodeReadOnlyToken, "this token is read-only: use one that may write")
	}
	return nil
}

// MayCreateToken refuses an API token, since the new one would outlive it.
func (c Caller) MayCreateToken() error {
	if c.TokenID != "" {
		return problem.New(problem.CodeForbidden, "an API token cannot create another, which would outlive it: sign in, or use the admin token")
	}
	return nil
}

// TokenOwner returns the caller's name, or "" if they have a permission over everyone's tokens.
func (c Caller) TokenOwner(p Permission) string {
	if c.Can(p, NoTeam) {
		return ""
	}
	return c.Name
}
