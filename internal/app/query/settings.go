package query

import (
	"context"

	"github.com/oapi-codegen/nullable"

	"github.com/bulkhead-dev/bulkhead/api"
	"github.com/bulkhead-dev/bulkhead/internal/access/auth"
	"github.com/bulkhead-dev/bulkhead/internal/app/authz"
	"github.com/bulkhead-dev/bulkhead/internal/app/wire"
	"github.com/bulkhead-dev/bulkhead/internal/model/records"
)

// GetSettings returns the network settings, to a member of any team.
func (q Queries) GetSettings(ctx context.Context, who auth.Principal) (api.Settings, error) {
	s, err := q.Authorized(ctx, who, authz.ReadSettings)
	if err != nil {
		return api.Settings{}, err
	}
	return ShowSettings(s.Records.Settings()), nil
}

// ShowSettings returns the settings as the API has them.
func ShowSettings(s *records.Settings) api.Settings {
	shown := api.Settings{
		IsolationEnabled: s.IsolationEnabled, NodePorts: api.NodePorts(s.NodePorts), TeamAdminsApprove: s.TeamAdminsApprove,
		RequireReason: s.RequireReason, MaxExceptionDays: s.MaxExceptionDays,
		PlatformNamespaces: nullable.NewNullNullable[[]string](), Revision: s.Revision,
		Plugin: api.PluginSetting(s.PluginOrAuto()), AdminTier: s.AdminTier,
		BlockedRanges: wire.OrEmpty(s.BlockedRanges), ClusterDNS: nullable.NewNullNullable[[]string](),
	}
	if s.ClusterDNS != nil {
		shown.ClusterDNS.Set(s.ClusterDNS)
	}
	if s.PlatformNamespaces != nil {
		shown.PlatformNamespaces.Set(s.PlatformNamespaces)
	}
	return shown
}
