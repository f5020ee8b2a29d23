package records

import (
	"cmp"
	"encoding/json"
	"fmt"

	"github.com/bulkhead-dev/bulkhead/internal/model/document"
	"github.com/bulkhead-dev/bulkhead/internal/model/plugin"
)

// FromDocument is the inverse of Record.Document, for its JSON. It returns nil for no JSON.
// A key that an earlier release did not write gets the value that the migration gave its column.
func FromDocument(kind Kind, text []byte) (Record, error) {
	if text == nil {
		return nil, nil
	}
	switch kind {
	case KindInstall:
		return decoded(text, document.Install{}, installFrom)
	case KindSettings:
		return decoded(text, document.Settings{Plugin: string(plugin.Auto), BlockedRanges: []string{}}, settingsFrom)
	case KindGuardrails:
		return decoded(text, GuardrailsDocument(DefaultGuardrails()), GuardrailsFrom)
	case KindTeam:
		return decoded(text, document.Team{Isolation: string(IsolationOn), NodePorts: string(NodePortsInherit)}, teamFrom)
	case KindRetired:
		return decoded(text, document.Retired{Isolation: string(IsolationOn), NodePorts: string(NodePortsInherit)}, retiredFrom)
	case KindMember:
		return decoded(text, document.Member{}, memberFrom)
	case KindRule:
		return decoded(text, document.Rule{}, RuleFrom)
	case KindApproval:
		return decoded(text, document.Approval{}, approvalFrom)
	case KindBundle:
		return decoded(text, document.Bundle{}, bundleFrom)
	case KindService:
		return decoded(text, document.Service{}, ServiceFrom)
	case KindException:
		return decoded(text, document.Exception{State: string(Approved)}, ExceptionFrom)
	case KindAcknowledgement:
		return decoded(text, document.Acknowledgement{}, acknowledgementFrom)
	case KindChannel:
		return decoded(text, document.Channel{}, ChannelFrom)
	case KindQuarantine:
		return decoded(text, document.Quarantine{}, quarantineFrom)
	}
	return nil, fmt.Errorf("%q is not a kind of record", kind)
}

func decoded[D any, R Record](text []byte, defaults D, convert func(D) R) (Record, error) {
	if err := json.Unmarshal(text, &defaults); err != nil {
		return nil, err
	}
	return convert(defaults), nil
}

func installFrom(d document.Install) *Install {
	return &Install{ID: d.ID, Inherited: d.Inherited, ResumedToken: d.ResumedToken}
}

func settingsFrom(d document.Settings) *Settings {
	return &Settings{
		IsolationEnabled: d.IsolationEnabled, NodePorts: NodePorts(d.NodePorts),
		PlatformNamespaces: d.PlatformNamespaces, TeamAdminsApprove: d.TeamAdminsApprove,
		RequireReason: d.RequireReason, MaxExceptionDays: d.MaxExceptionDays,
		Plugin: cmp.Or(plugin.Name(d.Plugin), plugin.Auto), AdminTier: d.AdminTier, BlockedRanges: d.BlockedRanges, ClusterDNS: d.ClusterDNS,
	}
}

func teamFrom(d document.Team) *Team {
	namespaces := convertAll(d.Namespaces, func(n document.Namespace) Namespace {
		return Namespace{Name: n.Name, Origin: Origin(n.Origin), UID: n.UID}
	})
	return &Team{
		Name: d.Name, DisplayName: d.DisplayName, Isolation: Isolation(d.Isolation), NodePorts: NodePorts(d.NodePorts),
		Egress: Egress(d.Egress).OrOpen(), Namespaces: namespaces, Patterns: d.Patterns, AppliedBy: d.AppliedBy,
		Labels: d.Labels, BlocksPlatform: isFalse(d.AdmitPlatform), BlocksOwnTeam: isFalse(d.AdmitOwnTeam),
	}
}

func retiredFrom(d document.Retired) *Retired {
	return &Retired{
		Name: d.Name, UID: d.UID, FormerTeam: d.FormerTeam, Origin: Origin(d.Origin),
		Isolation: Isolation(d.Isolation), NodePorts: NodePorts(d.NodePorts), Egress: Egress(d.Egress).OrOpen(),
		Disposition: Disposition(d.Disposition), BlocksPlatform: isFalse(d.AdmitPlatform),
	}
}

// isFalse is the inverse of falseIf.
func isFalse(admits *bool) bool { return admits != nil && !*admits }

func memberFrom(d document.Member) *Member {
	return &Member{ID: d.ID, Team: d.Team, Kind: MemberKind(d.Kind), Name: d.Name, Role: Role(d.Role), AppliedBy: d.AppliedBy}
}

func approvalFrom(d document.Approval) *Approval {
	return &Approval{Team: d.Team, Image: d.Image, Note: d.Note, CreatedBy: d.CreatedBy, AppliedBy: d.AppliedBy}
}

func bundleFrom(d document.Bundle) *Bundle {
	return &Bundle{
		Team: d.Team, Name: d.Name, Namespace: d.Namespace, Entitlements: d.Entitlements, YumRepositories: d.YumRepositories,
		AlwaysInject: d.AlwaysInject, Teams: d.Teams, AppliedBy: d.AppliedBy,
	}
}

func acknowledgementFrom(d document.Acknowledgement) *Acknowledgement {
	return &Acknowledgement{
		Code: d.Code, Namespace: d.Namespace, Object: d.Object, Team: d.Team, ObjectUID: d.ObjectUID, Severity: Severity(d.Severity),
		Reason: d.Reason, ExpiresAt: d.ExpiresAt, AcknowledgedBy: d.AcknowledgedBy, AppliedBy: d.AppliedBy,
	}
}

func quarantineFrom(d document.Quarantine) *Quarantine {
	return &Quarantine{ID: d.ID, Team: d.Team, Namespace: d.Namespace, Service: d.Service, Selector: d.Selector, Reason: d.Reason, StartedBy: d.StartedBy}
}
