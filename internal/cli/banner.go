package cli

import (
	"cmp"
	"fmt"
	"net/url"
	"regexp"
	"strings"
)

func (d *dev) banner(address string) string {
	token, kubectl := d.config.AdminToken, shellWord(cmp.Or(d.plane.Kubectl(), "kubectl"))
	var b strings.Builder
	fmt.Fprintf(&b, `
Bulkhead is running at %[1]s. This link signs you in:

    %[1]s/login#token=%[2]s

For another terminal:

    export BULKHEAD_URL=%[1]s
    export BULKHEAD_TOKEN=%[3]s
    export KUBECONFIG=%[4]s
    alias kubectl=%[5]s
`, address, url.QueryEscape(token), shellWord(token), shellWord(d.plane.Kubeconfig()), shellWord(kubectl))
	if d.samples {
		b.WriteString(`
Things to try:

    kubectl get networkpolicies -A
    curl -H "Authorization: Bearer $BULKHEAD_TOKEN" "$BULKHEAD_URL/api/v1/network/exceptions?wait=true" \
        -d '{"source": {"kind": "team", "team": "search"}, "target": {"team": "shop", "service": "checkout"}}'
    kubectl -n shop delete networkpolicy bulkhead-team-isolation
    kubectl -n shop get networkpolicies,events
`)
	}
	fmt.Fprintf(&b, `
The API server is real and private; your own cluster is not touched. It has no nodes,
so it runs no pods: policies are stored and repaired, and there is no traffic to block.
Data is kept in %s. Ctrl-C stops everything.
`, d.dir)
	if !d.plane.HasControllerManager() {
		b.WriteString("No kube-controller-manager was found, so deleted namespaces stay terminating.\n")
	}
	return b.String() + "\n"
}

// shellWord quotes text that a shell would split or expand.
func shellWord(s string) string {
	if regexp.MustCompile(`^[\w./:@%+=-]+$`).MatchString(s) {
		return s
	}
	return "'" + strings.ReplaceAll(s, "'", `'\''`) + "'"
}
