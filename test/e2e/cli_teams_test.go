package e2e

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/bulkhead-dev/bulkhead/api"
)

func TestCLIAndFilesKeepSelectorsStrictnessAndAQuarantine(t *testing.T) {
	b := scene(t)
	c := consoleOf(b)
	require.NotContains(t, c.ok("teams").out, "LABELS")
	c.fails("teams update $shop --label tier=web", "add --yes")
	c.ok("teams update $shop --label tier=web --label old=1 --yes")
	c.ok("teams update $shop --label old- --yes", "its labels are tier=web")
	require.NotContains(t, c.ok("teams -l tier=web", "$shop", "tier=web").out, b.N("$pay"))

	c.fails("exceptions create teams:tier=web $pay:9000-9100", "every team with tier=web", "add --yes")
	e := decoded[api.Exception](c, "exceptions create teams:tier=web $pay:9000-9100 --label ticket=OPS-1 --yes")
	c.ok("exceptions update "+e.ID+" --label by=ann", "updated")
	c.ok("exceptions --label ticket=OPS-1", "teams:tier=web", "$pay:9000-9100", "by=ann,ticket=OPS-1")
	c.ok("exceptions create namespace:$ingress/app=prometheus all-teams:9200 --yes", "namespace:$ingress/app=prometheus -> all-teams:9200 is active")
	c.ok("teams update $pay --admit-platform=false --yes", "it is strict to the platform")
	expect(b, "allow $shop/a $pay/b 9050", "deny $third/a $pay/b 9050", "allow $ingress/prometheus $pay/b 9200", "deny $ingress/other $pay/b 9200")

	c.fails("exceptions create $pay $pay/ledger:80", "add --inside-team")
	c.ok("exceptions create $pay $pay/ledger:80 --inside-team")
	c.ok("exceptions create $third $third:80 --inside-team")
	c.ok("services update $pay/ledger --strict --yes", "(strict)")
	expect(b, "allow $pay/a $pay/ledger 9080", "deny $pay/a $pay/ledger 9090", "deny $shop/a $pay/ledger 9080")

	c.save("git.yaml", c.ok("export --source git", "admit_platform: false", "strict: true", "inside_team: true").out)
	c.ok("apply -f git.yaml --yes")
	require.NotContains(t, c.ok("exceptions suspend "+e.ID+" --reason leak --yes").err, "next apply")
	c.ok("quarantine start $third --reason leak --yes")
	c.ok("apply -f git.yaml --prune --dry-run", "0 updated", "stay suspended", "quarantine team $third")
	c.ok("exceptions get "+e.ID, "Suspended:", "leak")
	c.piping(c.ok("export", "the quarantine of team $third").out).ok("apply -f - --dry-run", "0 updated")

	c.ok("isolation off --yes", "stay quarantined")
	for _, line := range []string{"teams -q $third", "teams get $third", "isolation status $third", "namespaces -q $third"} {
		c.ok(line, "quarantined")
	}
	c.fails("teams delete $third --yes", "bulkhead quarantine lift")
}

func TestCLIAdoptsNamespacesByAnOwnerLabel(t *testing.T) {
	b := start(t)
	c := consoleOf(b)
	key := b.N("$owner")
	for namespace, owner := range map[string]string{"$a": "$Data_Eng", "$b": "$Data_Eng", "$c": "$shop", "$d": "$skipped"} {
		b.CreateNamespace(namespace, map[string]string{key: b.N(owner)})
	}
	c.ok("teams create $shop --namespace $e")
	c.fails("teams adopt --by-label $ownr", "Did you mean $owner?")
	c.fails("teams adopt --by-label $owner --except $d", "To adopt as team $data-eng", "add --yes")
	c.ok("teams adopt --by-label $owner --except $d --dry-run", "(dry run)")
	b.Get("/teams/$data-eng").Want(404)
	c.ok("teams adopt --by-label $owner --except $d --yes", "since team $shop exists: $c", "team $data-eng adopted, with isolation off")
	require.Equal(t, []string{b.N("$a"), b.N("$b")}, decoded[api.Team](c, "teams get $data-eng").Namespaces)
	require.Len(t, decoded[api.TeamList](c, "teams").Items, 2)
	c.ok("teams adopt --by-label $owner --except $d", "There is no namespace to adopt")
}
