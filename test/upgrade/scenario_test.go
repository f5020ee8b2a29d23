package upgrade

import (
	"crypto/sha256"
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/oauth2-proxy/mockoidc"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/bulkhead-dev/bulkhead/api"
	"github.com/bulkhead-dev/bulkhead/test/harness"
)

const module = "\x00asm\x01\x00\x00\x00"

var moduleDigest = fmt.Sprintf("sha256:%x", sha256.Sum256([]byte(module)))

const file = `version: 1
source: platform
settings: {platform_namespaces: [kube-system, $ingress], team_admins_approve: true, plugin: calico, admin_tier: true,
  blocked_ranges: [198.51.100.7], cluster_dns: [192.0.2.53]}
guardrails:
  protect_isolation: {mode: deny}
  service_addresses: {mode: warn}
  image_notary: {mode: warn, teams: [$pay]}
rules:
  - {name: owner, resources: [deployments.apps], expression: "has(object.metadata.labels.owner)", message: name an owner, mode: warn}
bundles:
  - {name: rhel, entitlements: [$ingress/keys], yum_repositories: [$ingress/repos], teams: [$shop]}
channels:
  - {name: approvers, kind: webhook, team: $pay, events: [exception.requested]}
approved_images:
  - {image: "example.com/base@sha256:%[2]s", note: the base image}
teams:
  - name: $pay
    display_name: Zahlungen & "Überweisungen"
    egress: restricted
    namespaces: [$pay, $pay-db]
    members:
      - {kind: group, name: payments, role: admin}
    services:
      - {name: worker, namespace: $pay, selector: {app: worker}, ports: [{port: 9100, target_port: 9100}, {port: 53, protocol: UDP, target_port: 5353}]}
    rules:
      - {name: no-host, resources: [pods], expression: "!has(object.spec.hostNetwork) || !object.spec.hostNetwork"}
      - {name: wasm, resources: [pods], module: "%[1]s", settings: {limit: 3, names: [a]}, mutating: true}
    bundles:
      - {name: own, namespace: $pay, entitlements: [keys], always_inject: true}
    approved_images:
      - {image: "example.com/ledger@sha256:%[2]s"}
exceptions:
  - {source: {kind: nodes}, target: {team: $pay, namespace: $pay, service: worker}, ports: [9100], reason: from the file}
  - {source: {kind: team, team: $pay}, target: {kind: cidr, cidr: 203.0.113.0/24}, ports: [443]}
  - {source: {kind: team, team: $pay}, target: {kind: domain, domain: "*.example.com"}, ports: [443]}
  - {source: {kind: team, team: $pay}, target: {kind: namespace, namespace: $ingress}}
  - {source: {kind: team, team: $pay}, target: {kind: internet}, ports: [123/UDP]}
  - {source: {kind: team, team: $pay}, target: {kind: api-server}}
`

// scenario is what a release is asked to store, and then asked about.
type scenario struct {
	*harness.Replica
	provider *mockoidc.MockOIDC
}

type created struct{ ID, Secret string }

func (s scenario) do(c harness.Client, request, body string) (made created) {
	s.T.Helper()
	method, path, _ := strings.Cut(request, " ")
	reply := send(s.Replica, c, method, api.BasePath+path, body)
	require.Less(s.T, reply.Status, http.StatusMultipleChoices, "%s: %s", request, reply.Body)
	if reply.Status != http.StatusCreated {
		return made
	}
	return harness.As[created](reply)
}

// store returns the callers that it has made.
func (s scenario) store() map[string][2]string {
	s.storeTeams()
	ada := s.do(s.Client, "POST /tokens", `{"name": "laptop", "owner": "ada"}`)
	s.storeExceptions(s.WithToken(ada.Secret))
	s.storeAcrossTeams()
	s.do(s.Client, "POST /network/flows?name=first.csv", "source_namespace,source,target_namespace,target,port\n$shop,checkout,$pay,ledger,9080\n$pay,ledger,$shop,checkout,8080\n")
	s.do(s.Client, "POST /network/flows?name=second.csv", "source_namespace,source,target_namespace,target,port\n$pay,ledger,$shop,checkout,8080\n$legacy,cron,$pay,ledger,9090\n")

	reader := s.do(s.Client, "POST /tokens", `{"name": "dashboard", "owner": "ada", "read_only": true}`)
	revoked := s.do(s.Client, "POST /tokens", `{"name": "lost", "owner": "ada"}`)
	s.do(s.Client, "DELETE /tokens/"+revoked.ID, "")
	bearer := func(secret string) [2]string { return [2]string{"Authorization", "Bearer " + secret} }
	session := func(secret string) [2]string {
		return cookie(send(s.Replica, s.WithToken(""), "POST", api.BasePath+"/session", `{"token": "`+secret+`"}`).Want(200), "bulkhead_session")
	}
	return map[string][2]string{
		"admin": bearer(harness.AdminToken), "admin-session": session(harness.AdminToken),
		"editor": bearer(ada.Secret), "editor-session": session(ada.Secret), "read-only": bearer(reader.Secret), "revoked": bearer(revoked.Secret),
		"group-session": s.signIn("grace@example.com", "payments"),
		"group-token":   bearer(s.do(s.Client, "POST /tokens", `{"name": "ci", "owner": "grace@example.com"}`).Secret),
	}
}

func (s scenario) storeTeams() {
	for _, namespace := range []string{"$ingress", "$legacy", "$shop-pr-1"} {
		s.CreateNamespace(namespace, nil)
	}
	for _, team := range []string{
		`"name": "$shop", "namespaces": ["$shop"], "namespace_patterns": ["$shop-pr-*"], "node_ports": "closed", "adopt": true, "isolation": "on"`,
		`"name": "$legacy", "adopt": true, "isolation": "off"`, `"name": "$gone"`,
	} {
		s.do(s.Client, "POST /teams?wait=true", "{"+team+"}")
	}
	s.do(s.Client, "DELETE /teams/$gone?wait=true", "")
	s.do(s.Client, "POST /teams/$shop/members", `{"kind": "user", "name": "ada", "role": "editor"}`)
	s.do(s.Client, "POST /teams/$shop/members", `{"kind": "group", "name": "support", "role": "viewer"}`)

	secret := func(namespace string) {
		keys := &corev1.Secret{ObjectMeta: metav1.ObjectMeta{Name: "keys"}, StringData: map[string]string{"key.pem": "not a key"}}
		_, err := s.Kube.CoreV1().Secrets(s.N(namespace)).Create(s.T.Context(), keys, metav1.CreateOptions{})
		require.NoError(s.T, err)
	}
	secret("$ingress")
	repos := &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Name: "repos"}, Data: map[string]string{"rhel.repo": "[rhel]"}}
	_, err := s.Kube.CoreV1().ConfigMaps(s.N("$ingress")).Create(s.T.Context(), repos, metav1.CreateOptions{})
	require.NoError(s.T, err)
	s.do(s.Client, "POST /guardrails/modules", module)
	s.do(s.Client, "POST /config/apply?wait=true", fmt.Sprintf(file, moduleDigest, strings.Repeat("ab", 32)))
	secret("$pay")

	s.CreateService("$shop", "checkout", nil, harness.Port(80, 8080))
	s.CreateService("$pay", "ledger", nil, harness.Port(80, 9080), harness.Port(9090, 9090))
	s.CreateService("$pay", "batch", nil, harness.Port(1, 1), harness.Port(2, 2), harness.Port(3, 3), harness.Port(4, 4), harness.Port(5, 5))
	s.CreateService("$pay", "public", func(spec *corev1.ServiceSpec) { spec.Type = corev1.ServiceTypeNodePort }, harness.Port(443, 8443))
	s.do(s.Client, "POST /network/sync", "")
}

// storeExceptions makes one of each source, and one in each state of a request.
func (s scenario) storeExceptions(editor harness.Client) {
	const ledger = `"target": {"team": "$pay", "service": "ledger"}`
	for _, fields := range []string{
		`"source": {"kind": "service", "team": "$shop", "service": "checkout"}, ` + ledger + `, "ports": [{"port": 80}], "reason": "orders"`,
		`"source": {"kind": "namespace", "namespace": "$legacy"}, ` + ledger + `, "expires_at": "` + time.Now().UTC().AddDate(0, 1, 0).Format(time.RFC3339) + `"`,
		`"source": {"kind": "cidr", "cidr": "192.0.2.0/24"}, "target": {"team": "$shop"}, "ports": [{"port": 53, "protocol": "UDP"}]`,
		`"source": {"kind": "any"}, "target": {"team": "$shop", "service": "checkout"}`,
		`"source": {"kind": "api-server"}, ` + ledger + `, "ports": [{"port": 9090}]`,
		`"source": {"kind": "cilium-ingress"}, "target": {"team": "$shop", "service": "checkout"}`,
	} {
		s.do(s.Client, "POST /network/exceptions", "{"+fields+"}")
	}
	request := func(port int) string {
		body := fmt.Sprintf(`{"source": {"kind": "team", "team": "$shop"}, "target": {"team": "$pay", "service": "batch"}, "ports": [{"port": %d}], "reason": "please"}`, port)
		return "/network/exceptions/" + s.do(editor, "POST /network/exceptions", body).ID
	}
	decide := func(path, decision, note string) {
		etag := send(s.Replica, s.Client, "GET", api.BasePath+path, "").Header.Get("ETag")
		s.do(s.With("If-Match", etag), "POST "+path+"/"+decision, `{"note": "`+note+`"}`)
	}
	request(1)
	decide(request(2), "approve", "yes")
	decide(request(3), "decline", "no")
	edited := request(4)
	decide(edited, "approve", "")
	s.do(editor, "PATCH "+edited, `{"ports": [{"port": 4}, {"port": 5}]}`)
}

// storeAcrossTeams makes a strict team with labels, exceptions with selectors, a suspension, an offer and a quarantine.
func (s scenario) storeAcrossTeams() {
	s.do(s.Client, "POST /teams?wait=true", `{"name": "$vault", "labels": {"tier": "db"}, "admit_platform": false, "admit_own_team": false}`)
	s.do(s.Client, "POST /teams/$vault/services", `{"name": "keys", "selector": {"app": "keys"}, "ports": [{"port": 8200}], "strict": true}`)
	s.do(s.Client, "POST /teams/$vault/services", `{"name": "agent", "selector": {"app": "agent"}}`)
	s.do(s.Client, "POST /teams/$vault/members", `{"kind": "user", "name": "val", "role": "admin"}`)
	const keys = `"target": {"team": "$vault", "service": "keys"}`
	s.do(s.Client, "POST /network/exceptions", `{"source": {"kind": "namespace", "namespace": "$ingress", "pods": "app=prometheus"}, "target": {"teams": "tier=db"},
		"ports": [{"name": "metrics"}, {"port": 9000, "end_port": 9100}], "labels": {"ticket": "NET-12"}}`)
	suspended := s.do(s.Client, "POST /network/exceptions", `{"source": {"kind": "teams", "teams": "*"}, `+keys+`}`)
	s.do(s.Client, "POST /network/exceptions/"+suspended.ID+"/suspend", `{"reason": "under review"}`)
	owner := s.do(s.Client, "POST /tokens", `{"name": "laptop", "owner": "val"}`)
	s.do(s.WithToken(owner.Secret), "POST /network/exceptions", `{"source": {"kind": "team", "team": "$shop"}, `+keys+`}`)
	s.do(s.Client, "POST /network/quarantines?wait=true", `{"team": "$vault", "service": "agent", "reason": "a leaked key"}`)
}

func (s scenario) signIn(email string, groups ...string) [2]string {
	s.provider.QueueUser(&mockoidc.MockUser{Subject: email, Email: email, EmailVerified: true, Groups: groups})
	begun := s.WithToken("").Raw("GET", "/auth/login", "").Want(303)
	back, err := url.Parse(s.Install.Client("", "").Raw("GET", begun.Header.Get("Location"), "").Want(302).Header.Get("Location"))
	require.NoError(s.T, err)
	state := cookie(begun, "bulkhead_sign_in")
	return cookie(s.WithToken("").With(state[0], state[1]).Raw("GET", back.RequestURI(), "").Want(303), "bulkhead_session")
}

func cookie(reply harness.Reply, name string) [2]string {
	for _, c := range (&http.Response{Header: reply.Header}).Cookies() {
		if c.Name == name {
			return [2]string{"Cookie", c.Name + "=" + c.Value}
		}
	}
	return [2]string{}
}

// questions returns callers and their requests.
func (scenario) questions() (list [][2]string) {
	add := func(caller string, paths ...string) {
		for _, path := range paths {
			list = append(list, [2]string{caller, "GET " + path})
		}
	}
	for _, caller := range []string{"admin-session", "editor", "editor-session", "read-only", "revoked", "group-session", "group-token"} {
		add(caller, "/me", "/teams")
	}
	add("admin", "/tokens", "/teams", "/namespaces", "/network/settings", "/network/plugin", "/network/exceptions", "/network/matrix", "/network/flows", "/network/preview",
		"/guardrails", "/guardrails/rules", "/guardrails/modules/"+moduleDigest, "/images/approvals", "/bundles", "/notifications/channels", "/config", "/audit?limit=1000")
	for _, team := range []string{"$shop", "$pay"} {
		for _, part := range []string{"policies", "services", "members", "rules", "bundles"} {
			add("admin", "/teams/"+team+"/"+part)
		}
	}
	add("editor", "/network/exceptions", "/teams/$pay", "/audit?limit=1000")
	return append(list, [2]string{"read-only", `POST /teams/$shop/services {"name": "x", "selector": {"app": "x"}, "ports": [{"port": 1}]}`})
}
