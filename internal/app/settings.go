package app

import (
	"cmp"
	"context"
	"slices"

	"github.com/bulkhead-dev/bulkhead/api"
	"github.com/bulkhead-dev/bulkhead/internal/access/auth"
	"github.com/bulkhead-dev/bulkhead/internal/app/authz"
	"github.com/bulkhead-dev/bulkhead/internal/app/query"
	"github.com/bulkhead-dev/bulkhead/internal/app/wire"
	"github.com/bulkhead-dev/bulkhead/internal/base/problem"
	"github.com/bulkhead-dev/bulkhead/internal/base/syntax"
	"github.com/bulkhead-dev/bulkhead/internal/isolation/netpol"
	"github.com/bulkhead-dev/bulkhead/internal/model/plugin"
	"github.com/bulkhead-dev/bulkhead/internal/model/records"
)

// UpdateSettings changes the given settings. The isolation switch is the emergency
// stop, so it needs nothing from the cluster.
func (c Commands) UpdateSettings(ctx context.Context, who auth.Principal, o Options, in api.SettingsPatch) (Result[api.Settings], error) {
	o.urgent = in.IsolationEnabled != nil && !*in.IsolationEnabled
	out, err := c.write(ctx, who, o, func(ch *change) error {
		if err := ch.Caller.Need(authz.ChangeSettings, authz.NoTeam); err != nil {
			return err
		}
		if err := ch.match(ch.Records.Settings().Revision); err != nil {
			return err
		}
		ch.showsImpact = o.urgent && o.Wait && ch.Records.Settings().IsolationEnabled
		return ch.patchSettings(in)
	})
	if err != nil {
		return Result[api.Settings]{}, err
	}
	shown := query.ShowSettings(out.Records.Settings())
	shown.Warnings, shown.DryRun, shown.Impact = out.Warnings, out.DryRun, out.impact
	return Result[api.Settings]{shown, out.late}, nil
}

func (ch *change) patchSettings(in api.SettingsPatch) error {
	old := ch.Records.Settings()
	settings := new(*old)
	settings.IsolationEnabled = *cmp.Or(in.IsolationEnabled, &settings.IsolationEnabled)
	settings.TeamAdminsApprove = *cmp.Or(in.TeamAdminsApprove, &settings.TeamAdminsApprove)
	settings.NodePorts = cmp.Or(records.NodePorts(in.NodePorts), settings.NodePorts)
	settings.Plugin = cmp.Or(plugin.Name(in.Plugin), settings.Plugin)
	settings.AdminTier = *cmp.Or(in.AdminTier, &settings.AdminTier)
	settings.RequireReason = *cmp.Or(in.RequireReason, &settings.RequireReason)
	settings.MaxExceptionDays = *cmp.Or(in.MaxExceptionDays, &settings.MaxExceptionDays)
	if days := settings.MaxExceptionDays; days < 0 || days > records.MaxExceptionDays {
		return problem.Field("max_exception_days", "{value} is out of range: give up to {max} days, or 0 for no limit", days, records.MaxExceptionDays)
	}
	if in.PlatformNamespaces.IsSpecified() {
		list, err := records.ParseList("platform_namespaces", wire.Value(in.PlatformNamespaces), records.MaxPlatformNamespaces, ch.parsePlatform)
		if err != nil {
			return err
		}
		settings.PlatformNamespaces = list
		if list != nil && len(list) == 0 {
			ch.warn("the list is empty, so no ingress controller or monitoring reaches an isolated team without an exception")
		}
	}
	var err error
	if in.BlockedRanges.IsSpecified() {
		settings.BlockedRanges, err = records.ParseList("blocked_ranges", wire.Value(in.BlockedRanges), records.MaxBlockedRanges, syntax.ParseCIDR)
		if err != nil {
			return err
		}
	}
	if in.ClusterDNS.IsSpecified() {
		settings.ClusterDNS, err = records.ParseList("cluster_dns", wire.Value(in.ClusterDNS), records.MaxClusterDNS, records.ParseDNSEntry)
		if err != nil {
			return err
		}
	}
	stops := old.IsolationEnabled && !settings.IsolationEnabled
	ch.put(settings)
	ch.warnEgressSettings(old)
	if warning := netpol.RemovalWarning(ch.Plugin()); stops && warning != "" {
		ch.warn("%s", warning)
	}
	if in.Plugin != "" || in.AdminTier != nil {
		for _, warning := range ch.Plugin().Warnings(settings.AdminTier) {
			ch.warn("%s", warning)
		}
	}
	return nil
}

func (ch *change) parsePlatform(field, s string) (string, error) {
	name, err := syntax.ParseName(field, s)
	if err != nil || slices.Contains(ch.Records.Settings().PlatformNamespaces, name) {
		return name, err
	}
	if owner := ch.Records.Owner(name); owner != nil && !records.Reserved(name, ch.Home) {
		return "", problem.In(problem.CodeNamespaceTaken, field, "namespace {namespace} belongs to team {team}: give it exceptions, or release it from the team first", name, owner.Name)
	}
	switch p := ch.place(name); {
	case p.Retired != nil && !p.Released():
		return "", problem.In(problem.CodeNamespaceRetired, field, "namespace {namespace} is retired: release it first", name)
	case p.Live == nil:
		ch.warn("there is no namespace %s: whoever creates it will reach every team", name)
	}
	return name, nil
}
