package app

import (
	"strings"
	"testing"
)

const offlineFile = `version: 1
settings: {platform_namespaces: [ingress]}
teams: [{name: shop}, {name: pay}]
exceptions:
- {source: {kind: team, team: shop}, target: {team: pay, service: ledger}, ports: [80]}
- {source: {kind: nodes}, target: {team: pay}, ports: [9100]}
- {source: {kind: namespace, namespace: monitoring}, target: {team: shop}, ports: [9090]}
`

func TestOfflineRenderLeavesOutAndReportsWhatItCannotResolve(t *testing.T) {
	const ledger = `{"apiVersion": "v1", "kind": "Service", "metadata": {"name": "ledger", "namespace": "pay"},
		"spec": {"selector": {"app": "ledger"}, "ports": [{"port": 80, "targetPort": 9080}]}}`
	for manifests, opened := range map[string]bool{
		"":     false,
		ledger: true,
		"---\n# none\n---\nkind: Deployment\n---\napiVersion: v1\nkind: List\nitems:\n- " + strings.ReplaceAll(ledger, "\n", ""): true,
		strings.Replace(ledger, "9080", `"http"`, 1):           false,
		strings.Replace(ledger, `, "namespace": "pay"`, "", 1): false,
	} {
		rendered, err := RenderOffline(strings.NewReader(offlineFile), Manifests{"m.yaml", strings.NewReader(manifests)})
		if err != nil {
			t.Fatal(err)
		}
		var text string
		for _, item := range rendered.Items {
			text += item.Yaml
		}
		warnings := strings.Join(rendered.Warnings, "\n")
		if strings.Contains(text, "port: 9080") != opened || strings.Contains(warnings, "line 5") == opened ||
			strings.Contains(text, "port: 80\n") || strings.Contains(text, "9100") || !strings.Contains(warnings, "line 6") || !strings.Contains(text, "monitoring") {
			t.Errorf("with %q:\n%s\n%s", manifests, text, warnings)
		}
	}
	if _, err := RenderOffline(strings.NewReader(offlineFile), Manifests{"m.yaml", strings.NewReader("a: [")}); err == nil || !strings.Contains(err.Error(), "m.yaml: document 1") {
		t.Errorf("broken manifests: %v", err)
	}
}

func TestOfflineRenderKeepsTeamsOutOfThePlatformBesideStrictOnes(t *testing.T) {
	const file = `version: 1
teams:
- {name: shop, services: [{name: vault, selector: {app: vault, tier: db}, ports: [80], strict: true}]}
- {name: pay, admit_platform: false}
exceptions:
- {source: {kind: namespace, namespace: monitoring, pods: app=prometheus}, target: {teams: "*"}, ports: [metrics]}
`
	const ledger = `{"apiVersion": "v1", "kind": "Service", "metadata": {"name": "ledger", "namespace": "pay"},
		"spec": {"selector": {"app": "ledger"}, "ports": [{"name": "metrics", "port": 80, "targetPort": 9090}]}}`
	rendered, err := RenderOffline(strings.NewReader(file), Manifests{"m.yaml", strings.NewReader(ledger)})
	if err != nil {
		t.Fatal(err)
	}
	admitting, scraped := map[string]int{}, map[string]int{}
	for _, item := range rendered.Items {
		platform := strings.Contains(item.Yaml, "key: bulkhead.dev/team")
		if excludes := strings.Contains(strings.Join(strings.Fields(item.Yaml), " "), "operator: NotIn values: - pay - shop"); excludes != platform {
			t.Errorf("it admits the platform: %t, and excludes the teams: %t\n%s", platform, excludes, item.Yaml)
		}
		admitting[item.Namespace] += strings.Count(item.Yaml, "key: bulkhead.dev/team")
		scraped[item.Namespace] += strings.Count(item.Yaml, "port: 9090")
	}
	if admitting["shop"] != 2 || admitting["pay"] != 0 || scraped["shop"] != 0 || scraped["pay"] != 1 {
		t.Errorf("policies for the platform: %v, and for the named port: %v", admitting, scraped)
	}
	if warnings := strings.Join(rendered.Warnings, "\n"); !strings.Contains(warnings, "looked up only in the Services") || !strings.Contains(warnings, "the teams of this file") {
		t.Error(warnings)
	}
}
