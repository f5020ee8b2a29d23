package client

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"math"
	"net/http"
	"path/filepath"
	"strconv"

	"github.com/spf13/cobra"

	"github.com/bulkhead-dev/bulkhead/api"
	"github.com/bulkhead-dev/bulkhead/internal/cli/terminal"
)

func flowsCommand() *cobra.Command {
	return commandGroup("flows", "Import or infer the traffic that the preview is made from", []string{"flow"}, flowsList, flowsImport(), flowsScan(), flowsRemove(), flowsClear())
}

func flowsList() *cobra.Command {
	cmd := &cobra.Command{Use: "list", Aliases: []string{"ls"}, Short: "Count the stored connections, and list the imports and the gaps in live traffic", Example: "  bulkhead flows"}
	return readCommand(cmd, func(s *session, _ []string) error {
		summary, err := read[api.FlowSummary](s.GetFlows(s.ctx))
		if err != nil {
			return err
		}
		for _, i := range summary.Imports {
			s.warn(each(i.Warnings, func(warning string) string { return "import " + shortID(i.ID) + ": " + warning }))
		}
		return terminal.Print(s.cmd, summary, func(w io.Writer) {
			if summary.Watched == nil && summary.Live == 0 {
				terminal.Linef(w, "%s observed, %d inferred.", count(summary.Observed, "connection"), summary.Inferred)
			} else {
				terminal.Linef(w, "%s seen live, %d imported, %d inferred.", count(summary.Live, "connection"), summary.Observed, summary.Inferred)
			}
			printWatched(w, summary.Watched)
			printGaps(w, summary.Watched)
			if len(summary.Imports) > 0 {
				terminal.Linef(w, "")
				terminal.Table(w, []string{"ID", "FILE", "FORMAT", "LINES", "SKIPPED", "CONNECTIONS", "IMPORTED", "BY"}, each(summary.Imports, func(i api.FlowImport) []string {
					return []string{shortID(i.ID), truncate(i.Name), string(i.Format), fmt.Sprint(i.Lines), fmt.Sprint(i.Skipped), strconv.Itoa(i.Connections), relative(i.ImportedAt), i.ImportedBy}
				}))
			}
		})
	})
}

// flowImport finds an import by its file's name or its id.
func (s *session) flowImport(typed string) (api.FlowImport, error) {
	summary, err := read[api.FlowSummary](s.GetFlows(s.ctx))
	if err != nil {
		return api.FlowImport{}, err
	}
	name := func(i api.FlowImport) string { return i.Name }
	return catalog[api.FlowImport]{"import", "flows", func(i api.FlowImport) string { return i.ID }, name}.findByName(summary.Imports, typed, name)
}

func flowsImport() *cobra.Command {
	cmd := &cobra.Command{
		Use: "import FILE...", Short: "Import observed traffic from Hubble, Calico Whisker or CSV, gzipped or not",
		Long: "Import observed traffic from Hubble, Calico Whisker or CSV, gzipped or not; - is standard input.\n\n" +
			"Files are streamed, one after another. A refused file stores nothing, and one that was imported\nbefore changes nothing.",
		Example: "  bulkhead flows import monday.jsonl.gz tuesday.jsonl.gz\n  hubble observe --since 1h -o jsonpb | bulkhead flows import -\n" +
			"  bulkhead flows import callers.csv --replace callers.csv",
	}
	replace := cmd.Flags().String("replace", "", "an earlier `import`, by its file's name or its id, that this file replaces")
	completeFlag(cmd, "replace", "IMPORT")
	return writeCommand(cmd, func(s *session, files []string) (err error) {
		var old api.FlowImport
		if *replace != "" && len(files) > 1 {
			return errors.New("--replace takes one file in place of one import")
		}
		if *replace != "" {
			old, err = s.flowImport(*replace)
			if err != nil {
				return err
			}
		}
		for _, name := range files {
			if _, err := statFile(name); err != nil && name != "-" {
				return err
			}
		}
		imported := list[api.FlowImport]{Items: []api.FlowImport{}}
		var refused []error
		for _, name := range files {
			i, err := s.upload(name, old.ID)
			if err != nil {
				_, fromBulkhead := errors.AsType[*serverProblem](err)
				// A bad file does not stop the others. An unreachable server does.
				refused = append(refused, fmt.Errorf("%s%s: %w", fileLabel(name), pick(fromBulkhead, " was not imported", ""), err))
				if fromBulkhead {
					continue
				}
				break
			}
			imported.Items = append(imported.Items, i)
			if terminal.Format(s.cmd) == "table" {
				s.printImport(s.cmd.OutOrStdout(), name, i, old)
			}
			s.warn(i.Warnings)
		}
		return cmp.Or(terminal.Print(s.cmd, imported, func(w io.Writer) {
			if s.dryRun && len(imported.Items) > 0 {
				plans := each(imported.Items, func(i api.FlowImport) api.Plan { return planOf(api.Outcome{DryRun: i.DryRun}) })
				change[api.FlowImport]{}.printDryRun(s, w, result[api.FlowImport]{plan: mergePlans(plans)})
			}
		}), errors.Join(refused...))
	})
}

func (s *session) upload(name, replace string) (api.FlowImport, error) {
	file, size, err := s.open(name)
	if err != nil {
		return api.FlowImport{}, err
	}
	defer func() { _ = file.Close() }()
	label := fmt.Sprintf("%.200s", terminal.Line(filepath.Base(fileLabel(name))))
	// A log may grow while it is read.
	content, stop := terminal.Progress(s.cmd.ErrOrStderr(), label, io.LimitReader(file, cmp.Or(size, math.MaxInt64)), size)
	defer stop()
	return read[api.FlowImport](s.ImportFlowsWithBody(s.ctx, &api.ImportFlowsParams{DryRun: &s.dryRun, Expect: optional(s.expect), Name: &label, Replace: optional(replace)}, "application/octet-stream", content,
		func(_ context.Context, r *http.Request) error {
			// A wrong token or too large a file is then refused before the upload.
			r.ContentLength = size
			r.Header.Set("Expect", "100-continue")
			return nil
		}))
}

func (s *session) printImport(w io.Writer, name string, i, replaced api.FlowImport) {
	effect := pick(i.Repeated, "imported before, so nothing changed", strconv.Itoa(i.NewConnections)+" new")
	if replaced.ID != "" && replaced.ID != i.ID {
		effect = pick(i.Repeated, "imported before", effect) + ", in place of import " + shortID(replaced.ID)
	}
	s.done(w, "%s: %s in %s of %s, %s", fileLabel(name), count(i.Connections, "connection"), count(i.Lines, "line"), i.Format, effect)
	for _, skipped := range i.SkippedByCause {
		terminal.Linef(w, "  skipped %s, first at line %d: %s", count(skipped.Count, "line"), skipped.FirstLine, skipped.Cause)
	}
}

func flowsScan() *cobra.Command {
	return writeCommand(&cobra.Command{
		Use: "scan", Short: "Infer traffic from the Services and hosts in workloads' environment, arguments and ConfigMaps", Example: "  bulkhead flows scan",
	}, func(s *session, _ []string) error {
		return write(s, noPrompt, func(o options) (*http.Response, error) {
			return s.ScanWorkloads(o.ctx, &api.ScanWorkloadsParams{Wait: o.wait, DryRun: o.dryRun, Expect: o.expect})
		}, func(scan api.Scan) string {
			return count(scan.Connections, "connection") + " inferred from " + count(scan.Workloads, "workload")
		})
	})
}

func flowsRemove() *cobra.Command {
	return writeCommand(&cobra.Command{
		Use: "remove IMPORT", Aliases: []string{"delete", "rm"}, Short: "Forget one import, by its file's name or its id; what other imports hold too stays",
		Example: "  bulkhead flows remove monday.jsonl.gz",
	}, func(s *session, args []string) error {
		i, err := s.flowImport(args[0])
		if err != nil {
			return err
		}
		return write(s, noPrompt, func(o options) (*http.Response, error) {
			return s.DeleteFlowImport(o.ctx, i.ID, &api.DeleteFlowImportParams{Wait: o.wait, DryRun: o.dryRun, Expect: o.expect})
		}, func(api.Outcome) string { return "import " + shortID(i.ID) + " removed: " + i.Name })
	})
}

func flowsClear() *cobra.Command {
	return writeCommand(&cobra.Command{
		Use: "clear", Short: "Forget all stored traffic; exceptions stay", Example: "  bulkhead flows clear",
	}, func(s *session, _ []string) error {
		forget := func(o options) (*http.Response, error) {
			return s.DeleteFlows(o.ctx, &api.DeleteFlowsParams{Wait: o.wait, DryRun: o.dryRun, Expect: o.expect})
		}
		return write(s, ask("Forget all imported, inferred and live traffic?"), forget, func(api.Outcome) string { return "flows cleared" })
	})
}
