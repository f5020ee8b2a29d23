package app

import (
	"cmp"
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/oapi-codegen/nullable"

	"github.com/bulkhead-dev/bulkhead/api"
	"github.com/bulkhead-dev/bulkhead/internal/access/auth"
	"github.com/bulkhead-dev/bulkhead/internal/app/authz"
	"github.com/bulkhead-dev/bulkhead/internal/app/query"
	"github.com/bulkhead-dev/bulkhead/internal/base/problem"
	"github.com/bulkhead-dev/bulkhead/internal/isolation/netpol"
	"github.com/bulkhead-dev/bulkhead/internal/model/modeltest"
	"github.com/bulkhead-dev/bulkhead/internal/model/records"
)

// requestWorld runs the edits of exceptions on snapshots, as write does, with no database.
type requestWorld struct {
	*modeltest.World
	id string
	// warnings and shown are the last step's, and what its caller is shown.
	warnings []string
	shown    api.Exception
}

func newRequestWorld() *requestWorld {
	w := modeltest.New()
	w.Draft.Put(&records.Settings{IsolationEnabled: true, TeamAdminsApprove: true})
	for _, m := range []records.Member{
		{Team: "shop", Name: "ann", Role: records.Editor}, {Team: "shop", Name: "bob", Role: records.Editor}, {Team: "shop", Name: "viewer", Role: records.Viewer},
		{Team: "shop", Name: "both", Role: records.Editor}, {Team: "pay", Name: "both", Role: records.Admin},
		{Team: "pay", Name: "owner", Role: records.Admin}, {Team: "third", Name: "outsider", Role: records.Admin},
	} {
		m.ID, m.Kind = m.Team+m.Name, records.User
		w.Draft.Put(&m)
	}
	return &requestWorld{World: w}
}

// do runs a step of the form "WHO VERB [ARGUMENT]", and returns the audit log's action.
func (w *requestWorld) do(step string) (action string, err error) {
	words := append(strings.Fields(step), "")
	name, verb, argument := words[0], words[1], words[2]
	caller := authz.New(auth.Principal{Name: name, Admin: name == "root"}, w.Records)
	ch := newChange(query.Scope{View: w.View, Caller: caller, FactsLoaded: true}, w.Records.Draft("next", w.Now))
	if stored := w.Records.Exception(w.id); stored != nil && argument != "unread" {
		ch.precondition = Precondition{Stated: true, Revisions: []int64{stored.Revision}}
		if argument == "outdated" {
			ch.precondition.Revisions[0]--
		}
	}
	var e *records.Exception
	switch verb {
	case "creates":
		e, err = ch.createException(api.NewException{
			Source: api.Source{Kind: "team", Team: "shop"}, Target: api.Target{Team: "pay", Service: "ledger"}, Reason: argument,
			ExpiresAt: nullable.NewNullableWithValue(w.Now.Add(time.Hour)),
		})
	case "edits":
		e, err = ch.updateException(w.id, api.ExceptionPatch{Reason: nullable.NewNullableWithValue(argument)})
	case "labels":
		e, err = ch.updateException(w.id, api.ExceptionPatch{Labels: nullable.NewNullableWithValue(map[string]string{"ticket": argument})})
	case "suspends":
		e, err = ch.suspend(w.id, api.NewSuspension{})
	case "restricts":
		w.editRecords(func() { w.SetEgress("shop", records.EgressRestricted) })
		return "", nil
	case "revokes":
		w.editRecords(func() { w.Draft.Put(&records.Settings{IsolationEnabled: true}) })
		return "", nil
	case "moves":
		e, err = ch.updateException(w.id, api.ExceptionPatch{Source: api.Source{Kind: "team", Team: "third"}})
	case "widens":
		e, err = ch.updateException(w.id, api.ExceptionPatch{Source: api.Source{Kind: "any"}})
	case "approves":
		e, err = ch.approve(w.id, api.Decision{Note: "yes"})
	case "declines":
		e, err = ch.decline(w.id, api.Decision{Note: "no"})
	case "reads":
		e, err = ch.VisibleException(w.id)
	case "waits":
		w.Now = w.Now.Add(2 * time.Hour)
		return "", nil
	default:
		return "", fmt.Errorf("no verb %q", verb)
	}
	if err != nil {
		return "", err
	}
	w.id, w.warnings, w.shown = e.ID, ch.warnings, ch.ShowException(e)
	w.Records = ch.draft.Snapshot
	for _, c := range ch.draft.Changes() {
		if c.Key == e.Key() {
			action = cmp.Or(c.Action, "put")
		}
	}
	return action, nil
}

// editRecords lets edit use w.Draft, which each step leaves behind.
func (w *requestWorld) editRecords(edit func()) {
	w.Draft = w.Records.Draft("edited", w.Now)
	w.Records = w.Draft.Snapshot
	edit()
}

// state says what is stored, and whether the renderer opens anything for it.
func (w *requestWorld) state() string {
	e := w.Records.Exception(w.id)
	if e == nil {
		return "none"
	}
	text := fmt.Sprintf("%s %q", netpol.Resolve(w.View, e).Status, e.Reason)
	if e.Pending != nil {
		text += fmt.Sprintf(", pending %q", e.Pending.Reason)
	}
	if e.AwaitsDecision() {
		text += " by " + strings.Join(e.RequestedBy, "+")
	}
	return text
}

func TestARequestsWayToADecision(t *testing.T) {
	const requested, approved = "ann creates a", "ann creates a, owner approves"
	for _, c := range []struct {
		promise, steps string
		// last is the last step's action in the audit log ("" for no change), or its problem's code.
		last, state string
	}{
		{"a system admin's exception is in force at once", "root creates a", "put", `active "a"`},
		{"an editor's opens nothing", requested, "request", `requested "a" by ann`},
		{"a viewer cannot ask", "viewer creates a", "role-required", "none"},
		{"the target's admin approves", approved, "approve", `active "a"`},
		{"or declines", requested + ", owner declines", "decline", `declined "a"`},
		{"the source team can withdraw it", requested + ", bob declines", "withdraw", `declined "a"`},
		{"but not approve it", requested + ", bob approves", "role-required", `requested "a" by ann`},
		{"a third team does not learn that it exists", requested + ", outsider approves", "unknown-exception", `requested "a" by ann`},
		{"a decision names the revision that was read", requested + ", owner approves unread", "revision-required", `requested "a" by ann`},
		{"and is refused if that has changed", requested + ", bob edits b, owner approves outdated", "stale", `requested "b" by ann+bob`},
		{"a request is decided once", approved + ", owner declines", "not-pending", `active "a"`},
		{"a declined request cannot be approved", requested + ", owner declines, root approves", "not-pending", `declined "a"`},
		{"editing it asks again, in the editor's name", requested + ", owner declines, bob edits b", "request", `requested "b" by bob`},
		{"an expired request cannot be approved", requested + ", time waits, owner approves", "request-expired", `requested "a" by ann`},
		{"the same request is not made twice", requested + ", bob creates b", "duplicate", `requested "a" by ann`},
		{"unless the first was declined", requested + ", owner declines, bob creates b", "request", `requested "b" by bob`},
		{"repeating a waiting request adds no author", requested + ", bob edits a", "", `requested "a" by ann`},
		{"an edit waits while the approved terms stay in force", approved + ", bob edits b", "request", `active "a", pending "b" by bob`},
		{"approval replaces them", approved + ", bob edits b, owner approves", "approve", `active "b"`},
		{"declining an edit keeps them", approved + ", bob edits b, owner declines", "decline", `active "a"`},
		{"editing back to them drops the edit", approved + ", bob edits b, ann edits a", "withdraw", `active "a"`},
		{"an edit that changes nothing asks for nothing", approved + ", bob edits a", "", `active "a"`},
		{"a system admin's edit needs no approval", approved + ", root edits b", "put", `active "b"`},
		{"a member cannot move an approved exception's ends", approved + ", ann moves", "admin-required", `active "a"`},

		{"the target's admin offers access at once", "owner creates a", "put", `active "a"`},
		{"unless they may ask for the source too", "both creates a, both approves", "self-approval", `requested "a" by both`},
		{"and edits the offer", "owner creates a, owner edits b", "put", `active "b"`},
		{"but not what the source asked for", approved + ", owner edits b", "role-required", `active "a"`},
		{"a third team's admin offers nothing", "outsider creates a", "role-required", "none"},
		{"nor does anyone without the setting", "root revokes, owner creates a", "role-required", "none"},
		{"whose end leaves an offer in force, and fixed", "owner creates a, root revokes, owner edits b", "role-required", `active "a"`},
		{"the source's edit of an offer is a request", "owner creates a, ann edits b", "request", `active "a", pending "b" by ann`},
		{"an offer to a restricted team waits", "root restricts, owner creates a", "request", `requested "a" by owner`},
		{"for a system admin", "root restricts, owner creates a, owner approves", "admin-required", `requested "a" by owner`},
		{"who approves it", "root restricts, owner creates a, root approves", "approve", `active "a"`},
		{"its author withdraws it", "root restricts, owner creates a, owner declines", "withdraw", `declined "a"`},
		{"the source turns it down", "root restricts, owner creates a, ann declines", "decline", `declined "a"`},
		{"or makes it their own", "root restricts, owner creates a, ann edits b, owner edits c", "role-required", `requested "b" by owner+ann`},
		{"an edit waits once the source is restricted", "owner creates a, root restricts, owner edits b", "request", `active "a", pending "b" by owner`},
		{"and the target does not decline the source's", "owner creates a, root restricts, ann edits b, owner declines", "admin-required", `active "a", pending "b" by ann`},

		{"labels need no approval", approved + ", ann labels x", "put", `active "a"`},
		{"leave an edit waiting", approved + ", bob edits b, ann labels x, root labels y", "put", `active "a", pending "b" by bob`},
		{"and a declined request declined", requested + ", owner declines, ann labels x, root labels y", "put", `declined "a"`},
		{"a viewer sets none", approved + ", viewer labels x", "role-required", `active "a"`},

		{"no edit ends a suspension", approved + ", root suspends, root edits b, root widens, root labels x", "put", `suspended "b"`},
		{"nor does a request or its approval", approved + ", root suspends, bob edits b, owner approves", "approve", `suspended "b"`},
		{"nor the edit of an offer", "owner creates a, root suspends, owner edits b", "put", `suspended "b"`},
		{"nor offering it again", approved + ", root suspends, owner creates b", "duplicate", `suspended "a"`},
	} {
		w := newRequestWorld()
		var last string
		for step := range strings.SplitSeq(c.steps, ", ") {
			action, err := w.do(step)
			last = action
			if p, refused := errors.AsType[*problem.Error](err); refused {
				last = string(p.Code)
			} else if err != nil {
				t.Fatal(err)
			}
		}
		if got := w.state(); last != c.last || got != c.state {
			t.Errorf("%s: %s ends in %q and %s, want %q and %s", c.promise, c.steps, last, got, c.last, c.state)
		}
	}
}

func TestAnApproverIsNamedOnlyForTheirTermsAndEveryRequestHasItsOutcome(t *testing.T) {
	const requested, approved = "ann creates a", "ann creates a, owner approves"
	const edited = approved + ", bob edits b"
	for _, c := range []struct {
		steps string
		// decided is decided_by and its note, and warning a part of the last step's only warning.
		approver, decided, request, action, warning string
	}{
		{"root creates a", "root", "", "", "put", ""},
		{requested, "", "", `new "a" by [ann] waiting`, "request", ""},
		{approved, "owner", "owner yes", `new "a" by [ann] approved owner yes`, "approve", ""},
		{approved + ", root edits a", "owner", "owner yes", `new "a" by [ann] approved owner yes`, "", ""},
		{approved + ", root edits b", "root", "", `new "a" by [ann] approved owner yes`, "put", ""},
		{approved + ", root widens", "root", "", `new "a" by [ann] approved owner yes`, "put", ""},

		{requested + ", owner declines", "", "owner no", `new "a" by [ann] declined owner no`, "decline", ""},
		{requested + ", ann declines", "", "ann no", `new "a" by [ann] withdrawn ann no`, "withdraw", ""},
		{edited, "owner", "", `edit "b" by [bob] waiting`, "request", ""},
		{edited + ", root approves", "root", "root yes", `edit "b" by [bob] approved root yes`, "approve", ""},
		{edited + ", root declines", "owner", "root no", `edit "b" by [bob] declined root no`, "decline", ""},
		{edited + ", bob declines", "owner", "owner yes", `edit "b" by [bob] withdrawn bob no`, "withdraw", ""},
		{edited + ", ann edits a", "owner", "owner yes", `edit "b" by [bob] withdrawn ann`, "withdraw", "the edit by bob that waited is withdrawn"},
		{"root creates a, bob edits b, bob declines", "root", "", `edit "b" by [bob] withdrawn bob no`, "withdraw", ""},

		{edited + ", root edits c", "root", "", `edit "b" by [bob] superseded root`, "supersede", `supersedes the edit that bob asked for (the reason "b")`},
		{edited + ", root widens", "root", "", `edit "b" by [bob] superseded root`, "supersede", "supersedes"},
		{edited + ", root edits a", "owner", "", `edit "b" by [bob] waiting`, "", ""},
		{edited + ", root edits c, root edits d", "root", "", `edit "b" by [bob] superseded root`, "put", ""},
		{edited + ", root moves, outsider reads", "root", "", "", "", ""},

		{requested + ", root edits b", "", "", `new "b" by [ann root] waiting`, "put", "opens nothing until it is approved"},
		{requested + ", root edits b, bob edits c", "", "", `new "c" by [ann bob root] waiting`, "request", ""},
		{requested + ", root edits b, root approves", "root", "root yes", `new "b" by [ann root] approved root yes`, "approve", ""},
		{requested + ", root edits b, root declines", "", "root no", `new "b" by [ann root] declined root no`, "decline", ""},
		{requested + ", owner declines, root edits b", "", "", `new "b" by [ann root] waiting`, "put", "opens nothing until it is approved"},
		{requested + ", owner declines, root edits a, root approves", "root", "root yes", `new "a" by [ann root] approved root yes`, "approve", ""},

		{"owner creates a", "owner", "", "", "put", ""},
		{"owner creates a, ann edits b, owner edits c", "owner", "", `edit "b" by [ann] superseded owner`, "supersede", "supersedes"},
		{"root restricts, owner creates a", "", "", `new "a" by [owner] waiting`, "request", "waits for a system admin"},
		{approved + ", root labels x, bob labels y", "owner", "owner yes", `new "a" by [ann] approved owner yes`, "put", ""},

		{approved + ", bob edits a", "owner", "owner yes", `new "a" by [ann] approved owner yes`, "", "nothing to send"},
		{requested + ", bob edits a", "", "", `new "a" by [ann] waiting`, "", "nothing to send"},
		{edited + ", ann edits b", "owner", "", `edit "b" by [bob] waiting`, "", "nothing to send"},
	} {
		w := newRequestWorld()
		var action string
		for step := range strings.SplitSeq(c.steps, ", ") {
			var err error
			action, err = w.do(step)
			if err != nil {
				t.Fatalf("%s: %s: %v", c.steps, step, err)
			}
		}
		e, request := w.shown, ""
		if r := e.LastRequest; r != nil {
			request = strings.TrimSpace(fmt.Sprintf("%s %q by %v %s %s %s", r.Kind, r.Reason, r.RequestedBy, r.Outcome, r.DecidedBy, r.Note))
		}
		got := fmt.Sprintf("%q", []string{e.ApprovedBy, strings.TrimSpace(e.DecidedBy + " " + e.DecisionNote), request, action})
		if want := fmt.Sprintf("%q", []string{c.approver, c.decided, c.request, c.action}); got != want || (e.ApprovedAt == nil) != (c.approver == "") {
			t.Errorf("%s:\n got %s at %v\nwant %s", c.steps, got, e.ApprovedAt, want)
		}
		if warned := strings.Join(w.warnings, "\n"); !strings.Contains(warned, c.warning) || (warned == "") != (c.warning == "") {
			t.Errorf("%s: warns %q, want %q", c.steps, warned, c.warning)
		}
	}
}

func TestATeamsOpenRequestsAreLimited(t *testing.T) {
	w := newRequestWorld()
	for i := range records.MaxRequestsPerTeam {
		w.Draft.Put(&records.Exception{
			ID: fmt.Sprint(i), State: records.Declined, Source: records.Source{Kind: records.FromTeam, Team: "shop"}, Target: records.Target{Team: "third"},
		})
	}
	_, err := w.do("ann creates a")
	if p, refused := errors.AsType[*problem.Error](err); !refused || p.Code != problem.CodeLimitExceeded {
		t.Errorf("one request too many: %v", err)
	}
	if _, err := w.do("root creates a"); err != nil {
		t.Errorf("a system admin makes no request: %v", err)
	}
}

func TestOffersCountAgainstTheTeamThatMakesThem(t *testing.T) {
	for _, c := range []struct {
		state        records.State
		stored       int
		step, answer string
	}{
		{records.Requested, records.MaxRequestsPerTeam, "ann creates a", ""},
		{records.Requested, records.MaxRequestsPerTeam, "owner creates a", "team pay has reached the limit of 100 waiting"},
		{records.Approved, records.MaxOffersPerTeam, "ann creates a", ""},
		{records.Approved, records.MaxOffersPerTeam, "owner creates a", "team pay has reached the limit of 500 offered"},
	} {
		w := newRequestWorld()
		w.SetEgress("shop", records.EgressRestricted)
		for i := range c.stored {
			w.Draft.Put(&records.Exception{
				ID: fmt.Sprint(i), State: c.state, Offered: true,
				Source: records.Source{Kind: records.FromTeam, Team: "shop"}, Target: records.Target{Team: "pay", Namespace: "pay", Service: "other"},
			})
		}
		if _, err := w.do(c.step); (err == nil) != (c.answer == "") || err != nil && !strings.Contains(err.Error(), c.answer) {
			t.Errorf("after %d %s offers, %s: got %v, want %q", c.stored, c.state, c.step, err, c.answer)
		}
	}
}

func TestRestrictingATeamNamesWhatWasOfferedToIt(t *testing.T) {
	w := newRequestWorld()
	if _, err := w.do("owner creates a"); err != nil {
		t.Fatal(err)
	}
	ch := changeBy(w.World, "root")
	team := new(*w.Records.Team("shop"))
	team.Egress = records.EgressRestricted
	ch.warnEarlierApprovals(team)
	if got := strings.Join(ch.warnings, "\n"); !strings.Contains(got, "(by owner)") {
		t.Errorf("warns %q", got)
	}
}

func TestAnExceptionThatOverlapsASuspendedOneSaysSo(t *testing.T) {
	w := newRequestWorld()
	w.Draft.Put(&records.Exception{
		ID: "held", Source: modeltest.Checkout(), Target: modeltest.Ledger(), State: records.Approved, Suspension: &records.Suspension{By: "root"},
	})
	if _, err := w.do("owner creates a"); err != nil || !strings.Contains(strings.Join(w.warnings, ""), "what root has suspended") {
		t.Errorf("got %v, and the warnings %q", err, w.warnings)
	}
}
