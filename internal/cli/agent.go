package cli

import (
	"crypto/tls"
	"errors"
	"fmt"
	"os"
	"strings"
	"unicode"

	"github.com/spf13/cobra"

	"github.com/bulkhead-dev/bulkhead/internal/base/nodereport"
	"github.com/bulkhead-dev/bulkhead/internal/ops/agent"
)

type agentFlags struct{ node, server, tokenFile, caFile, serverName string }

func agentCommand() *cobra.Command {
	var f agentFlags
	cmd := &cobra.Command{
		Use:   "agent",
		Short: "Report this node's connections to the server; the chart runs it on each node",
		Long: "Report this node's connections to the server, from the connection tracking of Linux.\n" +
			"It needs the node's network and the capability NET_ADMIN. It sees no refused connection.",
		Example: "  bulkhead agent --node node-1 --server https://bulkhead.example.com --agent-token-file token",
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			config, err := f.check(cmd)
			if err != nil {
				return err
			}
			return agent.Run(cmd.Context(), config)
		},
	}
	flags := cmd.Flags()
	flags.StringVar(&f.node, "node", "", "this node's name in Kubernetes")
	flags.StringVar(&f.server, "server", "", "address of the server, such as http://bulkhead.bulkhead-system.svc")
	flags.StringVar(&f.tokenFile, "agent-token-file", "", "file with the token that the server has in its --agent-token-file")
	flags.StringVar(&f.caFile, "ca-file", "", "PEM authorities of the server's certificate (default: the system's)")
	flags.StringVar(&f.serverName, "server-name", "", "name in the server's certificate (default: the address's host)")
	return cmd
}

func (f agentFlags) check(cmd *cobra.Command) (config agent.Config, err error) {
	if f.node == "" || f.server == "" || f.tokenFile == "" {
		return config, errors.New("give all of --node, --server and --agent-token-file")
	}
	config.Node = f.node
	if (&nodereport.Report{Node: f.node}).Validate() != nil {
		return config, fmt.Errorf("--node: %q is not the name of a node", f.node)
	}
	config.Server, err = parseOrigin("--server", f.server, "http://bulkhead.bulkhead-system.svc", "http", "https")
	if err != nil {
		return config, err
	}
	if config.Server.Scheme == "http" && f.caFile+f.serverName != "" {
		return config, errors.New("--ca-file and --server-name need an https:// address in --server")
	}
	config.Token, err = readAgentToken(f.tokenFile)
	if err != nil {
		return config, err
	}
	config.TLS = func() (*tls.Config, error) {
		settings, err := trusting("--ca-file", f.caFile)
		if err == nil {
			settings.ServerName = f.serverName
		}
		return settings, err
	}
	if _, err := config.TLS(); err != nil {
		return config, err
	}
	config.Log, err = newLog(cmd)
	return config, err
}

// minAgentToken is long enough that nobody can guess it, since the agents' route does not count failures.
const minAgentToken = 32

func readAgentToken(file string) (string, error) {
	content, err := os.ReadFile(file)
	if err != nil {
		return "", fmt.Errorf("--agent-token-file: %w", err)
	}
	token := strings.TrimSpace(string(content))
	if len(token) < minAgentToken || strings.ContainsFunc(token, func(r rune) bool { return r <= ' ' || r >= unicode.MaxASCII }) {
		return "", fmt.Errorf("--agent-token-file: %s must hold one word of %d random characters or more: make one with `openssl rand -hex 32`", file, minAgentToken)
	}
	return token, nil
}
