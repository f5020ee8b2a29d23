// Package webhook connects the admission actions to an install: its records, its certificate and
// its cluster. It only reads, and answers from memory while PostgreSQL is unavailable.
// It never decides from a database that the cluster was not written from.
package webhook

import (
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"log/slog"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/wait"

	"github.com/bulkhead-dev/bulkhead/admission"
	"github.com/bulkhead-dev/bulkhead/internal/base/lookup"
	"github.com/bulkhead-dev/bulkhead/internal/infra/kube"
	"github.com/bulkhead-dev/bulkhead/internal/infra/postgres"
	"github.com/bulkhead-dev/bulkhead/internal/model/naming"
	"github.com/bulkhead-dev/bulkhead/internal/model/records"
	"github.com/bulkhead-dev/bulkhead/internal/webhook/certificates"
	"github.com/bulkhead-dev/bulkhead/internal/webhook/moduletrial"
	"github.com/bulkhead-dev/bulkhead/internal/webhook/notary"
	"github.com/bulkhead-dev/bulkhead/internal/webhook/registration"
	"github.com/bulkhead-dev/bulkhead/internal/webhook/sandbox"
)

// Config is what a replica needs.
type Config struct {
	DatabaseURL string
	Cluster     *kube.Cluster
	// Notary has built the actions of the workflow file, if there is one.
	Notary *notary.Notary
	Limits sandbox.Limits
	// MetricsAddress is where /metrics is served, or empty.
	MetricsAddress string
}

type replica struct {
	Config
	log     *slog.Logger
	store   *postgres.Store
	records *source
	metrics *metrics
	sandbox *sandbox.Sandbox
	keys    *lookup.Cache[[]string]
	// files holds an *os.File for each digest in use, for when a module has to be compiled again.
	files sync.Map

	identity atomic.Pointer[identity]
	warm     atomic.Bool
}

type identity struct {
	certificate tls.Certificate
	token       string
}

// Attach waits for the records, and makes the server answer the paths that Bulkhead's webhook
// configurations name. What it starts ends with ctx.
func Attach(ctx context.Context, server *admission.Server, config Config) (err error) {
	r := &replica{Config: config, log: server.Log, keys: newKeyCache()}
	r.sandbox, err = sandbox.New(config.Limits, sandbox.Host{GetResource: r.getResource, CanI: r.canI})
	if err != nil {
		return err
	}
	if err := r.open(ctx); err != nil {
		return err
	}
	context.AfterFunc(ctx, r.store.Close)
	changed := make(chan struct{}, 1)
	r.records = newSource(r.store, r.Cluster, r.log, func() { signal(changed) })
	r.metrics = newMetrics(r)
	if r.MetricsAddress != "" {
		if err := r.metrics.serve(ctx, r.MetricsAddress, r.log); err != nil {
			return fmt.Errorf("serve the metrics: %w", err)
		}
	}
	go r.Cluster.WatchCertificate(ctx, r.onCertificate)
	go r.records.run(ctx)
	go r.precompileModules(ctx, changed)

	r.Notary.Policy = r.imagePolicy
	r.Notary.PullSecrets = r.pullSecrets
	// Add the notary's two actions if the workflow file lacks them, or its mode would have no effect.
	file := cmp.Or(server.Workflow, &admission.Workflow{})
	server.Workflow = &admission.Workflow{Mutations: including(file.Mutations, r.Notary.Resolve()), Validations: including(file.Validations, r.Notary.Admit())}
	r.route(server.Mux, kindImages, registration.ImagesHook+"{argument}", r.imageFeature(server.Workflow))
	r.route(server.Mux, kindBundles, registration.BundlesHook, r.bundleWorkflow)
	r.route(server.Mux, kindRules, registration.RulesHook+"{argument}", r.ruleWorkflow)
	r.route(server.Mux, "", registration.ProbeHook, r.probeWorkflow)
	server.Mux.HandleFunc("POST "+moduletrial.Path, r.try)
	server.Ready = r.ready
	server.GetCertificate = func(*tls.ClientHelloInfo) (*tls.Certificate, error) {
		if id := r.identity.Load(); id != nil {
			return &id.certificate, nil
		}
		return nil, errors.New("the Secret " + naming.CertificateSecret + " has not been read: is the server running, with --admission-url?")
	}
	return nil
}

func including(actions []admission.Action, needed admission.Action) []admission.Action {
	if slices.ContainsFunc(actions, func(a admission.Action) bool { return a.Name() == needed.Name() }) {
		return actions
	}
	return append(actions, needed)
}

// open waits until the server has migrated the database.
func (r *replica) open(ctx context.Context) error {
	var last string
	return wait.PollUntilContextCancel(ctx, time.Second, true, func(ctx context.Context) (_ bool, err error) {
		r.store, err = postgres.OpenWithoutChannels(ctx, r.DatabaseURL, r.log)
		if errors.Is(err, postgres.ErrBadURL) {
			return false, err
		}
		if err != nil && err.Error() != last {
			last = err.Error()
			r.log.Warn("waiting for PostgreSQL, and for the server to migrate it", "error", err)
		}
		return err == nil, nil
	})
}

// onCertificate loads the certificate. If it is invalid, the previous one stays: the API server
// probably still trusts it.
func (r *replica) onCertificate(secret *corev1.Secret) {
	data := certificates.Data(secret.Data)
	certificate, err := data.Serving()
	if err != nil {
		r.log.Warn("keeping the previous certificate", "error", err)
		return
	}
	r.identity.Store(&identity{certificate, data.Token()})
	r.log.Info("loaded the certificate", "expires", certificate.Leaf.NotAfter)
}

// ready does not depend on PostgreSQL: without it the last known records still apply. Nor does it depend on the
// database being the right one: a denial has to say why, and restoring rules into a new database needs trials.
func (r *replica) ready() error {
	if !r.warm.Load() {
		return errors.New("the rules' modules are being compiled")
	}
	return nil
}

// teamOf needs no facts: the API server asks only about namespaces that carry a team's label.
func teamOf(s *records.Snapshot, namespace string) string {
	return cmp.Or(s.Owner(namespace), &records.Team{}).Name
}
