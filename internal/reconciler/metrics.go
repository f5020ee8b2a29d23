package reconciler

import (
	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"

	"github.com/bulkhead-dev/bulkhead/internal/model/kinds"
	"github.com/bulkhead-dev/bulkhead/internal/model/records"
)

// No metric names a team or a namespace: /metrics needs no token.
type metrics struct {
	writes, failures, repairs *prometheus.CounterVec
}

func newMetrics(m *Manager) metrics {
	factory := promauto.With(m.Metrics)
	gauge := func(name, help string, value func() float64) {
		factory.NewGaugeFunc(prometheus.GaugeOpts{Namespace: "bulkhead", Name: name, Help: help}, value)
	}
	flag := func(name, help string, value func() bool) {
		gauge(name, help, func() float64 {
			if value() {
				return 1
			}
			return 0
		})
	}
	counter := func(name, help string, labels ...string) *prometheus.CounterVec {
		return factory.NewCounterVec(prometheus.CounterOpts{Namespace: "bulkhead", Name: name, Help: help}, labels)
	}

	flag("leader", "1 on the replica that writes to the cluster.", func() bool { return m.election.term.Load() != nil })
	flag("database_connected", "1 while PostgreSQL answers.", m.connected.Load)
	flag("held", "1 while the manager is on hold. Only the leader sees a wrong database.", func() bool {
		st := m.state.Load()
		return st != nil && st.held != ""
	})
	gauge("revision", "The newest revision of the records.", func() float64 { return float64(m.Store.Last().Revision) })
	gauge("applied_revision", "The revision up to which the cluster holds every change.", func() float64 { return float64(m.progress.summary().applied) })
	gauge("pending_namespaces", "Namespaces that differ from the records, or are yet to be compared.", func() float64 { return float64(m.pending(m.progress.summary())) })
	gauge("unreadable_parts", "Kinds of object that are in use and cannot be read, so that it is unknown whether the cluster holds them.", func() float64 {
		return float64(len(m.View(m.Store.Last()).Unreadable()))
	})
	gauge("failing_namespaces", "Namespaces whose last sync failed.", func() float64 { return float64(len(m.progress.summary().errors)) })
	gauge("teams", "Stored teams.", func() float64 { return float64(m.Store.Last().Count(records.KindTeam)) })
	gauge("exceptions", "Stored exceptions.", func() float64 { return float64(m.Store.Last().Count(records.KindException)) })
	gauge("quarantines", "Stored quarantines, of teams and of services.", func() float64 { return float64(m.Store.Last().Count(records.KindQuarantine)) })
	gauge("last_sweep_timestamp_seconds", "When this replica last finished a sweep as the leader.", func() float64 {
		m.sweeps.mu.Lock()
		defer m.sweeps.mu.Unlock()
		if m.sweeps.last == nil {
			return 0
		}
		return float64(m.sweeps.last.Unix())
	})

	ms := metrics{
		writes:   counter("cluster_writes_total", "Writes to the cluster.", "kind", "action"),
		failures: counter("cluster_write_failures_total", "Writes that the API server did not take.", "kind"),
		repairs:  counter("repairs_total", "Manual changes that were undone.", "kind"),
	}
	// An alert on the rate needs a zero to rise from.
	for _, kind := range kinds.All() {
		if kind.Write != kinds.ReadOnly {
			ms.failures.WithLabelValues(kind.Kind)
			ms.repairs.WithLabelValues(kind.Kind)
		}
	}
	return ms
}
