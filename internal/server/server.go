// Package server wires Bulkhead's parts together and runs them. It is told its
// database and cluster; finding or starting those is the command line's job.
package server

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"net/http"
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
	"k8s.io/client-go/rest"

	"github.com/bulkhead-dev/bulkhead/internal/auth"
	"github.com/bulkhead-dev/bulkhead/internal/cluster"
	"github.com/bulkhead-dev/bulkhead/internal/httpapi"
	"github.com/bulkhead-dev/bulkhead/internal/manager"
	"github.com/bulkhead-dev/bulkhead/internal/render"
	"github.com/bulkhead-dev/bulkhead/internal/store"
	"github.com/bulkhead-dev/bulkhead/internal/usecase"
)

// drainTime is how long requests under way get to finish at shutdown.
const drainTime = 3 * time.Second

// Config is one replica's whole configuration, already checked.
type Config struct {
	Listener    net.Listener
	DatabaseURL string
	Kubernetes  *rest.Config
	Namespace   string
	Schedule    cron.Schedule
	Workers     int
	QPS         float32
	WaitTimeout time.Duration
	// RBAC is nil where role bindings are kept elsewhere.
	RBAC *render.RBAC

	// AdminToken replaces the stored one. If it is empty and none is stored, one is
	// made and given to ShowToken.
	AdminToken     string
	ShowToken      func(string)
	OIDC           *auth.OIDC
	AdminGroups    []string
	PublicURL      *url.URL
	TrustedProxies []netip.Prefix

	Log *slog.Logger
}

// Run migrates the database, then serves and manages until ctx ends.
func Run(ctx context.Context, config Config) error {
	if os.Getenv("GOGC") == "" {
		// The heap is mostly long-lived, and the process mostly idle: memory is the dearer of the two.
		debug.SetGCPercent(50)
	}
	log := config.Log
	kube, err := cluster.New(config.Kubernetes, cluster.Options{Home: config.Namespace, QPS: config.QPS, RBAC: config.RBAC != nil})
	if err != nil {
		return err
	}
	if err := store.WithSchema(ctx, config.DatabaseURL, log, func(s *store.Schema) error { return s.Up(ctx, store.LatestSchema()) }); err != nil {
		return err
	}
	db, err := store.Open(ctx, config.DatabaseURL, log)
	if err != nil {
		return err
	}
	defer db.Close()
	if err := setAdminToken(ctx, db, config); err != nil {
		return fmt.Errorf("store the admin token: %w", err)
	}

	metrics := prometheus.NewRegistry()
	metrics.MustRegister(collectors.NewGoCollector(), collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}))
	host, _ := os.Hostname()
	m := manager.New(manager.Config{
		Store: db, Cluster: kube, Identity: host + "_" + strings.ToLower(rand.Text()[:8]),
		Schedule: config.Schedule, Workers: config.Workers, RBAC: config.RBAC, Log: log, Metrics: metrics,
	})
	handler, err := httpapi.New(httpapi.Config{
		Cases: &usecase.Cases{Store: db, Cluster: kube, Manager: m, WaitTimeout: config.WaitTimeout},
		Auth:  auth.New(db, config.AdminGroups), OIDC: config.OIDC, PublicURL: config.PublicURL, TrustedProxies: config.TrustedProxies,
		Ready: m.Ready, Metrics: metrics, Log: log,
	})
	if err != nil {
		return err
	}

	// The manager outlives the listener, since requests under way may be waiting for it.
	managing, stopManaging := context.WithCancel(context.WithoutCancel(ctx))
	var running sync.WaitGroup
	defer running.Wait()
	defer stopManaging()
	running.Go(func() { m.Run(managing) })
	log.Info("serving", "address", config.Listener.Addr().String(), "cluster", config.Kubernetes.Host, "namespace", config.Namespace)
	return serve(ctx, config.Listener, handler, log)
}

func setAdminToken(ctx context.Context, db *store.Store, config Config) error {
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

func serve(ctx context.Context, listener net.Listener, handler http.Handler, log *slog.Logger) error {
	server := &http.Server{
		Handler: handler, ErrorLog: slog.NewLogLogger(log.Handler(), slog.LevelWarn), MaxHeaderBytes: 64 << 10,
		ReadHeaderTimeout: 10 * time.Second, ReadTimeout: time.Minute, IdleTimeout: 2 * time.Minute,
	}
	failed := make(chan error, 1)
	go func() { failed <- server.Serve(listener) }()
	select {
	case err := <-failed:
		return fmt.Errorf("serve: %w", err)
	case <-ctx.Done():
	}
	log.Info("shutting down")
	draining, cancel := context.WithTimeout(context.WithoutCancel(ctx), drainTime)
	defer cancel()
	if err := server.Shutdown(draining); errors.Is(err, context.DeadlineExceeded) {
		_ = server.Close()
	}
	<-failed
	return nil
}
