// Package cli is the bulkhead command: it reads flags and the environment, finds or
// starts a database and a cluster, and hands over to the server.
package cli

import (
	"errors"
	"fmt"
	"log/slog"
	"os"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
	"golang.org/x/term"
	"k8s.io/klog/v2"

	"github.com/bulkhead-dev/bulkhead/internal/cli/terminal"
)

// New returns the root command.
func New() *cobra.Command {
	root := &cobra.Command{
		Use:   "bulkhead",
		Short: "Keep teams apart on a shared Kubernetes cluster",
		Long: "Bulkhead keeps teams apart on a shared Kubernetes cluster.\n\n" +
			"Each flag can also be set in the environment: --sync-schedule is BULKHEAD_SYNC_SCHEDULE.",
		SilenceUsage: true, SilenceErrors: true,
		PersistentPreRunE: func(cmd *cobra.Command, _ []string) error { return fromEnvironment(cmd.Flags()) },
	}
	root.SetOut(os.Stdout)
	root.PersistentFlags().String("log-level", "info", "debug, info, warn or error")
	root.PersistentFlags().String("log-format", "auto", "text, json, or auto for text on a terminal")
	root.AddCommand(serveCommand(), devCommand(), migrateCommand(), adminTokenCommand())
	root.AddCommand(verifyCommand(), doctorCommand(), uninstallCommand(), versionCommand())
	return root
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

// secret reads a variable, or the file that NAME_FILE names. Secrets have no flags,
// which every user of the machine could read.
func secret(name string) (string, error) {
	value, file := strings.TrimSpace(os.Getenv(name)), os.Getenv(name+"_FILE")
	if file == "" {
		return value, nil
	}
	if value != "" {
		return "", fmt.Errorf("both %s and %[1]s_FILE are set: keep one", name)
	}
	content, err := os.ReadFile(file)
	if err != nil {
		return "", fmt.Errorf("%s_FILE: %w", name, err)
	}
	value = strings.TrimSpace(strings.TrimPrefix(string(content), "\uFEFF"))
	if value == "" || strings.ContainsAny(value, "\r\n\x00") {
		return "", fmt.Errorf("%s_FILE: %s must hold the secret as one line of UTF-8 text", name, file)
	}
	return value, nil
}

func newLog(cmd *cobra.Command) (*slog.Logger, error) {
	var level slog.Level
	if err := level.UnmarshalText([]byte(cmd.Flag("log-level").Value.String())); err != nil {
		return nil, errors.New("--log-level: use debug, info, warn or error")
	}
	format := cmd.Flag("log-format").Value.String()
	handler := func(level slog.Level) slog.Handler {
		options := &slog.HandlerOptions{Level: level}
		if format == "text" || format == "auto" && term.IsTerminal(int(os.Stderr.Fd())) {
			return slog.NewTextHandler(os.Stderr, options)
		}
		return slog.NewJSONHandler(os.Stderr, options)
	}
	if format != "auto" && format != "text" && format != "json" {
		return nil, errors.New("--log-format: use text, json or auto")
	}
	// client-go's errors matter, such as a watch that is forbidden; its chatter does not.
	klog.SetSlogLogger(slog.New(handler(max(level, slog.LevelWarn))))
	return slog.New(handler(level)), nil
}

// group is a command that only holds others. Cobra's own would answer a mistyped
// subcommand with help and success.
func group(use, short string, commands ...*cobra.Command) *cobra.Command {
	cmd := &cobra.Command{Use: use, Short: short, Args: cobra.NoArgs, RunE: func(cmd *cobra.Command, _ []string) error { return cmd.Help() }}
	cmd.AddCommand(commands...)
	return cmd
}
