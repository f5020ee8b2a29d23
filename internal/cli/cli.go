// Package cli is the bulkhead command. For the server it reads flags and the environment,
// and finds or starts a database and a cluster. The commands that talk to a server are in client.
package cli

import (
	"errors"
	"fmt"
	"log/slog"
	"os"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
	"k8s.io/klog/v2"

	"github.com/bulkhead-dev/bulkhead/internal/base/memlimit"
	"github.com/bulkhead-dev/bulkhead/internal/cli/client"
	"github.com/bulkhead-dev/bulkhead/internal/cli/terminal"
)

// New returns the root command.
func New() *cobra.Command {
	root := group("bulkhead", "Keep teams apart on a shared Kubernetes cluster")
	root.Long = root.Short + ".\n\n" +
		"Client commands use BULKHEAD_URL and BULKHEAD_TOKEN, or what `bulkhead login` stored. The server's\n" +
		"flags can also be set in the environment: --sync-schedule is BULKHEAD_SYNC_SCHEDULE."
	root.Example = "  bulkhead dev\n  bulkhead check shop/checkout payments/ledger:80\n" +
		"  bulkhead exceptions create shop/checkout payments/ledger:80 --reason 'posts orders' --expires 7d"
	root.SilenceUsage = true
	root.SilenceErrors = true
	root.SetOut(os.Stdout)
	root.SetFlagErrorFunc(terminal.FlagError)
	section := func(title string, commands ...*cobra.Command) {
		root.AddGroup(&cobra.Group{ID: title, Title: title + ":"})
		for _, cmd := range commands {
			cmd.GroupID = title
			root.AddCommand(cmd)
		}
	}
	section("Teams and exceptions", client.Records()...)
	section("Traffic and status", client.Diagnosis()...)
	section("Admission", client.Guardrails()...)
	section("Config as code", client.Config(renderOffline)...)
	section("Signing in", client.Access()...)
	section("Running Bulkhead", serverCommands(withMemoryLimit(serveCommand()), withMemoryLimit(devCommand()), withMemoryLimit(agentCommand()), migrateCommand(), adminTokenCommand(), verifyCommand(), doctorCommand(), uninstallCommand())...)
	root.AddCommand(versionCommand())
	return root
}

// serverCommands gives commands a log, and flags that the environment can set. Client commands have
// neither: the server's BULKHEAD_NAMESPACE, say, must not become a team's --namespace.
func serverCommands(commands ...*cobra.Command) []*cobra.Command {
	for _, cmd := range commands {
		cmd.PersistentFlags().String("log-level", "info", "debug, info, warn or error")
		cmd.PersistentFlags().String("log-format", "auto", "text, json, or auto for text on a terminal")
		cmd.PersistentPreRunE = func(cmd *cobra.Command, _ []string) error { return fromEnvironment(cmd.Flags()) }
	}
	return commands
}

// withMemoryLimit makes a command that serves keep within its container's memory.
func withMemoryLimit(cmd *cobra.Command) *cobra.Command {
	cmd.PreRunE = func(cmd *cobra.Command, _ []string) error {
		log, err := newLog(cmd)
		if err == nil {
			memlimit.Set(log)
		}
		return err
	}
	return cmd
}

// fromEnvironment fills the flags that were not given.
func fromEnvironment(flags *pflag.FlagSet) error {
	var errs []error
	flags.VisitAll(func(f *pflag.Flag) {
		name := "BULKHEAD_" + strings.ToUpper(strings.ReplaceAll(f.Name, "-", "_"))
		if value := strings.TrimSpace(os.Getenv(name)); value != "" && !f.Changed && !terminal.IsExplicit(f) {
			if err := f.Value.Set(value); err != nil {
				errs = append(errs, fmt.Errorf("%s: %w", name, err))
			}
		}
	})
	return errors.Join(errs...)
}

func newLog(cmd *cobra.Command) (*slog.Logger, error) {
	var level slog.Level
	if err := level.UnmarshalText([]byte(cmd.Flag("log-level").Value.String())); err != nil {
		return nil, errors.New("--log-level: use debug, info, warn or error")
	}
	format := cmd.Flag("log-format").Value.String()
	handler := func(level slog.Level) slog.Handler {
		options := &slog.HandlerOptions{Level: level}
		if format == "text" || format == "auto" && terminal.Is(os.Stderr) {
			return slog.NewTextHandler(os.Stderr, options)
		}
		return slog.NewJSONHandler(os.Stderr, options)
	}
	if format != "auto" && format != "text" && format != "json" {
		return nil, errors.New("--log-format: use text, json or auto")
	}
	// client-go's errors matter, such as a watch that is forbidden; its info messages do not.
	klog.SetSlogLogger(slog.New(handler(max(level, slog.LevelWarn))))
	return slog.New(handler(level)), nil
}

// group is a command that only holds others. Cobra's own would answer a mistyped
// subcommand with help and success.
func group(use, short string, commands ...*cobra.Command) *cobra.Command {
	cmd := &cobra.Command{Use: use, Short: short, Args: terminal.NoSubcommand, RunE: func(cmd *cobra.Command, _ []string) error { return cmd.Help() }}
	cmd.AddCommand(commands...)
	return cmd
}
