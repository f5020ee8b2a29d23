// Package feeds follows the flow logs of network plugins, and says which times of which nodes they have covered.
// It knows nothing of teams, policies or storage.
package feeds

import (
	"context"
	"crypto/tls"
	"log/slog"
	"regexp"
	"sync"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/bulkhead-dev/bulkhead/internal/model/traffic"
	"github.com/bulkhead-dev/bulkhead/internal/rollout/flows"
)

const (
	// batchInterval is the longest that a flow waits for its batch.
	batchInterval         = 250 * time.Millisecond
	firstRetry, lastRetry = 250 * time.Millisecond, 5 * time.Second
	// MaxResume is how far back a feed is asked for flows. Whisker keeps an hour.
	MaxResume = 50 * time.Minute
	// unreadableLogInterval is the least time between two log lines about flows that cannot be read.
	unreadableLogInterval = 10 * time.Minute
)

// Config is what every feed needs.
type Config struct {
	// Record takes a batch, and must not wait.
	Record func(traffic.Batch)
	// Cluster returns Cilium's name for this cluster, or "" if that is not known.
	Cluster func() string
	// Watched is what was watched before, by any replica. A feed resumes from there.
	Watched []traffic.FeedSpan
	// Up is from NewUpGauge.
	Up  *prometheus.GaugeVec
	Log *slog.Logger
}

// TLS returns the settings for one connection, so that rotated files are read again. They are nil for the default.
type TLS func() (*tls.Config, error)

// NewUpGauge returns the gauge that tells whether each feed works.
func NewUpGauge() *prometheus.GaugeVec {
	return prometheus.NewGaugeVec(prometheus.GaugeOpts{Name: "bulkhead_feed_up", Help: "1 while the leader follows Hubble or Whisker, and 0 while it cannot."}, []string{"feed"})
}

// follower is what the feeds have in common: the batch, the retries, and the state that an operator sees.
type follower struct {
	Config
	feed traffic.Feed

	// mu guards the rest, and the state of the feed itself.
	mu     sync.Mutex
	stream *flows.Stream
	up     bool
	// failures are those that were logged since the feed was last up.
	failures         sets.Set[string]
	unreadableLogged time.Time
}

func newFollower(config Config, feed traffic.Feed, address string) *follower {
	config.Log = config.Log.With("feed", string(feed), "address", address)
	return &follower{Config: config, feed: feed, stream: flows.NewStream(feed), failures: sets.New[string]()}
}

// run calls follow again and again, until ctx ends. Follow leaves no goroutine behind.
func (f *follower) run(ctx context.Context, follow func(context.Context) error) {
	f.Up.WithLabelValues(string(f.feed)).Set(0)
	defer f.Up.DeleteLabelValues(string(f.feed))
	for pause := firstRetry; ; pause = min(2*pause, lastRetry) {
		started := time.Now()
		err := follow(ctx)
		if ctx.Err() != nil {
			return
		}
		f.setDown(err)
		if time.Since(started) > lastRetry {
			pause = firstRetry
		}
		if !sleep(ctx, pause) {
			return
		}
	}
}

func sleep(ctx context.Context, pause time.Duration) bool {
	select {
	case <-ctx.Done():
		return false
	case <-time.After(pause):
		return true
	}
}

// everyBatch calls work with the lock held, until ctx ends.
func (f *follower) everyBatch(ctx context.Context, work func()) {
	for sleep(ctx, batchInterval) {
		f.mu.Lock()
		work()
		f.mu.Unlock()
	}
}

func (f *follower) setUp() {
	if !f.up {
		f.Log.Info("following live traffic")
		f.Up.WithLabelValues(string(f.feed)).Set(1)
		f.up = true
		clear(f.failures)
	}
}

// numbers differ between two reports of one failure, as the local port does.
var numbers = regexp.MustCompile(`\d{4,}`)

func (f *follower) setDown(err error) {
	const maxLogged = 20
	f.up = false
	f.Up.WithLabelValues(string(f.feed)).Set(0)
	if failure := numbers.ReplaceAllString(err.Error(), ""); !f.failures.Has(failure) && len(f.failures) < maxLogged {
		f.failures.Insert(failure)
		f.Log.Warn("the feed of live traffic is down: trying again", "error", err)
	}
}

// afterRead takes the result of reading one flow.
func (f *follower) afterRead(err error, now time.Time) {
	if err != nil && now.Sub(f.unreadableLogged) > unreadableLogInterval {
		f.unreadableLogged = now
		f.Log.Warn("a live flow cannot be read, and counts as a gap", "error", err)
	}
	if f.stream.Full() {
		f.flush(nil, nil)
	}
}

// flush records what was read, with the times that this completes.
func (f *follower) flush(watched []traffic.Span, gaps []traffic.Gap) {
	batch := f.stream.Take(f.Cluster(), time.Now())
	batch.Watched, batch.Gaps = watched, append(batch.Gaps, gaps...)
	if len(batch.Flows)+len(batch.Watched)+len(batch.Gaps) > 0 {
		f.Record(batch)
	}
}

// watchedUntil returns, by node, the end of what this feed had watched before it was started.
func (f *follower) watchedUntil() map[string]time.Time {
	until := map[string]time.Time{}
	for _, s := range f.Watched {
		if s.Feed == f.feed {
			until[s.Node] = traffic.Later(until[s.Node], s.To)
		}
	}
	return until
}
