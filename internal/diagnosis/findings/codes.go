package findings

// Code says what kind of finding it is. Programs filter by it, so a released code keeps its meaning.
type Code string

// The codes. The tests fail for one that no test case produces, or that the manual does not explain.
const (
	NotEnforced        Code = "not-enforced"
	WebhookDown        Code = "webhook-down"
	Unreadable         Code = "unreadable"
	StillOpen          Code = "still-open"
	OpenPolicy         Code = "open-policy"
	HostNetwork        Code = "host-network"
	HostPort           Code = "host-port"
	HostNetworkIngress Code = "host-network-ingress"
	APIServerCallback  Code = "api-server-callback"
	ExternalName       Code = "external-name"
	NodePortOpen       Code = "node-port-open"
	NodePortClosed     Code = "node-port-closed"
	PodSecurity        Code = "pod-security"
	UnlabelledPlatform Code = "unlabelled-platform"
	OpenNamespace      Code = "open-namespace"
	SystemNamespace    Code = "system-namespace"
	CopiedPolicy       Code = "copied-policy"
	MissingPlatform    Code = "missing-platform"
	RetiredNamespace   Code = "retired-namespace"
	DormantException   Code = "dormant-exception"
	ExpiringException  Code = "expiring-exception"
	CIDRAddress        Code = "cidr-address"

	CloudBalancer       Code = "cloud-balancer"
	CiliumIngress       Code = "cilium-ingress"
	NodeAddress         Code = "node-address"
	NodePortBlocked     Code = "node-port-blocked"
	OwnNodeBlocked      Code = "own-node-blocked"
	HostNetworkPlatform Code = "host-network-platform"
	AdminTierOff        Code = "admin-tier-off"
	UnknownPlugin       Code = "unknown-plugin"
	PluginDiffers       Code = "plugin-differs"
	UnevaluatedPolicy   Code = "unevaluated-policy"
	OpenAtStart         Code = "open-at-start"
	PortLimit           Code = "port-limit"
	MeshException       Code = "mesh-exception"
	MeshUnopened        Code = "mesh-unopened"
	SharedGateway       Code = "shared-gateway"

	OpenEgress        Code = "open-egress"
	HostNetworkEgress Code = "host-network-egress"
	EgressDNS         Code = "egress-dns"
	BlockedException  Code = "blocked-exception"
	RangeReopened     Code = "blocked-range-reopened"
	RangeUnblocked    Code = "blocked-range-unenforced"
	RangeOverlap      Code = "blocked-range-overlap"

	WidenedPolicy   Code = "widened-policy"
	StrictOpened    Code = "strict-opened"
	StrictInexact   Code = "strict-inexact"
	PlatformBlocked Code = "platform-blocked"
	NamedPort       Code = "named-port"
	Quarantined     Code = "quarantine"

	UnusedException Code = "unused-exception"
)

// Codes returns every code.
func Codes() []Code {
	return []Code{
		NotEnforced, WebhookDown, Unreadable, StillOpen, OpenPolicy, HostNetwork, HostPort, HostNetworkIngress, APIServerCallback, ExternalName, NodePortOpen, NodePortClosed,
		PodSecurity, UnlabelledPlatform, OpenNamespace, SystemNamespace, CopiedPolicy, MissingPlatform, RetiredNamespace, DormantException, ExpiringException, CIDRAddress,
		CloudBalancer, CiliumIngress, NodeAddress, NodePortBlocked, OwnNodeBlocked, HostNetworkPlatform, AdminTierOff,
		UnknownPlugin, PluginDiffers, UnevaluatedPolicy, OpenAtStart, PortLimit, MeshException, MeshUnopened, SharedGateway,
		OpenEgress, HostNetworkEgress, EgressDNS, BlockedException, RangeReopened, RangeUnblocked, RangeOverlap,
		WidenedPolicy, StrictOpened, StrictInexact, PlatformBlocked, NamedPort, Quarantined,
		UnusedException,
	}
}
