package postgres

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"strings"
	"sync"
	"time"

	"github.com/riverqueue/river"
	"github.com/riverqueue/river/riverdriver/riverpgxv5"

	"github.com/bulkhead-dev/bulkhead/db"
)

// This file runs River, which hands the queued messages to a sender.

const (
	// DeliveryRetention is how long a delivery is kept after its end.
	DeliveryRetention = 7 * 24 * time.Hour

	backlogPoll = 500 * time.Millisecond
	// queueLinger is how long River goes on polling a queue in which nothing is due.
	queueLinger    = time.Minute
	attemptTimeout = 30 * time.Second
)

// retryDelays add up to about a day.
var retryDelays = [...]time.Duration{
	2 * time.Second, 4 * time.Second, 10 * time.Second, 30 * time.Second, time.Minute, 5 * time.Minute, 15 * time.Minute, 30 * time.Minute,
	time.Hour, 2 * time.Hour, 4 * time.Hour, 8 * time.Hour, 8 * time.Hour,
}

// Postpone is what a sender returns to get a message again later. It does not count as an attempt.
func Postpone(d time.Duration) error { return river.JobSnooze(d) }

// Drop is what a sender returns for a message that must not be sent.
func Drop(reason string) error { return river.JobCancel(errors.New(reason)) }

// Sender is who the queue works for.
type Sender struct {
	// Send is called for one message of a queue at a time. Its error is stored, and shown.
	Send func(context.Context, Message) error
	// Trusted says whether to start on messages that are not urgent.
	Trusted func(context.Context) bool
	// Failing is told, twice a second, how many deliveries wait for a retry.
	Failing func(int)
}

type deliveryWorker struct {
	river.WorkerDefaults[Message]
	send func(context.Context, Message) error
}

func (w *deliveryWorker) Work(ctx context.Context, job *river.Job[Message]) error {
	return w.send(ctx, job.Args)
}

func (*deliveryWorker) NextRetry(job *river.Job[Message]) time.Time {
	return time.Now().Add(retryDelays[min(len(job.Errors), len(retryDelays)-1)])
}

// Deliver works the queue until ctx ends or the database fails. One replica at a time should call it,
// since it first takes over the deliveries that are under way.
func (s *Store) Deliver(ctx context.Context, sender Sender) error {
	q := db.New(s.pools.queue)
	if err := exec(ctx, s, q.RetryInterrupted); err != nil {
		return err
	}
	workers := river.NewWorkers()
	river.AddWorker(workers, &deliveryWorker{send: sender.Send})
	client, err := river.NewClient(riverpgxv5.New(s.pools.queue), &river.Config{
		Workers: workers, Logger: slog.New(warningsOnly{s.log.Handler()}),
		// River needs one queue to start. Those of the channels are added while they have work, since it polls each.
		Queues: map[string]river.QueueConfig{river.QueueDefault: {MaxWorkers: 1, FetchPollInterval: time.Hour}},
		// LISTEN does not pass a pooler.
		PollOnly: true, FetchPollInterval: backlogPoll, FetchCooldown: 10 * time.Millisecond,
		JobTimeout: attemptTimeout, RescueStuckJobsAfter: 2 * attemptTimeout, SoftStopTimeout: time.Second,
		CompletedJobRetentionPeriod: DeliveryRetention, CancelledJobRetentionPeriod: DeliveryRetention, DiscardedJobRetentionPeriod: DeliveryRetention,
		// It would hold the queue's only connection.
		ReindexerSchedule: river.NeverSchedule(),
	})
	if err != nil {
		return err
	}
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	if err := client.Start(ctx); err != nil {
		return s.classify(err)
	}
	err = s.followBacklogs(ctx, q, client.Queues(), sender)
	stop()
	<-client.Stopped()
	return err
}

// followBacklogs keeps River on the queues that have work.
func (s *Store) followBacklogs(ctx context.Context, q *db.Queries, queues *river.QueueBundle, sender Sender) error {
	lastDue := map[string]time.Time{}
	for {
		backlogs, err := query(ctx, s, q.Backlogs)
		if err != nil {
			return err
		}
		failing, trusted := 0, sync.OnceValue(func() bool { return sender.Trusted(ctx) })
		for _, b := range backlogs {
			failing += int(b.Failing)
			if !b.Due || !strings.HasSuffix(b.Queue, urgentSuffix) && !trusted() {
				continue
			}
			if _, started := lastDue[b.Queue]; !started {
				if err := queues.Add(b.Queue, river.QueueConfig{MaxWorkers: 1}); err != nil {
					return fmt.Errorf("start a queue: %w", err)
				}
			}
			lastDue[b.Queue] = time.Now()
		}
		sender.Failing(failing)
		for name, at := range lastDue {
			if time.Since(at) < queueLinger {
				continue
			}
			if err := queues.Remove(ctx, name); err != nil {
				return fmt.Errorf("stop a queue: %w", err)
			}
			delete(lastDue, name)
		}
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-time.After(backlogPoll):
		}
	}
}

// warningsOnly drops what River logs of its routine.
type warningsOnly struct{ slog.Handler }

func (h warningsOnly) Enabled(ctx context.Context, level slog.Level) bool {
	return level >= slog.LevelWarn && h.Handler.Enabled(ctx, level)
}
