package e2e

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/bulkhead-dev/bulkhead/api"
	"github.com/bulkhead-dev/bulkhead/test/harness"
)

func token(b *harness.Replica, fields string) api.Token {
	b.T.Helper()
	return harness.As[api.Token](b.Post("/tokens", "{"+fields+"}").Want(201))
}

// user returns a client that acts as a user with a role in a team.
func user(b *harness.Replica, name, team, role string) harness.Client {
	b.T.Helper()
	if team != "" {
		member(b, team, "user", name, role)
	}
	return b.WithToken(token(b, `"name": "test", "owner": "`+name+`"`).Secret)
}

// The example of RFC 7636.
const (
	aVerifier  = "dBjftJeZ4CVP-mB92K27uhbUJU1p1r_wW1gFWFOEjXk"
	aChallenge = "E9Melhoa2OwvFrEMTJguCHaoeK1t8URWbuGJSstw-cM"
)

// loginProof approves a login of the command line, and returns the body that redeems it.
func loginProof(c harness.Client) string {
	code := harness.As[api.LoginCode](c.Do("POST", "/login/codes", `{"challenge": "`+aChallenge+`"}`).Want(201)).Code
	return `{"code": "` + code + `", "verifier": "` + aVerifier + `"}`
}

// The callers, as letters. The objects in the paths are team shop's, and the request is shop's to pay.
const (
	everyone = "nxoVEAPrS" // nobody, in no team, another team's admin, shop's Viewer, Editor and Admin, Pay's admin, read-only System admin, System admin
	signedIn = "xoVEAPrS"
	members  = "oVEAPrS"
	shop     = "VEArS"
)

const (
	aRule   = `{"name": "new", "resources": ["pods"], "expression": "true"}`
	aBundle = `{"name": "new", "entitlements": ["$shop/keys"]}`
	aModule = "\x00asm\x01\x00\x00\x00"
	anImage = "nginx@sha256:a8517b1d89209c88eeb48709bc06d706c261062813720a352a8e4f8d96635d9d"
)

var access = map[string]struct{ who, body string }{
	"listTeams":             {signedIn, ""},
	"createTeam":            {"S", `{"name": "$new"}`},
	"getTeam":               {shop, ""},
	"updateTeam":            {"AS", `{"display_name": "Shop"}`},
	"deleteTeam":            {"S", ""},
	"listTeamPolicies":      {shop, ""},
	"listServices":          {shop, ""},
	"createService":         {"EAS", `{"name": "job", "selector": {"app": "job"}}`},
	"getService":            {shop, ""},
	"getCallers":            {shop, ""},
	"updateService":         {"EAS", `{"selector": {"app": "x"}}`},
	"deleteService":         {"AS", ""},
	"listMembers":           {shop, ""},
	"createMember":          {"AS", `{"kind": "user", "name": "new", "role": "admin"}`},
	"updateMember":          {"AS", `{"role": "admin"}`},
	"deleteMember":          {"AS", ""},
	"listTeamNames":         {members, ""},
	"listServiceNames":      {members, ""},
	"listNamespaces":        {"rS", ""},
	"updateNamespace":       {"S", `{"disposition": "release"}`},
	"getPlugin":             {members, ""},
	"getSettings":           {members, ""},
	"updateSettings":        {"S", `{"isolation_enabled": false}`},
	"listExceptions":        {signedIn, ""},
	"createException":       {"EAS", `{"source": {"kind": "team", "team": "$shop"}, ` + toLedger + `}`},
	"getException":          {shop + "P", ""},
	"updateException":       {"EAS", `{"reason": "new"}`},
	"deleteException":       {"EAPS", ""},
	"approveException":      {"S", ""},
	"declineException":      {"EAS", ""},
	"suspendException":      {"EAPS", ""},
	"resumeException":       {"ES", ""}, // the editor suspended it
	"listQuarantines":       {signedIn, ""},
	"startQuarantine":       {"AS", `{"team": "$shop", "reason": "x"}`},
	"getQuarantine":         {shop, ""},
	"liftQuarantine":        {"S", ""},
	"getMatrix":             {signedIn, ""},
	"getSync":               {members, ""},
	"runSync":               {"S", ""},
	"resume":                {"S", ""},
	"check":                 {shop + "P", `{"source": "$shop/checkout", "target": "$pay/ledger", "port": 80}`},
	"getReview":             {members, ""},
	"listFindings":          {members, ""},
	"listAcknowledgements":  {members, ""},
	"createAcknowledgement": {"AS", `{"code": "node-port-closed", "namespace": "$shop", "object": "Service/second", "reason": "x"}`},
	"getAcknowledgement":    {shop, ""},
	"updateAcknowledgement": {"AS", `{"reason": "new"}`},
	"deleteAcknowledgement": {"AS", ""},
	"getVerification":       {members, ""},
	"getFlows":              {"rS", ""},
	"importFlows":           {"S", "source_namespace,source,target_namespace,target,port\n$shop,checkout,$pay,ledger,80\n"},
	"deleteFlows":           {"S", ""},
	"deleteFlowImport":      {"S", ""},
	"scanWorkloads":         {"S", ""},
	"getPreview":            {shop, ""},
	"listConnections":       {members, ""},
	"getConnectionMap":      {members, ""},
	"acceptSuggestions":     {"S", `{"suggestions": []}`},
	"getGuardrails":         {members, ""},
	"updateGuardrails":      {"S", `{"contact": "x"}`},
	"listRules":             {shop, ""},
	"createRule":            {"AS", aRule},
	"getRule":               {shop, ""},
	"updateRule":            {"AS", `{"mode": "warn"}`},
	"deleteRule":            {"AS", ""},
	"listClusterRules":      {members, ""},
	"createClusterRule":     {"S", aRule},
	"getClusterRule":        {members, ""},
	"updateClusterRule":     {"S", `{"mode": "warn"}`},
	"deleteClusterRule":     {"S", ""},
	"listRuleExamples":      {signedIn, ""},
	"tryRule":               {shop, `{"team": "$shop", "expression": "true", "manifest": "kind: Pod"}`},
	"uploadModule":          {"AS", aModule},
	"downloadModule":        {shop, ""},
	"listApprovals":         {members, ""},
	"createApproval":        {"S", `{"image": "` + anImage + `", "team": "$shop"}`},
	"deleteApproval":        {"S", ""},
	"listBundles":           {shop, ""},
	"createBundle":          {"AS", aBundle},
	"getBundle":             {shop, ""},
	"updateBundle":          {"AS", `{"always_inject": true}`},
	"deleteBundle":          {"AS", ""},
	"listClusterBundles":    {members, ""},
	"createClusterBundle":   {"S", aBundle},
	"getClusterBundle":      {shop, ""},
	"updateClusterBundle":   {"S", `{"always_inject": true}`},
	"deleteClusterBundle":   {"S", ""},
	"listChannels":          {"rS", ""},
	"createChannel":         {"S", `{"name": "new", "kind": "webhook", "url": "https://hooks.invalid/new"}`},
	"getChannel":            {"rS", ""},
	"updateChannel":         {"S", `{"events": ["sync.held"]}`},
	"deleteChannel":         {"S", ""},
	"listDeliveries":        {"rS", ""},
	"testChannel":           {"S", ""},
	"exportConfig":          {"rS", ""},
	"exportSource":          {"rS", ""},
	"applyConfig":           {"rS", "version: 1\nteams: []\n"},
	"renderConfig":          {"rS", "version: 1\nteams: []\n"},
	"listAudit":             {signedIn, ""},
	"getAuditEntry":         {shop, ""},
	"revertRevision":        {"S", ""},
	"listTokens":            {signedIn, ""},
	"createToken":           {"S", `{"name": "new"}`}, // the others come with API tokens
	"deleteToken":           {"VS", ""},               // the viewer's
	"revokeUser":            {"S", `{"user": "V"}`},
	"createLoginCode":       {"S", `{"challenge": "` + aChallenge + `"}`},
	"redeemLoginCode":       {everyone, ""}, // each brings a new code
	"getMe":                 {signedIn, ""},
	"getSignIn":             {everyone, ""},
	"createSession":         {everyone, `{"token": "` + harness.AdminToken + `"}`},
	"deleteSession":         {everyone, ""},
}

// auditorMay needs no row, so that every new operation is held to it: an auditor reads, and does nothing else.
func auditorMay(method, operation string) bool {
	return method == "GET" || operation == "check" || access[operation].who == everyone
}

func TestEveryRouteAsEveryRoleAndAsNobody(t *testing.T) {
	b := scene(t)
	callers := map[rune]harness.Client{
		'n': b.WithToken(""), 'x': user(b, "x", "", ""), 'o': user(b, "o", "$third", "admin"),
		'V': user(b, "V", "$shop", "viewer"), 'E': user(b, "E", "$shop", "editor"), 'A': user(b, "A", "$shop", "admin"),
		'P': user(b, "P", "$pay", "admin"), 'r': b.WithToken(token(b, `"name": "r", "read_only": true`).Secret), 'S': b.Client,
	}
	request := callers['E'].Post("/network/exceptions", "{"+checkoutToLedger+"}").Want(201)
	b.Post("/teams", `{"name": "$gone"}`).Want(201)
	b.Delete("/teams/$gone").Want(204)
	for _, path := range []string{"/teams/$shop/rules", "/guardrails/rules"} {
		b.Post(path, strings.Replace(aRule, "new", "checkout", 1)).Want(201)
	}
	b.Post("/teams/$shop/bundles", strings.Replace(aBundle, "new", "checkout", 1)).Want(201)
	b.Post("/bundles", `{"name": "checkout", "entitlements": ["a/b"], "teams": ["$shop"]}`).Want(201)
	module := harness.As[api.Module](b.Post("/guardrails/modules", aModule).Want(201)).Digest
	b.Post("/teams/$shop/rules", `{"name": "module", "resources": ["pods"], "module": "`+module+`"}`).Want(201)
	b.Post("/notifications/channels", `{"name": "checkout", "kind": "webhook", "url": "`+acceptingReceiver(t)+`"}`).Want(201)
	closedNodePorts(b, "first", "second")
	acknowledgement := acknowledge(b.Client, `"code": "node-port-closed", "namespace": "$shop", "object": "Service/first"`).Want(201)
	imported := b.Post("/network/flows", access["importFlows"].body)
	approved, suspended := except(b, shopTo+`{"team": "$pay", "service": "ledger"}, "ports": [{"port": 80}]`), except(b, shopTo+`{"team": "$pay", "service": "ledger"}, "ports": [{"port": 9090}]`)
	callers['E'].Post("/network/exceptions/"+suspended.ID+"/suspend", "").Want(200)
	quarantined := b.Post("/network/quarantines", `{"team": "$shop", "service": "first", "reason": "x"}`).Want(201)
	fill := strings.NewReplacer(
		"exceptions/{id}/suspend", "exceptions/"+approved.ID+"/suspend", "exceptions/{id}/resume", "exceptions/"+suspended.ID+"/resume",
		"quarantines/{id}", "quarantines/"+harness.As[api.Quarantine](quarantined).ID,
		"acknowledgements/{id}", "acknowledgements/"+harness.As[api.Acknowledgement](acknowledgement).ID,
		"{revision}", fmt.Sprint(member(b, "$shop", "group", "undone", "viewer").Revision),
		"imports/{id}", "imports/"+harness.As[api.FlowImport](imported).ID,
		"audit/{id}", fmt.Sprint("audit/", harness.As[api.AuditList](b.Get("/audit?team=$shop&kind=team")).Items[0].ID),
		"approvals/{id}", "approvals/"+harness.As[api.Approval](b.Post("/images/approvals", `{"image": "`+anImage+`"}`).Want(201)).ID, "{digest}", module,
		"members/{id}", "members/"+member(b, "$shop", "group", "g", "viewer").ID,
		"exceptions/{id}", "exceptions/"+harness.As[api.Exception](request).ID,
		"tokens/{id}", "tokens/"+token(b, `"name": "spare", "owner": "V"`).ID,
		"{team}", "$shop", "{name}", "checkout", "{namespace}", "$gone",
	)

	callers['U'] = auditor(b, "U")
	tried := 0
	for path, item := range b.Spec.Paths.Map() {
		for method, operation := range item.Operations() {
			want, known := access[operation.OperationID]
			require.True(t, known, "say who may call %s %s", method, path)
			tried++
			url := fill.Replace(path)
			if operation.OperationID == "deleteTeam" {
				url = "/teams/$third" // Nobody deletes shop while it has a quarantine.
			}
			if operation.Parameters.GetByInAndName("query", "dry_run") != nil {
				url += "?dry_run=true"
			}
			url += map[string]string{"uploadModule": "&team=$shop", "getPreview": "?team=$shop", "exportSource": "?source=git"}[operation.OperationID]
			for _, letter := range everyone + "U" {
				c := callers[letter]
				if strings.Contains(url, harness.As[api.Exception](request).ID) {
					c = c.With("If-Match", request.Header.Get("ETag"))
				}
				// What a caller may not see does not exist for them.
				statuses := []int{403, 404}
				if operation.OperationID == "redeemLoginCode" {
					want.body = loginProof(b.Client)
				}
				if strings.ContainsRune(want.who, letter) || letter == 'U' && auditorMay(method, operation.OperationID) {
					statuses = []int{200, 204}
					if strings.HasPrefix(path, "/login/") {
						statuses = []int{201} // These have no dry run.
					}
				} else if letter == 'n' {
					statuses = []int{401}
				}
				if reply := c.Do(method, url, want.body); !slices.Contains(statuses, reply.Status) {
					t.Errorf("%s as %c: got %d, want %v: %.200s", operation.OperationID, letter, reply.Status, statuses, reply.Body)
				}
			}
		}
	}
	require.Len(t, access, tried, "the table has a route that the API has not")
}

func TestOnlySystemAdminsDoWhatWidensAccess(t *testing.T) {
	b := scene(t)
	admin := user(b, "admin@example.com", "$shop", "admin")
	for _, patch := range []string{`{"isolation": "off"}`, `{"node_ports": "open"}`, `{"namespaces": ["$shop", "$more"]}`, `{"namespace_patterns": []}`} {
		admin.Patch("/teams/$shop", patch).Refused(403, "system admin")
	}
	admin.Get("/network/preview").Refused(403)
	theirs := harness.As[api.Module](b.Post("/guardrails/modules?team=$pay", aModule).Want(201)).Digest
	naming := `{"name": "r", "resources": ["pods"], "module": "` + theirs + `"}`
	admin.Post("/teams/$shop/rules", naming).Refused(422, "upload it first")
	admin.Post("/guardrails/modules?team=$shop", aModule).Want(201)
	admin.Post("/teams/$shop/rules", naming).Want(201)
	intoShop := `"target": {"team": "$shop", "service": "checkout"}`
	for _, source := range []string{`"kind": "any"`, `"kind": "nodes"`, `"kind": "cidr", "cidr": "0.0.0.0/0"`, `"kind": "namespace", "namespace": "$pay"`, `"kind": "team", "team": "$pay"`} {
		admin.Post("/network/exceptions", `{"source": {`+source+`}, `+intoShop+`}`).Refused(403)
	}
	admin.Post("/network/exceptions", `{"source": {"kind": "team", "team": "$shop"}, "target": {"team": "$pay"}, "ports": [{"port": 80}]}`).Refused(403)

	open := except(b, `"source": {"kind": "any"}, `+intoShop+`, "ports": [{"port": 80}]`)
	admin.Patch("/network/exceptions/"+open.ID, `{"ports": null}`).Refused(403)
	own := except(b, checkoutToLedger)
	admin.Patch("/network/exceptions/"+own.ID, `{"source": {"kind": "any"}}`).Refused(403)
}

func TestMembersSeeOnlyTheirOwnTeamsAndOthersNames(t *testing.T) {
	b := scene(t)
	editor := user(b, "editor@example.com", "$shop", "editor")
	member(b, "$pay", "user", "hidden-person", "admin")
	b.Patch("/teams/$pay", `{"display_name": "hidden-title"}`).Want(200)
	hidden := except(b, `"source": {"kind": "team", "team": "$third"}, `+toLedger+`, "reason": "hidden-reason"`)
	own := except(b, checkoutToLedger+`, "ports": [{"port": 80}]`)

	replies := []harness.Reply{
		editor.Post("/network/exceptions?dry_run=true", `{"source": {"kind": "team", "team": "$shop"}, `+toLedger+`}`).Want(200),
		editor.Post("/network/exceptions", `{`+checkoutToLedger+`, "ports": [{"port": 1}]}`).Want(422),
		editor.Delete("/network/exceptions/" + own.ID + "?dry_run=true").Want(200),
		editor.Get("/network/exceptions/" + own.ID).Want(200),
	}
	for _, path := range []string{"/teams", "/network/exceptions", "/network/matrix", "/audit", "/tokens", "/network/sync", "/directory/teams/$pay/services"} {
		replies = append(replies, editor.Get(path).Want(200))
	}
	for _, reply := range replies {
		for _, secret := range []string{"hidden-", hidden.ID, b.N("$third"), ":9080", "9090/"} {
			require.NotContains(t, reply.Body, secret)
		}
	}
	require.Len(t, exceptions(editor, ""), 1)
	require.Len(t, harness.As[api.NameList](editor.Get("/directory/teams")).Items, 3)
	require.Equal(t, []api.Name{{Name: "ledger", Namespace: b.N("$pay")}}, harness.As[api.NameList](editor.Get("/directory/teams/$pay/services")).Items)
	editor.Get("/audit?team=$pay").Refused(403)
	b.Patch("/network/exceptions/"+own.ID, `{"source": {"kind": "team", "team": "$third"}}`).Want(200)
	require.NotContains(t, editor.Get("/audit").Want(200).Body, b.N("$third"), "what it became is no longer theirs")
	fromNamespace := except(b, `"source": {"kind": "namespace", "namespace": "$shop"}, `+toLedger)
	require.Contains(t, editor.Get("/audit").Body, fromNamespace.ID)

	b.Delete("/teams/$third").Want(204)
	b.Post("/teams", `{"name": "$third", "namespaces": []}`).Want(201)
	require.NotContains(t, user(b, "successor", "$third", "viewer").Get("/audit").Want(200).Body, "hidden-reason", "a name does not inherit history")
}

func decide(c harness.Client, verb string, e api.Exception) harness.Reply {
	return c.With("If-Match", fmt.Sprintf(`"%d"`, e.Revision)).Post("/network/exceptions/"+e.ID+"/"+verb, `{"note": "so be it"}`)
}

func TestARequestOpensNothingUntilSomeoneElseApproves(t *testing.T) {
	b := scene(t)
	editor, owner := user(b, "editor", "$shop", "editor"), user(b, "owner", "$pay", "admin")
	member(b, "$pay", "user", "editor", "admin")
	e := harness.As[api.Exception](editor.Post("/network/exceptions", `{`+checkoutToLedger+`, "ports": [{"port": 80}]}`).Want(201))
	require.Equal(t, api.ExceptionStatusRequested, e.Status)
	require.Equal(t, []string{"isolation"}, b.Kinds("$pay"))

	decide(owner, "approve", e).Refused(403, "system admin")
	b.Patch("/network/settings", `{"team_admins_approve": true}`).Want(200)
	decide(editor, "approve", e).Refused(403, "own request")
	owner.Post("/network/exceptions/"+e.ID+"/approve", "").Refused(400, "If-Match")
	owner.With("If-Match", "*").Post("/network/exceptions/"+e.ID+"/approve", "").Refused(400, "If-Match")

	edited := harness.As[api.Exception](user(b, "colleague", "$shop", "editor").Patch("/network/exceptions/"+e.ID, `{"reason": "orders"}`).Want(200))
	decide(owner, "approve", e).Refused(412)
	decide(editor, "approve", edited).Refused(403, "own request")
	e = harness.As[api.Exception](decide(owner, "approve", edited).Want(200))
	require.Equal(t, "active owner [editor colleague]", fmt.Sprint(e.Status, " ", e.DecidedBy, " ", e.RequestedBy))
	expect(b, "allow $shop/checkout $pay/ledger 9080", "deny $shop/checkout $pay/ledger 9090")
	decide(owner, "decline", e).Refused(409, "nothing about it waits")
	require.Equal(t, "approve", harness.As[api.AuditList](b.Get("/audit")).Items[0].Action)
}

func TestAnEditWaitsWhileTheApprovedVersionStaysInForce(t *testing.T) {
	b := scene(t)
	editor := user(b, "editor", "$shop", "editor")
	e := except(b, checkoutToLedger+`, "ports": [{"port": 80}]`)
	edit := func() api.Exception {
		return harness.As[api.Exception](editor.Patch("/network/exceptions/"+e.ID, `{"ports": [{"port": 9090}]}`).Want(200))
	}
	e = edit()
	b.Stop()
	b = b.Serve()
	editor = b.WithToken(editor.Token)
	require.Equal(t, []api.Port{{Port: 9090, Protocol: "TCP"}}, exception(b, e.ID).Pending.Ports)
	require.Len(t, exceptions(b.Client, "?awaiting_approval=true&status=active"), 1)
	expect(b, "allow $shop/checkout $pay/ledger 9080", "deny $shop/checkout $pay/ledger 9090")

	declined := harness.As[api.Exception](decide(b.Client, "decline", e).Want(200))
	require.Nil(t, declined.Pending)
	expect(b, "allow $shop/checkout $pay/ledger 9080", "deny $shop/checkout $pay/ledger 9090")
	decide(b.Client, "approve", edit()).Want(200)
	expect(b, "deny $shop/checkout $pay/ledger 9080", "allow $shop/checkout $pay/ledger 9090")

	e = harness.As[api.Exception](editor.Post("/network/exceptions", `{"source": {"kind": "team", "team": "$shop"}, `+toLedger+`}`).Want(201))
	e = harness.As[api.Exception](decide(b.Client, "decline", e).Want(200))
	require.Equal(t, api.ExceptionStatusDeclined, e.Status)
	decide(b.Client, "approve", e).Refused(409)
	require.Equal(t, api.ExceptionStatusRequested, edit().Status, "editing a declined request asks again")
	expect(b, "deny $shop/cart $pay/ledger 9090")
}
