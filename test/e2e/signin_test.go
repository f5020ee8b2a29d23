package e2e

import (
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/oauth2-proxy/mockoidc"
	"github.com/stretchr/testify/require"

	"github.com/bulkhead-dev/bulkhead/api"
	"github.com/bulkhead-dev/bulkhead/test/harness"
)

func cookie(reply harness.Reply, name string) *http.Cookie {
	for _, c := range (&http.Response{Header: reply.Header}).Cookies() {
		if c.Name == name {
			return c
		}
	}
	return nil
}

func withCookie(b *harness.Replica, c *http.Cookie) harness.Client {
	return b.WithToken("").With("Cookie", c.Name+"="+c.Value)
}

func session(b *harness.Replica, token string) harness.Client {
	b.T.Helper()
	return withCookie(b, cookie(b.WithToken("").Do("POST", "/session", `{"token": "`+token+`"}`).Want(200), "bulkhead_session"))
}

func TestTheAdminTokenIsShownOnceStoredHashedAndReplaceable(t *testing.T) {
	t.Parallel()
	in := lab.EmptyInstall(t)
	unset := harness.Options{Env: []string{"BULKHEAD_ADMIN_TOKEN="}}
	b := in.Start(unset)
	first := regexp.MustCompile(`bh_\w+`).FindString(b.Output())
	b.WithToken(first).Get("/teams").Want(200)
	b.Get("/teams").Refused(401, "admin-token reset")
	require.Equal(t, "true", b.Query("SELECT admin_token_hash = sha256('"+first+"') FROM install"))
	b.Stop()

	b = in.Start(unset)
	require.NotContains(t, b.Output(), "bh_")
	browser := session(b, first)
	output, code := in.Run("admin-token", "reset")
	require.Zero(t, code, output)
	b.WithToken(regexp.MustCompile(`bh_\w+`).FindString(output)).Get("/teams").Want(200)
	b.WithToken(first).Get("/teams").Refused(401)
	browser.Get("/teams").Refused(401, "sign in again")
	b.Stop()

	file := filepath.Join(t.TempDir(), "token")
	require.NoError(t, os.WriteFile(file, []byte("\uFEFF"+harness.AdminToken+"\r\n"), 0o600))
	in.Start(harness.Options{Env: []string{"BULKHEAD_ADMIN_TOKEN=", "BULKHEAD_ADMIN_TOKEN_FILE=" + file}}).Get("/teams").Want(200)
}

func TestAPITokensAreHashedExpiringRevocableAndNoStrongerThanTheirOwner(t *testing.T) {
	b := scene(t)
	m := member(b, "$shop", "user", "editor", "editor")
	made := token(b, `"name": "ci", "owner": "editor"`)
	require.WithinDuration(t, time.Now().Add(90*24*time.Hour), made.ExpiresAt, time.Hour)
	require.NotContains(t, b.Query("SELECT (SELECT string_agg(t::text, '') FROM api_tokens t) || string_agg(a::text, '') FROM audit_log a"), made.Secret)
	require.NotContains(t, b.Get("/tokens").Body, made.Secret)
	b.Post("/tokens", `{"name": "ci", "owner": "editor"}`).Refused(409, "already has")
	b.Post("/tokens", `{"name": "long", "expires_at": "2999-01-01T00:00:00Z"}`).Refused(422, "366 days")

	ci := b.WithToken(made.Secret)
	browser := session(b, made.Secret)
	ci.Patch("/teams/$shop/services/checkout", `{}`).Want(200)
	require.Equal(t, "editor (token ci)", harness.As[api.AuditList](b.Get("/audit")).Items[0].Actor)
	browser.Post("/tokens", `{"name": "child"}`).Refused(403, "outlive")
	b.Delete("/teams/$shop/members/" + m.ID).Want(204)
	ci.Get("/teams/$shop").Refused(403)

	b.Delete("/tokens/" + made.ID).Want(204)
	ci.Get("/me").Refused(401)
	browser.Get("/me").Refused(401)

	made = token(b, `"name": "dashboard", "read_only": true`)
	browser = session(b, made.Secret)
	browser.Get("/teams/$shop").Want(200)
	browser.Delete("/teams/$shop").Refused(403, "read-only")
	b.Exec(b.DatabaseURL, "UPDATE api_tokens SET expires_at = now()")
	b.WithToken(made.Secret).Get("/me").Refused(401, "expired")
	browser.Get("/me").Refused(401)
}

func TestSessionsAreHTTPOnlyEndAndRefuseOtherSites(t *testing.T) {
	b := start(t, "--public-url", "https://bulkhead.example.com")
	c := cookie(b.Do("POST", "/session", `{"token": "`+harness.AdminToken+`"}`).Want(200), "bulkhead_session")
	require.True(t, c.HttpOnly && c.Secure && c.SameSite == http.SameSiteLaxMode, c.String())
	browser := withCookie(b, c)

	const team = `{"name": "$shop", "namespaces": []}`
	browser.With("Sec-Fetch-Site", "cross-site").Post("/teams", team).Refused(403, "another site")
	browser.With("Sec-Fetch-Site", "same-site").Post("/teams", team).Refused(403)
	browser.With("Origin", "https://elsewhere.example.com").Post("/teams", team).Refused(403)
	browser.With("Origin", "https://bulkhead.example.com").Post("/teams", team).Want(201)

	other := session(b, harness.AdminToken)
	browser.Do("DELETE", "/session", "").Want(204)
	browser.Get("/me").Refused(401)
	require.Nil(t, harness.As[api.SignIn](browser.Get("/session").Want(200)).Me)
	other.Get("/me").Want(200)
	b.Exec(b.DatabaseURL, "UPDATE sessions SET expires_at = now()")
	other.Get("/me").Refused(401)
}

func TestFailedSignInsAreLimitedForEachAddress(t *testing.T) {
	b := start(t, "--trusted-proxies", "127.0.0.1")
	unused := token(b, `"name": "unused"`).Secret
	from := func(address string) harness.Client { return b.With("X-Forwarded-For", "198.51.100.1, "+address) }
	limited := func(try func() harness.Reply) bool {
		for range 200 {
			if reply := try(); reply.Status != 401 {
				return reply.Status == 429 && reply.Header.Get("Retry-After") != ""
			}
		}
		return false
	}
	require.True(t, limited(func() harness.Reply { return from("192.0.2.1").Do("POST", "/session", `{"token": "guess"}`) }))
	require.True(t, limited(func() harness.Reply { return from("192.0.2.2").WithToken("guess").Get("/teams") }))
	from("192.0.2.2").Get("/teams").Want(200)
	from("192.0.2.3").WithToken(unused).Get("/teams").Want(200)
}

type sso struct {
	*harness.Replica
	provider *mockoidc.MockOIDC
}

// signIn plays the browser. tamper may change the query that comes back from the provider.
func (s sso) signIn(u *mockoidc.MockUser, returnTo string, tamper func(url.Values)) (location string, c *http.Cookie) {
	s.T.Helper()
	s.provider.QueueUser(u)
	begun := s.WithToken("").Raw("GET", "/auth/login?return_to="+url.QueryEscape(returnTo), "").Want(303)
	require.Contains(s.T, begun.Header.Get("Location"), "code_challenge_method=S256")
	back, err := url.Parse(s.Install.Client("", "").Raw("GET", begun.Header.Get("Location"), "").Want(302).Header.Get("Location"))
	require.NoError(s.T, err)
	require.Equal(s.T, "http://bulkhead.example.com/auth/callback", strings.Split(back.String(), "?")[0])
	query := back.Query()
	if tamper != nil {
		tamper(query)
	}
	done := withCookie(s.Replica, cookie(begun, "bulkhead_sign_in")).Raw("GET", back.Path+"?"+query.Encode(), "").Want(303)
	return done.Header.Get("Location"), cookie(done, "bulkhead_session")
}

func TestSingleSignOnGivesRolesByGroup(t *testing.T) {
	t.Parallel()
	provider, err := mockoidc.Run()
	require.NoError(t, err)
	defer func() { _ = provider.Shutdown() }()
	s := sso{provider: provider, Replica: populate(lab.Install(t).Start(harness.Options{
		Env: []string{"BULKHEAD_OIDC_CLIENT_SECRET=" + provider.ClientSecret},
		Args: []string{
			"--oidc-issuer", provider.Issuer(), "--oidc-client-id", provider.ClientID,
			"--oidc-admin-group", "cn=platform,ou=groups", "--oidc-auditor-group", "audit", "--public-url", "http://bulkhead.example.com/",
		},
	}))}
	member(s.Replica, "$shop", "group", "shop", "editor")
	member(s.Replica, "$pay", "group", "shop leads", "admin")
	person := func(email string, groups ...string) *mockoidc.MockUser {
		return &mockoidc.MockUser{Subject: email, Email: email, EmailVerified: true, Groups: groups}
	}

	location, c := s.signIn(person("lead@example.com", "shop", "cn=platform,ou=groups"), "/teams?q=a", nil)
	require.Equal(t, "/teams?q=a", location)
	browser := withCookie(s.Replica, c)
	me := harness.As[api.Me](browser.Get("/me").Want(200))
	require.True(t, me.Admin)
	require.Equal(t, []api.Membership{{Team: s.N("$shop"), Role: api.RoleEditor}}, me.Teams)
	own := s.WithToken(harness.As[api.Token](browser.Post("/tokens", `{"name": "laptop"}`).Want(201)).Secret)
	own.Get("/namespaces").Want(200)
	s.Exec(s.DatabaseURL, "UPDATE users SET signed_in_at = now() - interval '31 days'")
	own.Get("/teams/$shop").Refused(403)

	location, _ = s.signIn(person("lead@example.com", "shop"), "//elsewhere.example.com", nil)
	require.Equal(t, "/", location)
	own.Get("/namespaces").Refused(403)
	own.Get("/teams/$shop").Want(200)
	browser.Post("/tokens", `{"name": "theirs", "owner": "other@example.com"}`).Refused(403)

	_, c = s.signIn(person("kim@example.com", "audit"), "/", nil)
	kim := withCookie(s.Replica, c)
	kim.Post("/tokens", `{"name": "lasting", "auditor": true}`).Refused(403, "system admin")
	kims := s.WithToken(harness.As[api.Token](kim.Post("/tokens", `{"name": "laptop"}`).Want(201)).Secret)
	kims.Get("/namespaces").Want(200)
	made := auditor(s.Replica, "kim@example.com")
	s.signIn(person("kim@example.com"), "/", nil)
	kims.Get("/namespaces").Refused(403)
	s.signIn(person("kim@example.com", "audit", "cn=platform,ou=groups"), "/", nil)
	require.True(t, harness.As[api.Me](kims.Get("/me")).Admin)
	require.False(t, harness.As[api.Me](made.Get("/me")).Admin, "an auditor's token is never a system admin")

	for want, c := range map[string]struct {
		user   *mockoidc.MockUser
		tamper func(url.Values)
	}{
		"expired":  {person("a@example.com"), func(q url.Values) { q.Set("state", "another") }},
		"provider": {person("a@example.com"), func(q url.Values) { q.Set("code", "another") }},
		"denied":   {person("a@example.com"), func(q url.Values) { q.Set("error", "access_denied") }},
		"identity": {person("system:admin"), nil},
	} {
		location, cookie := s.signIn(c.user, "/", c.tamper)
		require.Equal(t, "/login?error="+want, location)
		require.Nil(t, cookie)
	}
}

func TestALoginCodeWorksOnceAndOnlyWithItsVerifier(t *testing.T) {
	b := start(t)
	redeem := func(proof string) harness.Reply { return b.WithToken("").Do("POST", "/login/token", proof) }
	proof := loginProof(b.Client)
	redeem(strings.Replace(proof, aVerifier, aChallenge, 1)).Refused(422, "another login")
	made := harness.As[api.Token](redeem(proof).Want(201))
	require.WithinDuration(t, time.Now().Add(30*24*time.Hour), made.ExpiresAt, time.Hour)
	b.WithToken(made.Secret).Get("/teams").Want(200)
	redeem(proof).Refused(422)

	proof = loginProof(b.Client)
	b.Exec(b.DatabaseURL, "UPDATE login_codes SET expires_at = now()")
	redeem(proof).Refused(422)
	b.Do("POST", "/login/codes", `{"challenge": "short"}`).Refused(422, "challenge")
	session(b, harness.AdminToken).With("Sec-Fetch-Site", "cross-site").Do("POST", "/login/codes", `{"challenge": "`+aChallenge+`"}`).Refused(403, "another site")
}

func TestAtATerminalALoginOffersTheBrowserAndStillTakesAToken(t *testing.T) {
	b := withDiscovery(t)
	c := console{Install: b.Install, home: t.TempDir()}.with("SSH_CONNECTION=192.0.2.1 50000 192.0.2.2 22")
	shown := c.atTerminal(0, "login "+b.URL, "or a token", typing(b.Token+"\n"))
	require.Contains(t, shown, b.URL+"/cli-login?challenge=")
	c.ok("logout")
	c.piping(b.Token).ok("login "+b.URL, "Logged in")
	c.with("BULKHEAD_TOKEN="+b.Token).atTerminal(0, "login "+b.URL, "Token for", typing("\n"))
}
