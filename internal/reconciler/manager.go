// Package reconciler is the NetworkPolicyManager: it keeps the cluster equal to the
// records. Every replica compares, and so knows what is applied; the one that holds
// the Lease also writes. The renderers say what to write, and in which order.
package reconciler

import (
	"context"
	"log/slog"
	"sync"
	"sync/atomic"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/robfig/cron/v3"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/util/workqueue"

	"github.com/bulkhead-dev/bulkhead/internal/infra/kube"
	"github.com/bulkhead-dev/bulkhead/internal/infra/postgres"
	"github.com/bulkhead-dev/bulkhead/internal/isolation/netpol"
	"github.com/bulkhead-dev/bulkhead/internal/model/plan"
	"github.com/bulkhead-dev/bulkhead/internal/model/records"
	"github.com/bulkhead-dev/bulkhead/internal/model/view"
)

// shutdownGrace is how long namespaces in mid-change get to finish.
const shutdownGrace = 5 * time.Second

// Config is what a Manager needs.
type Config struct {
	Store   *postgres.Store
	Cluster *kube.Cluster
	// Identity names this replica in the Lease.
	Identity string
	Schedule cron.Schedule
	Workers  int
	Log      *slog.Logger
	Metrics  prometheus.Registerer
}

// Manager is the NetworkPolicyManager of one replica.
type Manager struct {
	Config
	// Dormancy is shared by the readers of this replica's views.
	Dormancy netpol.Dormancy

	// state is what the workers render from. Only the intake loop sets it.
	state     atomic.Pointer[state]
	connected atomic.Bool
	// appliedAtStart is the revision that the last leader had applied when this replica started.
	appliedAtStart atomic.Int64

	// lead is nil until a quarantine starts.
	lead atomic.Pointer[quarantineLead]

	queue    *queue
	progress *progress
	intake   intake
	election election
	leading  leading
	sweeps   sweeps
	barriers barriers
	arrivals arrivals
	outdated outdated
	stalled  stalled
	metrics  metrics
	// certificate wakes certificateLoop.
	certificate signal

	// tasks owns every goroutine but the workers and the election.
	tasks sync.WaitGroup
}

// state is a snapshot that the marker has been checked against.
type state struct {
	records *records.Snapshot
	// term is the term of leadership in which it may be written, or nil.
	term *term
	held string
	// phases is nil unless a change that restricts a namespace, or lifts that, may still be under way.
	phases *phases
}

// New returns a Manager that has not started.
func New(config Config) *Manager {
	m := &Manager{Config: config, queue: newQueue(), progress: newProgress()}
	for _, s := range []*signal{&m.intake.wake, &m.sweeps.wake, &m.outdated.wake, &m.election.wanted, &m.certificate} {
		*s = newSignal()
	}
	m.election.lease = config.Cluster.Lease(config.Identity, renewDeadline)
	m.barriers.passed = map[plan.Key]map[string]bool{}
	m.arrivals.queue = workqueue.NewTyped[plan.Key]()
	m.stalled.keys = map[plan.Key]bool{}
	m.connected.Store(true)
	m.metrics = newMetrics(m)
	return m
}

// View joins a snapshot of the records with the facts as they are now.
func (m *Manager) View(snapshot *records.Snapshot) view.View {
	pods, current := m.Cluster.ListedPods()
	return view.View{
		Setup: m.Cluster.Setup, Records: snapshot, Facts: m.Cluster.Facts(), Now: time.Now(), FactsStale: m.sweeps.unread.Load(),
		Pods: pods, PodsStale: !current,
	}
}

// Run manages until ctx ends. It then lets the workers finish the namespaces that
// they are in, and only after that gives up the Lease.
func (m *Manager) Run(ctx context.Context) {
	defer m.tasks.Wait()
	m.tasks.Go(func() { m.Cluster.SendEvents(ctx) })
	m.tasks.Go(func() { m.Store.FollowPrimary(ctx, m.onPulse) })
	m.tasks.Go(func() { m.Cluster.Watch(ctx) })
	if !m.awaitFacts(ctx) {
		m.queue.ShutDown()
		m.arrivals.queue.ShutDown()
		return
	}

	m.start(ctx)
	for _, loop := range []func(context.Context){m.intakeLoop, m.sweepLoop, m.reportLoop, m.cleanupLoop, m.standbyLoop, m.certificateLoop} {
		m.tasks.Go(func() { loop(ctx) })
	}
	leading, resign := context.WithCancel(context.WithoutCancel(ctx))
	defer resign()
	var election, workers sync.WaitGroup
	election.Go(func() { m.campaign(leading) })
	for range m.Workers {
		workers.Go(func() { m.work(ctx) })
	}
	for range arrivalWorkers {
		workers.Go(func() { m.labelArrivals(ctx) })
	}

	<-ctx.Done()
	m.queue.ShutDown()
	m.arrivals.queue.ShutDown()
	overdue := time.AfterFunc(shutdownGrace, resign)
	defer overdue.Stop()
	workers.Wait()
	resign()
	election.Wait()
}

// awaitFacts keeps everything else from starting before the whole cluster has been read.
func (m *Manager) awaitFacts(ctx context.Context) bool {
	return wait.PollUntilContextCancel(ctx, 5*time.Millisecond, true, func(context.Context) (bool, error) {
		return m.Cluster.Loaded(), nil
	}) == nil
}

// Ready says why this replica should get no requests, or returns "".
func (m *Manager) Ready() string {
	switch {
	case !m.connected.Load():
		return "PostgreSQL is not available"
	case m.state.Load() == nil:
		return "the cluster has not been read yet"
	}
	return ""
}

func (m *Manager) onPulse(p postgres.PollResult) {
	if was := m.connected.Swap(p.Connected); p.Connected && !was {
		// Exceptions that were left out meanwhile are due again.
		m.requestSweep(false)
	}
	if !p.Connected {
		return
	}
	// The flag goes first, or a sweep could answer the request without reading anything.
	if p.SweepsRequested != m.sweeps.requested.Load() {
		m.sweeps.reread.Store(m.state.Load() != nil)
		m.sweeps.requested.Store(p.SweepsRequested)
		m.sweeps.wake.send()
	}
	if p.LeaderSilence > leaderSilence {
		m.election.wanted.send()
	}
}

// signal wakes a loop. Several sends before it looks are one.
type signal chan struct{}

func newSignal() signal { return make(signal, 1) }

func (s signal) send() {
	select {
	case s <- struct{}{}:
	default:
	}
}

// wait returns true on a send or after the timeout, if that is not 0, and false when ctx ends.
func (s signal) wait(ctx context.Context, timeout time.Duration) bool {
	var expired <-chan time.Time
	if timeout > 0 {
		expired = time.After(timeout)
	}
	select {
	case <-s:
	case <-expired:
	case <-ctx.Done():
	}
	return ctx.Err() == nil
}

func sleep(ctx context.Context, d time.Duration) bool { return signal(nil).wait(ctx, d) }
