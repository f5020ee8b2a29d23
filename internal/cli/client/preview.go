package client

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"strings"

	"github.com/spf13/cobra"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/bulkhead-dev/bulkhead/api"
	"github.com/bulkhead-dev/bulkhead/internal/cli/notation"
	"github.com/bulkhead-dev/bulkhead/internal/cli/terminal"
)

func previewCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use: "preview", Short: "Show what isolation, or restricting egress, would do to the stored traffic, and accept the suggested exceptions",
		Example: "  bulkhead preview\n  bulkhead preview --team payments --accept\n  bulkhead preview --team payments --fail-on-blocked && bulkhead isolation on payments --yes\n" +
			"  bulkhead preview --team payments --egress\n  bulkhead preview --team payments --admit-platform=false --admit-own-team=false\n" +
			"  bulkhead preview --team payments --strict ledger",
	}
	team := teamFlag(cmd, "isolate only this team (default: every team, or for a member their own)")
	egress := cmd.Flags().Bool("egress", false, "restrict the team's egress, and show what goes out of it")
	accept := cmd.Flags().Bool("accept", false, "create the suggested exceptions, all or none")
	admitPlatform := cmd.Flags().Bool("admit-platform", true, "with =false, preview the team closed to the platform; left out, the team is as it is")
	admitOwnTeam := cmd.Flags().Bool("admit-own-team", true, "with =false, preview the team's namespaces closed to each other; left out, the team is as it is")
	strict := cmd.Flags().String("strict", "", "preview this `SERVICE` of the team as strict, or NAMESPACE/SERVICE")
	fail := cmd.Flags().Bool("fail-on-blocked", false, "exit with 2 if a known connection would be blocked, or if traffic is missing for --egress or a strict team or service")
	return writeCommand(cmd, func(s *session, _ []string) error {
		s.typedNames = append(s.typedNames, api.Target{Team: *team})
		if !*accept && s.changed("fail-on-breaks", "expect") {
			return errors.New("--fail-on-breaks and --expect are about a write, which needs --accept: to fail on what isolation would block, use --fail-on-blocked")
		}
		params := &api.GetPreviewParams{Team: optional(*team)}
		if *egress {
			params.Direction = new(api.DirectionEgress)
		}
		if s.changed("admit-platform") {
			params.AdmitPlatform = admitPlatform
		}
		if s.changed("admit-own-team") {
			params.AdmitOwnTeam = admitOwnTeam
		}
		if s.changed("strict") {
			params.Strict = strict
		}
		p, err := s.preview(params)
		if err != nil {
			return err
		}
		s.warn(p.Warnings)
		if *accept {
			return cmp.Or(s.accept(p, *egress), exitNoIf(*fail && (p.TotalUnresolvable > 0 || p.Incomplete)))
		}
		if err := terminal.Print(s.cmd, p, func(w io.Writer) { printPreview(w, p, *egress) }); err != nil {
			return err
		}
		if len(p.Suggestions) > 0 && terminal.Format(s.cmd) == "table" {
			s.adviseAccepting(params)
		}
		return exitNoIf(*fail && (p.TotalBlocked+p.TotalUnresolvable > 0 || p.Incomplete))
	})
}

// previewFlags spells the parameters, other than the team, as flags.
func previewFlags(params *api.GetPreviewParams) (flags string) {
	if params.Direction != nil {
		flags += " --egress"
	}
	if params.AdmitPlatform != nil {
		flags += fmt.Sprintf(" --admit-platform=%t", *params.AdmitPlatform)
	}
	if params.AdmitOwnTeam != nil {
		flags += fmt.Sprintf(" --admit-own-team=%t", *params.AdmitOwnTeam)
	}
	if params.Strict != nil {
		flags += " --strict " + *params.Strict
	}
	return flags
}

// preview sets the team to a member's own, if none was given: only system admins see all teams at once.
func (s *session) preview(params *api.GetPreviewParams) (api.Preview, error) {
	if flags := strings.Fields(previewFlags(params)); params.Team == nil && len(flags) > 0 {
		return api.Preview{}, fmt.Errorf("%s previews one team: name it with --team", flags[0])
	}
	p, err := read[api.Preview](s.GetPreview(s.ctx, params))
	refusal, refused := errors.AsType[*serverProblem](err)
	if params.Team != nil || !refused || refusal.Status != http.StatusForbidden {
		return p, err
	}
	me, _ := read[api.Me](s.GetMe(s.ctx))
	own := each(me.Teams, func(m api.Membership) string { return m.Team })
	switch len(own) {
	case 0:
		return p, err
	case 1:
		params.Team = &own[0]
		s.note("This is the preview for your team, %s.", own[0])
		return s.preview(params)
	}
	return p, fmt.Errorf("give one of your teams with --team: %s", firstFew(own, len(own)))
}

func (s *session) adviseAccepting(params *api.GetPreviewParams) {
	command := "bulkhead preview"
	if params.Team != nil {
		command += " --team " + *params.Team
	}
	command += previewFlags(params) + " --accept"
	if me, err := read[api.Me](s.GetMe(s.ctx)); err == nil && !me.Admin {
		s.note("A system admin can create them: %s", command)
		if params.Direction != nil {
			s.note("An editor can ask for one: bulkhead exceptions request SOURCE TARGET --reason TEXT")
		}
		return
	}
	s.note("To create them: %s", command)
}

// accept creates exactly the suggestions that it shows, whatever is imported meanwhile.
func (s *session) accept(p api.Preview, egress bool) error {
	printPreview(s.cmd.ErrOrStderr(), p, egress)
	if len(p.Suggestions) == 0 {
		return terminal.Print(s.cmd, api.Accepted{Exceptions: []api.Exception{}}, func(w io.Writer) { terminal.Linef(w, "There is nothing to accept.") })
	}
	create := func(o options) (*http.Response, error) {
		return s.AcceptSuggestions(o.ctx, &api.AcceptSuggestionsParams{Wait: o.wait, DryRun: o.dryRun, Expect: o.expect}, api.Suggestions{Suggestions: p.Suggestions})
	}
	return write(s, ask("Create "+count(len(p.Suggestions), "exception")+"?"), create, func(a api.Accepted) string {
		return count(len(a.Exceptions), "exception") + " created" + pick(a.Existing == 0, "", fmt.Sprintf(", %d there already", a.Existing))
	})
}

func previewSummary(p api.Preview, egress bool) string {
	// What cannot be resolved never counts as passing.
	blocked := max(p.TotalBlocked, p.TotalUnresolvable)
	if blocked == 0 && p.Incomplete && !egress {
		return fmt.Sprintf("It is unknown what would be blocked, since not all callers are known. Of %s, none would be.", count(p.Connections, "known connection"))
	}
	if p.Connections == 0 && blocked == 0 && p.Watched != nil {
		return "There is nothing to preview: no such connection has been seen yet."
	}
	if p.Connections == 0 && blocked == 0 {
		return "There is nothing to preview. A system admin adds traffic with `bulkhead flows import FILE` or `bulkhead flows scan`."
	}
	text := fmt.Sprintf("%s would block%s %s of %s.", pick(egress, "Restricting egress", "Isolation"), pick(p.TotalUnresolvable > 0, ", or may block,", ""), pick(blocked == 0, "none", fmt.Sprint(blocked)), count(p.Connections, "known connection"))
	if p.Incomplete {
		text += pick(egress, " What goes out of the cluster is not known in full", " Not all callers are known") + ", so more may break."
	}
	if p.TotalCarried > 0 {
		text += fmt.Sprintf(" %d would pass only through a policy that is not Bulkhead's.", p.TotalCarried)
	}
	return text
}

func printPreview(w io.Writer, p api.Preview, egress bool) {
	heading := func(text string) {
		terminal.Linef(w, "")
		terminal.Linef(w, "%s", text)
	}
	terminal.Linef(w, "%s", previewSummary(p, egress))
	printWatched(w, p.Watched)
	if p.TotalBlocked > 0 {
		terminal.Linef(w, "")
		printFlows(w, p.Blocked, p.TotalBlocked)
	}
	if p.TotalUnresolvable > 0 {
		heading(fmt.Sprintf("No exception is suggested for %d of them:", p.TotalUnresolvable))
		for _, f := range p.Blocked {
			if f.Unresolvable != "" {
				terminal.Linef(w, "  %s -> %s: %s", notation.End(f.Source), targetWithPort(f), f.Unresolvable)
			}
		}
	}
	if p.TotalCarried > 0 {
		heading("Allowed only by a policy that is not Bulkhead's, and blocked once that is removed:")
		terminal.Table(w, []string{"SOURCE", "TARGET", "POLICY", "SEEN"}, each(p.Carried, func(f api.PreviewFlow) []string {
			return []string{notation.End(f.Source), targetWithPort(f), f.Policy, seen(f)}
		}))
		printRest(w, len(p.Carried), len(p.Carried), p.TotalCarried)
	}
	if len(p.NewlyAllowed) > 0 {
		heading("Blocked now by a team's own policies, and then allowed:")
		printFlows(w, p.NewlyAllowed, len(p.NewlyAllowed))
	}
	if len(p.WidenedPolicies) > 0 {
		terminal.Linef(w, "")
		printWidened(w, p.WidenedPolicies)
	}
	if len(p.Suggestions) > 0 {
		heading("Suggested exceptions:")
		terminal.Table(w, []string{"SOURCE", "TARGET", "REASON"}, each(p.Suggestions, func(e api.NewException) []string {
			from, to := notation.Route(e.Source, e.Target, e.Ports)
			return []string{from + registers(e.SourceSelector), to + registers(e.TargetSelector), e.Reason}
		}))
	}
}

// registers marks an end that accepting would register as a service.
func registers(selector map[string]string) string {
	return pick(len(selector) == 0, "", " (new service: "+labels.Set(selector).String()+")")
}

func seen(f api.PreviewFlow) string {
	text := count(f.Count, "time")
	if last, err := f.LastSeen.Get(); err == nil {
		text += ", last " + relative(last)
	}
	return pick(f.Inferred, "inferred from "+f.Evidence, text)
}

func targetWithPort(f api.PreviewFlow) string {
	host, port := strings.TrimSpace(notation.End(f.Target)), notation.Ports([]api.Port{{Port: f.Port, Protocol: f.Protocol}})
	if f.Target.Kind == api.EndKindDomain && f.Target.Address != "" {
		return host + ":" + port + " (" + f.Target.Address + ")"
	}
	return net.JoinHostPort(host, port)
}

func printFlows(w io.Writer, flows []api.PreviewFlow, total int) {
	terminal.Table(w, []string{"SOURCE", "TARGET", "SEEN"}, each(flows, func(f api.PreviewFlow) []string {
		return []string{notation.End(f.Source), targetWithPort(f), seen(f)}
	}))
	printRest(w, len(flows), len(flows), total)
}

func printWidened(w io.Writer, policies []api.WidenedPolicy) {
	for _, p := range policies {
		terminal.Linef(w, "NetworkPolicy %s/%s: %s", p.Namespace, p.Name, p.Message)
	}
}
