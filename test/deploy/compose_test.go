package deploy

import (
	"encoding/json"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"k8s.io/client-go/tools/clientcmd"

	"github.com/bulkhead-dev/bulkhead/test/harness"
)

func TestComposeIsValidHealthCheckedAndOnLoopback(t *testing.T) {
	t.Parallel()
	var file struct {
		Services map[string]struct {
			Ports []struct {
				HostIP string `json:"host_ip"`
			}
			Environment json.RawMessage
			Healthcheck struct{ Test []string }
		}
	}
	require.NoError(t, json.Unmarshal([]byte(output(t, command(t, "docker-compose", "config", "--format", "json"))), &file))
	require.Len(t, file.Services, 3)
	for name, service := range file.Services {
		require.NotEmpty(t, service.Healthcheck.Test, name)
		for _, port := range service.Ports {
			require.Equal(t, "127.0.0.1", port.HostIP, name)
		}
	}
	requireKnown(t, string(file.Services["bulkhead"].Environment))

	// As in compose: the kubeconfig names another address than the one that works.
	in := lab.Install(t)
	config, err := clientcmd.LoadFromFile(lab.Plane.Kubeconfig())
	require.NoError(t, err)
	elsewhere := httptest.NewTLSServer(http.NotFoundHandler())
	defer elsewhere.Close()
	for _, cluster := range config.Clusters {
		cluster.Server = elsewhere.URL
	}
	kubeconfig := filepath.Join(t.TempDir(), "kubeconfig.yaml")
	require.NoError(t, clientcmd.WriteToFile(*config, kubeconfig))
	b := in.Start(harness.Options{Args: []string{"--kubeconfig", kubeconfig}, Env: []string{"BULKHEAD_KUBE_URL=" + lab.Config().Host}})
	require.Contains(t, b.Output(), "cluster="+lab.Config().Host)
	b.AwaitLeading()
	check := in.Spawn([]string{"BULKHEAD_LISTEN=" + strings.TrimPrefix(b.URL, "http://127.0.0.1")}, file.Services["bulkhead"].Healthcheck.Test[2:]...)
	require.Zero(t, check.Wait())
}
