package feeds

import (
	"context"
	"errors"
	"net/url"
	"sync"
	"time"

	"github.com/bulkhead-dev/bulkhead/internal/infra/whisker"
	"github.com/bulkhead-dev/bulkhead/internal/model/traffic"
)

const (
	// Calico sums up flows over whiskerInterval, and sends each interval's together, after about whiskerDelay.
	whiskerInterval = 15 * time.Second
	whiskerDelay    = 20 * time.Second
	// whiskerIdleTimeout ends a stream that may hang behind a proxy. It has no heartbeat, but a cluster is never quiet for so long.
	whiskerIdleTimeout = 2 * time.Minute
)

var errWhiskerIdle = errors.New("no flow has arrived for two minutes")

// Whisker says where Calico's Whisker is.
type Whisker struct {
	// URL may hold credentials.
	URL *url.URL
	TLS TLS
}

type whiskerFollower struct {
	*follower
	Whisker
	intervals intervals
}

// Follow records Whisker's flows until ctx ends.
func (w Whisker) Follow(ctx context.Context, config Config) {
	f := &whiskerFollower{follower: newFollower(config, traffic.WhiskerFeed, w.URL.Host), Whisker: w}
	f.intervals.resume = time.Now().Add(-whiskerInterval - whiskerDelay)
	if until, ok := f.watchedUntil()[""]; ok {
		f.intervals.resume = traffic.Earlier(f.intervals.resume, until.Add(-2*whiskerInterval))
	}
	f.run(ctx, f.follow)
}

func (f *whiskerFollower) follow(ctx context.Context) error {
	secure, err := f.TLS()
	if err != nil {
		return err
	}
	ctx, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	idle := time.AfterFunc(whiskerIdleTimeout, func() { stop(errWhiskerIdle) })
	defer idle.Stop()
	since := traffic.Later(f.intervals.resume, time.Now().Add(-MaxResume))
	stream, err := whisker.Open(ctx, f.URL, secure, since)
	if err != nil {
		return err
	}
	defer stream.Close()
	f.intervals.open(since, time.Now())
	var batching sync.WaitGroup
	batching.Go(func() {
		f.everyBatch(ctx, func() {
			f.flush(f.intervals.report(time.Now()), nil)
			f.setUp()
		})
	})
	for err == nil {
		err = f.read(stream)
		idle.Reset(whiskerIdleTimeout)
	}
	stop(err)
	batching.Wait()
	f.flush(nil, nil)
	return context.Cause(ctx)
}

func (f *whiskerFollower) read(stream *whisker.Stream) error {
	text, err := stream.Next()
	now := time.Now()
	f.mu.Lock()
	defer f.mu.Unlock()
	switch {
	case errors.Is(err, whisker.ErrTooLong):
		f.afterRead(f.stream.Unreadable(err, "", now), now)
	case err != nil:
		return err
	default:
		interval, err := f.stream.ReadWhisker(text, now)
		f.intervals.flow(interval, now)
		f.afterRead(err, now)
	}
	return nil
}

// intervals decides which times Whisker's stream has covered. It names no nodes, so its spans are for all of them.
type intervals struct {
	// resume starts the first interval that may not have been read in full, and since the stream that is open.
	resume, since time.Time
	// from starts the time that is covered and not yet reported.
	from time.Time
	// latest is the newest interval of this stream, and heard when a flow last came.
	latest traffic.Span
	heard  time.Time
}

func (i *intervals) open(since, now time.Time) {
	*i = intervals{resume: since, since: since, from: now, heard: now}
}

func (i *intervals) flow(interval traffic.Span, now time.Time) {
	i.heard = now
	if interval.From.IsZero() || interval.From.After(now) {
		return
	}
	if i.latest.From.IsZero() {
		// Before its first flow, Calico may have had nothing to send because it had been restarted.
		i.from = traffic.Earlier(i.from, traffic.Later(interval.From, i.since))
	}
	if interval.From.After(i.latest.From) {
		i.latest = interval
	}
}

// report returns the span that is now complete, if there is one.
func (i *intervals) report(now time.Time) []traffic.Span {
	if i.latest.From.IsZero() {
		return nil
	}
	to := i.latest.From
	paused := now.Sub(i.heard) > time.Second
	if paused {
		to = traffic.Later(to, traffic.Earlier(i.latest.To, now))
	}
	i.resume = traffic.Later(i.resume, to)
	if paused {
		// A cluster is never quiet for long, so silence vouches for one more interval at most.
		to = traffic.Later(to, traffic.Earlier(now.Add(-whiskerDelay), i.heard.Add(whiskerInterval)))
	}
	if to.Sub(i.from) < time.Second {
		return nil
	}
	span := traffic.Span{From: i.from, To: to}
	i.from = to
	return []traffic.Span{span}
}
