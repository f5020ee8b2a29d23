package client

import (
	"cmp"
	"fmt"
	"net/http"
	"slices"
	"strings"

	"github.com/oapi-codegen/nullable"
	"github.com/spf13/cobra"

	"github.com/bulkhead-dev/bulkhead/api"
)

func settingsCommand() *cobra.Command {
	return commandGroup("settings", "Show and change the settings of the whole cluster", nil, settingsGet, settingsUpdate())
}

func settingsGet() *cobra.Command {
	return readCommand(&cobra.Command{Use: "get", Short: "Show the settings", Example: "  bulkhead settings"}, func(s *session, _ []string) error {
		settings, err := read[api.Settings](s.GetSettings(s.ctx))
		if err != nil {
			return err
		}
		platform := "all that are in no team"
		if names, err := settings.PlatformNamespaces.Get(); err == nil {
			platform = cmp.Or(strings.Join(names, ", "), "none")
		}
		dns := "found from the cluster"
		if entries, err := settings.ClusterDNS.Get(); err == nil {
			dns = cmp.Or(strings.Join(entries, ", "), "none")
		}
		return s.describe(settings, "Isolation", pick(settings.IsolationEnabled, "on", "off"), "Node ports", string(settings.NodePorts),
			"Platform namespaces", platform, "Team admins approve", yesNo(settings.TeamAdminsApprove),
			"Plugin", string(settings.Plugin), "Admin tier", pick(settings.AdminTier, "on", "off"),
			"Blocked ranges", cmp.Or(strings.Join(settings.BlockedRanges, ", "), "none"), "Cluster DNS", dns,
			"Require reason", yesNo(settings.RequireReason), "Max exception days", pick(settings.MaxExceptionDays > 0, fmt.Sprint(settings.MaxExceptionDays), "no limit"))
	})
}

func (s *session) updateSettings(patch api.SettingsPatch) request {
	return func(o options) (*http.Response, error) {
		return s.UpdateSettings(o.ctx, &api.UpdateSettingsParams{Wait: o.wait, DryRun: o.dryRun, Expect: o.expect}, patch)
	}
}

func settingsUpdate() *cobra.Command {
	cmd := &cobra.Command{
		Use: "update", Aliases: []string{"set"}, Short: "Change the settings; the global switch is `bulkhead isolation on|off`",
		Example: "  bulkhead settings update --platform-namespaces kube-system,ingress-nginx,monitoring\n  bulkhead settings update --node-ports closed --team-admins-approve=false\n" +
			"  bulkhead settings update --plugin cilium --admin-tier\n  bulkhead settings update --blocked-ranges 192.0.2.7,198.51.100.0/24\n" +
			"  bulkhead settings update --require-reason --max-exception-days 90",
	}
	var patch api.SettingsPatch
	choose(cmd, &patch.NodePorts, "node-ports", "open closed", nodePortsUsage)
	platform := cmd.Flags().StringSlice("platform-namespaces", nil, "all the namespaces that every team admits; '*' is those in no team, and - is none")
	approve := cmd.Flags().Bool("team-admins-approve", false, "let a team's admins approve requests to reach its services")
	choose(cmd, &patch.Plugin, "plugin", "auto cilium calico kube-router ovn antrea aws-vpc-cni generic", "the network plugin to assume; auto detects it")
	adminTier := cmd.Flags().Bool("admin-tier", false, "the plugin enforces ClusterNetworkPolicy or AdminNetworkPolicy, so the check evaluates them, and Bulkhead may write the former")
	blocked := cmd.Flags().StringSlice("blocked-ranges", nil, "all the addresses and ranges that no team reaches; - is none")
	dns := cmd.Flags().StringSlice("cluster-dns", nil, "all the DNS servers that restricted teams reach, each NAMESPACE/SERVICE or an address; auto finds them, and - is none")
	requireReason := cmd.Flags().Bool("require-reason", false, "an exception needs a reason to be made, widened, approved or resumed")
	maxDays := cmd.Flags().Int32("max-exception-days", 0, "an exception that is made, widened, approved or resumed must expire within this many `days`; 0 is no limit")
	return writeCommand(cmd, func(s *session, _ []string) error {
		if err := s.needChange("node-ports", "platform-namespaces", "team-admins-approve", "plugin", "admin-tier", "blocked-ranges", "cluster-dns", "require-reason", "max-exception-days"); err != nil {
			return err
		}
		patch.PlatformNamespaces = wholeList(*platform, "*")
		patch.BlockedRanges = wholeList(*blocked)
		patch.ClusterDNS = wholeList(*dns, "auto")
		if s.changed("team-admins-approve") {
			patch.TeamAdminsApprove = approve
		}
		if s.changed("admin-tier") {
			patch.AdminTier = adminTier
		}
		if s.changed("require-reason") {
			patch.RequireReason = requireReason
		}
		if s.changed("max-exception-days") {
			patch.MaxExceptionDays = maxDays
		}
		update := s.updateSettings(patch)
		p := askIf(s.changed("node-ports", "platform-namespaces"), "Change what every team admits?")
		switch {
		case s.changed("node-ports", "platform-namespaces"):
		case s.changed("blocked-ranges", "cluster-dns"):
			p = ask("Change what teams can reach?")
		case s.changed("plugin"):
			p = ask("Change the plugin that policies are written for?")
		}
		return write(s, p.orOnSideEffects(), update, func(api.Settings) string { return "settings updated" })
	})
}

// wholeList reads a flag that replaces a list. A dash is the empty list, and the word null, if there is one, is null.
func wholeList(given []string, null ...string) (list nullable.Nullable[[]string]) {
	switch {
	case given == nil:
	case slices.Equal(given, null):
		list.SetNull()
	case slices.Equal(given, []string{"-"}):
		list.Set([]string{})
	default:
		list.Set(given)
	}
	return list
}
