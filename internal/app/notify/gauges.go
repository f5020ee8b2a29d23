package notify

import (
	"math"
	"sync"
	"sync/atomic"
	"time"

	"github.com/prometheus/client_golang/prometheus"

	"github.com/bulkhead-dev/bulkhead/internal/diagnosis/findings"
	"github.com/bulkhead-dev/bulkhead/internal/model/records"
)

// No metric names a team or a channel: /metrics needs no token.
var (
	waitingDesc  = prometheus.NewDesc("bulkhead_waiting_requests", "Requests and edits that wait for a decision.", nil, nil)
	oldestDesc   = prometheus.NewDesc("bulkhead_oldest_waiting_request_age_seconds", "How long the oldest of them has waited, or 0.", nil, nil)
	expiringDesc = prometheus.NewDesc("bulkhead_expiring_exceptions", "Approved exceptions that expire within 7 days.", nil, nil)
	failingDesc  = prometheus.NewDesc("bulkhead_failing_deliveries", "Notifications that have failed and wait for a retry. Only the leader counts them.", nil, nil)
	findingsDesc = prometheus.NewDesc("bulkhead_findings", "Findings that nobody has acknowledged. NaN except on a leader with no hold, which counts them once a minute.", []string{"severity"}, nil)
)

// findingCounts is indexed by severity.
type findingCounts [findings.Info + 1]int

// gauges is a collector that does no I/O.
type gauges struct {
	records func() *records.Snapshot
	failing atomic.Int64
	// findings is nil while they are not known. They are counted only if someone has scraped lately.
	findings  atomic.Pointer[findingCounts]
	scrapedAt atomic.Int64

	mu       sync.Mutex
	counted  records.Head
	requests requestCounts
}

// requestCounts is what the gauges need of one revision, at any time.
type requestCounts struct {
	waiting  int
	oldest   time.Time
	expiries []time.Time
}

func countRequests(snapshot *records.Snapshot) (c requestCounts) {
	for e := range snapshot.Exceptions("") {
		if e.State == records.Approved && e.ExpiresAt != nil {
			c.expiries = append(c.expiries, *e.ExpiresAt)
		}
		if !e.AwaitsDecision() {
			continue
		}
		since := e.UpdatedAt
		if at := e.Request().RequestedAt; at != nil {
			since = *at
		}
		if c.waiting == 0 || since.Before(c.oldest) {
			c.oldest = since
		}
		c.waiting++
	}
	return c
}

func (g *gauges) Describe(out chan<- *prometheus.Desc) {
	for _, desc := range []*prometheus.Desc{waitingDesc, oldestDesc, expiringDesc, failingDesc, findingsDesc} {
		out <- desc
	}
}

func (g *gauges) Collect(out chan<- prometheus.Metric) {
	gauge := func(desc *prometheus.Desc, value float64, labels ...string) {
		out <- prometheus.MustNewConstMetric(desc, prometheus.GaugeValue, value, labels...)
	}
	now, requests := time.Now(), g.currentRequests()
	g.scrapedAt.Store(now.Unix())
	var oldest, expiring float64
	if requests.waiting > 0 {
		oldest = now.Sub(requests.oldest).Seconds()
	}
	for _, at := range requests.expiries {
		if left := at.Sub(now); left > 0 && left < findings.ExpiryNotice {
			expiring++
		}
	}
	gauge(waitingDesc, float64(requests.waiting))
	gauge(oldestDesc, oldest)
	gauge(expiringDesc, expiring)
	gauge(failingDesc, float64(g.failing.Load()))
	counts := g.findings.Load()
	for severity := findings.Critical; severity <= findings.Info; severity++ {
		value := math.NaN()
		if counts != nil {
			value = float64(counts[severity])
		}
		gauge(findingsDesc, value, severity.String())
	}
}

func (g *gauges) currentRequests() requestCounts {
	g.mu.Lock()
	defer g.mu.Unlock()
	if snapshot := g.records(); snapshot.Head != g.counted {
		g.counted, g.requests = snapshot.Head, countRequests(snapshot)
	}
	return g.requests
}
