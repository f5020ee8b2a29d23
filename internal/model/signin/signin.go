// Package signin holds the credentials and sessions that authentication checks and the
// database stores. It knows nothing of HTTP, SQL or what a caller may do.
package signin

import "time"

// Credential is the user that a token or session belongs to.
type Credential struct {
	User string
	// Groups are what the provider said at ConfirmedAt, which is zero without single sign-on.
	Groups      []string
	ConfirmedAt time.Time
	// GroupsProblem says why the provider's list of groups is missing, if it is.
	GroupsProblem string
	// Suspended is true for a token that does not work until its owner signs in again.
	Suspended bool
	// TokenID and TokenName are set for an API token, and for a session that was started with one.
	TokenID, TokenName string
	ReadOnly           bool
	// Auditor is true for a token that a system admin made for an auditor.
	Auditor bool
}

// Session is a browser session to be stored.
type Session struct {
	Hash      []byte
	User      string
	ExpiresAt time.Time
	// TokenID or AdminTokenHash names the token that started the session, if one did.
	// The session ends when that token does.
	TokenID        string
	AdminTokenHash []byte
}

// User is what is kept of a single sign-on.
type User struct {
	Name, Issuer  string
	Groups        []string
	GroupsProblem string
	// GroupsScope says that the sign-in asked for the scope "groups".
	GroupsScope bool
	Recheck     NextRecheck
}

// NextRecheck says how and when the provider is asked about a user again.
type NextRecheck struct {
	// Grant is the provider's tokens, encrypted. Without it, the provider is not asked.
	Grant []byte
	After time.Duration
	// Problem says why the provider cannot be asked, or gave no answer.
	Problem string
}

// Due is a user whom one replica has claimed for a recheck.
type Due struct {
	Name  string
	Grant []byte
	// Active is false for a user with no session and no token.
	Active bool
}

// Rechecked is the result of a recheck in which the provider did not refuse the user.
type Rechecked struct {
	// Confirmed is false if the answer is unknown. The stored groups then stay as they are.
	Confirmed     bool
	Groups        []string
	GroupsProblem string
	Next          NextRecheck
}
