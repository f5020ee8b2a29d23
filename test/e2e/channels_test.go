package e2e

import (
	"fmt"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/bulkhead-dev/bulkhead/api"
	"github.com/bulkhead-dev/bulkhead/internal/infra/postgres"
	"github.com/bulkhead-dev/bulkhead/internal/model/records"
	"github.com/bulkhead-dev/bulkhead/test/harness"
)

// acceptingReceiver returns the URL of a server that takes whatever it is sent.
func acceptingReceiver(t *testing.T) string {
	server := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) {}))
	t.Cleanup(server.Close)
	return server.URL
}

func TestAChannelsSecretsAreStoredAndShownNowhereElse(t *testing.T) {
	b := start(t)
	b.Post("/teams", `{"name": "$shop"}`).Want(201)
	const channels, hook = "/notifications/channels", "/notifications/channels/hook"
	origin := acceptingReceiver(t)
	url := strings.Replace(origin, "://", "://ann:t0ken@", 1) + "/t0ken?key=t0ken"
	var shown []string
	keep := func(r harness.Reply) harness.Reply {
		shown = append(shown, r.Body)
		return r
	}
	digest := func(r harness.Reply) string { return harness.As[api.Channel](keep(r.Want(200))).DryRun.Digest }

	body := `{"name": "hook", "kind": "webhook", "team": "$shop", "url": "` + url + `"}`
	created := harness.As[api.Channel](b.Post(channels+"?expect="+digest(b.Post(channels+"?dry_run=true", body)), body).Want(201))
	require.Regexp(t, `^whsec_[A-Za-z0-9+/]{43}=$`, created.Secret)
	require.Contains(t, created.Warnings[0], "plain http")
	read := harness.As[api.Channel](b.Get(hook).Want(200))
	require.Equal(t, []string{url, origin, ""}, []string{read.URL, read.Origin, read.Secret})
	keep(b.Post(channels, body)).Refused(409)
	keep(b.Post(channels, `{"name": "chat", "kind": "slack", "url": "`+url+`"}`).Want(201))
	keep(b.Get(channels + "/chat").Want(200))
	keep(b.Patch(channels+"/chat", `{"rotate_secret": true}`)).Refused(422, "Slack")
	keep(b.Patch(hook, `{"url": "hooks.example/t0ken"}`)).Refused(422, "https://")
	keep(b.Patch(hook, `{"team": ""}`)).Refused(422, "no team")

	moved := `{"url": "` + url + `2"}`
	reviewed := "?expect=" + digest(b.Patch(hook+"?dry_run=true", moved))
	keep(b.Patch(hook+reviewed, `{"url": "`+url+`3"}`)).Refused(412)
	require.Empty(t, harness.As[api.Channel](b.Patch(hook+reviewed, moved).Want(200)).Secret)
	require.Equal(t, "Changed notification channel hook (a new URL at "+origin+")", newestEntry(b.Client).Summary)
	b.With("If-Match", fmt.Sprintf(`"%d"`, created.Revision)).Delete(hook).Refused(412)

	rotate := `{"rotate_secret": true}`
	rotated := harness.As[api.Channel](b.Patch(hook+"?expect="+digest(b.Patch(hook+"?dry_run=true", rotate)), rotate).Want(200))
	require.NotEqual(t, created.Secret, rotated.Secret)
	require.Equal(t, created.Revision+3, rotated.Revision)
	require.Equal(t, "Changed notification channel hook (a new secret)", newestEntry(b.Client).Summary)
	require.Equal(t, url+"2 "+rotated.Secret, b.Query(`SELECT url || ' ' || secret FROM channels WHERE name = 'hook'`))

	keep(b.WithToken(token(b, `"name": "r", "read_only": true`).Secret).Get(channels).Want(200))
	require.Empty(t, harness.As[api.AuditList](user(b, "ann", "$shop", "admin").Get("/audit?kind=channel").Want(200)).Items)
	for _, export := range []string{exportFile(b), exportToCommit(b)} {
		require.Contains(t, export, "name: chat")
		shown = append(shown, export)
	}
	require.Empty(t, applied(keep(b.Post("/config/apply", exportFile(b)))).Changes)

	require.Contains(t, keep(b.Delete("/teams/$shop?dry_run=true").Want(200)).Body, "channel hook is deleted with it")
	b.Delete("/teams/$shop").Want(200)
	b.Get(hook).Refused(404)
	keep(b.Post(revertPath(newestEntry(b.Client).Revision), "").Want(200))
	require.True(t, harness.As[api.Channel](b.Get(hook).Want(200)).NeedsURL)

	keep(b.Get("/audit").Want(200))
	for _, text := range append(shown, b.Output(), b.Query(`SELECT string_agg(a::text, ' ') FROM audit_log a`)) {
		require.NotContains(t, text, "t0ken")
		require.NotContains(t, text, "whsec_")
	}
}

func TestChannelsFromTheCommandLineAndFromABackup(t *testing.T) {
	b, url := start(t), acceptingReceiver(t)+"/t0ken"
	c := consoleOf(b)
	c.ok("teams create $shop")
	c.fails("channels create hook", "--address")
	require.Empty(t, c.ok("channels create hook --dry-run --address "+url, "(dry run)").out)
	require.Regexp(t, `^whsec_\S+\n$`, c.piping(url+"\n").ok("channels create hook --address-file - --team $shop --events sync.held", "only this once").out)
	require.NotContains(t, c.ok("channels", "hook", "$shop", "sync.held").out, "t0ken")
	backup := exportFile(b)

	c.ok("channels update hook --all-teams --events all", "no longer limited")
	require.Regexp(t, `Team: +\(all\)\nEvents: +\(all\)`, c.ok("channels get hook", url).out)
	c.ok("channels delete hook")
	c.fails("channels get hook", "no channel")

	c.piping(backup).ok("apply -f - --yes", "sends nothing until it has a URL")
	require.Equal(t, backup, exportFile(b))
	c.ok("channels", "needs a URL")
	c.save("url.txt", url)
	require.Regexp(t, `^whsec_`, c.ok("channels update hook --address-file url.txt").out)
}

// The admission webhook runs teams' modules, and its role in the database may lack the table.
func TestTheAdmissionWebhooksStoreNeverReadsTheChannels(t *testing.T) {
	b := start(t)
	create := func(name string) {
		b.Post("/notifications/channels", `{"name": "`+name+`", "kind": "slack", "url": "`+acceptingReceiver(t)+`"}`).Want(201)
	}
	create("before")
	store, err := postgres.OpenWithoutChannels(t.Context(), b.DatabaseURL, slog.New(slog.DiscardHandler))
	require.NoError(t, err)
	defer store.Close()
	create("after")
	snapshot, err := store.Records(t.Context())
	require.NoError(t, err)
	require.Equal(t, newestEntry(b.Client).Revision, snapshot.Revision)
	require.Zero(t, snapshot.Count(records.KindChannel))
}
