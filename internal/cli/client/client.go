// Package client holds the commands that talk to a running Bulkhead. They reach it only through
// the REST API, so they can do what the caller's token can, and nothing else. The package imports
// none of the server's code: what renders a file offline is handed in.
package client

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/bulkhead-dev/bulkhead/api"
	"github.com/bulkhead-dev/bulkhead/internal/base/problem"
	"github.com/bulkhead-dev/bulkhead/internal/base/syntax"
	"github.com/bulkhead-dev/bulkhead/internal/cli/terminal"
)

// Records returns the commands that show and change what admins ask for.
func Records() []*cobra.Command {
	return []*cobra.Command{teamsCommand(), servicesCommand(), exceptionsCommand(), isolationCommand(), quarantineCommand(), namespacesCommand(), settingsCommand(), channelsCommand()}
}

// Diagnosis returns the commands that explain traffic.
func Diagnosis() []*cobra.Command {
	return []*cobra.Command{checkCommand(), callersCommand(), connectionsCommand(), findingsCommand(), accessReviewCommand(), pluginCommand(), flowsCommand(), previewCommand(), auditCommand(), revertCommand(), syncCommand(), resumeCommand()}
}

// Guardrails returns the commands for the writes that the API server denies.
func Guardrails() []*cobra.Command {
	return []*cobra.Command{guardrailsCommand(), rulesCommand(), imagesCommand(), bundlesCommand()}
}

// Config returns the commands that treat the records as a file.
func Config(render OfflineRenderer) []*cobra.Command {
	return []*cobra.Command{exportCommand(), applyCommand(), renderCommand(render)}
}

// Access returns the commands for signing in and for API tokens.
func Access() []*cobra.Command {
	return []*cobra.Command{loginCommand(), logoutCommand(), whoamiCommand(), tokensCommand()}
}

// session is one run of a command.
type session struct {
	api.ClientInterface
	cmd *cobra.Command
	ctx context.Context
	url string
	// These are the flags of a write.
	wait, dryRun, yes, failOnBreaks bool
	expect                          string
	form                            form
	// fixedExpiry is the time that a relative --expires stands for.
	fixedExpiry string
	// typedNames holds the teams and services that were typed, to look for a typo if the server does not know one.
	typedNames []api.Target
}

type runner func(s *session, args []string) error

// baseCommand makes a client command that does not connect to the server before it runs. The words
// of cmd.Use say how many arguments it takes and how they are completed.
func baseCommand(cmd *cobra.Command, run runner) *cobra.Command {
	terminal.AddOutput(cmd)
	cmd.Flags().String("url", "", "the server (default: BULKHEAD_URL, else the last login)")
	cmd.Flags().String("ca-file", "", "PEM certificates of a private CA to trust (default: BULKHEAD_CA_FILE)")
	cmd.Flags().Duration("timeout", 2*time.Minute, "how long to wait for each answer")
	cmd.Flags().SortFlags = false
	cmd.Args = countArguments
	cmd.ValidArgsFunction = completeArgument
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		s := &session{cmd: cmd, ctx: cmd.Context()}
		if err := s.checkInput(args); err != nil {
			return err
		}
		return s.suggestName(run(s, args))
	}
	return cmd
}

// readCommand makes a command that needs the server.
func readCommand(cmd *cobra.Command, run runner) *cobra.Command {
	return baseCommand(cmd, func(s *session, args []string) error {
		if err := s.connect(); err != nil {
			return err
		}
		return run(s, args)
	})
}

// writeCommand makes a command that changes something.
func writeCommand(cmd *cobra.Command, run runner) *cobra.Command {
	flags := cmd.Flags()
	dryRun := flags.Bool("dry-run", false, "change nothing, and show what would break, open and change")
	failOnBreaks := flags.Bool("fail-on-breaks", false, "change nothing and exit with 2 if a connection would break, or the impact is incomplete")
	expect := flags.String("expect", "", "refuse unless this is still the change whose dry run printed this `digest`")
	full := flags.Bool("full", false, "in a dry run or before a question, do not shorten the lists")
	objects := flags.Bool("objects", false, "in a dry run or before a question, show how each object in the cluster would change")
	wait := flags.Bool("wait", true, "wait until the cluster holds the change")
	terminal.AddYes(cmd)
	return readCommand(cmd, func(s *session, args []string) error {
		s.dryRun, s.failOnBreaks, s.expect, s.wait = *dryRun, *failOnBreaks, strings.TrimSpace(*expect), *wait
		s.yes, _ = flags.GetBool("yes")
		s.form = form{cmd: cmd, full: *full, objects: *objects}
		return run(s, args)
	})
}

// commandGroup groups subcommands. Without a subcommand it runs the first one.
func commandGroup(use, short string, aliases []string, first func() *cobra.Command, others ...*cobra.Command) *cobra.Command {
	cmd := first()
	cmd.Use = use
	cmd.Short = short
	cmd.Long = ""
	cmd.Aliases = aliases
	cmd.AddCommand(first())
	cmd.AddCommand(others...)
	var examples []string
	for _, sub := range slices.Concat([]*cobra.Command{cmd}, others) {
		if line, _, _ := strings.Cut(sub.Example, "\n"); line != "" {
			examples = append(examples, line)
		}
	}
	cmd.Example = strings.Join(examples, "\n")
	return cmd
}

// placeholder returns the word of the usage line that stands for argument i, without brackets and dots, or "".
func placeholder(cmd *cobra.Command, i int) string {
	words := strings.Fields(cmd.Use)[1:]
	if strings.Contains(cmd.Use, "...") {
		i = min(i, len(words)-1)
	}
	if i >= len(words) {
		return ""
	}
	word, _, _ := strings.Cut(strings.Trim(words[i], "[]."), "[")
	return word
}

func countArguments(cmd *cobra.Command, args []string) error {
	usage := cmd.Parent().CommandPath() + " " + cmd.Use
	if words := strings.Fields(cmd.Use)[1:]; len(args) < len(words) && !strings.HasPrefix(words[len(args)], "[") {
		return fmt.Errorf("%s is missing: the usage is `%s`, as in\n%s", placeholder(cmd, len(args)), usage, cmd.Example)
	}
	for i, arg := range args {
		if placeholder(cmd, i) == "" && cmd.HasSubCommands() {
			return terminal.NoSubcommand(cmd, args)
		} else if placeholder(cmd, i) == "" {
			return fmt.Errorf("%s is one argument too many: the usage is `%s`, as in\n%s", problem.Quote(arg), usage, cmd.Example)
		}
	}
	return nil
}

// checkInput refuses empty values, since an unset shell variable must not widen a
// command, and team names that could not be part of a URL.
func (s *session) checkInput(args []string) (err error) {
	s.cmd.Flags().Visit(func(f *pflag.Flag) {
		// A func flag keeps no value, and checks its own.
		mayBeEmpty := f.Value.Type() == "func" || slices.Contains([]string{"reason", "note", "message", "display-name", "search"}, f.Name)
		if value := strings.TrimSpace(f.Value.String()); !mayBeEmpty && (value == "" || value == "[]") {
			err = fmt.Errorf("--%s is empty: give it a value, or leave it out", f.Name)
		}
	})
	for i := range args {
		if strings.TrimSpace(args[i]) == "" {
			return fmt.Errorf("%s is empty: is a shell variable not set?", placeholder(s.cmd, i))
		}
		if placeholder(s.cmd, i) == "TEAM" && !strings.Contains(s.cmd.Use, "TEAM[/") && err == nil {
			args[i], err = syntax.ParseName("team", args[i])
			s.typedNames = append(s.typedNames, api.Target{Team: args[i]})
		}
	}
	return err
}

func (s *session) changed(flags ...string) bool {
	return slices.ContainsFunc(flags, s.cmd.Flags().Changed)
}

// needChange refuses an update that names nothing to change.
func (s *session) needChange(flags ...string) error {
	if s.changed(flags...) {
		return nil
	}
	return errors.New("say what to change, with --" + strings.Join(flags, ", --"))
}

// choice is a flag with a fixed set of values.
type choice[T ~string] struct {
	value  *T
	values []string
}

func (c choice[T]) String() string { return string(*c.value) }
func (c choice[T]) Type() string   { return strings.Join(c.values, "|") }

func (c choice[T]) Set(value string) error {
	value = strings.ToLower(value)
	if !slices.Contains(c.values, value) {
		return errors.New("use one of " + strings.Join(c.values, ", "))
	}
	*c.value = T(value)
	return nil
}

func choose[T ~string](cmd *cobra.Command, value *T, name, values, usage string) {
	cmd.Flags().Var(choice[T]{value, strings.Fields(values)}, name, usage)
	_ = cmd.RegisterFlagCompletionFunc(name, cobra.FixedCompletions(strings.Fields(values), cobra.ShellCompDirectiveNoFileComp))
}

// optional leaves a zero value out of a request.
func optional[T cmp.Ordered](value T) *T {
	if value == *new(T) {
		return nil
	}
	return &value
}

// optionalBool adds a flag that is nil unless it is given.
func optionalBool(cmd *cobra.Command, name, usage string) func() *bool {
	value := cmd.Flags().Bool(name, false, usage)
	return func() *bool {
		if !cmd.Flags().Changed(name) {
			return nil
		}
		return value
	}
}
