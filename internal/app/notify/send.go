package notify

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"sync"
	"time"

	"github.com/bulkhead-dev/bulkhead/internal/infra/postgres"
	"github.com/bulkhead-dev/bulkhead/internal/infra/receiver"
	"github.com/bulkhead-dev/bulkhead/internal/model/records"
)

const (
	// slackInterval is the rate that Slack allows an incoming webhook.
	slackInterval = time.Second
	// A message waits up to maxWait in its worker, which keeps the order. For longer it goes back into the queue.
	maxWait = 5 * time.Second
	// maxPostponement is how soon a message that waits notices a new URL.
	maxPostponement = 30 * time.Second
)

// delivers is true on the leader, also during a hold, while there is a channel. With one sender, Slack's rate holds for all replicas.
func (n *Notifier) delivers() bool {
	leads, _ := n.Manager.Leads()
	return leads && hasChannels(n.Store.Last()) && n.Store.Outdated() == nil
}

func (n *Notifier) deliver(ctx context.Context, _ *records.Snapshot) error {
	if !n.delivers() {
		return nil
	}
	working, stop := context.WithCancel(ctx)
	var watching sync.WaitGroup
	defer watching.Wait()
	defer stop()
	watching.Go(func() {
		defer stop()
		for sleep(working, tick) && n.delivers() {
			continue
		}
	})
	defer n.gauges.failing.Store(0)
	err := n.Store.Deliver(working, postgres.Sender{
		Send:    n.send,
		Trusted: func(ctx context.Context) bool { return n.Manager.Trusts(ctx, n.Store.Last()) },
		Failing: func(count int) { n.gauges.failing.Store(int64(count)) },
	})
	if errors.Is(err, context.Canceled) {
		return nil
	}
	return err
}

func (n *Notifier) send(ctx context.Context, m postgres.Message) error {
	// The wait comes first, so that the channel is read just before the post.
	if wait := n.pacer.waitFor(m, n.Store.Last().Channel(m.Channel), time.Now()); wait > maxWait || !sleep(ctx, wait) {
		return postgres.Postpone(min(wait, maxPostponement))
	}
	snapshot, err := n.Store.Records(ctx)
	if err != nil || !m.Urgent && !n.Manager.Trusts(ctx, snapshot) {
		return postgres.Postpone(errorPause)
	}
	channel := snapshot.Channel(m.Channel)
	if reason := dropReason(channel, m, time.Now()); reason != "" {
		return postgres.Drop(reason)
	}
	if channel.Kind == records.ChannelSlack && !n.pacer.take(m.ChannelID, time.Now()) {
		return postgres.Postpone(slackInterval) // The channel's other queue came first.
	}
	e := receiver.Event{ID: m.ID, Type: m.Type, At: m.At, Summary: m.Summary, Data: []byte(m.Data)}
	if n.pageURL != "" {
		e.Link = n.pageURL + m.Path
	}
	err = n.client.Post(ctx, channel, e)
	if status, is := errors.AsType[*receiver.StatusError](err); is {
		n.pacer.delay(urlKey(channel), time.Now().Add(status.RetryAfter))
	}
	if err != nil && ctx.Err() == nil {
		n.log.Warn("a notification was not delivered", "channel", m.Channel, "event", m.ID, "type", m.Type, "error", err)
	}
	return err
}

// dropReason says why a channel, which may be nil, no longer gets a message that was made for it, or returns "".
func dropReason(channel *records.Channel, m postgres.Message, now time.Time) string {
	switch {
	case channel == nil || postgres.ChannelID(channel) != m.ChannelID:
		return "the channel was deleted"
	case channel.URL == "":
		return "the channel has no URL"
	case channel.Team != "" && channel.Team != m.Team:
		return "the channel has since been limited to team " + channel.Team
	case m.Type != eventTest && !channel.Wants(m.Type):
		return "the channel no longer takes this type of event"
	case now.Sub(m.At) > postgres.DeliveryRetention:
		return "the event is more than 7 days old"
	}
	return ""
}

// urlKey stands for a channel's present URL, since a Retry-After says nothing about the next one.
func urlKey(c *records.Channel) string { return fmt.Sprint(postgres.ChannelID(c), "@", c.URLRevision) }

// pacer knows when each channel, and each URL, may next be posted to.
type pacer struct {
	mu   sync.Mutex
	next map[string]time.Time
}

// waitFor lets a test skip a Retry-After, since someone waits for its answer. The channel may be nil.
func (p *pacer) waitFor(m postgres.Message, channel *records.Channel, now time.Time) time.Duration {
	wait := p.wait(m.ChannelID, now)
	if channel == nil || m.Type == eventTest {
		return wait
	}
	return max(wait, p.wait(urlKey(channel), now))
}

func (p *pacer) wait(key string, now time.Time) time.Duration {
	p.mu.Lock()
	defer p.mu.Unlock()
	maps.DeleteFunc(p.next, func(_ string, at time.Time) bool { return at.Before(now) })
	return max(p.next[key].Sub(now), 0)
}

// take reports whether the channel is free now, and then keeps others from it for slackInterval.
func (p *pacer) take(channel string, now time.Time) bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.next[channel].After(now) {
		return false
	}
	p.next[channel] = now.Add(slackInterval)
	return true
}

func (p *pacer) delay(key string, until time.Time) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if until.After(p.next[key]) {
		p.next[key] = until
	}
}
