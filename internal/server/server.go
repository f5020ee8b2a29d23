// Package server wires Bulkhead's parts together and runs them. It is given its
// database and cluster; finding or starting those is the command line's job.
package server

import (
	"cmp"
	"context"
	"crypto/rand"
	"fmt"
	"log/slog"
	"net"
	"net/netip"
	"net/url"
	"os"
	"runtime/debug"
	"strings"
	"sync"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/robfig/cron/v3"
	kuberest "k8s.io/client-go/rest"

	"github.com/bulkhead-dev/bulkhead/internal/access/auth"
	"github.com/bulkhead-dev/bulkhead/internal/app"
	"github.com/bulkhead-dev/bulkhead/internal/app/notify"
	"github.com/bulkhead-dev/bulkhead/internal/app/query"
	"github.com/bulkhead-dev/bulkhead/internal/base/keypair"
	"github.com/bulkhead-dev/bulkhead/internal/base/version"
	"github.com/bulkhead-dev/bulkhead/internal/infra/kube"
	"github.com/bulkhead-dev/bulkhead/internal/infra/postgres"
	"github.com/bulkhead-dev/bulkhead/internal/model/view"
	"github.com/bulkhead-dev/bulkhead/internal/reconciler"
	"github.com/bulkhead-dev/bulkhead/internal/transport/rest"
)

// Config is one replica's whole configuration, already validated.
type Config struct {
	Listener net.Listener
	// Certificate is nil for plain HTTP.
	Certificate *keypair.Pair
	// When told to stop, a replica accepts requests for another ShutdownDelay, and then gives
	// those in flight ShutdownTimeout to finish.
	ShutdownDelay, ShutdownTimeout time.Duration
	// WaitForDatabase makes a replica that starts before its database retry instead of exiting.
	WaitForDatabase bool

	DatabaseURL string
	// AuditRetention is how long audit entries and revisions are kept, or 0 for ever.
	AuditRetention time.Duration
	// FlowRetention is how long live flows are kept, or 0 for DefaultFlowRetention.
	FlowRetention time.Duration
	// AgentToken is the node agents' credential. Without one, their route is off.
	AgentToken  string
	Kubernetes  *kuberest.Config
	Namespace   string
	Schedule    cron.Schedule
	Workers     int
	QPS         float32
	WaitTimeout time.Duration
	// RateLimit is each member's requests a second, or 0 for no limit.
	RateLimit int
	// RBAC is nil where role bindings are managed elsewhere.
	RBAC *view.RBAC
	// Webhook is nil where the admission webhook is not installed.
	Webhook *view.Webhook
	// Hubble and Whisker are nil where they are not followed.
	Hubble  *Hubble
	Whisker *Whisker

	// AdminToken replaces the stored one. If it is empty and none is stored, one is
	// generated and passed to ShowToken.
	AdminToken     string
	ShowToken      func(string)
	OIDC           *auth.OIDC
	AdminGroups    []string
	AuditorGroups  []string
	PublicURL      *url.URL
	TrustedProxies []netip.Prefix

	Log *slog.Logger
}

// Run migrates the database, then serves and reconciles until ctx ends.
func Run(ctx context.Context, config Config) error {
	if os.Getenv("GOGC") == "" {
		// The heap is mostly long-lived, and the process mostly idle: memory matters more than CPU.
		debug.SetGCPercent(30)
	}
	log := config.Log
	cluster, err := kube.New(config.Kubernetes, kube.Options{Setup: view.Setup{Home: config.Namespace, RBAC: config.RBAC, Webhook: config.Webhook}, QPS: config.QPS})
	if err != nil {
		return err
	}
	if err := migrate(ctx, config); err != nil {
		return err
	}
	db, err := postgres.Open(ctx, config.DatabaseURL, log)
	if err != nil {
		return err
	}
	defer db.Close()
	if err := setAdminToken(ctx, db, config); err != nil {
		return fmt.Errorf("store the admin token: %w", err)
	}

	metrics := prometheus.NewRegistry()
	metrics.MustRegister(collectors.NewGoCollector(), collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}))
	metrics.MustRegister(prometheus.NewGaugeFunc(prometheus.GaugeOpts{Name: "bulkhead_waiting_writes", Help: "Writes that wait for their turn in this replica."},
		func() float64 { return float64(db.WaitingWrites()) }))
	host, _ := os.Hostname()
	m := reconciler.New(reconciler.Config{
		Store: db, Cluster: cluster, Identity: host + "_" + strings.ToLower(rand.Text()[:8]),
		Schedule: config.Schedule, Workers: config.Workers, Log: log, Metrics: metrics,
	})
	backend := &query.Backend{Store: db, Cluster: cluster, Manager: m, Live: newRecorder(m, metrics), WaitTimeout: config.WaitTimeout}
	notifier := notify.New(backend, config.PublicURL, metrics, log)
	authenticator := auth.New(db, config.AdminGroups)
	authenticator.AuditorGroups = config.AuditorGroups
	intake := newIntake(config.AgentToken, backend)
	handler, err := rest.New(rest.Config{
		Commands: app.Commands{Backend: backend}, Queries: query.Queries{Backend: backend},
		Auth: authenticator, OIDC: config.OIDC, PublicURL: config.PublicURL, TrustedProxies: config.TrustedProxies,
		RateLimit: config.RateLimit, Agents: intake, Ready: m.Ready, Metrics: metrics, Log: log,
	})
	if err != nil {
		return err
	}

	// The manager outlives the listener, since requests in flight may be waiting for it.
	managing, stopManaging := context.WithCancel(context.WithoutCancel(ctx))
	var running sync.WaitGroup
	defer running.Wait()
	defer stopManaging()
	running.Go(func() { m.Run(managing) })
	running.Go(func() { backend.Live.Run(managing) })
	running.Go(func() { followUses(managing, config, m) })
	running.Go(func() { followFeeds(ctx, config, backend, metrics) })
	if intake != nil {
		running.Go(func() { intake.Run(ctx) })
	}
	running.Go(func() { notifier.Run(managing) })
	running.Go(func() {
		m.WhileLeading(managing, func(ctx context.Context) { pruneLive(ctx, db, cmp.Or(config.FlowRetention, DefaultFlowRetention), log) })
	})
	if config.AuditRetention > 0 {
		running.Go(func() { pruneHistory(managing, db, m, config.AuditRetention, log) })
	}
	if config.OIDC != nil {
		config.OIDC.Users, authenticator.GroupsLifetime = usersUnlessHeld{db, m}, config.OIDC.GroupsLifetime
		running.Go(func() { config.OIDC.RunRechecks(managing, log, metrics) })
	}
	log.Info("serving", "address", config.Listener.Addr().String(), "cluster", config.Kubernetes.Host, "namespace", config.Namespace, "version", version.String())
	return serve(ctx, config, handler)
}

func setAdminToken(ctx context.Context, db *postgres.Store, config Config) error {
	token := config.AdminToken
	if token == "" {
		token = auth.NewSecret()
	}
	stored, err := db.SetAdminTokenHash(ctx, "system:configuration", auth.Hash(token), config.AdminToken != "")
	if err == nil && stored && config.AdminToken == "" {
		config.ShowToken(token)
	}
	return err
}

func migrate(ctx context.Context, config Config) error {
	for {
		err := postgres.WithSchema(ctx, config.DatabaseURL, config.Log, func(s *postgres.Schema) error { return s.Up(ctx, postgres.LatestSchema()) })
		// No pause is needed: each attempt has already waited, and logged why.
		if !config.WaitForDatabase || !postgres.MayComeUp(err) || ctx.Err() != nil {
			return err
		}
	}
}
