package e2e

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

const cliFile = `version: 1
teams:
  - name: $blog
    isolation: "on"
    services: [{name: web, selector: {app: web}, ports: [80]}]
exceptions:
  - {source: {kind: cidr, cidr: 192.0.2.0/24}, target: {team: $blog, service: web}, ports: [80], reason: readers}
`

func TestCLIAppliesAFileAsAPipelineWould(t *testing.T) {
	b := start(t)
	c := consoleOf(b).with("BULKHEAD_PRUNE=true", "BULKHEAD_SOURCE=other")
	c.save("f.yaml", cliFile)
	c.exits(2, "apply -f f.yaml --dry-run", "create team $blog", "create NetworkPolicy $blog/bulkhead-team-isolation")
	require.Nil(t, b.Namespace("$blog"))
	c.ok("apply -f f.yaml --source git", "3 created")
	expect(b, "allow 192.0.2.1 $blog/web 80", "deny 198.51.100.1 $blog/web 80")
	c.ok("apply -f f.yaml --source git --dry-run", "3 unchanged")

	edit := func(from, to string) console { return c.piping(strings.Replace(cliFile, from, to, 1)) }
	diff := edit("readers", "visitors").exits(2, "apply -f - --source git --dry-run").out
	require.Regexp(t, `(?m)^  - .*readers.*\n  \+ .*visitors`, diff)
	edit("isolation", "isolaton").fails("apply -f - --dry-run", "line 4")
	edit(`"on"`, `"off"`).fails("apply -f - --source git", "add --yes")
	c.fails("apply -f f.yaml -f f.yaml", "give one file")

	exported := c.ok("export").out
	require.Equal(t, b.Get("/config").Want(200).Body, exported)
	c.piping(c.ok("export -o json").out).ok("apply -f - --dry-run", "0 updated")

	offline := console{Install: b.Install, home: c.home}
	require.NotContains(t, c.ok("render -f f.yaml", "192.0.2.0/24").err, "no manifests")
	require.Equal(t, c.ok("render -f f.yaml --offline", "192.0.2.0/24", "no manifests"), offline.ok("render -f f.yaml"))
	c.save("services.yaml", "{apiVersion: v1, kind: Service, metadata: {name: web, namespace: $blog}, spec: {selector: {app: followed}, ports: [{port: 80}]}}")
	edit(", selector: {app: web}, ports: [80]", "").ok("render -f - --manifests services.yaml -o json", `"kind": "List"`, `"app": "followed"`)

	c.save("f.yaml", strings.Split(cliFile, "exceptions:")[0])
	c.ok("apply -f f.yaml --source git", "kept without --prune")
	expect(b, "allow 192.0.2.1 $blog/web 80")
	c.ok("apply -f f.yaml --source git --prune", "1 deleted")
	expect(b, "deny 192.0.2.1 $blog/web 80")
	c.save("f.yaml", "version: 1\nteams: []\n")
	c.fails("apply -f f.yaml --source git --prune", "delete team $blog", "add --yes")
	c.atTerminal(0, "apply -f f.yaml --source git --prune", "[y/N]", typing("y\n"))
	b.Get("/teams/$blog").Want(404)
}
