package client

import (
	"cmp"
	"errors"
	"fmt"
	"net/http"
	"strings"

	"github.com/spf13/cobra"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/bulkhead-dev/bulkhead/api"
	"github.com/bulkhead-dev/bulkhead/internal/cli/notation"
)

func servicesCommand() *cobra.Command {
	return commandGroup("services", "List the ends of exceptions, and describe pods that have no Service", []string{"service", "svc"}, servicesList,
		servicesGet(), servicesCreate(), servicesUpdate(), servicesDelete())
}

func serviceName(v api.Service) string {
	_, name := notation.Route(api.Source{}, api.Target{Team: v.Team, Namespace: v.Namespace, Service: v.Name}, nil)
	return name
}

func (s *session) service(arg string) (api.Target, error) {
	ref, err := notation.ParseService(arg)
	s.typedNames = append(s.typedNames, ref)
	return ref, err
}

func teamFlag(cmd *cobra.Command, usage string) *string {
	team := cmd.Flags().StringP("team", "t", "", usage)
	completeFlag(cmd, "team", "TEAM")
	return team
}

func servicesList() *cobra.Command {
	cmd := &cobra.Command{Use: "list [TEAM...]", Aliases: []string{"ls"}, Short: "List the services of some teams, or of all", Example: "  bulkhead services --team shop"}
	team := teamFlag(cmd, "only this team's")
	search := searchFlag(cmd)
	return readCommand(cmd, func(s *session, names []string) error {
		if err := s.needTeam(*team); err != nil {
			return err
		}
		if *team != "" {
			names = append(names, *team)
		}
		if len(names) == 0 {
			teams, err := s.teams("")
			if err != nil {
				return err
			}
			names = each(teams.Items, teamName)
		}
		services := list[api.Service]{Items: []api.Service{}}
		for _, name := range names {
			found, err := listAll[api.Service](func(limit *int, cursor *string) (*http.Response, error) {
				return s.ListServices(s.ctx, name, &api.ListServicesParams{Limit: limit, Cursor: cursor, Q: optional(*search)})
			})
			if err != nil {
				return err
			}
			services.Items = append(services.Items, found.Items...)
		}
		return table(s, services, "services", "SERVICE,TYPE,PORTS,PODS,STATE?", func(v api.Service) []string {
			return []string{serviceName(v), serviceType(v), notation.ServicePorts(v.Ports), truncate(cmp.Or(v.Problem, labels.Set(v.Selector).String())), serviceState(v)}
		})
	})
}

func serviceState(v api.Service) string {
	var states []string
	if v.QuarantineID != "" {
		states = append(states, "quarantined")
	}
	if v.Strict {
		states = append(states, pick(v.StrictProblem == "", "strict", "strict (not as stated)"))
	}
	return strings.Join(states, ", ")
}

func serviceType(v api.Service) string {
	return v.Type + pick(v.Exposure == api.ServiceExposureNone, "", " ("+string(v.Exposure)+")")
}

func servicesGet() *cobra.Command {
	cmd := &cobra.Command{Use: "get TEAM/SERVICE", Aliases: []string{"describe"}, Short: "Show a service", Example: "  bulkhead services get shop/checkout"}
	return readCommand(cmd, func(s *session, args []string) error {
		ref, err := s.service(args[0])
		if err != nil {
			return err
		}
		v, err := read[api.Service](s.GetService(s.ctx, ref.Team, ref.Service, &api.GetServiceParams{Namespace: optional(ref.Namespace)}))
		if err != nil {
			return err
		}
		origin := func(text string, follows bool) string { return text + pick(follows || text == "", "", " (stated)") }
		return s.describe(v, "Name", v.Name, "Team", v.Team, "Namespace", v.Namespace, "Type", serviceType(v),
			"Selector", origin(labels.Set(v.Selector).String(), v.Follows.Selector), "Ports", origin(notation.ServicePorts(v.Ports), v.Follows.Ports),
			"Strict", pick(v.Strict, "yes"+pick(v.StrictProblem == "", "", ", but "+v.StrictProblem), ""),
			"Quarantine", pick(v.QuarantineID == "", "", shortID(v.QuarantineID)+": `bulkhead quarantine list` says why"),
			"Problem", v.Problem, "Registered", yesNo(v.Registered), "Applied by", v.AppliedBy)
	})
}

// statedFlags adds --selector and --ports, and returns a function that parses them. What is not given is nil.
func statedFlags(cmd *cobra.Command) func() (map[string]string, []api.StatedPort, error) {
	selector := cmd.Flags().StringP("selector", "l", "", "labels of its pods, such as app=worker,tier=batch")
	ports := cmd.Flags().String("ports", "", "ports that callers dial, each with the pod's where that differs, such as 80:8080,53/udp")
	return func() (set map[string]string, stated []api.StatedPort, err error) {
		set, err = parseLabels("selector", *selector)
		if err == nil && *ports != "" {
			stated, err = notation.ParseStatedPorts(*ports)
		}
		return set, stated, err
	}
}

// parseLabels returns nil for a flag that was not given.
func parseLabels(flag, text string) (map[string]string, error) {
	set, err := labels.ConvertSelectorToLabelsMap(text)
	if err != nil {
		return nil, fmt.Errorf("--%s takes KEY=VALUE pairs, separated by commas: %w", flag, err)
	}
	if len(set) == 0 {
		set = nil
	}
	return set, nil
}

const strictUsage = "while its team is isolated, Bulkhead admits nothing to its pods but the exceptions to this service"

// askIfStrict always asks before a service's strictness changes, since traffic that Bulkhead has not seen may break.
func askIfStrict(changes bool, question string) prompt {
	if changes {
		return ask(question)
	}
	return askIfBreaks(question)
}

func servicesCreate() *cobra.Command {
	cmd := &cobra.Command{
		Use: "create TEAM/SERVICE", Short: "Describe pods that have no Kubernetes Service, state a Service's pods or ports, or make one strict",
		Example: "  bulkhead services create shop/worker --selector app=worker --ports 9090\n  bulkhead services create payments/vault --strict",
	}
	stated := statedFlags(cmd)
	strict := cmd.Flags().Bool("strict", false, strictUsage)
	return writeCommand(cmd, func(s *session, args []string) error {
		ref, badName := s.service(args[0])
		selector, ports, err := stated()
		if err := cmp.Or(badName, err); err != nil {
			return err
		}
		return write(s, askIfStrict(*strict, "Create service "+args[0]+"?"), func(o options) (*http.Response, error) {
			return s.CreateService(o.ctx, ref.Team, &api.CreateServiceParams{Wait: o.wait, DryRun: o.dryRun, Expect: o.expect},
				api.NewService{Name: ref.Service, Namespace: ref.Namespace, Selector: selector, Ports: ports, Strict: *strict})
		}, func(v api.Service) string {
			return "service " + serviceName(v) + " created" + inBrackets(serviceState(v))
		})
	})
}

func servicesUpdate() *cobra.Command {
	cmd := &cobra.Command{
		Use: "update TEAM/SERVICE", Aliases: []string{"set"}, Short: "Change a service's pods or ports, or whether it is strict",
		Example: "  bulkhead services update shop/worker --ports 9090,9091\n  bulkhead services update shop/checkout --follow both\n  bulkhead services update payments/vault --strict",
	}
	var follow string
	stated := statedFlags(cmd)
	strict := optionalBool(cmd, "strict", strictUsage+"; =false ends that")
	choose(cmd, &follow, "follow", "selector ports both", "take this from the Kubernetes Service again")
	return writeCommand(cmd, func(s *session, args []string) error {
		ref, badName := s.service(args[0])
		selector, ports, err := stated()
		if err := cmp.Or(badName, err, s.needChange("selector", "ports", "follow", "strict")); err != nil {
			return err
		}
		followed := strings.Fields(strings.Replace(follow, "both", "selector ports", 1))
		if s.changed(followed...) {
			return errors.New("--follow drops what is stated, so it cannot be given together with a new value")
		}
		// A nil map or list is sent as null, which means following the Kubernetes Service.
		patch := api.ServicePatch{Strict: strict()}
		if selector != nil || follow == "selector" || follow == "both" {
			patch.Selector.Set(selector)
		}
		if ports != nil || follow == "ports" || follow == "both" {
			patch.Ports.Set(ports)
		}
		return write(s, askIfStrict(patch.Strict != nil, "Change service "+args[0]+"?"), func(o options) (*http.Response, error) {
			return s.UpdateService(o.ctx, ref.Team, ref.Service, &api.UpdateServiceParams{Wait: o.wait, DryRun: o.dryRun, Expect: o.expect, Namespace: optional(ref.Namespace)}, patch)
		}, func(v api.Service) string {
			return "service " + serviceName(v) + " updated" + inBrackets(serviceState(v))
		})
	})
}

func servicesDelete() *cobra.Command {
	cmd := &cobra.Command{
		Use: "delete TEAM/SERVICE", Aliases: []string{"rm"}, Short: "Delete a service's record and its exceptions, never the Kubernetes Service",
		Example: "  bulkhead services delete shop/worker",
	}
	return writeCommand(cmd, func(s *session, args []string) error {
		ref, err := s.service(args[0])
		if err != nil {
			return err
		}
		remove := func(o options) (*http.Response, error) {
			return s.DeleteService(o.ctx, ref.Team, ref.Service, &api.DeleteServiceParams{Wait: o.wait, DryRun: o.dryRun, Expect: o.expect, Namespace: optional(ref.Namespace)})
		}
		return write(s, askIfBreaks("Delete service "+args[0]+" and its exceptions?").orOnSideEffects(), remove, func(api.Outcome) string { return "service " + args[0] + " deleted" })
	})
}
