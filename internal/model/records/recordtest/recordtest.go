// Package recordtest gives tests an example of every kind of record, so that a test which walks
// records.Kinds fails for a kind or a field that some code has left out. Only tests import it.
package recordtest

import (
	"testing"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/bulkhead-dev/bulkhead/internal/model/plugin"
	"github.com/bulkhead-dev/bulkhead/internal/model/records"
)

// Full returns a new record of the kind with every field set. It need not be a valid record.
func Full(t testing.TB, kind records.Kind) records.Record {
	t.Helper()
	at := time.Date(2030, 1, 2, 3, 4, 5, 6000, time.UTC)
	meta := records.Meta{Revision: 7, CreatedAt: at.Add(-2 * time.Hour), UpdatedAt: at.Add(-time.Hour)}
	switch kind {
	case records.KindInstall:
		return &records.Install{ID: "install-1", Inherited: []string{"install-0"}, ResumedToken: "resumed", Meta: meta}
	case records.KindSettings:
		return &records.Settings{
			IsolationEnabled: true, NodePorts: records.NodePortsOpen, PlatformNamespaces: []string{"ingress"}, TeamAdminsApprove: true,
			RequireReason: true, MaxExceptionDays: 90,
			Plugin: plugin.Cilium, AdminTier: true, BlockedRanges: []string{"192.0.2.254/32"}, ClusterDNS: []string{"dns/resolver"}, Meta: meta,
		}
	case records.KindGuardrails:
		return guardrails(meta)
	case records.KindTeam:
		return &records.Team{
			Name: "shop", DisplayName: "Shop <&> Café", Isolation: records.IsolationOn, NodePorts: records.NodePortsClosed, Egress: records.EgressRestricted,
			Namespaces: []records.Namespace{{Name: "shop-pr-1", Origin: records.Matched, UID: "uid-1"}},
			Patterns:   []string{"shop-pr-*"}, AppliedBy: "git", Meta: meta,
			Labels: map[string]string{"tier": "web"}, BlocksPlatform: true, BlocksOwnTeam: true,
		}
	case records.KindRetired:
		return &records.Retired{
			Name: "shop-old", UID: "uid-2", FormerTeam: "shop", Origin: records.Adopted, BlocksPlatform: true,
			Isolation: records.IsolationOff, NodePorts: records.NodePortsInherit, Egress: records.EgressRestricted, Disposition: records.Keep, Meta: meta,
		}
	case records.KindMember:
		return &records.Member{ID: "member-1", Team: "shop", Kind: records.User, Name: "ann", Role: records.Editor, AppliedBy: "git", Meta: meta}
	case records.KindRule:
		return &records.Rule{
			Team: "shop", Name: "replicas", Resources: []string{"deployments.apps"}, Expression: "object.spec.replicas < 5",
			Module: "sha256:aa", Settings: `{"max":5}`, Mutating: true, Message: "too many", Mode: records.Warn, AppliedBy: "git", Meta: meta,
		}
	case records.KindApproval:
		return &records.Approval{Team: "shop", Image: "registry.example/web@sha256:bb", Note: "scanned", CreatedBy: "ann", AppliedBy: "git", Meta: meta}
	case records.KindBundle:
		return &records.Bundle{
			Team: "shop", Name: "rhel", Namespace: "shop-build", Entitlements: []string{"shop-build/key"}, YumRepositories: []string{"shop-build/repo"},
			AlwaysInject: true, Teams: []string{"pay"}, AppliedBy: "git", Meta: meta,
		}
	case records.KindService:
		return &records.Service{
			Team: "pay", Namespace: "pay-prod", Name: "ledger", Selector: map[string]string{"app": "ledger"}, Strict: true,
			Ports: []records.ServicePort{{Port: records.Port{Port: 80, Protocol: "TCP"}, TargetPort: 8080}}, AppliedBy: "git", Meta: meta,
		}
	case records.KindException:
		return &records.Exception{
			ID:        "exception-1",
			Source:    records.Source{Kind: records.FromService, Team: "shop", Namespace: "shop-prod", Service: "web", CIDR: "192.0.2.0/24", Teams: "*", Pods: "app=web"},
			Target:    records.Target{Team: "pay", Namespace: "pay-prod", Service: "ledger", Kind: records.ToDomain, CIDR: "198.51.100.0/24", Domain: "pay.example", Teams: "tier=db"},
			Terms:     records.Terms{Ports: []records.Port{{Port: 80, Protocol: "TCP", EndPort: 89, Named: "http"}}, Reason: "checkout", ExpiresAt: &at},
			Pending:   &records.Terms{Ports: []records.Port{{Port: 53, Protocol: "UDP", EndPort: 54, Named: "dns"}}, Reason: "lookups", ExpiresAt: new(at.Add(time.Hour))},
			CreatedBy: "ann", Offered: true, State: records.Approved, RequestedBy: []string{"bob"},
			DecidedBy: "cat", DecisionNote: "agreed", AppliedBy: "git", Meta: meta,
			Labels: map[string]string{"ticket": "SEC-12"}, Suspension: &records.Suspension{By: "dan", At: at, Reason: "under review"},
			Signoff: &records.Signoff{By: "cat", At: at, OnRequest: true, Note: "agreed"},
			LastRequest: &records.Request{
				Edit: true, Outcome: records.OutcomeDeclined, Terms: records.Terms{Ports: []records.Port{{Port: 81, Protocol: "TCP", EndPort: 82, Named: "web"}}, Reason: "more", ExpiresAt: &at},
				Source: records.Source{Kind: records.FromService, Team: "shop", Namespace: "shop-prod", Service: "cart", CIDR: "192.0.2.0/24", Teams: "*", Pods: "app=web"},
				Target: records.Target{Team: "pay", Namespace: "pay-prod", Service: "till", Kind: records.ToDomain, CIDR: "198.51.100.0/24", Domain: "till.example", Teams: "tier=db"},
				Teams:  []string{"shop", "pay"}, RewrittenBy: []string{"dan"}, RequestedAt: &at, DecidedAt: &at, DecidedBy: "cat", Note: "no",
			},
		}
	case records.KindAcknowledgement:
		return &records.Acknowledgement{
			Code: "open-policy", Namespace: "shop-prod", Object: "NetworkPolicy/allow-all", Team: "shop", ObjectUID: "uid-3",
			Severity: records.SeverityWarning, Reason: "a public site", ExpiresAt: &at, AcknowledgedBy: "ann", AppliedBy: "git", Meta: meta,
		}
	case records.KindChannel:
		return &records.Channel{
			Name: "approvers", Kind: records.ChannelWebhook, URL: "https://hooks.example/t0ken", Secret: "whsec_c2VjcmV0", Team: "shop", AppliedBy: "git",
			Events: []records.EventType{records.EventExceptionRequested}, Origin: "https://hooks.example", URLRevision: 5, SecretRevision: 6, Meta: meta,
		}
	case records.KindQuarantine:
		return &records.Quarantine{
			ID: "quarantine-1", Team: "pay", Namespace: "pay-prod", Service: "ledger", Selector: map[string]string{"app": "ledger"},
			Reason: "a leaked key", StartedBy: "ann", Meta: meta,
		}
	}
	t.Fatalf("recordtest.Full has no example of the kind %s: add one", kind)
	return nil
}

func guardrails(meta records.Meta) *records.Guardrails {
	g := &records.Guardrails{
		ServiceAddresses: records.ServiceAddresses{
			Mode: records.Warn,
			NamespaceSelector: &metav1.LabelSelector{
				MatchLabels:      map[string]string{"tier": "tenant"},
				MatchExpressions: []metav1.LabelSelectorRequirement{{Key: "env", Operator: metav1.LabelSelectorOpIn, Values: []string{"prod"}}},
			},
			Annotations: []string{"example.com/pool"}, Fields: []string{"spec.externalIPs"},
			ClaimAnnotation: "example.com/claim", DriverServiceAccount: "lb/driver",
			AllowedUsernames: []string{"ann"}, AllowedGroups: []string{"network"},
		},
		TeamRules:   records.TeamRules{Mode: records.Off, AllowedResources: []string{"pods"}},
		ImageNotary: records.ImageNotary{Mode: records.Deny, Registries: []string{"registry.example"}, Teams: []string{"shop"}, Approvers: []string{"bob"}},
		Exempt:      records.Principals{Usernames: []string{"cat"}, Groups: []string{"ops"}},
		NeverExempt: records.Principals{Usernames: []string{"argo"}, Groups: []string{"robots"}},
		Contact:     "ops@example.com", Meta: meta,
	}
	g.ProtectIsolation.Mode = records.Deny
	return g
}
