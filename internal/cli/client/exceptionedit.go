package client

import (
	"cmp"
	"errors"
	"net/http"
	"net/netip"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/bulkhead-dev/bulkhead/api"
	"github.com/bulkhead-dev/bulkhead/internal/cli/notation"
	"github.com/bulkhead-dev/bulkhead/internal/cli/terminal"
)

const expiresUsage = "when it ends: 12h, 7d, 2w, a date, an RFC 3339 time, or never"

const insideTeamUsage = "accept both ends in one team although that traffic is still allowed, to prepare a strict team or service"

// wideSource names a source that is most of a network or may grow to that, or returns "".
func wideSource(source api.Source) string {
	if source.Kind == api.SourceKindAny {
		return "everyone, inside the cluster and outside"
	}
	if source.Teams != "" {
		return pick(source.Teams == "*", "every team", "every team with "+source.Teams) + ", now and later"
	}
	if p, err := netip.ParsePrefix(source.Cidr); err == nil && p.Bits() <= p.Addr().BitLen()/4 {
		return "all of " + source.Cidr
	}
	return ""
}

// parseSource leaves api-server, cilium-ingress and all-teams to a team of that name, which those words meant before they were kinds.
func (s *session) parseSource(text string) (api.Source, error) {
	if text == string(api.SourceKindAPIServer) || text == string(api.SourceKindCiliumIngress) || text == notation.AllTeams {
		teams, err := s.teamNames()
		if err != nil {
			return api.Source{}, err
		}
		if slices.Contains(teams, text) {
			s.warn([]string{"the source is the team " + text + ". For the kind of source with that name, write kind:" + text})
			text = "team:" + text
		}
	}
	return notation.ParseSource(text)
}

// parseTarget is parseSource for the targets internet, api-server and all-teams.
func (s *session) parseTarget(text string) (api.Target, []api.Port, error) {
	if word, _, _ := strings.Cut(text, ":"); notation.IsTargetKind(word) {
		teams, err := s.teamNames()
		if err != nil {
			return api.Target{}, nil, err
		}
		if slices.Contains(teams, word) {
			s.warn([]string{"the target is the team " + word + ". For the kind of target with that name, write kind:" + text})
			text = "team:" + text
		}
	}
	return notation.ParseTarget(text)
}

// wideTarget is wideSource for a target.
func wideTarget(target api.Target) string {
	if target.Kind == api.TargetKindInternet {
		return "the whole internet"
	}
	return wideSource(api.Source{Cidr: target.Cidr, Teams: target.Teams})
}

func (s *session) rememberEnds(source api.Source, target api.Target) {
	s.typedNames = append(s.typedNames, api.Target{Team: source.Team, Service: source.Service}, target)
}

func exceptionsCreate() *cobra.Command {
	cmd := &cobra.Command{
		Use: "create SOURCE TARGET[:PORTS]", Aliases: []string{"add", "request"}, Short: "Let a source reach a target, or as a team's editor ask for that",
		Long: `Let a source reach a target. A team's editor makes a request, which waits for approval.

SOURCE is one of:
  shop                  a team (team:any for one that is named any or nodes)
  shop/checkout         a service, or shop/shop-eu/checkout to name its namespace
  all-teams             every team, now and later (kind:all-teams if a team has that name)
  teams:tier=web        the teams whose labels match a selector
  namespace:tools       a namespace, or namespace:tools/app=prometheus for some of its pods
  10.1.0.0/16           an address or a range, IPv4 or IPv6
  nodes                 the cluster's nodes, and so pods on the host network
  api-server            the API server, for a webhook (kind:api-server if a team has that name)
  cilium-ingress        Cilium's own Ingress and Gateway (likewise kind:cilium-ingress)
  any                   everyone

TARGET is a service with the ports that callers dial, or without ports all that it declares.
It may also be a whole team, all-teams or teams:SELECTOR, with their pods' ports.
Only a system admin can use all-teams and teams:SELECTOR.

PORTS is a list of numbers, ranges and names, such as 80,53/udp,9000-9100,metrics.
A name opens the port that a pod or its Service declares under it, and only on those pods.

For a team whose egress is restricted, TARGET may be outside the teams. Without ports it is every port:
  domain:api.example.com    a name; '*.example.com' is every name below example.com, and not that itself
  cidr:203.0.113.0/24       an address or a range; an IPv6 address goes in brackets
  namespace:monitoring      a namespace that is in no team, with its pods' ports
  api-server                the API server (kind:api-server if a team has that name)
  internet                  every public address (likewise kind:internet)`,
		Example: "  bulkhead exceptions create shop/checkout payments/ledger:80 --reason 'posts orders' --expires 7d\n" +
			"  bulkhead exceptions create namespace:monitoring payments:9090,9100\n" +
			"  bulkhead exceptions create namespace:monitoring/app=prometheus all-teams:metrics\n" +
			"  bulkhead exceptions create all-teams data/kafka:9092 --label ticket=OPS-12\n" +
			"  bulkhead exceptions create 192.168.4.0/24 infra/dns:53,53/udp\n" +
			"  bulkhead exceptions create payments/ledger domain:api.example.com:443",
	}
	var e api.NewException
	cmd.Flags().StringVar(&e.Reason, "reason", "", "why it is needed")
	expires := cmd.Flags().String("expires", "", expiresUsage+" (default: the latest that the settings allow, or never)")
	labelEdits := labelFlag(cmd, "a note as `KEY=VALUE`, such as a ticket; repeat it for more")
	cmd.Flags().BoolVar(&e.InsideTeam, "inside-team", false, insideTeamUsage)
	sourceSelector := cmd.Flags().String("source-selector", "", "if the source service does not exist, register it with these pod `labels`, such as app=worker")
	targetSelector := cmd.Flags().String("target-selector", "", "likewise for the target service, with the exception's ports")
	return writeCommand(cmd, func(s *session, args []string) error {
		var errs [6]error
		e.Labels, errs[5] = editLabels(nil, *labelEdits)
		e.SourceSelector, errs[3] = parseLabels("source-selector", *sourceSelector)
		e.TargetSelector, errs[4] = parseLabels("target-selector", *targetSelector)
		e.Source, errs[0] = s.parseSource(args[0])
		e.Target, e.Ports, errs[1] = s.parseTarget(args[1])
		if s.changed("expires") {
			e.ExpiresAt, errs[2] = s.expiry(*expires)
		}
		if err := cmp.Or(errs[:]...); err != nil {
			return err
		}
		s.rememberEnds(e.Source, e.Target)
		create := func(o options) (*http.Response, error) {
			return s.CreateException(o.ctx, &api.CreateExceptionParams{Wait: o.wait, DryRun: o.dryRun, Expect: o.expect}, e)
		}
		p := askIfBreaks("Create this exception?")
		if who := wideSource(e.Source); who != "" {
			p = ask("Open " + args[1] + " to " + who + "?")
		} else if what := wideTarget(e.Target); what != "" {
			p = ask("Let " + args[0] + " reach " + what + "?")
		}
		return write(s, p, create, exceptionSummary("created"))
	})
}

func exceptionsUpdate() *cobra.Command {
	cmd := &cobra.Command{
		Use: "update ID", Aliases: []string{"set"}, Short: "Change an exception",
		Example: "  bulkhead exceptions update 5f3a9c1e --ports 80,443 --expires 30d",
	}
	flags := cmd.Flags()
	source := flags.String("source", "", "a new source, written as for create")
	target := flags.String("target", "", "a new target, with or without new ports")
	ports := flags.String("ports", "", "the new list, such as 80,53/udp,9000-9100,metrics, or all")
	reason := flags.String("reason", "", "why it is needed")
	expires := flags.String("expires", "", expiresUsage)
	labelEdits := labelFlag(cmd, "a note to set as `KEY=VALUE`, or to remove as KEY-; repeat it for more")
	insideTeam := flags.Bool("inside-team", false, insideTeamUsage)
	completeFlag(cmd, "source", "SOURCE")
	completeFlag(cmd, "target", "TARGET")
	return writeCommand(cmd, func(s *session, args []string) error {
		patch := api.ExceptionPatch{InsideTeam: *insideTeam}
		var list []api.Port
		errs := [6]error{s.needChange("source", "target", "ports", "reason", "expires", "label")}
		if *source != "" {
			patch.Source, errs[1] = s.parseSource(*source)
		}
		if *target != "" {
			patch.Target, list, errs[2] = s.parseTarget(*target)
		}
		if *ports != "" && list != nil {
			errs[3] = errors.New("both --target and --ports give ports: keep one")
		} else if *ports != "" && *ports != "all" {
			list, errs[3] = notation.ParsePorts(*ports)
		}
		if list != nil || *ports == "all" {
			patch.Ports.Set(list)
		}
		if *expires != "" {
			patch.ExpiresAt, errs[4] = s.expiry(*expires)
		}
		if s.changed("reason") {
			patch.Reason.Set(*reason)
		}
		var e api.Exception
		prepare := func() (err error) {
			e, err = s.exception(args[0])
			if err == nil && s.changed("label") {
				var after map[string]string
				after, err = editLabels(e.Labels, *labelEdits)
				patch.Labels.Set(after)
			}
			return err
		}
		errs[5] = prepare()
		if err := cmp.Or(errs[:]...); err != nil {
			return err
		}
		s.rememberEnds(patch.Source, patch.Target)
		update := func(o options) (*http.Response, error) {
			return s.UpdateException(o.ctx, e.ID, &api.UpdateExceptionParams{Wait: o.wait, DryRun: o.dryRun, Expect: o.expect, IfMatch: o.ifMatch(e.Revision)}, patch)
		}
		p := askIfBreaks("Change this exception?")
		if who := wideSource(cmp.Or(patch.Source, e.Source)); who != "" && s.changed("source", "target", "ports") {
			p = ask("Change what is open to " + who + "?")
		} else if what := wideTarget(cmp.Or(patch.Target, e.Target)); what != "" && s.changed("source", "target", "ports") {
			p = ask("Change what may reach " + what + "?")
		}
		p.reread = prepare
		return write(s, p, update, func(after api.Exception) string {
			return exceptionSummary(pick(after.Revision == e.Revision && !s.dryRun, "unchanged", "updated"))(after)
		})
	})
}

// createCommand returns the command line that makes a suggested exception.
func (s *session) createCommand(e api.NewException) string {
	// A namespace is spelled out only where the service's name needs it.
	needed := func(team, namespace, service string) string {
		if service == "" || namespace == "" {
			return namespace
		}
		names, err := s.serviceNames(team)
		return pick(err != nil || !slices.Equal(slices.DeleteFunc(names, func(n api.Name) bool { return n.Name != service }), []api.Name{{Name: service, Namespace: namespace}}), namespace, "")
	}
	e.Source.Namespace = needed(e.Source.Team, e.Source.Namespace, e.Source.Service)
	e.Target.Namespace = needed(e.Target.Team, e.Target.Namespace, e.Target.Service)
	unambiguous := func(end string) string {
		word, _, _ := strings.Cut(end, ":")
		if !notation.IsTargetKind(word) {
			return end
		}
		teams, err := s.teamNames()
		return pick(err != nil || slices.Contains(teams, word), "kind:"+end, end)
	}
	source := notation.Source(e.Source)
	if e.Source.Kind != api.SourceKindTeam {
		source = unambiguous(source)
	}
	words := []string{"bulkhead", "exceptions", "create", source, unambiguous(notation.Target(e.Target, e.Ports))}
	if e.InsideTeam {
		words = append(words, "--inside-team")
	}
	if len(e.SourceSelector) > 0 {
		words = append(words, "--source-selector", labels.Set(e.SourceSelector).String())
	}
	if len(e.TargetSelector) > 0 {
		words = append(words, "--target-selector", labels.Set(e.TargetSelector).String())
	}
	if e.Reason != "" {
		words = append(words, "--reason", e.Reason)
	}
	if at, err := e.ExpiresAt.Get(); err == nil {
		words = append(words, "--expires", timestamp(at))
	}
	if s.changed("url") {
		words = append(words, "--url", s.url)
	}
	return strings.Join(each(words, terminal.ShellWord), " ")
}
