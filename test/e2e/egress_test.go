package e2e

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/bulkhead-dev/bulkhead/api"
	"github.com/bulkhead-dev/bulkhead/internal/model/naming"
	"github.com/bulkhead-dev/bulkhead/internal/ops/local"
	"github.com/bulkhead-dev/bulkhead/internal/ops/permissions"
	"github.com/bulkhead-dev/bulkhead/test/harness"
)

const (
	shopTo     = `"source": {"kind": "team", "team": "$shop"}, "target": `
	shopLeaves = " $shop/a 203.0.113.7 443"
)

func dnsPort(podPort int32) corev1.ServicePort {
	port := harness.Port(53, podPort)
	port.Protocol = corev1.ProtocolUDP
	return port
}

// restrictedScene is scene with shop restricted, and DNS servers of its own: kube-system is shared with other tests.
func restrictedScene(t *testing.T) *harness.Replica {
	t.Helper()
	b := scene(t)
	b.CreateNamespace("$dns", nil)
	b.CreateService("$dns", "resolver", nil, dnsPort(5353))
	b.Sweep()
	b.Patch("/network/settings", `{"cluster_dns": ["$dns/resolver"]}`).Want(200)
	team := harness.As[api.Team](b.Patch("/teams/$shop", `{"egress": "restricted"}`).Want(200))
	require.True(t, team.Restricted && team.Applied, "%+v", team)
	require.Empty(t, team.Warnings)
	return b
}

// writtenNamespaces returns where the replica has written since its writes were last read, its own namespace aside.
func writtenNamespaces(b *harness.Replica) (names []string) {
	for _, write := range b.Proxy.Writes() {
		if name, _, _ := strings.Cut(strings.Fields(write)[1], "/"); name != b.Home {
			names = append(names, strings.TrimPrefix(name, b.Prefix))
		}
	}
	slices.Sort(names)
	return slices.Compact(names)
}

func requireIdleSweep(b *harness.Replica) {
	b.T.Helper()
	b.AwaitInSync()
	b.Proxy.Writes()
	swept := b.Sweep()
	require.True(b.T, swept.InSync, "%+v", swept)
	require.Empty(b.T, b.Proxy.Writes())
}

func TestARestrictedTeamReachesOnlyDNSItselfAndItsExceptions(t *testing.T) {
	b := restrictedScene(t)
	const lookups, ledger = "allow $shop/a $dns/resolver 5353/UDP", " $shop/checkout $pay/ledger 9080"
	expect(b, lookups, "allow $shop/a $shop/b 1", "allow $ingress/a $shop/b 1", "allow $pay/a 203.0.113.7 443",
		"deny"+shopLeaves, "deny $shop/a $ingress/a 80", "deny $shop/a $dns/resolver 80", "deny"+ledger)

	// One record opens both ends, and writes nowhere else.
	b.AwaitInSync()
	b.Proxy.Writes()
	e := except(b, checkoutToLedger+`, "ports": [{"port": 80}]`)
	require.Equal(t, []string{"pay", "shop"}, writtenNamespaces(b))
	expect(b, "allow"+ledger, "deny $shop/other $pay/ledger 9080", "deny $shop/checkout $pay/ledger 9090")
	requireIdleSweep(b)

	// A target that is open, or open to anyone, still needs the egress half.
	except(b, `"source": {"kind": "any"}, "target": {"team": "$pay"}, "ports": [{"port": 7}]`)
	expect(b, "allow $third/a $pay/b 7", "deny $shop/a $pay/b 7")
	end := expectThroughout(b, b.Proxy, lookups, "allow"+ledger, "deny $shop/a $pay/b 7")
	b.Patch("/teams/$pay", `{"isolation": "off"}`).Want(200)
	b.Patch("/teams/$pay", `{"isolation": "on"}`).Want(200)
	end()

	// The team's switch, the emergency stop and the setting each lift it, with no gap either way.
	for _, c := range [][3]string{
		{"/teams/$shop", `{"isolation": "off"}`, `{"isolation": "on"}`},
		{"/network/settings", `{"isolation_enabled": false}`, `{"isolation_enabled": true}`},
		{"/teams/$shop", `{"egress": "open"}`, `{"egress": "restricted"}`},
	} {
		end := expectThroughout(b, b.Proxy, lookups, "allow"+ledger, "allow $shop/a $shop/b 1")
		b.Patch(c[0], c[1]).Want(200)
		expect(b, "allow"+shopLeaves)
		b.Patch(c[0], c[2]).Want(200)
		expect(b, "deny"+shopLeaves)
		end()
	}

	// Both halves follow the Service, and so does DNS.
	b.EditService("$pay", "ledger", func(s *corev1.ServiceSpec) { s.Ports[0] = harness.Port(80, 9081) })
	b.EditService("$dns", "resolver", func(s *corev1.ServiceSpec) { s.Selector["app"] = "next" })
	await(b, "allow $shop/checkout $pay/ledger 9081", "deny"+ledger, "allow $shop/a $dns/next 5353/UDP", "deny $shop/a $dns/resolver 5353/UDP")
	b.Delete("/network/exceptions/" + e.ID).Want(204)
	require.Equal(t, []string{"egress", "isolation"}, b.Kinds("$shop"))

	// An edit and a deletion are undone.
	policies := b.Kube.NetworkingV1().NetworkPolicies(b.N("$shop"))
	_, err := policies.Patch(t.Context(), naming.EgressPolicy(), types.MergePatchType, []byte(`{"spec": {"egress": [{}]}}`), metav1.PatchOptions{})
	require.NoError(t, err)
	await(b, "deny"+shopLeaves)
	require.NoError(t, policies.Delete(t.Context(), naming.EgressPolicy(), metav1.DeleteOptions{}))
	await(b, "deny"+shopLeaves)

	// A retired namespace stays restricted until it is released.
	b.Delete("/teams/$shop").Want(204)
	expect(b, "deny"+shopLeaves, "allow $shop/a $dns/next 5353/UDP")
	b.Patch("/namespaces/$shop", `{"disposition": "release"}`).Want(200)
	require.Empty(t, b.Policies("$shop"))
}

func TestTargetsOutsideTheTeams(t *testing.T) {
	b := restrictedScene(t)
	c := consoleOf(b)
	b.AwaitInSync()
	b.Proxy.Writes()
	c.ok("exceptions create $shop/checkout cidr:203.0.113.0/24:443", "$shop/checkout -> cidr:203.0.113.0/24:443 is active")
	require.Equal(t, []string{"shop"}, writtenNamespaces(b))
	c.ok("exceptions create $shop namespace:$ingress:8080")
	c.fails("exceptions create $shop internet:123/udp", "--yes")
	c.ok("exceptions create $shop internet:123/udp --yes")
	expect(b, "allow $shop/checkout 203.0.113.7 443", "deny"+shopLeaves, "deny $shop/checkout 203.0.113.7 80",
		"allow $shop/a $ingress/a 8080", "deny $shop/a $ingress/a 80", "deny $shop/a 10.0.0.1 123/UDP", "deny $shop/a fd00::1 123/UDP")
	require.Contains(t, encoded(b.Policies("$shop")), "0.0.0.0/0")

	// A domain needs the plugin, and a team that is not restricted needs no exception.
	c.ok("exceptions create $shop domain:API.example.com.:443", "domain:api.example.com:443 is dormant", "Use a range")
	c.ok("exceptions create $pay cidr:203.0.113.0/24:443", "limits nothing yet")
	require.Equal(t, []string{"isolation"}, b.Kinds("$pay"))
	require.Len(t, exceptions(b.Client, "?target_kind=cidr"), 2)
	require.True(t, exceptions(b.Client, "?team=$pay")[0].Idle)
	c.ok("teams get $shop", "restricted")
	c.ok("plugin", "$dns/resolver", "not available")
	c.ok("audit --kind exception", "to api.example.com on 443/TCP")
	require.Empty(t, harness.As[api.Applied](b.Do("POST", "/config/apply?dry_run=true", b.Get("/config").Want(200).Body).Want(200)).Changes)

	for target, cause := range map[string]string{
		`{"kind": "domain", "domain": "https://example.com/pay"}`:              `type "example.com"`,
		`{"kind": "domain", "domain": "*.com"}`:                                "anyone can register",
		`{"kind": "cidr", "cidr": "example.com"}`:                              "not an address or a range",
		`{"kind": "internet", "team": "$pay"}`:                                 "has no team",
		`{"cidr": "203.0.113.0/24"}`:                                           "needs its kind",
		`{"kind": "domain", "domain": "` + strings.Repeat("a.", 130) + `com"}`: "longer than",
		`{}`: "required",
	} {
		b.Post("/network/exceptions", "{"+shopTo+target+"}").Refused(422, cause)
	}

	// One expires by itself, and a target namespace that joins a team is no longer reached.
	e := except(b, shopTo+`{"kind": "cidr", "cidr": "192.0.2.7"}`)
	expect(b, "allow $shop/a 192.0.2.7 1")
	b.Patch("/network/exceptions/"+e.ID, fmt.Sprintf(`{"expires_at": %q}`, time.Now().Add(2*time.Second).Format(time.RFC3339Nano))).Want(200)
	b.Post("/teams", `{"name": "$ingress", "adopt": true}`).Want(201)
	expect(b, "deny $shop/a $ingress/a 8080")
	await(b, "deny $shop/a 192.0.2.7 1")
	b.Delete("/teams/$shop").Want(204)
	require.Len(t, exceptions(b.Client, ""), 1)
}

func TestOnlyASystemAdminLetsARestrictedTeamOut(t *testing.T) {
	b := restrictedScene(t)
	b.Patch("/network/settings", `{"team_admins_approve": true}`).Want(200)
	own, target := user(b, "ann", "$shop", "admin"), user(b, "bob", "$pay", "admin")
	approve := func(who harness.Client, id string) harness.Reply {
		path := "/network/exceptions/" + id
		return who.With("If-Match", b.Get(path).Header.Get("ETag")).Post(path+"/approve", "{}")
	}
	for _, patch := range []string{`{"egress": "open"}`, `{"isolation": "off"}`, `{"namespaces": []}`} {
		own.Patch("/teams/$shop", patch).Refused(403, "only a system admin")
	}
	own.Patch("/network/settings", `{"cluster_dns": ["203.0.113.0/24"]}`).Refused(403, "only a system admin")
	offer := harness.As[api.Exception](target.Post("/network/exceptions", "{"+checkoutToLedger+`, "ports": [{"port": 80}]}`).Want(201))
	approve(target, offer.ID).Refused(403, "only a system admin")

	into := harness.As[api.Exception](own.Post("/network/exceptions", "{"+checkoutToLedger+"}").Want(201))
	out := harness.As[api.Exception](own.Post("/network/exceptions", "{"+shopTo+`{"kind": "cidr", "cidr": "203.0.113.7"}, "ports": [{"port": 443}]}`).Want(201))
	approve(target, into.ID).Refused(403, "only a system admin")
	approve(own, out.ID).Refused(403, "only a system admin")
	target.Get("/network/exceptions/" + out.ID).Want(404)
	expect(b, "deny"+shopLeaves, "deny $shop/checkout $pay/ledger 9080")

	approve(b.Client, into.ID).Want(200)
	approve(b.Client, out.ID).Want(200)
	own.Patch("/network/exceptions/"+out.ID, `{"ports": []}`).Want(200)
	own.Patch("/network/exceptions/"+out.ID, `{"target": {"kind": "internet"}}`).Refused(403, "only a system admin")
	target.Patch("/teams/$pay/services/ledger", `{"selector": {"app": "proxy"}}`).Refused(403, "only a system admin")
	expect(b, "allow"+shopLeaves, "allow $shop/checkout $pay/ledger 9080", "deny $shop/a 203.0.113.7 80")
}

func TestBlockedRangesBeatExceptionsAndNeverWidenATeamsOwnPolicy(t *testing.T) {
	b := restrictedScene(t)
	const blocked, beside = " 198.51.100.7 80", " 198.51.100.8 80"
	except(b, shopTo+`{"kind": "cidr", "cidr": "198.51.100.0/24"}`)
	ownPolicy(b, "$pay", "vault", "podSelector: {matchLabels: {app: vault}}, policyTypes: [Egress]")
	b.Sweep()
	end := expectThroughout(b, b.Proxy, "deny $pay/vault"+beside, "allow $pay/a"+beside, "allow $shop/a"+beside, "allow $pay/a $ingress/a 80")
	consoleOf(b).ok("settings update --blocked-ranges 198.51.100.7 --yes")
	expect(b, "deny $shop/a"+blocked, "deny $pay/a"+blocked, "deny $pay/vault"+blocked, "allow $ingress/a"+blocked)
	b.Patch("/teams/$shop", `{"isolation": "off"}`).Want(200)
	expect(b, "deny $shop/a"+blocked, "allow"+shopLeaves)
	end()

	// A policy that comes later is not overridden for long.
	ownPolicy(b, "$third", "closed", "podSelector: {}, policyTypes: [Egress]")
	await(b, "deny $third/a"+beside)
	requireIdleSweep(b)
	b.Patch("/network/settings", `{"isolation_enabled": false}`).Want(200)
	expect(b, "allow $shop/a"+blocked, "allow $pay/a"+blocked, "deny $pay/vault"+beside)
}

func TestEgressFollowsTheClustersDNSAPIServerAndKindsOfPolicy(t *testing.T) {
	t.Parallel()
	// Every install would see the DNS Service, the API server's endpoints and the definitions.
	adminTier := clusterWide("clusternetworkpolicies.v1alpha2.policy.networking.k8s.io", "ClusterNetworkPolicy")
	alone := &harness.Lab{Binary: lab.Binary, Definitions: []harness.Definition{harness.CiliumPolicies, adminTier}}
	t.Cleanup(func() { require.NoError(t, alone.Stop()) })
	require.NoError(t, alone.Start(context.Background(), local.ControlPlaneOptions{}))
	in := alone.Install(t)
	in.Features = []permissions.Feature{permissions.AdminTier}
	b := populate(in.Serve())
	ctx, clusterPolicies := t.Context(), b.Objects(adminTier, "")
	inAdminTier := func() string {
		list, err := clusterPolicies.List(ctx, metav1.ListOptions{})
		require.NoError(t, err)
		return encoded(list.Items)
	}

	require.Contains(t, b.Patch("/teams/$shop", `{"egress": "restricted"}`).Want(200).Body, "no DNS server is known")
	b.CreateService("kube-system", "kube-dns", nil, dnsPort(53))
	await(b, "allow $shop/a kube-system/kube-dns 53/UDP", "deny $shop/a kube-system/other 53/UDP")

	toAPIServer := except(b, shopTo+`{"kind": "api-server"}`)
	require.Equal(t, api.ExceptionStatusDormant, toAPIServer.Status)
	create(b, "/apis/discovery.k8s.io/v1/namespaces/default/endpointslices", "kubernetes", `metadata: {name: kubernetes, labels: {kubernetes.io/service-name: kubernetes}},
		addressType: IPv4, endpoints: [{addresses: [192.0.2.1]}], ports: [{name: https, port: 6443}]`)
	await(b, "allow $shop/a 192.0.2.1 6443", "deny $shop/a 192.0.2.1 22")
	b.Post("/network/exceptions", "{"+shopTo+`{"kind": "api-server"}, "ports": [{"port": 22}]}`).Refused(422, "has no port 22/TCP")
	_, err := b.Kube.DiscoveryV1().EndpointSlices("default").Patch(ctx, "kubernetes", types.MergePatchType, []byte(`{"endpoints": [{"addresses": ["192.0.2.2"]}]}`), metav1.PatchOptions{})
	require.NoError(t, err)
	await(b, "allow $shop/a 192.0.2.2 6443", "deny $shop/a 192.0.2.1 6443")

	// A domain and a blocked range move from one kind of policy to the other.
	domain := except(b, shopTo+`{"kind": "domain", "domain": "api.example.com"}, "ports": [{"port": 443}]`)
	require.Equal(t, api.ExceptionStatusDormant, domain.Status)
	b.Patch("/network/settings", `{"plugin": "cilium", "blocked_ranges": ["198.51.100.7"]}`).Want(200)
	require.Equal(t, api.ExceptionStatusActive, exception(b, domain.ID).Status)
	require.Contains(t, encoded(b.CiliumPolicies("$shop")), `"matchName":"api.example.com"`)
	require.Contains(t, encoded(b.CiliumPolicies("$pay")), "egressDeny")
	requireIdleSweep(b)

	const toAdminTier = `{"plugin": "generic", "admin_tier": true}`
	tried := harness.As[api.Settings](b.Patch("/network/settings?dry_run=true", toAdminTier).Want(200))
	require.True(t, slices.ContainsFunc(tried.DryRun.Changes, func(c api.Change) bool { return c.Kind == adminTier.Kind && c.Namespace == "" }))
	b.Patch("/network/settings", toAdminTier).Want(200)
	require.Contains(t, inAdminTier(), `"domainNames":["api.example.com"]`)
	require.Contains(t, inAdminTier(), `"networks":["198.51.100.7/32"]`)
	require.Empty(t, exception(b, domain.ID).InCluster)
	requireIdleSweep(b)
	require.Empty(t, b.CiliumPolicies(""))
	require.Equal(t, 2, strings.Count(b.Get("/teams/$shop/policies").Want(200).Body, `"kind":"ClusterNetworkPolicy"`))

	require.NoError(t, clusterPolicies.DeleteCollection(ctx, metav1.DeleteOptions{}, metav1.ListOptions{}))
	harness.Eventually(t, "both are back", func() bool {
		return strings.Contains(inAdminTier(), `"domainNames"`) && strings.Contains(inAdminTier(), `"networks"`)
	})
	requireIdleSweep(b)

	doctor := b.Spawn(nil, "doctor", "--kubeconfig", b.Proxy.Kubeconfig, "--namespace", b.Home, "--manage-team-roles=false")
	require.Zero(t, doctor.Wait(), doctor.Output())
	require.Regexp(t, `(?s)kube-system/kube-dns.*domains +by ClusterNetworkPolicy.*blocked ranges +by ClusterNetworkPolicy`, doctor.Output())

	b.Stop()
	proxy := b.NewAdminProxy()
	end := expectThroughout(b, proxy, "allow $shop/a kube-system/kube-dns 53/UDP", "allow $shop/a 192.0.2.2 6443", "allow $shop/a $shop/b 1")
	uninstall(b, proxy, "--yes", 0, "uninstalled")
	end()
	require.Empty(t, b.Policies(""))
	require.NotContains(t, inAdminTier(), "bulkhead")
}
