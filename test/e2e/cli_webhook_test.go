package e2e

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

// These installs have no webhook: what it enforces is tested in test/guardrails.

func TestImagesBundlesAndModulesFromTheCommandLine(t *testing.T) {
	c := consoleOf(scene(t))
	c.ok("guardrails update --image-notary warn --image-registries docker.io --image-teams $shop --yes", "no effect")
	c.ok("guardrails", "Image notary", "$shop", "docker.io", "admission.enabled")
	c.ok("images approve "+anImage+" --team $shop --note 'scan 1'", "docker.io/library/"+anImage+" approved for team $shop")
	c.exits(1, "images approve nginx:1", "digest")
	c.ok("images --team $shop", "scan 1")
	require.NotContains(t, c.ok("images --team $pay").out, "nginx")
	c.exits(1, "images withdraw "+anImage, "--team")
	c.ok("images withdraw library/"+anImage+" --team $shop", "withdrawn")

	c.ok("bundles create rhel --cluster --entitlements keys/rhel --teams $shop", "it is inactive")
	c.ok("bundles create $pay/own --repositories repos --always")
	c.exits(1, "bundles create rhel --entitlements a/b", "--cluster")
	require.NotContains(t, c.ok("bundles --team $pay", "$pay/own").out, "rhel")
	c.ok("bundles update rhel --cluster --teams - --repositories keys/repos")
	require.NotContains(t, c.ok("bundles get rhel --cluster", "keys/rhel", "keys/repos").out, c.N("$shop"))
	c.ok("bundles delete $pay/own")

	c.save("rule.wasm", aModule)
	digest := strings.TrimSpace(c.ok("rules upload rule.wasm").out)
	c.ok("rules create $shop/wasm --resources pods --module rule.wasm --settings 'max: 3'", "inactive", "not checked")
	c.ok("rules update $shop/wasm --mutating")
	c.ok("rules get $shop/wasm", digest, `{"max":3}`)
	require.Equal(t, aModule, c.ok("rules download "+digest).out)
	c.ok("rules update $shop/wasm --expression true", "it is active")
	c.exits(1, "rules create $shop/other --resources pods --module sha256:"+strings.Repeat("0", 64), "bulkhead rules upload FILE")
}
