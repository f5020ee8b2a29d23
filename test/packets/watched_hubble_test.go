package packets

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/bulkhead-dev/bulkhead/api"
	"github.com/bulkhead-dev/bulkhead/test/packets/lab"
)

// Once traffic has been watched, every preview says so. This file's name puts it after the tests that compare a preview's text.

func hubbleFlags(h lab.Hubble) []string {
	return []string{"--hubble-address", h.Address, "--hubble-server-name", h.ServerName, "--hubble-ca-file", h.CAFile}
}

// followHubble gives Bulkhead a feed until the test ends.
func (s *scene) followHubble(h lab.Hubble) {
	s.Helper()
	s.must(bulkhead.Restart(s.ctx, append(hubbleFlags(h), "--hubble-cert-file", h.CertFile, "--hubble-key-file", h.KeyFile)...))
	s.Cleanup(func() { s.must(bulkhead.Restart(s.ctx)) })
}

// startRelay is called once, since the relay has a fixed port.
var startRelay = sync.OnceValues(func() (lab.Hubble, error) { return cluster.StartRelay(context.Background()) })

func (s *scene) relay() lab.Hubble {
	s.Helper()
	relay, err := startRelay()
	s.must(err)
	return relay
}

// awaitLogged waits for a text in Bulkhead's log.
func (s *scene) awaitLogged(text string) {
	s.Helper()
	s.must(lab.Await(s.ctx, func() error {
		if !bulkhead.Logged(text) {
			return fmt.Errorf("the log lacks %q", text)
		}
		return nil
	}))
}

// awaitListed waits until a team's connections have a row, written as "verdict source > target port/protocol".
func (s *scene) awaitListed(as *api.ClientWithResponses, team string, wanted ...string) (rows []string) {
	s.Helper()
	end := func(e api.End) string {
		return cmp.Or(e.Address, strings.Trim(e.Namespace+"/"+e.Name, "/"), string(e.Kind))
	}
	s.must(lab.Await(s.ctx, func() error {
		r, err := as.ListConnectionsWithResponse(s.ctx, &api.ListConnectionsParams{Team: &team})
		if err := succeeded(r, err); err != nil {
			return err
		}
		rows = nil
		for _, c := range r.JSON200.Items {
			rows = append(rows, fmt.Sprintf("%s %s > %s %d/%s", c.Verdict, end(c.Source), end(c.Target), c.Port, c.Protocol))
		}
		for _, row := range wanted {
			if !slices.Contains(rows, row) {
				return fmt.Errorf("%q is not listed in %q", row, rows)
			}
		}
		return nil
	}))
	return rows
}

// awaitAbsent waits until a node, and no other, was absent at some time after since.
func (s *scene) awaitAbsent(node *lab.Node, since time.Time) {
	s.Helper()
	s.must(lab.Await(s.ctx, func() error {
		r, err := bulkhead.API.GetFlowsWithResponse(s.ctx)
		if err := succeeded(r, err); err != nil {
			return err
		}
		var absent []string
		for _, gap := range cmp.Or(r.JSON200.Watched, &api.Watched{}).Gaps {
			if gap.Cause == "unreadable" {
				s.Fatalf("Hubble sent a flow that Bulkhead cannot read: %s", r.Body)
			}
			if gap.Cause == "node-absent" && gap.To.After(since) {
				absent = append(absent, gap.Node)
			}
		}
		if !slices.Equal(slices.Compact(absent), []string{node.Name}) {
			return fmt.Errorf("only %s should be absent: %s", node.Name, r.Body)
		}
		return nil
	}))
}

// awaitWatched waits until every node is watched. The relay does not announce one that joins later, so each is given a flow.
func (s *scene) awaitWatched() {
	s.Helper()
	started := time.Now()
	s.must(lab.Await(s.ctx, func() error {
		if err := reaches(controlPods[s.node1].Host, controlPods[s.node2], 80).probe(corev1.ProtocolTCP); err != nil {
			return err
		}
		r, err := bulkhead.API.GetFlowsWithResponse(s.ctx)
		if err := succeeded(r, err); err != nil {
			return err
		}
		w := cmp.Or(r.JSON200.Watched, &api.Watched{})
		if !w.Live || w.Until.Before(started) || slices.ContainsFunc(w.Gaps, func(g api.WatchGap) bool { return !g.To.Before(w.Until) }) {
			return fmt.Errorf("not every node is watched: %s", r.Body)
		}
		return nil
	}))
}

func TestHubbleOfOneAgentWantsACertificateAndCoversOnlyItsNode(t *testing.T) {
	s := newScene(t)
	s.must(bulkhead.Restart(s.ctx, hubbleFlags(s.node1.Hubble())...))
	s.awaitLogged("the feed of live traffic is down")

	shop := s.team("shop")
	web, db := s.pod(shop, "web", s.node1), s.pod(shop, "db", s.node1)
	started := time.Now()
	s.followHubble(s.node1.Hubble())
	s.expect(reaches(web.Host, db, 8080), blocked(cluster.Outside[0], db, 9090))
	var wanted []string
	for _, protocol := range protocols {
		wanted = append(wanted, fmt.Sprintf("allowed %s/web > %[1]s/db 8080/%s", shop, protocol),
			fmt.Sprintf("refused %s > %s/db 9090/%s", cluster.Outside[0].Address, shop, protocol))
	}
	for _, row := range s.awaitListed(bulkhead.API, shop, wanted...) {
		if strings.Contains(row, "/db > ") {
			t.Errorf("an answer is listed as a call: %s", row)
		}
	}
	s.awaitAbsent(s.node2, started)
}

// editor returns the token of a new editor of a team, and a client with it.
func (s *scene) editor(team, name string) (string, *api.ClientWithResponses) {
	s.Helper()
	s.applied(bulkhead.API.CreateMemberWithResponse(s.ctx, team, &api.CreateMemberParams{}, api.NewMember{Kind: api.MemberKindUser, Name: name, Role: api.RoleEditor}))
	r, err := bulkhead.API.CreateTokenWithResponse(s.ctx, &api.CreateTokenParams{}, api.NewToken{Name: s.unique("lab"), Owner: name})
	s.must(succeeded(r, err))
	client, err := api.Connect(bulkhead.URL(), r.JSON201.Secret)
	s.must(err)
	return r.JSON201.Secret, client
}

// webhook makes a channel for all teams, and returns a function that waits for a message with some texts.
func (s *scene) webhook(name string) (await func(texts ...string)) {
	s.Helper()
	var mu sync.Mutex
	var bodies []string
	receiver := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		mu.Lock()
		defer mu.Unlock()
		bodies = append(bodies, string(body))
	}))
	s.Cleanup(receiver.Close)
	channel := api.NewChannel{Name: name, Kind: api.ChannelKindWebhook, URL: receiver.URL}
	s.applied(bulkhead.API.CreateChannelWithResponse(s.ctx, &api.CreateChannelParams{}, channel))
	s.Cleanup(func() { s.applied(bulkhead.API.DeleteChannelWithResponse(s.ctx, name, &api.DeleteChannelParams{})) })
	return func(texts ...string) {
		s.Helper()
		s.must(lab.Await(s.ctx, func() error {
			mu.Lock()
			defer mu.Unlock()
			for _, body := range bodies {
				if !slices.ContainsFunc(texts, func(text string) bool { return !strings.Contains(body, text) }) {
					return nil
				}
			}
			return fmt.Errorf("no message has %q: %q", texts, bodies)
		}))
	}
}

// requestInThePage finds a refused call in Chromium, and asks for it.
func (s *scene) requestInThePage(token, source, target string) {
	s.Helper()
	cmd := exec.CommandContext(s.ctx, "node_modules/.bin/playwright", "test", "--config", "tests/lab")
	cmd.Dir = "../../web"
	cmd.Env = append(os.Environ(), "BULKHEAD_URL="+bulkhead.URL(), "BULKHEAD_TOKEN="+token, "REFUSED_SOURCE="+source, "REFUSED_TARGET="+target)
	if output, err := cmd.CombinedOutput(); err != nil {
		s.Fatalf("the page: %v\n%s", err, output)
	}
}

func TestHubbleShowsARefusedCallThatIsRequestedApprovedAndUsed(t *testing.T) {
	s := newScene(t)
	s.onlyTCP()
	s.followHubble(s.relay())
	shop, payments := s.team("shop"), s.team("payments")
	checkout, ledger := s.pod(shop, "checkout", s.node1), s.pod(payments, "ledger", s.node2)
	address := s.service(ledger, forward(80, "8080")...).at(80)
	s.applied(bulkhead.API.CreateServiceWithResponse(s.ctx, payments, &api.CreateServiceParams{Wait: new(true)}, api.NewService{Name: "ledger"}))
	token, requester := s.editor(shop, "sam@example.com")
	// By default only a system admin approves.
	approver, awaitMessage := bulkhead.API, s.webhook("approvers")
	s.awaitWatched()

	s.expect(blocked(checkout.Host, ledger, 8080).via(address))
	call := fmt.Sprintf("%s/checkout > %s/ledger 8080/%s", shop, payments, corev1.ProtocolTCP)
	s.awaitListed(requester, shop, "refused "+call)
	s.requestInThePage(token, shop+"/checkout", payments+"/ledger")

	waiting, err := approver.ListExceptionsWithResponse(s.ctx, &api.ListExceptionsParams{AwaitingApproval: new(true), Team: &payments})
	s.must(succeeded(waiting, err))
	if len(waiting.JSON200.Items) != 1 {
		t.Fatalf("one request should wait: %s", waiting.Body)
	}
	id := waiting.JSON200.Items[0].ID
	awaitMessage(`"exception.requested"`, id)
	request, err := approver.GetExceptionWithResponse(s.ctx, id)
	s.must(succeeded(request, err))
	asRead := &api.ApproveExceptionParams{Wait: new(true), IfMatch: new(request.HTTPResponse.Header.Get("ETag"))}
	s.applied(approver.ApproveExceptionWithResponse(s.ctx, id, asRead, api.Decision{}))
	lastUsed := func() (time.Time, error) {
		r, err := approver.GetExceptionWithResponse(s.ctx, id)
		s.must(succeeded(r, err))
		return r.JSON200.LastUsedAt.Get()
	}
	if at, err := lastUsed(); err == nil {
		t.Errorf("no call has passed, and the exception was last used at %s", at)
	}

	approved := time.Now()
	s.expect(reaches(checkout.Host, ledger, 8080).via(address))
	s.awaitListed(requester, shop, "allowed "+call)
	s.must(lab.Await(s.ctx, func() error {
		if at, _ := lastUsed(); at.Before(approved.Truncate(time.Minute)) {
			return fmt.Errorf("the exception was last used at %s", at)
		}
		return nil
	}))
}

func TestHubbleRelayLosesANodeAndFindsItAgain(t *testing.T) {
	s := newScene(t)
	s.followHubble(s.relay())
	s.awaitWatched()
	restore, err := s.node2.CutHubble(s.ctx)
	s.must(err)
	restore = sync.OnceValue(restore)
	defer func() { s.must(restore()) }()
	s.awaitAbsent(s.node2, time.Now())
	s.must(restore())
	s.awaitWatched()
}
