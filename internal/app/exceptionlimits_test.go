package app

import (
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/oapi-codegen/nullable"

	"github.com/bulkhead-dev/bulkhead/api"
	"github.com/bulkhead-dev/bulkhead/internal/base/problem"
	"github.com/bulkhead-dev/bulkhead/internal/model/modeltest"
	"github.com/bulkhead-dev/bulkhead/internal/model/records"
)

func limiting(reason bool, days int32) edit {
	return func(ch *change) error {
		return ch.patchSettings(api.SettingsPatch{RequireReason: &reason, MaxExceptionDays: &days})
	}
}

func codeOf(err error) problem.Code {
	if p, is := errors.AsType[*problem.Error](err); is {
		return p.Code
	}
	return ""
}

func TestLimitsHoldForWhatWidensAndNeverForWhatNarrows(t *testing.T) {
	type step = func(*records.Exception)
	now := modeltest.New().Now
	ports := func(numbers ...int32) step {
		return func(e *records.Exception) {
			e.Ports = nil
			for _, n := range numbers {
				e.Ports = append(e.Ports, records.Port{Port: n, Protocol: "TCP"})
			}
		}
	}
	days := func(n int) step { return func(e *records.Exception) { e.ExpiresAt = new(now.AddDate(0, 0, n)) } }
	from := func(s records.Source) step { return func(e *records.Exception) { e.Source = s } }
	to := func(target records.Target) step { return func(e *records.Exception) { e.Target = target } }
	reason := func(text string) step { return func(e *records.Exception) { e.Reason = text } }
	state := func(s records.State) step { return func(e *records.Exception) { e.State = s } }
	asks := func(s step) step {
		return func(e *records.Exception) {
			asked := e.IfApproved()
			s(asked)
			e.Pending = &asked.Terms
		}
	}
	approve := func(e *records.Exception) { *e = *e.IfApproved() }
	suspend := func(e *records.Exception) { e.Suspension = &records.Suspension{By: "root"} }
	resume := func(e *records.Exception) { e.Suspension = nil }
	label := func(e *records.Exception) { e.Labels = map[string]string{"a": "b"} }
	anyone := from(records.Source{Kind: records.FromAny})
	team := func(name string) step { return from(records.Source{Kind: records.FromTeam, Team: name}) }
	cidr := func(text string) step { return from(records.Source{Kind: records.FromCIDR, CIDR: text}) }
	const unexplained, tooLong = problem.CodeReasonRequired, problem.CodeExpiryTooLate

	// Each starts from an exception from shop to pay on 80 and 81, with no reason and no expiry.
	for name, c := range map[string]struct {
		before, after []step
		want          problem.Code
	}{
		"a label":                           {nil, []step{label}, ""},
		"a reason":                          {nil, []step{reason("a")}, ""},
		"fewer ports":                       {nil, []step{ports(80)}, ""},
		"an expiry past the limit":          {nil, []step{days(99)}, ""},
		"a suspension":                      {nil, []step{suspend}, ""},
		"a smaller range":                   {[]step{cidr("192.0.2.0/24")}, []step{cidr("192.0.2.0/25")}, ""},
		"one team in place of anyone":       {[]step{anyone}, []step{team("shop")}, ""},
		"one team in place of all":          {[]step{to(records.Target{Teams: "*"})}, []step{to(records.Target{Team: "pay"})}, ""},
		"a request for fewer ports":         {nil, []step{asks(ports(80))}, ""},
		"the approval of that":              {[]step{asks(ports(80))}, []step{approve}, ""},
		"a label while a wider edit waits":  {[]step{asks(ports(82))}, []step{label}, ""},
		"declining an old request":          {[]step{state(records.Requested)}, []step{state(records.Declined)}, ""},
		"narrowing an old request":          {[]step{state(records.Requested)}, []step{ports(80)}, ""},
		"widening within the limits":        {nil, []step{ports(82), reason("a"), days(30)}, ""},
		"widening what has expired":         {[]step{days(-1)}, []step{ports(82)}, ""},
		"another port":                      {nil, []step{ports(80, 82)}, unexplained},
		"another port, with a reason":       {nil, []step{ports(80, 82), reason("a")}, tooLong},
		"every port":                        {nil, []step{ports()}, unexplained},
		"a larger range":                    {[]step{cidr("192.0.2.0/25")}, []step{cidr("192.0.2.0/24")}, unexplained},
		"another target":                    {nil, []step{to(records.Target{Team: "third"})}, unexplained},
		"a restricted team in place of any": {[]step{anyone}, []step{team("third")}, unexplained},
		"a later expiry":                    {[]step{reason("a"), days(5)}, []step{days(31)}, tooLong},
		"a renewal with no reason":          {[]step{days(-1)}, []step{days(5)}, unexplained},
		"taking the reason away":            {[]step{reason("a")}, []step{reason(""), ports(80)}, unexplained},
		"resuming":                          {[]step{suspend, reason("a")}, []step{resume}, tooLong},
		"widening while it is suspended":    {[]step{suspend}, []step{ports(82)}, unexplained},
		"a request for another port":        {nil, []step{asks(ports(82))}, unexplained},
		"the approval of an old edit":       {[]step{reason("a"), asks(ports(82))}, []step{approve}, tooLong},
		"the approval of an old request":    {[]step{state(records.Requested)}, []step{approve}, unexplained},
		"sending a declined request again":  {[]step{state(records.Declined)}, []step{state(records.Requested)}, unexplained},
	} {
		w := newRevertWorld(t)
		w.SetEgress("third", records.EgressRestricted)
		e := records.Exception{ID: "e", State: records.Approved, Target: records.Target{Team: "pay"}}
		after := func(steps ...step) edit {
			for _, s := range steps {
				s(&e)
			}
			return putting(new(e))
		}
		w.do(after(append([]step{team("shop"), ports(80, 81)}, c.before...)...))
		w.do(limiting(true, 30))
		if revision, err := w.try(after(c.after...)); codeOf(err) != c.want || c.want == "" && revision == 0 {
			t.Errorf("%s: got %v, want %q", name, err, c.want)
		}
	}
}

func TestAFileKeepsAndNarrowsOldExceptionsAndAddsOnlyThoseWithinTheLimits(t *testing.T) {
	w := newRevertWorld(t)
	file := func(entries ...string) edit {
		return applying("source: git\nexceptions:\n- {target: {team: pay}, " + strings.Join(entries, "}\n- {target: {team: pay}, ") + "}")
	}
	const old, narrower = "source: {kind: cidr, cidr: 192.0.2.0/24}, ports: [80, 81]", "source: {kind: cidr, cidr: 192.0.2.0/25}, ports: [80]"
	const added = "source: {kind: team, team: shop}, ports: [80], reason: orders"
	w.do(file(old))
	w.do(limiting(true, 30))

	_, err := w.try(file(old, added))
	latest := w.Now.AddDate(0, 0, 30).UTC().Format(time.RFC3339)
	if want := "line 5: "; codeOf(err) != problem.CodeExpiryTooLate || !strings.Contains(err.Error(), want) || !strings.Contains(err.Error(), latest) {
		t.Errorf("got %v, want a refusal with %q and %s", err, want, latest)
	}
	good := fmt.Sprintf("%s, expires_at: %s", added, latest)
	w.do(file(old, good))
	for _, later := range []time.Duration{0, 40 * day} {
		w.Now = w.Now.Add(later)
		if revision, err := w.try(file(old, good)); revision != 0 || err != nil {
			t.Errorf("%s later, the same file makes revision %d: %v", later, revision, err)
		}
	}
	narrowed := w.do(file(narrower, good))
	w.refuses(narrowed, "require_reason")
}

func TestTheLongestLifeHasOneDigestWheneverItStarts(t *testing.T) {
	w := newRevertWorld(t)
	digestOf := func(expiry nullable.Nullable[time.Time]) (sum string) {
		_, _ = w.try(func(ch *change) error {
			_, err := ch.createException(api.NewException{
				Source: api.Source{Kind: "team", Team: "shop"}, Target: api.Target{Team: "pay"}, Ports: []api.Port{{Port: 80}}, ExpiresAt: expiry,
			})
			if err != nil {
				t.Fatal(err)
			}
			sum = ch.digest(ch.draft.Changes())
			return errors.ErrUnsupported // Nothing is stored, as in a dry run.
		})
		return sum
	}
	never := digestOf(nil)
	w.do(limiting(false, 30))
	first, second := digestOf(nil), digestOf(nil)
	w.do(limiting(false, 60))
	if first != second || first == never || first == digestOf(nil) {
		t.Errorf("the digests are %s and a minute later %s, and without a limit %s", first, second, never)
	}
}
