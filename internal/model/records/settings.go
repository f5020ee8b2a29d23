package records

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"github.com/bulkhead-dev/bulkhead/internal/base/problem"
	"github.com/bulkhead-dev/bulkhead/internal/base/syntax"
	"github.com/bulkhead-dev/bulkhead/internal/model/plugin"
)

// NodePorts says whether NodePort and LoadBalancer Services are open to everyone.
type NodePorts string

// Only a team can inherit.
const (
	NodePortsInherit NodePorts = "inherit"
	NodePortsOpen    NodePorts = "open"
	NodePortsClosed  NodePorts = "closed"
)

// Settings apply to the whole cluster.
type Settings struct {
	IsolationEnabled bool
	NodePorts        NodePorts
	// PlatformNamespaces is nil for "every namespace without the team label".
	// An empty list trusts none.
	PlatformNamespaces []string
	// TeamAdminsApprove lets a team's admins approve requests to reach its services.
	TeamAdminsApprove bool
	// RequireReason and MaxExceptionDays hold for an exception when it is made, widened, approved or resumed.
	// MaxExceptionDays is 0 for no limit.
	RequireReason    bool
	MaxExceptionDays int32
	// Plugin is plugin.Auto, or overrides what is detected.
	Plugin plugin.Name
	// AdminTier says that the plugin enforces ClusterNetworkPolicy or AdminNetworkPolicy.
	AdminTier bool
	// BlockedRanges are sorted address ranges that no team reaches.
	BlockedRanges []string
	// ClusterDNS is nil to find the DNS servers from the cluster. Each entry is namespace/service, or a range.
	ClusterDNS []string
	Meta
}

// Key implements Record.
func (*Settings) Key() Key      { return Key{Kind: KindSettings} }
func (*Settings) links() []link { return nil }

func (*Settings) teams(*Snapshot) []string { return nil }
func (*Settings) configSource() string     { return "" }
func (*Settings) removeDependents(*Draft)  {}

// PluginOrAuto returns the setting Plugin, whose zero value means plugin.Auto.
func (s *Settings) PluginOrAuto() plugin.Name { return cmp.Or(s.Plugin, plugin.Auto) }

// LatestExpiry returns the latest expiry that an exception may be given now, or nil if there is no limit.
func (s *Settings) LatestExpiry(now time.Time) *time.Time {
	if s.MaxExceptionDays == 0 {
		return nil
	}
	return new(now.UTC().Truncate(time.Second).AddDate(0, 0, int(s.MaxExceptionDays)))
}

// NodePortsOpenFor resolves a team's own choice against the global one.
func (s *Settings) NodePortsOpenFor(own NodePorts) bool {
	if own == NodePortsInherit {
		own = s.NodePorts
	}
	return own == NodePortsOpen
}

// Install ties a database to the cluster objects that were rendered from it.
type Install struct {
	ID string
	// Inherited lists installs whose objects became ours when an admin resumed.
	Inherited []string
	// ResumedToken is the token of the marker that an admin last chose to overwrite.
	ResumedToken string
	Meta
}

// Key implements Record.
func (*Install) Key() Key      { return Key{Kind: KindInstall} }
func (*Install) links() []link { return nil }

func (*Install) teams(*Snapshot) []string { return nil }
func (*Install) configSource() string     { return "" }
func (*Install) removeDependents(*Draft)  {}

// Owns reports whether objects labelled with this install id are ours.
func (i *Install) Owns(id string) bool {
	return id == i.ID || slices.Contains(i.Inherited, id)
}

// ParseDNSEntry checks an entry of ClusterDNS.
func ParseDNSEntry(field, s string) (string, error) {
	// No name has a dot or a colon, and every address has one.
	if strings.ContainsAny(s, ".:") {
		return syntax.ParseCIDR(field, s)
	}
	namespace, name, found := strings.Cut(s, "/")
	if !found {
		return "", problem.Field(field, "{value:quote} is neither a Service nor an address: write it as kube-system/kube-dns or 169.254.20.10", s)
	}
	namespace, badNamespace := syntax.ParseName(field, namespace)
	name, badName := syntax.ParseName(field, name)
	return namespace + "/" + name, cmp.Or(badNamespace, badName)
}
