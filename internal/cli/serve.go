package cli

import (
	"context"
	"fmt"
	"net/url"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
	"k8s.io/client-go/rest"

	"github.com/bulkhead-dev/bulkhead/internal/cli/connect"
	"github.com/bulkhead-dev/bulkhead/internal/server"
)

// serveFlags are all of serve's, which doctor takes too.
type serveFlags struct {
	serverFlags
	database databaseFlags
	cluster  clusterFlags
}

func (f *serveFlags) register(cmd *cobra.Command) {
	flags := cmd.Flags()
	f.serverFlags.register(cmd)
	f.database.register(flags)
	f.cluster.register(flags)
	flags.StringVar(&f.certFile, "tls-cert-file", "", "PEM certificate chain: serve HTTPS, and follow the file when it changes")
	flags.StringVar(&f.keyFile, "tls-key-file", "", "PEM key of that certificate")
	flags.DurationVar(&f.config.ShutdownDelay, "shutdown-delay", 0, "how long to go on serving after a stop signal, while load balancers catch up")
	flags.BoolVar(&f.config.WaitForDatabase, "wait-for-database", false, "at start-up, wait without limit for a PostgreSQL that is unreachable or still starting")
	flags.Var((*retention)(&f.config.AuditRetention), "audit-retention", "delete audit entries and revisions older than this, such as 90d (default: keep them all)")
	flags.StringVar(&f.agentTokenFile, "agent-token-file", "", "file with the token of the node agents; setting it lets them report traffic")
	flags.Var((*flowRetention)(&f.config.FlowRetention), "flow-retention", "delete live traffic older than this, such as 7d (default 30d)")
}

func serveCommand() *cobra.Command {
	var flags serveFlags
	cmd := &cobra.Command{
		Use:   "serve",
		Short: "Migrate the database, then serve the API and the page and manage the cluster",
		Args:  cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			config, err := flags.build(cmd, connect.OwnNamespace())
			if err != nil {
				return err
			}
			defer func() { _ = config.Listener.Close() }()
			config.Kubernetes, err = flags.cluster.config()
			if err != nil {
				return err
			}
			config.ShowToken = func(token string) {
				cmd.Printf("The admin token is shown only this once:\n\n    %s\n\n", token)
			}
			return unlessStopped(cmd.Context(), flags.database.with(cmd.Context(), config.Log, func(ctx context.Context, url string) error {
				config.DatabaseURL = url
				return server.Run(ctx, config)
			}))
		},
	}
	flags.register(cmd)
	return cmd
}

// clusterFlags say which cluster to use.
type clusterFlags struct{ kubeconfig, context, url string }

func (f *clusterFlags) register(flags *pflag.FlagSet) {
	flags.StringVar(&f.kubeconfig, "kubeconfig", "", "kubeconfig file (default: KUBECONFIG, else the pod's own account, else ~/.kube/config)")
	flags.StringVar(&f.context, "context", "", "kubeconfig context (default: the current one)")
	flags.StringVar(&f.url, "kube-url", "", "address of the API server, in place of the kubeconfig's")
}

func (f *clusterFlags) config() (*rest.Config, error) {
	if u, err := url.Parse(f.url); f.url != "" && (err != nil || u.Scheme != "https" || u.Host == "") {
		return nil, fmt.Errorf("--kube-url: %q is not an address such as https://kubernetes.example.com:6443", f.url)
	}
	config, err := connect.Cluster(f.kubeconfig, f.context)
	if err == nil && f.url != "" {
		config.Host = f.url
	}
	return config, err
}
