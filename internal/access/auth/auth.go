package auth

import (
	"context"
	"crypto/rand"
	"crypto/sha256"
	"crypto/subtle"
	"net/netip"
	"slices"
	"strings"
	"time"

	"github.com/bulkhead-dev/bulkhead/internal/base/problem"
	"github.com/bulkhead-dev/bulkhead/internal/model/signin"
)

// SessionLifetime is how long a browser stays signed in.
const SessionLifetime = 12 * time.Hour

// DefaultGroupsLifetime is how long groups count while the provider cannot be asked about them.
const DefaultGroupsLifetime = 30 * 24 * time.Hour

// NewSecret returns a token with 130 random bits, and a prefix that scanners can look for.
func NewSecret() string { return "bh_" + strings.ToLower(rand.Text()) }

// Hash is what is stored of a token or session. Secrets are random, so a fast hash will do.
func Hash(secret string) []byte {
	sum := sha256.Sum256([]byte(secret))
	return sum[:]
}

// Store keeps tokens, sessions and users. It sees only the hashes of secrets.
type Store interface {
	// AdminTokenHash returns nil if there is no admin token.
	AdminTokenHash(ctx context.Context) ([]byte, error)
	// TokenCredential and SessionCredential return nil for a hash that is unknown or has expired.
	TokenCredential(ctx context.Context, hash []byte) (*signin.Credential, error)
	SessionCredential(ctx context.Context, hash []byte) (*signin.Credential, error)
	CreateSession(ctx context.Context, session signin.Session) error
	DeleteSession(ctx context.Context, hash []byte) error
	PutUser(ctx context.Context, user signin.User) error
}

// Authenticator checks tokens and sessions against the database. It never calls the identity provider.
type Authenticator struct {
	// GroupsLifetime is how long groups count after the provider last stated them.
	GroupsLifetime time.Duration
	// AuditorGroups are the groups whose members are auditors.
	AuditorGroups []string

	store       Store
	adminGroups []string
	limiter     *limiter
}

// New returns an Authenticator for which members of adminGroups are system admins.
func New(s Store, adminGroups []string) *Authenticator {
	return &Authenticator{GroupsLifetime: DefaultGroupsLifetime, store: s, adminGroups: adminGroups, limiter: newLimiter()}
}

func (a *Authenticator) principal(c *signin.Credential) (Principal, error) {
	if c.Suspended {
		return Principal{}, problem.New(problem.CodeTokenSuspended,
			"the token is suspended, since the identity provider no longer confirms {user}: it works again once they sign in on the page", c.User)
	}
	p := Principal{Name: c.User, Groups: c.Groups, GroupsProblem: c.GroupsProblem, ReadOnly: c.ReadOnly, TokenID: c.TokenID, TokenName: c.TokenName}
	if len(p.Groups) > 0 && time.Since(c.ConfirmedAt) > a.GroupsLifetime {
		p.Groups = nil
		p.GroupsProblem = "the identity provider has not confirmed them since " + c.ConfirmedAt.Format("2006-01-02 15:04 MST") + ": sign in again on the page"
	}
	inAny := func(groups []string) bool {
		return slices.ContainsFunc(p.Groups, func(g string) bool { return slices.Contains(groups, g) })
	}
	// An auditor's token stays one, whatever groups its owner joins.
	p.Admin = !c.Auditor && (p.Name == AdminName || inAny(a.adminGroups))
	p.Auditor = !p.Admin && (c.Auditor || inAny(a.AuditorGroups))
	return p, nil
}

// ByToken returns the caller that the admin token or an API token belongs to.
func (a *Authenticator) ByToken(ctx context.Context, secret string, from netip.Addr) (Principal, error) {
	hash := Hash(strings.TrimSpace(secret))
	if err := a.limiter.check(from, hash); err != nil {
		return Principal{}, err
	}
	admin, err := a.store.AdminTokenHash(ctx)
	if err != nil {
		return Principal{}, err
	}
	credential := &signin.Credential{User: AdminName}
	if subtle.ConstantTimeCompare(hash, admin) != 1 {
		credential, err = a.store.TokenCredential(ctx, hash)
		if err != nil {
			return Principal{}, err
		}
	}
	if credential == nil {
		a.limiter.failed(from, hash)
		return Principal{}, problem.New(problem.CodeUnauthenticated,
			"the token is unknown, expired or revoked. A lost admin token is replaced with `bulkhead admin-token reset`")
	}
	a.limiter.succeeded(hash)
	return a.principal(credential)
}

// BySession returns the caller that a session cookie belongs to.
func (a *Authenticator) BySession(ctx context.Context, secret string) (Principal, error) {
	credential, err := a.store.SessionCredential(ctx, Hash(secret))
	if err != nil {
		return Principal{}, err
	}
	if credential == nil {
		return Principal{}, problem.New(problem.CodeUnauthenticated, "the session has ended: sign in again")
	}
	return a.principal(credential)
}

// SignInWithToken starts a session that can do what the token can, for as long as the token lasts.
func (a *Authenticator) SignInWithToken(ctx context.Context, token string, from netip.Addr) (who Principal, secret string, err error) {
	who, err = a.ByToken(ctx, token, from)
	if err != nil {
		return who, "", err
	}
	session := signin.Session{User: who.Name, TokenID: who.TokenID}
	if who.TokenID == "" {
		session.AdminTokenHash = Hash(strings.TrimSpace(token))
	}
	secret, err = a.startSession(ctx, session)
	return who, secret, err
}

// SignInAs starts a session for a user whom the identity provider has authenticated.
func (a *Authenticator) SignInAs(ctx context.Context, user signin.User) (secret string, err error) {
	if err := a.store.PutUser(ctx, user); err != nil {
		return "", err
	}
	return a.startSession(ctx, signin.Session{User: user.Name})
}

func (a *Authenticator) startSession(ctx context.Context, session signin.Session) (string, error) {
	secret := rand.Text()
	session.Hash = Hash(secret)
	session.ExpiresAt = time.Now().Add(SessionLifetime)
	return secret, a.store.CreateSession(ctx, session)
}

// SignOut ends a session.
func (a *Authenticator) SignOut(ctx context.Context, secret string) error {
	return a.store.DeleteSession(ctx, Hash(secret))
}

// Limited runs a sign-in that uses no token, such as OIDC, under the same limit on failures.
func (a *Authenticator) Limited(from netip.Addr, signIn func() error) error {
	if err := a.limiter.check(from, nil); err != nil {
		return err
	}
	err := signIn()
	if err != nil && problem.KindOf(err) != problem.Unavailable {
		a.limiter.failed(from, nil)
	}
	return err
}
