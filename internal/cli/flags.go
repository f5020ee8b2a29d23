package cli

import (
	"errors"
	"fmt"
	"net"
	"net/netip"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/bulkhead-dev/bulkhead/internal/access/auth"
	"github.com/bulkhead-dev/bulkhead/internal/base/keypair"
	"github.com/bulkhead-dev/bulkhead/internal/base/syntax"
	"github.com/bulkhead-dev/bulkhead/internal/cli/connect"
	"github.com/bulkhead-dev/bulkhead/internal/cli/terminal"
	"github.com/bulkhead-dev/bulkhead/internal/model/records"
	"github.com/bulkhead-dev/bulkhead/internal/model/view"
	"github.com/bulkhead-dev/bulkhead/internal/reconciler"
	"github.com/bulkhead-dev/bulkhead/internal/server"
	"github.com/bulkhead-dev/bulkhead/internal/transport/rest"
)

const defaultListen = "127.0.0.1:8080"

// serverFlags are those that serve and dev share.
type serverFlags struct {
	config                      server.Config
	listen, schedule, publicURL string
	trustedProxies              []string
	certFile, keyFile           string
	roleBindings, teamRoles     bool
	rbac                        view.RBAC
	oidc                        auth.OIDC
	webhook                     view.Webhook
	agentTokenFile              string
	webhookURL                  string
	feeds                       feedFlags
}

func (f *serverFlags) register(cmd *cobra.Command) {
	flags := cmd.Flags()
	flags.StringVar(&f.listen, "listen", defaultListen, "address to serve on")
	flags.StringVar(&f.config.Namespace, "namespace", "", "namespace for the Lease and the marker (default: the pod's own, else "+connect.DefaultNamespace+")")
	flags.StringVar(&f.schedule, "sync-schedule", "@every 1m", "when to sweep, as a cron expression")
	flags.IntVar(&f.config.Workers, "workers", 16, "namespaces synced at once")
	flags.Float32Var(&f.config.QPS, "kube-qps", 2000, "most requests a second to the Kubernetes API")
	flags.DurationVar(&f.config.WaitTimeout, "wait-timeout", 10*time.Second, "how long ?wait=true waits before it answers 202")
	flags.IntVar(&f.config.RateLimit, "rate-limit", 100, "most requests a second from one member; system admins get ten times that, and 0 is no limit")
	flags.DurationVar(&f.config.ShutdownTimeout, "shutdown-timeout", 3*time.Second, "how long requests under way get to finish at shutdown")
	flags.BoolVar(&f.roleBindings, "role-bindings", true, "keep RoleBindings for team members")
	flags.BoolVar(&f.teamRoles, "manage-team-roles", true, "write the three team ClusterRoles; false where the Helm chart provides them")
	flags.StringVar(&f.rbac.UserPrefix, "rbac-user-prefix", "", "prefix that the API server puts before user names, such as oidc:")
	flags.StringVar(&f.rbac.GroupPrefix, "rbac-group-prefix", "", "prefix that the API server puts before group names")
	flags.StringVar(&f.webhookURL, "admission-url", "", "address of bulkhead-admission, such as https://NAME.NAMESPACE.svc; setting it turns the webhook's features on")
	flags.BoolVar(&f.webhook.Bundles, "admission-bundles", true, "with the webhook, offer bundles, which needs rights on all Secrets and ConfigMaps")
	flags.StringVar(&f.webhook.Owner, "admission-owner", "", "ClusterRole whose deletion also deletes the webhook configurations")
	flags.DurationVar(&f.webhook.Rotation, "admission-cert-rotation", 90*24*time.Hour, "how long the webhook serves one certificate")
	flags.StringVar(&f.publicURL, "public-url", "", "address at which browsers find Bulkhead")
	flags.StringSliceVar(&f.trustedProxies, "trusted-proxies", nil, "addresses or ranges whose X-Forwarded-For is trusted")
	flags.StringVar(&f.oidc.Issuer, "oidc-issuer", "", "OpenID Connect issuer for single sign-on; the secret is BULKHEAD_OIDC_CLIENT_SECRET")
	flags.StringVar(&f.oidc.ClientID, "oidc-client-id", "", "client id at the issuer")
	flags.StringSliceVar(&f.oidc.Scopes, "oidc-scopes", nil, "scopes to ask for (default: openid, email and profile, with groups and offline_access where the provider has them)")
	flags.BoolVar(&f.oidc.Consent, "oidc-consent", false, "have the provider ask for consent at each sign-in, if it gives a refresh token only then")
	flags.DurationVar(&f.oidc.RecheckInterval, "oidc-recheck-interval", 5*time.Minute, "how often to ask the provider about users with a session or token; 0 for never")
	flags.DurationVar(&f.oidc.GroupsLifetime, "oidc-groups-lifetime", auth.DefaultGroupsLifetime, "how long a user's groups count while the provider cannot confirm them")
	flags.StringVar(&f.oidc.UsernameClaim, "oidc-username-claim", "email", "claim that names the user")
	flags.StringVar(&f.oidc.GroupsClaim, "oidc-groups-claim", "groups", "claim that lists the user's groups")
	flags.StringArrayVar(&f.config.AdminGroups, "oidc-admin-group", nil, "group whose members are system admins; may be repeated")
	flags.StringArrayVar(&f.config.AuditorGroups, "oidc-auditor-group", nil, "group whose members read everything and change nothing; may be repeated")
	f.feeds.register(flags)
}

// build checks the flags and takes the port, before anything slow is started.
// The caller adds the database and the cluster, and closes the listener.
func (f *serverFlags) build(cmd *cobra.Command, home string) (config server.Config, err error) {
	config, err = f.check(cmd, home)
	if err != nil {
		return config, err
	}
	config.Listener, err = new(net.ListenConfig).Listen(cmd.Context(), "tcp", f.listen)
	if err != nil {
		return config, fmt.Errorf("%w: choose another address with --listen or BULKHEAD_LISTEN", err)
	}
	return config, nil
}

func (f *serverFlags) check(cmd *cobra.Command, home string) (config server.Config, err error) {
	config = f.config
	config.Log, err = newLog(cmd)
	if err != nil {
		return config, err
	}
	if config.Namespace == "" {
		config.Namespace = home
	}
	config.Namespace, err = syntax.ParseName("--namespace", config.Namespace)
	if err != nil {
		return config, err
	}
	config.Schedule, err = reconciler.ParseSchedule(f.schedule)
	if err != nil {
		return config, fmt.Errorf("--sync-schedule: %w", err)
	}
	if config.Workers < 1 || config.QPS <= 0 || config.WaitTimeout <= 0 {
		return config, errors.New("--workers, --kube-qps and --wait-timeout must be above zero")
	}
	if records.SystemName(f.rbac.UserPrefix) || records.SystemName(f.rbac.GroupPrefix) {
		return config, errors.New("--rbac-user-prefix and --rbac-group-prefix cannot start with \"system:\", which is reserved")
	}
	if f.roleBindings {
		config.RBAC = &f.rbac
		f.rbac.RolesProvided = !f.teamRoles
	}
	if f.webhookURL != "" {
		f.webhook.URL, err = parseOrigin("--admission-url", f.webhookURL, "https://bulkhead-admission.bulkhead-system.svc", "https")
		if err != nil {
			return config, err
		}
		config.Webhook = &f.webhook
		if f.webhook.Rotation < time.Second {
			return config, errors.New("--admission-cert-rotation must be a second or more")
		}
	}
	if config.RateLimit < 0 || config.RateLimit > 1_000_000 {
		return config, errors.New("--rate-limit must be between 0 and 1000000")
	}
	if config.ShutdownDelay < 0 || config.ShutdownTimeout < 0 {
		return config, errors.New("--shutdown-delay and --shutdown-timeout cannot be negative")
	}
	if (f.certFile == "") != (f.keyFile == "") {
		return config, errors.New("give both --tls-cert-file and --tls-key-file, or neither")
	}
	if f.certFile != "" {
		config.Certificate, err = keypair.Load(cmd.Context(), f.certFile, f.keyFile, config.Log)
		if err != nil {
			return config, fmt.Errorf("--tls-cert-file and --tls-key-file: %w", err)
		}
	}
	for _, proxy := range f.trustedProxies {
		cidr, err := syntax.ParseCIDR("--trusted-proxies", proxy)
		if err != nil {
			return config, err
		}
		config.TrustedProxies = append(config.TrustedProxies, netip.MustParsePrefix(cidr))
	}
	if err := f.feeds.check(cmd.Context(), &config); err != nil {
		return config, err
	}
	if err := f.signIn(&config); err != nil {
		return config, err
	}
	if f.agentTokenFile != "" {
		config.AgentToken, err = readAgentToken(f.agentTokenFile)
	}
	if config.AgentToken != "" && config.AgentToken == config.AdminToken {
		return config, errors.New("--agent-token-file holds the admin token: give the agents a token of their own")
	}
	return config, err
}

func parseOrigin(flag, text, example string, schemes ...string) (*url.URL, error) {
	u, err := url.Parse(strings.TrimRight(text, "/"))
	if err != nil || !slices.Contains(schemes, u.Scheme) || u.Host == "" || u.Path != "" || u.RawQuery != "" {
		return nil, fmt.Errorf("%s: %q is not an address without a path, such as %s", flag, text, example)
	}
	return u, nil
}

func (f *serverFlags) signIn(config *server.Config) (err error) {
	config.AdminToken, err = terminal.Secret("BULKHEAD_ADMIN_TOKEN")
	if err != nil {
		return err
	}
	if n := len(config.AdminToken); n > 0 && n < 20 {
		config.Log.Warn("the admin token is short enough to guess: use 20 random characters or more")
	}
	if f.publicURL != "" {
		config.PublicURL, err = parseOrigin("--public-url", f.publicURL, "https://bulkhead.example.com", "http", "https")
		if err != nil {
			return err
		}
	}
	if f.oidc.Issuer == "" && f.oidc.ClientID == "" {
		return nil
	}
	if f.oidc.Issuer == "" || f.oidc.ClientID == "" || config.PublicURL == nil {
		return errors.New("single sign-on needs all of --oidc-issuer, --oidc-client-id and --public-url")
	}
	if f.oidc.RecheckInterval != 0 && f.oidc.RecheckInterval < time.Second {
		return errors.New("--oidc-recheck-interval must be a second or more, or 0 for no rechecks")
	}
	if f.oidc.GroupsLifetime <= 2*f.oidc.RecheckInterval {
		return errors.New("--oidc-groups-lifetime must be more than twice --oidc-recheck-interval, or groups would lapse between rechecks")
	}
	config.OIDC = &f.oidc
	f.oidc.RedirectURL = config.PublicURL.String() + rest.CallbackPath
	f.oidc.ClientSecret, err = terminal.Secret("BULKHEAD_OIDC_CLIENT_SECRET")
	return err
}
