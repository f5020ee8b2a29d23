package guardrails

import (
	"fmt"
	"strings"
	"testing"

	"github.com/bulkhead-dev/bulkhead/test/harness"
)

func TestATenantCannotAdmitWhomAStrictTeamShutsOut(t *testing.T) {
	s := newScene(t)
	s.define(harness.CiliumPolicies)
	create := "POST " + policies + dryRun
	try := func(admitted bool, request, policy string) {
		if admitted {
			s.tenant.may(request, policy)
		} else {
			s.tenant.mayNot(request, policy, "This namespace is strict")
		}
	}
	for _, admits := range []struct{ platform, team bool }{{false, true}, {true, false}, {false, false}} {
		s.Patch("/teams/$shop", fmt.Sprintf(`{"admit_platform": %t, "admit_own_team": %t}`, admits.platform, admits.team)).Want(200)
		s.settle()
		for namespace, admitted := range map[string]bool{"$shop": true, "$shop-db": admits.team, "kube-system": admits.platform} {
			try(admitted, create, admitting(named(namespace)))
			try(admitted, "POST "+ciliumPolicies+dryRun, ciliumForms(fromLabels("io.kubernetes.pod.namespace: " + namespace))[1])
		}
		try(admits.team, create, admitting("{namespaceSelector: {matchLabels: {bulkhead.dev/team: $shop}}}"))
		try(admits.platform, create, admitting(where("{key: a, operator: Exists}, {key: bulkhead.dev/team, operator: DoesNotExist}")))
		s.tenant.mayNot(create, allowAll)
		s.tenant.may(strings.Replace(create, "$shop", "$pay", 1), admitting(named("kube-system")))
	}
}
