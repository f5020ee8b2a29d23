package client

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strings"

	"github.com/spf13/cobra"
	"sigs.k8s.io/yaml"

	"github.com/bulkhead-dev/bulkhead/api"
	"github.com/bulkhead-dev/bulkhead/internal/cli/terminal"
)

// printManifests prints what kubectl can read: YAML documents, or for -o json a List.
func (s *session) printManifests(manifests []api.Manifest) error {
	if terminal.Format(s.cmd) != "json" {
		_, err := io.WriteString(s.cmd.OutOrStdout(), terminal.Lines(strings.Join(each(manifests, func(m api.Manifest) string { return m.Yaml }), "---\n")))
		return err
	}
	objects := make([]any, len(manifests))
	for i, m := range manifests {
		if err := yaml.Unmarshal([]byte(m.Yaml), &objects[i]); err != nil {
			return fmt.Errorf("%s %s: %w", m.Kind, m.Name, err)
		}
	}
	return terminal.Print(s.cmd, map[string]any{"apiVersion": "v1", "kind": "List", "items": objects}, nil)
}

func teamsPolicies() *cobra.Command {
	cmd := &cobra.Command{Use: "policies TEAM", Short: "List the objects that a team's namespaces should hold", Example: "  bulkhead teams policies shop -o yaml"}
	return readCommand(cmd, func(s *session, args []string) error {
		manifests, err := listAll[api.Manifest](func(limit *int, cursor *string) (*http.Response, error) {
			return s.ListTeamPolicies(s.ctx, args[0], &api.ListTeamPoliciesParams{Limit: limit, Cursor: cursor})
		})
		if err != nil {
			return err
		}
		if terminal.Format(s.cmd) != "table" {
			return s.printManifests(manifests.Items)
		}
		return table(s, manifests, "objects", "NAMESPACE,KIND,NAME", func(m api.Manifest) []string { return []string{m.Namespace, m.Kind, m.Name} })
	})
}

// ManifestFile is a file of Kubernetes objects that stands in for the cluster.
type ManifestFile struct {
	Name    string
	Content io.Reader
}

// OfflineRenderer renders a config file without a server.
type OfflineRenderer func(config io.Reader, manifests []ManifestFile) (api.Rendered, error)

func renderCommand(render OfflineRenderer) *cobra.Command {
	cmd := &cobra.Command{
		Use: "render", Short: "Print a file's NetworkPolicies, for review or for GitOps",
		Long: "Print the NetworkPolicies that a file stands for, and change nothing.\n\n" +
			"The server takes Services and namespaces from its cluster. Offline, which is also how it works when\n" +
			"no server is set, they come from --manifests. Warnings name what was left out because they are missing.\nOffline no pods are read, so a port's name is looked up only in the Services of --manifests.",
		Example: "  bulkhead render -f bulkhead.yaml > policies.yaml\n  bulkhead render -f bulkhead.yaml --offline --manifests services.yaml",
	}
	file := fileFlag(cmd)
	offline := cmd.Flags().Bool("offline", false, "use no server, even if one is set")
	manifests := cmd.Flags().StringArray("manifests", nil, "file of Services, Namespaces, EndpointSlices, Nodes and NetworkPolicies; may be repeated, and implies --offline")
	return baseCommand(cmd, func(s *session, _ []string) error {
		content, err := file(s)
		if err != nil {
			return err
		}
		useServer := !*offline && *manifests == nil
		if useServer {
			err = s.connect()
		}
		var rendered api.Rendered
		if !useServer || errors.Is(err, errNoServer) {
			rendered, err = s.renderOffline(render, content, *manifests)
		} else if err == nil {
			rendered, err = read[api.Rendered](s.RenderConfigWithBody(s.ctx, "application/octet-stream", bytes.NewReader(content)))
		}
		if err != nil {
			return err
		}
		defer s.warn(rendered.Warnings)
		return s.printManifests(rendered.Items)
	})
}

func (s *session) renderOffline(render OfflineRenderer, content []byte, names []string) (api.Rendered, error) {
	var manifests []ManifestFile
	for _, name := range names {
		file, _, err := s.open(name)
		if err != nil {
			return api.Rendered{}, err
		}
		defer func() { _ = file.Close() }()
		manifests = append(manifests, ManifestFile{Name: fileLabel(name), Content: file})
	}
	rendered, err := render(bytes.NewReader(content), manifests)
	return rendered, asServerProblem(err)
}
