package admission

import (
	"cmp"
	"context"
	"errors"
	"flag"
	"fmt"
	"io"
	"log/slog"
	"os"
	"os/signal"
	"path/filepath"
	"syscall"
	"time"

	"github.com/spf13/cobra"
)

// Program is a webhook's command line, with the commands serve and check. Only Registry is required.
type Program struct {
	Name     string
	Version  string
	Registry Registry
	// Flags adds flags to serve.
	Flags func(*flag.FlagSet)
	// Setup runs in serve, after the workflow file is loaded and before the port opens.
	// Its context ends once the last request has been answered.
	Setup func(context.Context, *Server) error
}

// Main runs the process's arguments, and exits. SIGINT and SIGTERM stop it gracefully.
func (p Program) Main() {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	// A second signal kills at once.
	context.AfterFunc(ctx, stop)
	os.Exit(p.Run(ctx, os.Args[1:], os.Stdin, os.Stdout, os.Stderr))
}

// Run runs one command until it is done or ctx ends. It returns the exit code:
// 0, 1 if check denied a manifest, or 2 for any other failure.
func (p Program) Run(ctx context.Context, args []string, stdin io.Reader, stdout, stderr io.Writer) int {
	root := &cobra.Command{
		Use: cmp.Or(p.Name, filepath.Base(os.Args[0])), Short: "A Kubernetes admission webhook", Version: p.Version,
		SilenceErrors: true, SilenceUsage: true,
	}
	root.AddCommand(p.serveCommand(), p.checkCommand())
	root.SetArgs(append([]string{}, args...)) // With nil, cobra would read os.Args.
	root.SetIn(stdin)
	root.SetOut(stdout)
	root.SetErr(stderr)
	if err := root.ExecuteContext(ctx); errors.Is(err, errDenied) {
		return 1
	} else if err != nil {
		_, _ = fmt.Fprintf(stderr, "%s: %v\n", root.Name(), err)
		return 2
	}
	return 0
}

func (p Program) checkCommand() *cobra.Command {
	var config, namespace string
	cmd := &cobra.Command{
		Use:   "check --config WORKFLOW FILE...",
		Short: "Evaluate manifests without a cluster; - is standard input",
		RunE: func(cmd *cobra.Command, files []string) error {
			if config == "" || len(files) == 0 {
				return errors.New("give --config WORKFLOW and at least one file of manifests, or - for standard input")
			}
			workflow, err := p.load(config)
			if err != nil {
				return err
			}
			c := &checker{workflow: workflow, namespace: namespace, out: cmd.OutOrStdout()}
			return c.files(cmd.Context(), files, cmd.InOrStdin())
		},
	}
	cmd.Flags().StringVar(&config, "config", "", "the workflow file")
	cmd.Flags().StringVarP(&namespace, "namespace", "n", "default", "the namespace of manifests that name none")
	return cmd
}

func (p Program) serveCommand() *cobra.Command {
	var o serveOptions
	cmd := &cobra.Command{
		Use:   "serve",
		Short: "Answer the API server at /mutate and /validate",
		Args:  cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			return p.serve(cmd.Context(), o, slog.New(slog.NewTextHandler(cmd.ErrOrStderr(), nil)))
		},
	}
	flags := cmd.Flags()
	flags.StringVar(&o.config, "config", "", "the workflow file")
	flags.StringVar(&o.listen, "listen", ":8443", "the address to listen on")
	flags.StringVar(&o.certFile, "tls-cert-file", "", "the certificate chain in PEM, read again when it changes")
	flags.StringVar(&o.keyFile, "tls-key-file", "", "its private key")
	flags.DurationVar(&o.delay, "shutdown-delay", 5*time.Second, "how long to go on answering after SIGTERM, while the Service drops this pod")
	if p.Flags != nil {
		own := flag.NewFlagSet("serve", flag.ContinueOnError)
		p.Flags(own)
		flags.AddGoFlagSet(own)
	}
	return cmd
}

func (p Program) load(name string) (*Workflow, error) {
	file, err := os.Open(name)
	if err != nil {
		return nil, err
	}
	defer func() { _ = file.Close() }()
	workflow, err := p.Registry.Load(file)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", name, err)
	}
	return workflow, nil
}
