package findings_test

import (
	"fmt"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/bulkhead-dev/bulkhead/internal/isolation/netpol"
	"github.com/bulkhead-dev/bulkhead/internal/model/facts"
	"github.com/bulkhead-dev/bulkhead/internal/model/modeltest"
	"github.com/bulkhead-dev/bulkhead/internal/model/naming"
	"github.com/bulkhead-dev/bulkhead/internal/model/records"
)

func allCases() []testCase {
	platforms := slices.Concat(balancerCases(), callbackCases(), nodeCases(), pluginCases(), otherPolicyCases(), meshCases())
	return slices.Concat(namespaceCases(), policyCases(), serviceCases(), exceptionCases(), hostCases(), backendCases(), heldCases(), egressCases(), platforms, acrossTeamsCases(), []testCase{
		{"guardrails that cannot be read are unknown", setup{admission(facts.Availability{Unavailable: "it may not"})},
			want{"warning unreadable Cluster/policies": "It is unknown whether the guardrails are in force, because it may not."}},
		{"the name of a scratch namespace hides no trust", setup{namespace("bulkhead-verify-x")},
			want{"warning unlabelled-platform bulkhead-verify-x/Namespace/bulkhead-verify-x": "lacks their team label"}},
		{"a policy's sources are counted once each, without its own team", setup{func(c *cluster) {
			for _, name := range []string{"a", "b", "c", "d", "e"} {
				c.Draft.Put(&records.Team{Name: name, Namespaces: []records.Namespace{{Name: name, Origin: records.Created}}})
				c.AddNamespace(name)
			}
		}, policy("pay", `ingress: [{from: [{namespaceSelector: {matchLabels: {bulkhead.dev/team: shop}}}, {ipBlock: {cidr: 192.0.2.0/24}},
			{namespaceSelector: {matchExpressions: [{key: bulkhead.dev/team, operator: Exists}]}}]}]`)},
			want{"critical open-policy pay/NetworkPolicy/own": "to 192.0.2.0/24, team a, team b, team c, team d and 3 more,"}},
		{"a real scratch namespace is not reported", setup{labelled("bulkhead-verify-x", "")}, nil},
		{"a healthy cluster has no findings", nil, nil},
		{"a failed verification is critical", setup{func(c *cluster) {
			c.in.VerifyFailed = true
			c.in.VerifyMessage = "100% got through"
		}}, want{"critical not-enforced Cluster": "100% got through"}},
		{"a verification that contradicts the table is a warning", setup{func(c *cluster) { c.in.VerifyDifferences = []string{"A range admits no node."} }},
			want{"warning plugin-differs Cluster/plugin": "such connections. A range admits no node."}},
		{"a webhook that is down is a warning", setup{func(c *cluster) { c.in.WebhookDown = "it does not answer" }},
			want{"warning webhook-down Webhook/bulkhead-admission": "It does not answer. Run"}},
		{"and critical if writes are denied for it", setup{func(c *cluster) { c.in.WebhookDown, c.in.WebhookDenies = "pods are denied", true }},
			want{"critical webhook-down Webhook/bulkhead-admission": "Pods are denied"}},
	})
}

func admission(state facts.Availability) func(*cluster) {
	return func(c *cluster) {
		c.EditFacts(func(f *facts.Facts) { f.Parts = f.Parts.With("", string(facts.AdmissionPolicies), &state) })
	}
}

// hold brings the cluster in sync for the last time.
func hold(c *cluster) {
	c.Settle(netpol.Renderer{})
	c.held = true
}

func heldCases() []testCase {
	checkout := except(modeltest.Checkout(), modeltest.Ledger())
	opening := "critical still-open pay/NetworkPolicy/" + netpol.Planned(setup{checkout}.cluster().View, modeltest.New().Place("pay"))[1].Name
	front := func(kind corev1.ServiceType) func(*cluster) {
		return func(c *cluster) { c.AddService("pay", "front", kind) }
	}
	return []testCase{
		{"a hold alone is no finding", setup{checkout, hold}, nil},
		{"an exception that expires during it stays open", setup{checkout, hold, expiresIn(-time.Minute)}, want{opening: "exception e has expired"}},
		{"so does one that is deleted", setup{checkout, hold, func(c *cluster) { c.Draft.Remove(c.Records.Exception("e")) }}, want{opening: "has been deleted"}},
		{"and a node port", setup{front(corev1.ServiceTypeNodePort), hold, front(corev1.ServiceTypeClusterIP)},
			want{"critical still-open pay/NetworkPolicy/" + naming.Object(naming.KindNodePort, "front"): "node ports"}},
		{"a namespace source's findings are its team's too", setup{except(records.Source{Kind: records.FromNamespace, Namespace: "shop-pr-1"}, records.Target{Team: "pay"})},
			want{"warning dormant-exception Exception/e": "explicit ports"}},
	}
}

func namespace(name string) func(*cluster) { return func(c *cluster) { c.AddNamespace(name) } }

func podSecurity(name, level string) func(*cluster) {
	return func(c *cluster) {
		labels := map[string]string{corev1.LabelMetadataName: name, "pod-security.kubernetes.io/enforce": level}
		c.Put(&corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: name, UID: "uid", Labels: labels}})
	}
}

func platform(names ...string) func(*cluster) {
	return func(c *cluster) { c.ChangeSettings(func(s *records.Settings) { s.PlatformNamespaces = names }) }
}

// retired adds the namespace old, which has left the team legacy.
func retired(disposition records.Disposition) func(*cluster) {
	return func(c *cluster) {
		c.AddNamespace("old")
		c.Draft.Put(&records.Retired{Name: "old", UID: "uid", FormerTeam: "legacy", Origin: records.Adopted, Isolation: records.IsolationOn, Disposition: disposition})
	}
}

func labelled(name, team string) func(*cluster) {
	return func(c *cluster) {
		c.Put(&corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: name, Labels: map[string]string{naming.TeamLabel: team}}})
	}
}

// copyOfPay adds the namespace copy, with no labels and the isolation policy of pay.
func copyOfPay(c *cluster) {
	c.AddNamespace("copy")
	policy := netpol.Planned(c.View, c.Place("pay"))[0]
	policy.Namespace = "copy"
	c.Put(policy)
}

func payNotIsolated(c *cluster) { c.SetIsolation("pay", records.IsolationOff) }

func namespaceCases() []testCase {
	terminating := func(c *cluster) {
		c.Put(&corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: "tools", DeletionTimestamp: &metav1.Time{Time: c.Now}}})
	}
	return []testCase{
		{"a namespace in no team reaches every team", setup{namespace("tools")}, want{"warning unlabelled-platform tools/Namespace/tools": "reach every team"}},
		{"Kubernetes' and Bulkhead's own namespaces are expected", setup{namespace("kube-system"), namespace("bulkhead-system")}, nil},
		{"a listed platform namespace is expected", setup{namespace("tools"), platform("tools")}, nil},
		{"with a platform list, a namespace in no team is open", setup{namespace("tools"), namespace("kube-system"), platform("kube-system")},
			want{"warning open-namespace tools/Namespace/tools": "open to everyone"}},
		{"so is one that only has a team's label", setup{labelled("tools", "pay")}, want{"warning open-namespace tools/Namespace/tools": "open to everyone"}},
		{"the list need not name Kubernetes' and Bulkhead's own", setup{namespace("tools"), namespace("kube-public"), namespace("bulkhead-system"), platform("tools")}, nil},
		{"a copied isolation policy is reported, and its namespace is not called open", setup{namespace("kube-system"), platform("kube-system"), copyOfPay},
			want{"warning copied-policy copy/NetworkPolicy/bulkhead-team-isolation": "`kubectl label namespace copy bulkhead.dev/team=`"}},
		{"a retired namespace that is not isolated says so", setup{retired(records.Keep), func(c *cluster) {
			c.ChangeSettings(func(s *records.Settings) { s.IsolationEnabled = false })
		}}, want{"info retired-namespace old/Namespace/old": "not isolated itself"}},
		{"a namespace that is being deleted needs no attention", setup{terminating}, nil},
		{"a listed platform namespace must exist", setup{platform("tools")}, want{"warning missing-platform tools/Namespace/tools": "whoever creates it"}},
		{"a retired namespace names its former team", setup{retired(records.Keep)}, want{"info retired-namespace old/Namespace/old": "left team legacy"}},
		{"a released namespace is not inspected", setup{retired(records.Release), policy("old", "ingress: [{}]"), hostPod("old", "agent")}, nil},
		{"Pod Security privileged is too weak", setup{podSecurity("shop-pr-1", "privileged")}, want{"warning pod-security shop-pr-1/Namespace/shop-pr-1": "kubectl label namespace shop-pr-1"}},
		{"no Pod Security is too weak", setup{namespace("pay-pr-1")}, want{"warning pod-security pay-pr-1/Namespace/pay-pr-1": "baseline"}},
		{"on OpenShift, constraints may make up for it", setup{namespace("openshift-infra"), namespace("pay-pr-1")},
			want{"warning pod-security pay-pr-1/Namespace/pay-pr-1": "security context constraints"}},
		{"nobody is told to adopt OpenShift's namespaces", setup{namespace("openshift-dns"), platform("shop")}, nil},
		{"a stored pattern has taken one of them", setup{podSecurity("openshift-dns", "restricted"), func(c *cluster) {
			c.Draft.Put(&records.Team{Name: "ops", Isolation: records.IsolationOff, Patterns: []string{"open*"}})
		}}, want{"warning system-namespace openshift-dns/Namespace/openshift-dns": "a pattern of team ops"}},
		{"Pod Security restricted is enough", setup{podSecurity("shop-pr-1", "restricted")}, nil},
	}
}

func policy(namespace, spec string) func(*cluster) {
	return func(c *cluster) { c.AddPolicy(namespace, "own", spec) }
}

func policyCases() []testCase {
	const open = "critical open-policy pay/NetworkPolicy/own"
	from := func(peers string) func(*cluster) { return policy("pay", "ingress: [{from: ["+peers+"]}]") }
	named := func(name string) string {
		return "{namespaceSelector: {matchLabels: {kubernetes.io/metadata.name: " + name + "}}}"
	}
	return []testCase{
		{"an allow-all policy defeats isolation", setup{policy("pay", "ingress: [{}]")}, want{open: "on every pod it opens every port to any source"}},
		{"an open policy is a warning until its team is isolated", setup{payNotIsolated, policy("pay", "ingress: [{}]")}, want{"warning open-policy pay/NetworkPolicy/own": "any source"}},
		{"an open policy's pods and ports are named", setup{policy("pay", "podSelector: {matchLabels: {app: db}}, ingress: [{ports: [{port: 5432}, {port: 70, endPort: 79}, {protocol: UDP}]}]")},
			want{open: "on the pods with app=db it opens 5432/TCP, 70-79/TCP, all of UDP to any source", widenedInPay: "every pod of this namespace"}},
		{"a long list is cut", setup{policy("pay", "ingress: [{ports: [{port: 1}, {port: 2}, {port: 3}, {port: 4}, {port: 5}, {port: 6}, {port: 7}]}]")}, want{open: "5/TCP and 2 more to"}},
		{"a policy that allows another team", setup{from(named("shop") + ", " + named("shop-pr-1"))}, want{open: "every port to team shop, whatever"}},
		{"a policy that allows a range", setup{from("{ipBlock: {cidr: 192.0.2.0/24}}")}, want{open: "to 192.0.2.0/24"}},
		{"a policy that allows every namespace", setup{from("{namespaceSelector: {}}")}, want{open: "to every namespace"}},
		{"a policy that trusts a label which any pod can have", setup{from("{namespaceSelector: {}, podSelector: {matchLabels: {role: scraper}}}")}, want{open: "label themselves role=scraper"}},
		{"a policy that allows a retired namespace", setup{retired(records.Keep), from(named("old"))},
			want{open: "a namespace that is not platform", "info retired-namespace old/Namespace/old": "left team"}},
		{"a policy may allow its own namespace and the platform", setup{namespace("kube-system"), from("{podSelector: {}}, " + named("pay") + ", " + named("kube-system"))}, nil},
		{"a policy may allow its own team", setup{policy("shop", "ingress: [{from: ["+named("shop-pr-1")+"]}]")}, nil},
		{"one selector is open in one team and not in another", setup{policy("shop", "ingress: [{from: ["+named("pay")+"]}]"), from(named("pay"))},
			want{"critical open-policy shop/NetworkPolicy/own": "team pay", widenedInShop: ""}},
		{"an egress policy opens nothing", setup{policy("pay", "policyTypes: [Egress], ingress: [{}]")}, nil},
		{"the platform's policies are its own business", setup{namespace("kube-system"), policy("kube-system", "ingress: [{}]")}, nil},
		{"Bulkhead's own openings are not reported", setup{except(records.Source{Kind: records.FromAny}, modeltest.Ledger())}, nil},
	}
}

func service(namespace, name, spec string) func(*cluster) {
	return func(c *cluster) { c.AddServiceSpec(namespace, name, spec) }
}

// except adds the exception e.
func except(source records.Source, target records.Target, ports ...records.Port) func(*cluster) {
	return func(c *cluster) { c.Except("e", source, target, ports...) }
}

func cidr(prefix string) records.Source { return records.Source{Kind: records.FromCIDR, CIDR: prefix} }

func serviceCases() []testCase {
	front := func(c *cluster) { c.AddService("pay", "front", corev1.ServiceTypeLoadBalancer) }
	toFront := records.Target{Team: "pay", Namespace: "pay", Service: "front"}
	closed := func(c *cluster) {
		c.ChangeSettings(func(s *records.Settings) { s.NodePorts = records.NodePortsClosed })
	}
	unreachable := want{"warning node-port-closed pay/Service/front": "node ports are closed"}
	anyone := records.Source{Kind: records.FromAny}
	alias := func(host string) func(*cluster) {
		return service("shop", "alias", "type: ExternalName, externalName: "+host)
	}
	return []testCase{
		{"an open node port is open to other teams", setup{front}, want{"warning node-port-open pay/Service/front": "LoadBalancer Service, so its ports (80/TCP) are open"}},
		{"an exposed Service without a selector opens nothing", setup{service("pay", "front", "type: NodePort, ports: [{port: 80}]")}, nil},
		{"a closed node port is open to nobody", setup{front, closed}, unreachable},
		{"an exception from outside makes it reachable", setup{front, closed, except(anyone, toFront)}, nil},
		{"an exception from a pod does not", setup{front, closed, except(modeltest.Checkout(), toFront)}, unreachable},
		{"an exception to another service does not", setup{front, closed, except(anyone, modeltest.Ledger())}, unreachable},
		{"an expired exception does not", setup{front, closed, except(anyone, toFront), expiresIn(-time.Hour)}, unreachable},

		{"an ExternalName into another team exposes it", setup{alias("ledger.pay.svc.cluster.local")}, want{"critical external-name shop/Service/alias": "into team pay"}},
		{"that is a warning until the other team is isolated", setup{alias("ledger.pay.svc"), payNotIsolated}, want{"warning external-name shop/Service/alias": "into team pay"}},
		{"an ExternalName may point into its own team", setup{alias("review.shop-pr-1.svc")}, nil},
		{"an ExternalName may point out of the cluster", setup{alias("example.com")}, nil},
	}
}

// expiresIn sets the expiry of the exception e.
func expiresIn(d time.Duration) func(*cluster) {
	return func(c *cluster) {
		e := *c.Records.Exception("e")
		e.ExpiresAt = new(c.Now.Add(d))
		c.Draft.Put(&e)
	}
}

func exceptionCases() []testCase {
	const week = 7 * 24 * time.Hour
	const dormant, misleading = "warning dormant-exception pay/Exception/e", "warning cidr-address pay/Exception/e"
	checkout := except(modeltest.Checkout(), modeltest.Ledger())
	gone := records.Source{Kind: records.FromNamespace, Namespace: "gone"}
	return []testCase{
		{"an active exception needs no attention", setup{checkout}, nil},
		{"an exception whose source is gone opens nothing", setup{except(gone, modeltest.Ledger())}, want{dormant: "opens nothing (source: there is no namespace gone)"}},
		{"an exception with one unknown port is partly dormant", setup{except(modeltest.Checkout(), modeltest.Ledger(), modeltest.TCP(80), modeltest.TCP(81))}, want{dormant: "Some of its ports open nothing"}},
		{"an exception that ends within a week is reported", setup{checkout, expiresIn(week - time.Minute)}, want{"warning expiring-exception pay/Exception/e": "2030-01-07 23:59 UTC"}},
		{"one that ends later is not", setup{checkout, expiresIn(week + time.Minute)}, nil},
		{"one that has ended is not", setup{checkout, expiresIn(-time.Minute)}, nil},
		{"an unused exception is reported with the evidence", setup{checkout, func(c *cluster) { c.in.Unused = map[string]string{"e": "No call."} }}, want{"warning unused-exception pay/Exception/e": "No call. Delete it"}},
		{"a range that holds nodes allows whatever they forward", setup{except(cidr("10.0.0.0/24"), modeltest.Ledger())}, want{misleading: "holds node addresses"}},
		{"a range that holds pods depends on the plugin", setup{except(cidr("10.1.0.0/16"), modeltest.Ledger())}, want{misleading: "overlaps the pod range"}},
		{"a range outside the cluster is fine", setup{except(cidr("192.0.2.0/24"), modeltest.Ledger())}, nil},
	}
}

// hostPod adds a pod on the host network.
func hostPod(namespace, app string, ports ...corev1.ContainerPort) func(*cluster) {
	return func(c *cluster) {
		pod := modeltest.Pod(namespace, app, "n1")
		pod.Name += fmt.Sprint("-", len(c.in.HostPods))
		pod.HostNetwork = true
		pod.Ports = ports
		c.in.HostPods = append(c.in.HostPods, pod)
	}
}

func hostPortPod(namespace, app string) func(*cluster) {
	return func(c *cluster) {
		pod := modeltest.Pod(namespace, app, "n1")
		pod.Ports = []corev1.ContainerPort{{ContainerPort: 9000, Protocol: "TCP"}, {ContainerPort: 77, HostPort: 7777, Protocol: "UDP"}}
		c.in.HostPods = append(c.in.HostPods, pod)
	}
}

func hostCases() []testCase {
	escapes := want{"critical host-network pay/Deployment/agent": "no policy protects it"}
	return []testCase{
		{"a team's host-network pod escapes every policy", setup{hostPod("pay", "agent")}, escapes},
		{"it does so before its team is isolated", setup{hostPod("pay", "agent"), payNotIsolated}, escapes},
		{"a workload is reported once", setup{hostPod("pay", "agent"), hostPod("pay", "agent")}, escapes},
		{"the platform may use the host network", setup{hostPod("kube-system", "agent")}, nil},
		{"isolation opens no host port", setup{hostPortPod("pay", "game")}, want{"warning host-port pay/Deployment/game": "hostPort (7777/UDP)"}},
	}
}

// backendCases are about callers on the nodes: the API server, and ingress controllers on the host network.
func backendCases() []testCase {
	const callback, behindIngress = "critical api-server-callback pay/Service/ledger", "critical host-network-ingress pay/Service/ledger"
	const controller = "warning host-network-ingress kube-system/Deployment/"
	webhook := func(namespace, service string, port int32) func(*cluster) {
		return func(c *cluster) {
			c.in.Callbacks = append(c.in.Callbacks, facts.Backend{Object: "ValidatingWebhookConfiguration/hook", Namespace: namespace, Service: service, Port: port})
		}
	}
	hook := webhook("pay", "ledger", 80)
	twoPorts := service("pay", "ledger", "selector: {app: ledger}, ports: [{name: admin, port: 81}, {name: web, port: 80, targetPort: 9080}]")
	headless := service("pay", "ledger", "clusterIP: None, selector: {app: ledger}, ports: [{port: 80, targetPort: 9080}]")
	ingress := func(c *cluster) {
		twoPorts(c)
		c.in.Routes = []facts.Route{{Protocol: "TCP", Backend: facts.Backend{Object: "Ingress/web", Namespace: "pay", Service: "ledger", PortName: "web"}}}
	}
	return []testCase{
		{"isolation blocks the API server's calls", setup{hook}, want{callback: "Suggestion: any -> pay/ledger [80/TCP]"}},
		{"that is a warning until the team is isolated", setup{hook, payNotIsolated}, want{"warning api-server-callback pay/Service/ledger": "port 80/TCP for ValidatingWebhookConfiguration/hook"}},
		{"a port is reported once", setup{hook, hook}, want{callback: "80/TCP"}},
		{"two ports of one Service are two findings", setup{twoPorts, hook, webhook("pay", "ledger", 81)}, want{callback + ":80": "[80/TCP]", callback + ":81": "[81/TCP]"}},
		{"a headless Service is called on its pod's port", setup{headless, hook}, want{callback: "Suggestion: any -> pay/ledger [9080/TCP]"}},
		{"a range for that port is the control plane's too", setup{headless, hook, except(cidr("192.0.2.0/28"), modeltest.Ledger(), modeltest.TCP(9080))}, nil},
		{"an exception from the nodes lets the API server in", setup{hook, except(records.Source{Kind: records.FromNodes}, modeltest.Ledger())}, nil},
		{"a range is taken to be the control plane's", setup{hook, except(cidr("192.0.2.0/28"), modeltest.Ledger(), modeltest.TCP(80))}, nil},
		{"a range for another port is not", setup{hook, twoPorts, except(cidr("192.0.2.0/28"), modeltest.Ledger(), modeltest.TCP(81))}, want{callback: "80/TCP"}},
		{"a callback into the platform is not blocked", setup{service("kube-system", "hook", "selector: {app: hook}, ports: [{port: 443}]"), webhook("kube-system", "hook", 443)}, nil},
		{"a callback that leads nowhere is not isolation's doing", setup{webhook("pay", "gone", 80), webhook("pay", "ledger", 81)}, nil},

		{"a host-network ingress controller calls from the nodes", setup{ingress, hostPod("kube-system", "traefik")},
			want{behindIngress: "Suggestion: nodes -> pay/ledger [80/TCP]", controller + "traefik": "looks like an ingress controller"}},
		{"a controller is also recognised by its ports", setup{hostPod("kube-system", "edge", corev1.ContainerPort{ContainerPort: 443})}, want{controller + "edge": "looks like"}},
		{"Cilium's proxy and egress gateways are not controllers", setup{ingress, hostPod("kube-system", "cilium-envoy"), hostPod("kube-system", "egress-gateway")}, nil},
		{"a controller on the pod network calls as platform", setup{ingress, hostPortPod("kube-system", "traefik")}, nil},
	}
}
