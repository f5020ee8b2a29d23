package authz

import (
	"errors"
	"slices"
	"strings"
	"testing"

	"github.com/bulkhead-dev/bulkhead/internal/access/auth"
	"github.com/bulkhead-dev/bulkhead/internal/base/problem"
	"github.com/bulkhead-dev/bulkhead/internal/model/modeltest"
	"github.com/bulkhead-dev/bulkhead/internal/model/records"
)

// callers returns everyone by name. The first three have that role in team shop.
func callers(teamAdminsApprove bool) map[string]Caller {
	w := modeltest.New()
	w.Draft.Put(&records.Settings{TeamAdminsApprove: teamAdminsApprove})
	w.SetEgress("third", records.EgressRestricted)
	w.SetIsolation("third", records.IsolationOff)
	guardrails := records.DefaultGuardrails()
	guardrails.ImageNotary.Approvers = []string{"scanner"}
	w.Draft.Put(guardrails)
	for _, role := range records.Roles() {
		w.Draft.Put(&records.Member{ID: string(role), Team: "shop", Kind: records.User, Name: string(role), Role: role})
	}
	w.Draft.Put(&records.Member{ID: "pay-admins", Team: "pay", Kind: records.Group, Name: "payers", Role: records.Admin})
	w.Draft.Put(&records.Member{ID: "pay-editor", Team: "pay", Kind: records.User, Name: "pay-editor", Role: records.Editor})
	all := map[string]Caller{}
	for _, who := range []auth.Principal{
		{Name: "viewer"}, {Name: "editor"}, {Name: "admin"}, {Name: "pay-editor"}, {Name: "pay-admin", Groups: []string{"payers"}},
		{Name: "scanner"}, {Name: "stranger", Groups: []string{"admin", "scanner"}}, {Name: "root", Admin: true},
	} {
		all[who.Name] = New(who, w.Records)
	}
	return all
}

// allowed returns the sorted names of those whom may lets through. It checks that the others are forbidden.
func allowed(t *testing.T, all map[string]Caller, may func(Caller) error) string {
	t.Helper()
	var names []string
	for name, c := range all {
		if err := may(c); err == nil {
			names = append(names, name)
		} else if problem.KindOf(err) != problem.Forbidden {
			t.Errorf("%s is refused with %v", name, err)
		}
	}
	slices.Sort(names)
	return strings.Join(names, " ")
}

func TestWhoHasEachPermissionInTeamShop(t *testing.T) {
	want := map[Permission]string{}
	for who, permissions := range map[string][]Permission{
		"admin editor pay-admin pay-editor root viewer": {ReadDirectory, ReadSettings, ReadSharedRecords, Diagnose},
		"admin editor root viewer":                      {ReadTeam, TryExpression, PreviewTeam},
		"admin editor root":                             {EditService, RequestException},
		"admin root": {
			EditTeam, ManageMembers, DeleteService, RedirectService, DeleteIncomingException, DecideIncomingRequest,
			EditTeamRules, EditTeamBundles, UploadModule, TryModule, AcknowledgeTeamFinding, ChangeStrictService, OfferAccess, QuarantineTeam,
		},
		"root scanner": {ApproveImages, ListAllApprovals},
	} {
		for _, p := range permissions {
			want[p] = who
		}
	}
	all := callers(false)
	for p := range permissionCount {
		if table[p].action == "" {
			t.Errorf("permission %d has no row", p)
		}
		if want[p] == "" {
			want[p] = "root"
		}
		if got := allowed(t, all, func(c Caller) error { return c.Need(p, "shop") }); got != want[p] {
			t.Errorf("%s: %q can, want %q", table[p].action, got, want[p])
		}
	}
}

func TestARoleInATeamGrantsNothingWhereNoTeamIsNamed(t *testing.T) {
	for _, p := range []Permission{ReadTeam, EditService, EditTeamRules} {
		if got := allowed(t, callers(true), func(c Caller) error { return c.Need(p, NoTeam) }); got != "root" {
			t.Errorf("%s: %q can", table[p].action, got)
		}
	}
}

func TestWhoMayDoWhatWithAnException(t *testing.T) {
	shop := records.Source{Kind: records.FromTeam, Team: "shop"}
	request := func(source records.Source, target records.Target, by ...string) *records.Exception {
		return &records.Exception{Source: source, Target: target, State: records.Requested, RequestedBy: by}
	}
	offer := func(source records.Source, by ...string) *records.Exception {
		e := request(source, modeltest.Ledger(), by...)
		e.Offered = true
		return e
	}
	restricted := records.Source{Kind: records.FromTeam, Team: "third"}
	const requesters, either = "admin editor root", "admin editor pay-admin root"
	for name, c := range map[string]struct {
		e                              *records.Exception
		teamAdminsApprove              bool
		edit, remove, approve, decline string
	}{
		"only system admins decide by default":              {request(shop, modeltest.Ledger()), false, requesters, either, "root", requesters},
		"the target's admins decide if the setting says so": {request(shop, modeltest.Ledger()), true, requesters, either, "pay-admin root", either},
		"nobody approves what they wrote":                   {request(shop, modeltest.Ledger(), "pay-admin", "root"), true, requesters, either, "", either},
		"a whole team as the target is for system admins":   {request(shop, records.Target{Team: "pay"}), true, "root", "root", "root", "root"},
		"and so is a source outside the teams":              {request(records.Source{Kind: records.FromAny}, modeltest.Ledger()), true, "root", "root", "root", "root"},
		"and so is a namespace, even a team's own": {
			request(records.Source{Kind: records.FromNamespace, Namespace: "shop"}, modeltest.Ledger()), true, "root", "root", "root", "root",
		},
		"a target outside the teams is requested like any, and decided by system admins": {
			request(shop, records.OutsideTarget(records.ToInternet, "")), true, requesters, requesters, "root", requesters,
		},
		"the target's admins do not let a restricted team out, even while its switch is off": {
			request(records.Source{Kind: records.FromTeam, Team: "third"}, modeltest.Ledger()), true, "root", "pay-admin root", "root", "root",
		},
		"a selector as the source is for system admins":             {request(modeltest.Teams("*"), modeltest.Ledger()), true, "root", "root", "root", "root"},
		"and so is one as the target":                               {request(shop, records.Target{Teams: "*"}), true, "root", "root", "root", "root"},
		"both teams edit an offer":                                  {offer(shop, "pay-admin"), true, either, either, "root", either},
		"without the setting the target's admins only take it back": {offer(shop, "pay-admin"), false, requesters, either, "root", either},
		"an offer does not let a restricted team out":               {offer(restricted), true, "pay-admin root", "pay-admin root", "root", "pay-admin root"},
		"inside a team its admins decide": {
			request(records.Source{Kind: records.FromTeam, Team: "pay"}, modeltest.Ledger(), "pay-editor"), true,
			"pay-admin pay-editor root", "pay-admin pay-editor root", "pay-admin root", "pay-admin pay-editor root",
		},
		"a namespace as the target is no team's, whatever its name": {
			request(shop, records.OutsideTarget(records.ToNamespace, "pay")), true, requesters, requesters, "root", requesters,
		},
	} {
		all := callers(c.teamAdminsApprove)
		var got []string
		for _, may := range []func(Caller, *records.Exception) error{Caller.MayEdit, Caller.MayDelete, Caller.MayApprove, Caller.MayDecline} {
			got = append(got, allowed(t, all, func(caller Caller) error { return may(caller, c.e) }))
		}
		if want := []string{c.edit, c.remove, c.approve, c.decline}; !slices.Equal(got, want) {
			t.Errorf("%s: edit, delete, approve and decline are for %q, want %q", name, got, want)
		}
	}
}

func TestARefusalSaysWhoMay(t *testing.T) {
	stranger := callers(true)["stranger"]
	token := Caller{Principal: auth.Principal{Admin: true, ReadOnly: true, TokenID: "id"}}
	for _, c := range []struct {
		err  error
		code problem.Code
		text string
	}{
		{stranger.Need(CreateTeam, NoTeam), problem.CodeAdminRequired, "only a system admin can create a team"},
		{stranger.Need(Diagnose, NoTeam), problem.CodeNoTeam, "stranger is in no team"},
		{stranger.Need(EditService, "shop"), problem.CodeRoleRequired, `this needs the role editor in team "shop"`},
		{stranger.Need(DecideIncomingRequest, "pay"), problem.CodeRoleRequired, "or an admin of team pay can approve"},
		{stranger.NeedFor("owner", ManageOthersTokens, NoTeam), problem.CodeAdminRequired, "owner: only a system admin can create a token for someone else"},
		{token.NeedWriter(), problem.CodeReadOnlyToken, "read-only"},
		{token.MayCreateToken(), problem.CodeForbidden, "an API token cannot create another"},
	} {
		if p, ok := errors.AsType[*problem.Error](c.err); !ok || p.Code != c.code || !strings.Contains(p.Error(), c.text) {
			t.Errorf("got %v, want %s: %s", c.err, c.code, c.text)
		}
	}
	if stranger.NeedWriter() != nil || stranger.MayCreateToken() != nil || stranger.TokenOwner(ManageOthersTokens) != "stranger" || token.TokenOwner(ManageOthersTokens) != "" {
		t.Error("anyone who has signed in manages their own tokens, and a system admin everyone's")
	}
}

func TestATeamAcknowledgesNothingThatWeakensIsolation(t *testing.T) {
	all := callers(false)
	for _, c := range []struct {
		code, team string
		severity   records.Severity
		want       string
	}{
		{"dormant-exception", "shop", records.SeverityWarning, "admin root"},
		{"node-port-closed", "pay", records.SeverityWarning, "pay-admin root"},
		{"dormant-exception", "shop", records.SeverityCritical, "root"},
		{"node-port-closed", "", records.SeverityWarning, "root"},
		{"open-policy", "shop", records.SeverityWarning, "root"},
		{"pod-security", "shop", records.SeverityWarning, "root"},
		{"of-a-later-release", "shop", records.SeverityInfo, "root"},
	} {
		a := &records.Acknowledgement{Code: c.code, Team: c.team, Severity: c.severity}
		if got := allowed(t, all, func(c Caller) error { return c.MayAcknowledge(a) }); got != c.want {
			t.Errorf("%+v: %q can", c, got)
		}
	}
}

func TestAnAuditorOnlyReadsAndKeepsARoleInATeam(t *testing.T) {
	all := callers(true)
	auditor := New(auth.Principal{Name: "kim", Auditor: true}, all["root"].snapshot)
	editor := all["editor"]
	editor.Auditor = true
	reading := []string{"read", "list", "see", "preview", "export", "run a check"}
	for p := range permissionCount {
		saysItReads := slices.ContainsFunc(reading, func(verb string) bool { return strings.HasPrefix(table[p].action, verb) })
		if auditor.Can(p, "shop") && !saysItReads {
			t.Errorf("an auditor can %s", table[p].action)
		}
		for _, team := range []string{"shop", "pay", NoTeam} {
			if editor.Can(p, team) != (auditor.Can(p, team) || all["editor"].Can(p, team)) {
				t.Errorf("an auditor who is an editor differs from the two together, in %q: %s", team, table[p].action)
			}
		}
	}
	if !auditor.Sees("shop") || !auditor.SeesEverything() || auditor.TokenOwner(ListOthersTokens) != "" || auditor.TokenOwner(ManageOthersTokens) != "kim" {
		t.Error("an auditor sees every team and token, and revokes only their own")
	}
}
