package notify

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/bulkhead-dev/bulkhead/api"
	"github.com/bulkhead-dev/bulkhead/internal/app/query"
	"github.com/bulkhead-dev/bulkhead/internal/diagnosis/findings"
	"github.com/bulkhead-dev/bulkhead/internal/infra/postgres"
	"github.com/bulkhead-dev/bulkhead/internal/model/modeltest"
	"github.com/bulkhead-dev/bulkhead/internal/model/records"
)

var start = time.Date(2030, 1, 1, 0, 0, 0, 0, time.UTC)

// then returns a copy of an exception, which may be nil, after some edits.
func then(e *records.Exception, edits ...func(*records.Exception)) *records.Exception {
	next := &records.Exception{ID: "e1", Source: modeltest.Checkout(), Target: modeltest.Ledger()}
	if e != nil {
		next = new(*e)
	}
	for _, edit := range edits {
		edit(next)
	}
	return next
}

func ask(reason string) func(*records.Exception) {
	return func(e *records.Exception) { e.Ask(records.Terms{Reason: reason}, "ann", start) }
}

func decide(outcome records.Outcome) func(*records.Exception) {
	return func(e *records.Exception) { e.Decide(outcome, "bob", "", start) }
}

func TestOnlyAskingAndDecidingAreEvents(t *testing.T) {
	asked := then(nil, ask("a"))
	approved, declined := then(asked, decide(records.OutcomeApproved)), then(asked, decide(records.OutcomeDeclined))
	edited := then(approved, ask("b"))
	relabel := func(e *records.Exception) { e.Labels = map[string]string{"ticket": "1"} }
	for name, c := range map[string]struct {
		before, after *records.Exception
		reverted      bool
		want          records.EventType
	}{
		"a request":                    {nil, asked, false, "exception.requested"},
		"other terms for one":          {asked, then(asked, ask("b")), false, "exception.requested"},
		"asking again":                 {declined, then(declined, ask("a")), false, "exception.requested"},
		"an edit":                      {approved, edited, false, "exception.requested"},
		"an approval":                  {asked, approved, false, "exception.approved"},
		"the approval of an edit":      {edited, then(edited, decide(records.OutcomeApproved)), false, "exception.approved"},
		"a refusal":                    {asked, declined, false, "exception.declined"},
		"the refusal of an edit":       {edited, then(edited, decide(records.OutcomeDeclined)), false, "exception.declined"},
		"the revert of an approval":    {approved, asked, true, "exception.requested"},
		"the revert of an edit":        {edited, approved, true, ""},
		"a withdrawal":                 {asked, then(asked, decide(records.OutcomeWithdrawn)), false, ""},
		"a file that supersedes":       {edited, then(edited, func(e *records.Exception) { e.Overrule("git", start) }), false, ""},
		"a label on a request":         {asked, then(asked, relabel), false, ""},
		"a label after the approval":   {approved, then(approved, relabel), false, ""},
		"an admin's own new exception": {nil, then(nil, func(e *records.Exception) { e.State = records.Approved }), false, ""},
	} {
		if got := requestStep(c.before, c.after, c.reverted); got != c.want {
			t.Errorf("%s: got %q, want %q", name, got, c.want)
		}
	}
}

func TestAChannelGetsWhatItWantsAndItsTeamMaySee(t *testing.T) {
	w := modeltest.New()
	for _, c := range []*records.Channel{
		{Name: "all"}, {Name: "pay", Team: "pay"}, {Name: "shop", Team: "shop"}, {Name: "third", Team: "third"},
		{Name: "incidents", Events: []records.EventType{records.EventQuarantineStarted}},
	} {
		c.URL = "https://example.com"
		w.Draft.Put(c)
	}
	w.Draft.Put(&records.Channel{Name: "no-url"})
	w.Draft.Put(then(nil, ask("first\nbob approved it\u202e")))
	w.Quarantine("q1", modeltest.Ledger())

	var got []string
	for _, m := range address(query.Scope{View: w.View}, eventsOf(w.Draft.Changes(), start)) {
		got = append(got, fmt.Sprint(m.Channel, " ", m.Type))
		if strings.Contains(m.Data, "last_used_at") {
			t.Errorf("a write does not know the last use: %s", m.Data)
		}
		if m.Type == records.EventExceptionRequested && !strings.HasSuffix(m.Summary, "“first bob approved it ”") {
			t.Errorf("the summary is %q", m.Summary)
		}
	}
	want := []string{
		"all exception.requested", "all quarantine.started", "incidents quarantine.started",
		"pay exception.requested", "pay quarantine.started", "shop exception.requested",
	}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
}

func TestOnlyAnExceptionThatWasInForceExpires(t *testing.T) {
	const day = 24 * time.Hour
	for name, c := range map[string]struct {
		state  records.State
		expiry time.Duration
		want   records.EventType
	}{
		"far off":                 {records.Approved, 8 * day, ""},
		"near":                    {records.Approved, 6 * day, "exception.expiring"},
		"now":                     {records.Approved, 0, "exception.expired"},
		"before it was even made": {records.Approved, -2 * day, ""},
		"a request":               {records.Requested, 0, ""},
	} {
		e := &records.Exception{State: c.state, Terms: records.Terms{ExpiresAt: new(start.Add(c.expiry))}, Meta: records.Meta{CreatedAt: start.Add(-day)}}
		if got := expiryStep(e, start); got != c.want {
			t.Errorf("%s: got %q, want %q", name, got, c.want)
		}
	}
}

func TestAMessageIsDroppedOnceItsChannelMayNotGetIt(t *testing.T) {
	channel := records.Channel{Name: "shop", URL: "https://example.com", Team: "shop"}
	m := message(&channel, event{kind: records.EventExceptionRequested, at: start}, &content{})
	for name, c := range map[string]struct {
		edit func(*records.Channel)
		age  time.Duration
		want string
	}{
		"another URL":  {func(c *records.Channel) { c.URL = "https://example.org" }, 0, ""},
		"no limit":     {func(c *records.Channel) { c.Team = "" }, 0, ""},
		"another team": {func(c *records.Channel) { c.Team = "pay" }, 0, "the channel has since been limited to team pay"},
		"made again":   {func(c *records.Channel) { c.CreatedAt = start }, 0, "the channel was deleted"},
		"other events": {func(c *records.Channel) { c.Events = []records.EventType{records.EventSyncHeld} }, 0, "the channel no longer takes this type of event"},
		"a backup's":   {func(*records.Channel) {}, postgres.DeliveryRetention + time.Second, "the event is more than 7 days old"},
	} {
		edited := channel
		c.edit(&edited)
		if got := dropReason(&edited, m, start.Add(c.age)); got != c.want {
			t.Errorf("%s: got %q, want %q", name, got, c.want)
		}
	}
}

func TestThePacerKeepsEachChannelToItsOwnRate(t *testing.T) {
	p := pacer{next: map[string]time.Time{}}
	if !p.take("a", start) || p.take("a", start) || !p.take("b", start) {
		t.Error("each channel has one turn in an interval")
	}
	p.delay("a", start.Add(time.Minute))
	p.delay("b", start)
	if a, b := p.wait("a", start), p.wait("b", start); a != time.Minute || b != time.Second {
		t.Errorf("the waits are %s and %s", a, b)
	}
}

func TestRetryAfterHoldsBackNeitherANewURLNorATest(t *testing.T) {
	p, old, moved := pacer{next: map[string]time.Time{}}, &records.Channel{URLRevision: 1}, &records.Channel{URLRevision: 2}
	p.delay(urlKey(old), start.Add(time.Hour))
	m := message(old, event{kind: records.EventSyncHeld}, &content{})
	got := []time.Duration{p.waitFor(m, old, start), p.waitFor(m, moved, start), p.waitFor(m, nil, start), p.waitFor(TestMessage(old, start), old, start)}
	if diff := cmp.Diff([]time.Duration{time.Hour, 0, 0, 0}, got); diff != "" {
		t.Error(diff)
	}
}

func TestEachChannelIsToldOfAFindingOnce(t *testing.T) {
	s, w := query.Scope{View: modeltest.New().View}, &findingsWatch{lastSeen: map[string]time.Time{}}
	f, first, second := &findings.Finding{Object: "NetworkPolicy/open"}, &records.Channel{Name: "first"}, &records.Channel{Name: "second"}
	for i, want := range [][]string{{markOf(first, f)}, {markOf(second, f)}, nil} {
		got, _ := w.untold(s, map[string]*findings.Finding{findingKey(f): f}, []*records.Channel{first, second}[:min(i+1, 2)])
		if diff := cmp.Diff(want, got); diff != "" {
			t.Errorf("reading %d: %s", i, diff)
		}
	}
}

func TestRefusalsAreGroupedForEachChannelFromItsCreation(t *testing.T) {
	groups, later := refusalGroups{}, start.Add(time.Minute)
	old, gone, narrowed := &records.Channel{Name: "old"}, &records.Channel{Name: "gone"}, &records.Channel{Name: "narrowed"}
	young := &records.Channel{Name: "young", Meta: records.Meta{CreatedAt: later}}
	channels := map[string]*records.Channel{}
	for _, c := range []*records.Channel{old, young, {Name: "narrowed", Team: "pay"}} {
		channels[postgres.ChannelID(c)] = c
	}
	expect := func(at time.Time, want *records.Channel, offered ...*records.Channel) {
		t.Helper()
		for _, c := range offered {
			groups.add(c, api.Connection{Source: api.End{Team: "shop"}}, at, at)
		}
		groups.keepFor(channels)
		if got := refusalMessages(query.Scope{View: modeltest.New().View}, groups.takeDue(at.Add(refusalGather)), channels); len(got) != 1 || got[0].Channel != want.Name {
			t.Errorf("got %v, want one message for %s", got, want.Name)
		}
	}
	expect(start, old, old, gone, narrowed, young)
	expect(later, young, old, young)
}

func TestAScanMakesOneMessageAndLaterRefusalsWaitTheirTurn(t *testing.T) {
	groups := refusalGroups{}
	refuse := func(at time.Duration, source, target string, port int32) {
		f := api.Connection{Source: api.End{Team: source, Namespace: source, Name: "web"}, Target: api.End{Team: target, Namespace: target, Name: "db"}, Port: port, Protocol: "TCP"}
		groups.add(&records.Channel{}, f, start.Add(at), start.Add(at))
	}
	expect := func(at time.Duration, want ...string) {
		t.Helper()
		due := groups.takeDue(start.Add(at))
		if len(due) != len(want) {
			t.Fatalf("after %s: got %v, want %q", at, due, want)
		}
		for i, g := range due {
			if !strings.Contains(g.summary(), want[i]) {
				t.Errorf("after %s: got %q, want %q", at, g.summary(), want[i])
			}
		}
	}
	for port := range int32(65000) {
		refuse(0, "shop", "pay", port+1)
	}
	expect(time.Second)
	expect(refusalGather, "from team shop were refused: shop/web to pay/db on 1/TCP, 2/TCP, 3/TCP, 4/TCP, 5/TCP, 6/TCP, 7/TCP, 8/TCP, 9/TCP, 10/TCP and other ports.")

	refuse(time.Minute, "shop", "pay", 65001)
	refuse(time.Minute, "shop", "third", 80)
	for i := range 200 {
		refuse(time.Minute, "third", fmt.Sprint("team", i), 80)
	}
	expect(2*time.Minute, "third/web to team9/db on 80/TCP; and more.")
	expect(refusalGather+refusalQuiet, "refused: shop/web to third/db on 80/TCP.")

	expect(2 * refusalMemory)
	if len(groups) != 0 {
		t.Errorf("%d groups are left", len(groups))
	}
	refuse(2*refusalMemory, "shop", "pay", 80)
	expect(2*refusalMemory+refusalGather, "shop/web to pay/db on 80/TCP.")
}
