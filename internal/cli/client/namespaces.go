package client

import (
	"fmt"
	"net/http"

	"github.com/spf13/cobra"

	"github.com/bulkhead-dev/bulkhead/api"
	"github.com/bulkhead-dev/bulkhead/internal/base/syntax"
)

func namespacesCommand() *cobra.Command {
	return commandGroup("namespaces", "List the cluster's namespaces, and deal with those that a team left", []string{"namespace", "ns"}, namespacesList,
		dispositionCommand(api.DispositionRelease, "Remove Bulkhead's label and policies from a retired namespace", "Release namespace %s, so that Bulkhead no longer isolates it?"),
		dispositionCommand(api.DispositionDelete, "Delete a retired namespace that Bulkhead created", "Delete namespace %s, with EVERYTHING in it?"))
}

func (s *session) namespaces(params api.ListNamespacesParams) (list[api.Namespace], error) {
	return listAll[api.Namespace](func(limit *int, cursor *string) (*http.Response, error) {
		params.Limit = limit
		params.Cursor = cursor
		return s.ListNamespaces(s.ctx, &params)
	})
}

func namespaceName(n api.Namespace) string { return n.Name }

func namespacesList() *cobra.Command {
	cmd := &cobra.Command{Use: "list", Aliases: []string{"ls"}, Short: "List namespaces", Example: "  bulkhead namespaces --state retired"}
	var state api.NamespaceState
	choose(cmd, &state, "state", "team retired platform untrusted", "only those in this state")
	search := searchFlag(cmd)
	return readCommand(cmd, func(s *session, _ []string) error {
		namespaces, err := s.namespaces(api.ListNamespacesParams{State: optional(state), Q: optional(*search)})
		if err != nil {
			return err
		}
		return table(s, namespaces, "namespaces", "NAME,STATE,TEAM,ORIGIN,ISOLATED,PHASE,EGRESS", func(n api.Namespace) []string {
			isolated, egress := pick(n.Open, "open", yesNo(n.Isolated)), pick(n.Restricted, "restricted", "open")
			if n.Quarantined {
				isolated, egress = "quarantined", "quarantined"
			}
			return []string{n.Name, string(n.State), n.Team, string(n.Origin), isolated, string(n.Phase), egress}
		})
	})
}

func dispositionCommand(disposition api.Disposition, short, question string) *cobra.Command {
	cmd := &cobra.Command{Use: string(disposition) + " NAMESPACE", Short: short, Example: fmt.Sprintf("  bulkhead namespaces %s shop-old", disposition)}
	return writeCommand(cmd, func(s *session, args []string) error {
		name, err := syntax.ParseName("namespace", args[0])
		if err != nil {
			return err
		}
		update := func(o options) (*http.Response, error) {
			return s.UpdateNamespace(o.ctx, name, &api.UpdateNamespaceParams{Wait: o.wait, DryRun: o.dryRun, Expect: o.expect}, api.NamespacePatch{Disposition: disposition})
		}
		return write(s, ask(fmt.Sprintf(question, name)), update, func(api.Namespace) string { return fmt.Sprintf("namespace %s %sd", name, disposition) })
	})
}
