// Package auth finds out who is calling: by token, by session, or through an OpenID
// Connect provider. It does not know what a caller may do, or how credentials are stored.
package auth

import (
	"fmt"

	"github.com/bulkhead-dev/bulkhead/internal/model/records"
)

// AdminName is the user that the admin token belongs to. No user's name can start with "system:".
const AdminName = "system:admin"

// Principal is an authenticated caller.
type Principal struct {
	Name   string
	Groups []string
	// Admin is true for a system admin.
	Admin bool
	// Auditor is true for someone who reads everything, and is no system admin.
	Auditor  bool
	ReadOnly bool
	// TokenID and TokenName are set when the caller came with an API token.
	TokenID, TokenName string
	// GroupsProblem says why Groups is empty although the caller may be in some, and the remedy.
	GroupsProblem string
}

// GroupsWarning puts GroupsProblem in a sentence for the caller.
func (p Principal) GroupsWarning() string {
	return "roles that you have through groups are missing, because " + p.GroupsProblem
}

// Actor names the caller in the audit log.
func (p Principal) Actor() string {
	if p.TokenID == "" {
		return p.Name
	}
	return fmt.Sprintf("%s (token %s)", p.Name, p.TokenName)
}

// Roles returns the caller's strongest role in each of their teams. It is looked up
// for each request, so a token never outlasts its owner's membership.
func (p Principal) Roles(s *records.Snapshot) map[string]records.Role {
	roles := map[string]records.Role{}
	add := func(kind records.MemberKind, name string) {
		for m := range s.Memberships(kind, name) {
			if !roles[m.Team].Includes(m.Role) {
				roles[m.Team] = m.Role
			}
		}
	}
	add(records.User, p.Name)
	for _, group := range p.Groups {
		add(records.Group, group)
	}
	return roles
}
