package client

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/bulkhead-dev/bulkhead/api"
	"github.com/bulkhead-dev/bulkhead/internal/base/syntax"
	"github.com/bulkhead-dev/bulkhead/internal/cli/notation"
	"github.com/bulkhead-dev/bulkhead/internal/cli/terminal"
)

func quarantineCommand() *cobra.Command {
	return commandGroup("quarantine", "Cut a team or a service off in an incident, and lift that", []string{"quarantines"}, quarantineList,
		quarantineStart(), quarantineGet(), quarantineLift())
}

func (s *session) quarantines(team string) (list[api.Quarantine], error) {
	return listAll[api.Quarantine](func(limit *int, cursor *string) (*http.Response, error) {
		return s.ListQuarantines(s.ctx, &api.ListQuarantinesParams{Limit: limit, Cursor: cursor, Team: optional(team)})
	})
}

// quarantinedPath names what a quarantine covers, as it is typed.
func quarantinedPath(q api.Quarantine) string {
	if q.Service == "" {
		return q.Team
	}
	_, path := notation.Route(api.Source{}, api.Target{Team: q.Team, Namespace: q.Namespace, Service: q.Service}, nil)
	return path
}

func quarantinedInWords(q api.Quarantine) string {
	return pick(q.Service == "", "team ", "service ") + quarantinedPath(q)
}

func (s *session) teamOrService(arg string) (api.Target, error) {
	if strings.Contains(arg, "/") {
		return s.service(arg)
	}
	team, err := syntax.ParseName("team", arg)
	s.typedNames = append(s.typedNames, api.Target{Team: team})
	return api.Target{Team: team}, err
}

// quarantine finds one by what it covers, or by its id.
func (s *session) quarantine(typed string) (api.Quarantine, error) {
	all, err := s.quarantines("")
	if err != nil {
		return api.Quarantine{}, err
	}
	named, notAName := s.teamOrService(typed)
	found := slices.DeleteFunc(slices.Clone(all.Items), func(q api.Quarantine) bool {
		return notAName != nil || q.Team != named.Team || q.Service != named.Service || q.Namespace != cmp.Or(named.Namespace, q.Namespace)
	})
	switch {
	case len(found) == 1:
		return found[0], nil
	case len(found) > 1:
		return api.Quarantine{}, fmt.Errorf("several quarantines fit (%s): write TEAM/NAMESPACE/SERVICE, or give an id from `bulkhead quarantine list`", join(found, quarantinedPath))
	}
	if strings.Trim(strings.ToLower(typed), "0123456789abcdef-") == "" {
		// A team's name may look like part of an id, and must not lift another team's quarantine.
		teams, err := s.teamNames()
		if err != nil {
			return api.Quarantine{}, err
		}
		if !slices.Contains(teams, named.Team) {
			return catalog[api.Quarantine]{"quarantine", "quarantine list", func(q api.Quarantine) string { return q.ID }, quarantinedInWords}.findByID(all.Items, typed)
		}
	}
	if len(all.Items) == 0 {
		return api.Quarantine{}, cmp.Or(notAName, fmt.Errorf("%s has no quarantine, and neither has anything else that you can see", typed))
	}
	return api.Quarantine{}, cmp.Or(notAName, fmt.Errorf("%s has no quarantine of its own. These have one: %s", typed, firstFew(each(all.Items, quarantinedPath), len(all.Items))))
}

func quarantineList() *cobra.Command {
	cmd := &cobra.Command{Use: "list", Aliases: []string{"ls"}, Short: "List quarantines", Example: "  bulkhead quarantine list"}
	team := teamFlag(cmd, "only those of this team and of its services")
	return readCommand(cmd, func(s *session, _ []string) error {
		found, err := s.quarantines(*team)
		if err != nil {
			return err
		}
		return table(s, found, "quarantines", "ID,QUARANTINED,APPLIED,STARTED,BY,REASON", func(q api.Quarantine) []string {
			return []string{shortID(q.ID), quarantinedPath(q), yesNo(q.Applied), relative(q.CreatedAt), q.StartedBy, truncate(q.Reason)}
		})
	})
}

func quarantineGet() *cobra.Command {
	return readCommand(&cobra.Command{
		Use: "get QUARANTINE", Short: "Show a quarantine, and what still gets through", Example: "  bulkhead quarantine get shop",
	}, func(s *session, args []string) error {
		q, err := s.quarantine(args[0])
		if err != nil {
			return err
		}
		s.warn(q.Warnings)
		return s.describe(q, "ID", q.ID, "Quarantined", quarantinedInWords(q), "Pods", labels.Set(q.Selector).String(), "Reason", q.Reason,
			"Started", whenAndWho(&q.CreatedAt, q.StartedBy), "Applied", yesNo(q.Applied), "Denied by", q.DenyBy, "Still passes", strings.Join(q.StillPasses, "\n"))
	})
}

func quarantineStart() *cobra.Command {
	cmd := &cobra.Command{
		Use: "start TEAM[/SERVICE]", Short: "Cut a team or one service off, in both directions",
		Long: "Cut a team or one service off, in both directions. That overrides exceptions, the platform, node ports and\n" +
			"the team's own pods, and works while isolation is off. The pods stay up. It lasts until it is lifted.",
		Example: "  bulkhead quarantine start shop/checkout --reason 'calls an unknown host'\n  bulkhead quarantine start shop --reason 'leaked credentials'",
	}
	reason := cmd.Flags().String("reason", "", "why, for the team and for whoever lifts it")
	return writeCommand(cmd, func(s *session, args []string) error {
		if strings.TrimSpace(*reason) == "" {
			return errors.New("say why, with --reason")
		}
		subject, err := s.teamOrService(args[0])
		if err != nil {
			return err
		}
		start := change[api.Quarantine]{
			prompt: prompt{question: "Quarantine " + args[0] + "?", urgent: true},
			requests: []request{func(o options) (*http.Response, error) {
				return s.StartQuarantine(o.ctx, &api.StartQuarantineParams{Wait: o.wait, DryRun: o.dryRun, Expect: o.expect},
					api.NewQuarantine{Team: subject.Team, Namespace: subject.Namespace, Service: subject.Service, Reason: *reason})
			}},
		}
		out, err := start.submit(s)
		if err != nil {
			return err
		}
		q := out.values[0]
		return out.finish(s, q, func(w io.Writer) {
			if q.Applied || s.dryRun {
				s.done(w, "%s is quarantined", quarantinedInWords(q))
			} else {
				s.done(w, "the quarantine of %s is stored, and the cluster is not known to hold it yet", quarantinedInWords(q))
			}
			terminal.Linef(w, "What still gets through%s:", pick(q.Applied, "", ", once it is applied"))
			for _, gap := range q.StillPasses {
				terminal.Linef(w, "  - %s", gap)
			}
			start.printDryRun(s, w, out)
		})
	})
}

func quarantineLift() *cobra.Command {
	return writeCommand(&cobra.Command{
		Use: "lift QUARANTINE", Short: "End the quarantine of a team or a service, or the one with an id",
		Example: "  bulkhead quarantine lift shop/checkout\n  bulkhead quarantine lift shop --dry-run\n  bulkhead quarantine lift 5f3a9c1e",
	}, func(s *session, args []string) error {
		q, err := s.quarantine(args[0])
		if err != nil {
			return err
		}
		lift := func(o options) (*http.Response, error) {
			return s.LiftQuarantine(o.ctx, q.ID, &api.LiftQuarantineParams{Wait: o.wait, DryRun: o.dryRun, Expect: o.expect, IfMatch: o.ifMatch(q.Revision)})
		}
		return write(s, askIfBreaks("Lift this quarantine?"), lift, func(api.Outcome) string { return "the quarantine of " + quarantinedInWords(q) + " is lifted" })
	})
}
