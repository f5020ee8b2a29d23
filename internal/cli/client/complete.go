package client

import (
	"context"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/bulkhead-dev/bulkhead/api"
	"github.com/bulkhead-dev/bulkhead/internal/cli/terminal"
)

func completeArgument(cmd *cobra.Command, args []string, typed string) ([]string, cobra.ShellCompDirective) {
	return completer(placeholder(cmd, len(args)))(cmd, args, typed)
}

func completeFlag(cmd *cobra.Command, flag, placeholder string) {
	_ = cmd.RegisterFlagCompletionFunc(flag, completer(placeholder))
}

// completer offers the server's names for a word of a usage line. Any failure offers nothing.
func completer(placeholder string) cobra.CompletionFunc {
	return func(cmd *cobra.Command, args []string, typed string) ([]string, cobra.ShellCompDirective) {
		if placeholder == "FILE" {
			return nil, cobra.ShellCompDirectiveDefault
		}
		ctx, cancel := context.WithTimeout(cmd.Context(), 3*time.Second)
		defer cancel()
		s := &session{cmd: cmd, ctx: ctx}
		directive := cobra.ShellCompDirectiveNoFileComp
		if s.connect() != nil {
			return nil, directive
		}
		var completions []string
		for _, completion := range s.completions(placeholder, args, typed) {
			if word, _, _ := strings.Cut(completion, "\t"); strings.HasPrefix(word, typed) && !slices.Contains(args, word) && word == terminal.Line(word) {
				completions = append(completions, completion)
				if strings.HasSuffix(word, "/") || strings.HasSuffix(word, ":") {
					directive |= cobra.ShellCompDirectiveNoSpace
				}
			}
		}
		return completions, directive
	}
}

func (s *session) completions(placeholder string, args []string, typed string) []string {
	described := func(word, text string) string { return cobra.CompletionWithDesc(word, terminal.Line(text)) }
	switch placeholder {
	case "TEAM":
		names, _ := s.teamNames()
		return names
	case "SOURCE", "TARGET", "TARGET:PORT", "TEAM/SERVICE":
		team, _, inTeam := strings.Cut(typed, "/")
		if inTeam {
			services, _ := s.serviceNames(team)
			return each(services, func(n api.Name) string { return team + "/" + n.Name + pick(placeholder == "TARGET:PORT", ":", "") })
		}
		names, _ := s.teamNames()
		names = each(names, func(name string) string { return name + "/" })
		if placeholder == "SOURCE" && s.cmd.Name() != "check" {
			names = append(names, "all-teams", "teams:", "any", "nodes", "api-server", "cilium-ingress", "namespace:")
		}
		if placeholder == "TARGET" && s.cmd.Parent().Name() == "exceptions" {
			names = append(names, "all-teams:", "teams:", "cidr:", "domain:", "namespace:", "api-server", "internet")
		}
		return names
	case "NAMESPACE":
		namespaces, _ := s.namespaces(api.ListNamespacesParams{})
		retired := s.cmd.Parent().Name() == "namespaces"
		return each(slices.DeleteFunc(namespaces.Items, func(n api.Namespace) bool {
			return n.Reserved || n.State == api.NamespaceStateTeam || retired && n.State != api.NamespaceStateRetired
		}), namespaceName)
	case "NAMESPACE-LABEL":
		namespaces, _ := s.namespaces(api.ListNamespacesParams{})
		return labelKeys(namespaces.Items)
	case "ID":
		deciding := slices.Contains([]string{approve, decline, withdraw}, s.cmd.Name())
		exceptions, _ := s.exceptions(api.ListExceptionsParams{AwaitingApproval: &deciding})
		return each(exceptions.Items, func(e api.Exception) string { return described(shortID(e.ID), formatEnds(e)) })
	case "TEAM/RULE":
		team, _, inTeam := strings.Cut(typed, "/")
		if !inTeam && !s.changed("all-teams") {
			return s.completions("TARGET", args, typed)
		}
		rules, _ := s.rules(pick(inTeam, team, ""))
		return each(rules.Items, func(r api.Rule) string { return strings.TrimPrefix(r.Team+"/"+r.Name, "/") })
	case "EXAMPLE":
		examples, _ := read[api.RuleExamples](s.ListRuleExamples(s.ctx))
		return each(examples.Items, func(r api.NewRule) string { return described(r.Name, r.Message) })
	case "TOKEN":
		tokens, _ := s.tokens()
		return each(tokens.Items, func(t api.Token) string { return described(shortID(t.ID), t.Name) })
	case "IMPORT":
		summary, _ := read[api.FlowSummary](s.GetFlows(s.ctx))
		return each(summary.Imports, func(i api.FlowImport) string { return described(shortID(i.ID), i.Name) })
	case "ACKNOWLEDGEMENT":
		acknowledgements, _ := s.acknowledgements("")
		return each(acknowledgements.Items, func(a api.Acknowledgement) string { return described(shortID(a.ID), acknowledged(a)) })
	case "QUARANTINE":
		quarantines, _ := s.quarantines("")
		return each(quarantines.Items, func(q api.Quarantine) string { return described(quarantinedPath(q), q.Reason) })
	case "CHANNEL":
		channels, _ := s.channels()
		return each(channels.Items, func(c api.Channel) string { return c.Name })
	case "MEMBER":
		members, _ := s.members(args[0])
		return each(members.Items, func(m api.Member) string { return m.Name })
	}
	return nil
}
