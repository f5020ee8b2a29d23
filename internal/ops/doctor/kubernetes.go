package doctor

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/util/version"
	apiversion "k8s.io/apimachinery/pkg/version"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"

	"github.com/bulkhead-dev/bulkhead/internal/diagnosis/verify"
	"github.com/bulkhead-dev/bulkhead/internal/infra/kube"
	"github.com/bulkhead-dev/bulkhead/internal/infra/postgres"
	"github.com/bulkhead-dev/bulkhead/internal/model/naming"
	"github.com/bulkhead-dev/bulkhead/internal/model/plugin"
	"github.com/bulkhead-dev/bulkhead/internal/model/view"
	"github.com/bulkhead-dev/bulkhead/internal/reconciler"
	"github.com/bulkhead-dev/bulkhead/internal/webhook/registration"
)

// oldestKubernetes is also the chart's kubeVersion.
const oldestKubernetes = "1.30"

func (t Target) kubernetes(ctx context.Context, schema int) []Check {
	const name = "kubernetes"
	unreachable := func(err error) []Check {
		return []Check{{name, Failed, err.Error(), "check --kubeconfig and --context, and that `kubectl version` works with them"}}
	}
	if t.NoCluster != nil {
		return unreachable(t.NoCluster)
	}
	config := rest.CopyConfig(t.Kubernetes)
	config.QPS = -1
	client, err := kubernetes.NewForConfig(config)
	if err != nil {
		return unreachable(err)
	}
	cluster, err := kube.New(config, kube.Options{Setup: view.Setup{Home: t.Namespace}, QPS: t.QPS})
	if err != nil {
		return unreachable(err)
	}
	var info apiversion.Info
	body, err := client.Discovery().RESTClient().Get().AbsPath("/version").DoRaw(ctx)
	if err == nil {
		err = json.Unmarshal(body, &info)
	}
	if err != nil {
		return unreachable(fmt.Errorf("%s: %w", config.Host, err))
	}
	checks := []Check{ok(name, "%s at %s", info.GitVersion, config.Host)}
	if v, err := version.ParseGeneric(info.GitVersion); err == nil && v.LessThan(version.MustParseGeneric(oldestKubernetes)) {
		checks[0] = Check{name, Failed, checks[0].Detail + " is too old", "use Kubernetes " + oldestKubernetes + " or later"}
	}
	snapshot := t.records(ctx, schema)
	pluginState, networkPlugin := t.plugin(ctx, config, snapshot)
	checks = append(checks, t.permissions(ctx, client, networkPlugin)...)
	checks = append(checks, t.teamRoles(ctx, client)...)
	if t.Webhook != nil {
		checks = append(checks, t.webhook(ctx, cluster))
	}
	return slices.Concat(checks, []Check{t.leader(ctx, cluster), t.hold(ctx, cluster, schema)}, pluginState, egress(ctx, cluster, snapshot),
		quarantines(snapshot), []Check{t.enforcement(ctx, cluster, networkPlugin)})
}

func unchecked(name string, err error) Check {
	return Check{name, Warning, "not checked: " + err.Error(), "fix what is reported above, and run this again"}
}

// webhook asks the API server to call the admission webhook, in a dry run.
func (t Target) webhook(ctx context.Context, cluster *kube.Cluster) Check {
	const name = "webhook"
	health := registration.ReadProbe(cluster.Probe(ctx, registration.Probe(t.Namespace)))
	detail := strings.TrimSuffix(health.Summary+": "+health.Detail, ": ")
	switch health.State {
	case registration.Up:
		return ok(name, "%s", detail)
	case registration.Down:
		return Check{name, Failed, detail, "run bulkhead-admission on the cluster's own database and let the API server reach it; `bulkhead sync status` says which writes are denied meanwhile"}
	case registration.Unknown:
	}
	return Check{name, Warning, detail, "run this again in Bulkhead's own pod, once the server and the webhook of this release are running"}
}

func (t Target) leader(ctx context.Context, cluster *kube.Cluster) Check {
	const name = "leader"
	lease, _, err := cluster.Lease("", 0).Get(ctx)
	switch {
	case err != nil && !apierrors.IsNotFound(err):
		return unchecked(name, err)
	// The minute allows for clock skew.
	case err != nil || lease.HolderIdentity == "" || time.Since(lease.RenewTime.Time) > time.Minute:
		return Check{name, Warning, "no server is managing the cluster from namespace " + t.Namespace, "start one, read the log of one that should be, or give the right --namespace"}
	}
	return ok(name, "%s", lease.HolderIdentity)
}

func (t Target) hold(ctx context.Context, cluster *kube.Cluster, schema int) Check {
	const name = "hold"
	marker, err := cluster.ReadMarker(ctx)
	if err == nil {
		err = cluster.RefreshNamespace(ctx, t.Namespace)
	}
	switch {
	case err != nil:
		return unchecked(name, err)
	case cluster.Paused():
		return Check{name, Failed, "Bulkhead is paused, and writes nothing", fmt.Sprintf("kubectl annotate namespace %s bulkhead.dev/paused-", t.Namespace)}
	case marker == nil:
		return ok(name, "none; nothing has been written to this cluster yet")
	case schema == 0:
		return Check{name, Failed, fmt.Sprintf("the database is empty, and the cluster was set up by install %q: a server would hold", marker.Install),
			"connect the right database; if it is lost, start the server, `bulkhead apply` an export and `bulkhead resume`"}
	case schema != postgres.LatestSchema():
		return Check{name, Warning, "not paused; the cluster's marker was not compared with the database", "run this again with a database that is up to date"}
	}
	db, err := postgres.Open(ctx, t.DatabaseURL, t.Log)
	if err != nil {
		return Check{name, Failed, err.Error(), "let the database user own Bulkhead's tables"}
	}
	defer db.Close()
	// The manager is never started. It only decides, as the server's would, whether writes are on hold.
	hold, _, err := reconciler.New(reconciler.Config{Store: db, Cluster: cluster, Log: t.Log, Metrics: prometheus.NewRegistry()}).Hold(ctx)
	switch {
	case err != nil:
		return unchecked(name, err)
	case hold.Reason != "":
		reason, _, _ := strings.Cut(hold.Reason, ". ")
		return Check{name, Failed, reason, "connect the right database, or see the difference with `bulkhead resume --dry-run` and accept it with `bulkhead resume`"}
	}
	return ok(name, "none; the cluster was written from this database")
}

func (t Target) enforcement(ctx context.Context, cluster *kube.Cluster, assumed plugin.Name) Check {
	const name = "enforcement"
	text, found, err := cluster.ReadVerification(ctx)
	if err != nil {
		return unchecked(name, err)
	}
	last, err := verify.Decode(text)
	if found && err != nil {
		return unchecked(name, fmt.Errorf("read ConfigMap %s/%s: %w", t.Namespace, naming.VerificationConfigMap, err))
	}
	run := "run `bulkhead verify --namespace " + t.Namespace + "` with an admin's kubeconfig"
	if last.State == verify.Never {
		return Check{name, Warning, "never verified: many clusters store policies and enforce none", run}
	}
	at := cmp.Or(last.At, new(time.Time))
	detail := fmt.Sprintf("bulkhead verify: %s on %s", last.State, at.UTC().Format(time.DateOnly))
	switch last.State {
	case verify.Passed:
		return passed(name, detail, run, last, assumed)
	case verify.Failed:
		return Check{name, Failed, strings.TrimSuffix(detail+": "+last.Message, ": "), "use a network plugin that enforces NetworkPolicy, then " + run}
	case verify.Never, verify.Inconclusive:
	}
	return Check{name, Warning, strings.TrimSuffix(detail+": "+last.Message, ": "), run}
}

// passed says what limits a verification that passed. Assumed is "" if the plugin could not be read.
func passed(name, detail, run string, last verify.Result, assumed plugin.Name) Check {
	and := func(sentences ...string) string {
		return strings.TrimSuffix(detail+". "+strings.Join(append(sentences, last.Untested...), " "), ". ")
	}
	switch {
	case last.Plugin != "" && assumed != "" && last.Plugin != assumed:
		return Check{name, Warning, and(fmt.Sprintf("That run was compared with the plugin %s, and Bulkhead now assumes %s.", last.Plugin, assumed)),
			run + ", and with --plugin " + string(assumed)}
	case len(last.Differences) > 0:
		const differs = "The cluster differs from the facts about its plugin, so checks and previews may be wrong."
		return Check{name, Warning, and(append([]string{differs}, last.Differences...)...), "if the plugin is another, name it with `bulkhead settings update --plugin NAME`, then " + run + ", and with the same --plugin"}
	}
	return ok(name, "%s", and())
}
