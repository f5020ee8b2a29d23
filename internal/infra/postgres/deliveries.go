package postgres

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/riverqueue/river"
	"github.com/riverqueue/river/riverdriver/riverpgxv5"
	"github.com/riverqueue/river/rivertype"

	"github.com/bulkhead-dev/bulkhead/db"
	"github.com/bulkhead-dev/bulkhead/internal/model/records"
)

// This file puts messages in the queue, and reads what became of them. Each is a River job.

// Message is one event for one channel. It holds neither the channel's URL nor its secret. Its JSON is stored.
type Message struct {
	// ID is the event's.
	ID      string            `json:"id"`
	Type    records.EventType `json:"type"`
	At      time.Time         `json:"at"`
	Summary string            `json:"summary"`
	// Path is that of the page's view for the event.
	Path string `json:"path"`
	// Data is a JSON object, as text, so that River's index does not take it apart.
	Data      string `json:"data"`
	Channel   string `json:"channel"`
	ChannelID string `json:"channel_id"`
	// Team is the one that the channel was limited to.
	Team string `json:"team"`
	// Urgent messages have a queue of their own, which is also worked while the database is not trusted.
	Urgent bool `json:"urgent"`
	// Once says that it is not retried.
	Once bool `json:"once"`
}

// Kind implements river.JobArgs.
func (Message) Kind() string { return "delivery" }

// ChannelID tells a channel from an earlier one of the same name.
func ChannelID(c *records.Channel) string {
	return fmt.Sprintf("%.12x", sha256.Sum256(fmt.Append(nil, c.Name, "@", c.CreatedAt.UnixMicro())))
}

// Each channel has its own queues, so that no receiver delays another.
const urgentSuffix = "-urgent"

func queuesOf(c *records.Channel) []string {
	return []string{ChannelID(c), ChannelID(c) + urgentSuffix}
}

func (m Message) job() river.InsertManyParams {
	options := &river.InsertOpts{Queue: m.ChannelID, MaxAttempts: len(retryDelays) + 1}
	if m.Urgent {
		options.Queue += urgentSuffix
	}
	if m.Once {
		options.MaxAttempts = 1
	}
	return river.InsertManyParams{Args: m, InsertOpts: options}
}

// SetEventsOf sets the function that returns the messages which a write causes. It runs under the
// lock, and must do no I/O. Call it before the first write.
func (s *Store) SetEventsOf(f func(u Update, now time.Time) []Message) { s.eventsOf = f }

func (s *Store) queueEvents(ctx context.Context, q *db.Queries, u Update, now time.Time) error {
	var gone []string
	for _, c := range u.Changes {
		if channel, is := c.Before.(*records.Channel); is && c.After == nil {
			gone = append(gone, queuesOf(channel)...)
		}
	}
	if gone != nil {
		if err := q.DeleteDeliveries(ctx, gone); err != nil {
			return err
		}
	}
	if s.eventsOf == nil {
		return nil
	}
	_, err := enqueue(ctx, q, s.eventsOf(u, now))
	return err
}

const enqueueBatch = 500

// enqueue returns the number of the last delivery. q must be a transaction's.
func enqueue(ctx context.Context, q *db.Queries, messages []Message) (last int64, _ error) {
	if len(messages) == 0 {
		return 0, nil
	}
	client, err := river.NewClient(riverpgxv5.New(nil), &river.Config{})
	if err != nil {
		return 0, err
	}
	for batch := range slices.Chunk(messages, enqueueBatch) {
		inserted, err := client.InsertManyTx(ctx, q.Tx(), convertAll(batch, Message.job))
		if err != nil {
			return 0, fmt.Errorf("queue notifications: %w", err)
		}
		last = inserted[len(inserted)-1].Job.ID
	}
	return last, nil
}

// Enqueue queues a message that no change causes, and returns the number of its delivery.
func (s *Store) Enqueue(ctx context.Context, m Message) (number int64, err error) {
	err = s.announcing(ctx, func(ctx context.Context, q *db.Queries, _ records.Head) (err error) {
		number, err = enqueue(ctx, q, []Message{m})
		return err
	})
	return number, err
}

// DeliveryState says how far a message has got. The values are the API's.
type DeliveryState string

// The states.
const (
	Pending   DeliveryState = "pending"
	Retrying  DeliveryState = "retrying"
	Delivered DeliveryState = "delivered"
	Failed    DeliveryState = "failed"
	Dropped   DeliveryState = "dropped"
)

// Delivery is a message, and what became of it.
type Delivery struct {
	Message
	// Number rises with time.
	Number                       int64
	State                        DeliveryState
	Attempts                     int
	Error                        string
	CreatedAt                    time.Time
	LastAttemptAt, NextAttemptAt *time.Time
}

// Deliveries returns those of a channel, newest first. Unless below is 0, their numbers are lower than it.
func (s *Store) Deliveries(ctx context.Context, c *records.Channel, below int64, limit int32) ([]Delivery, error) {
	params := db.ListDeliveriesParams{Queues: queuesOf(c), HighestID: math.MaxInt64, RowLimit: limit}
	if below != 0 {
		params.HighestID = below - 1
	}
	rows, err := query(ctx, s, func(ctx context.Context) ([]db.ListDeliveriesRow, error) { return s.bulk.ListDeliveries(ctx, params) })
	if err != nil {
		return nil, err
	}
	deliveries := make([]Delivery, len(rows))
	for i, row := range rows {
		deliveries[i] = deliveryOf(row)
		if err := json.Unmarshal(row.Args, &deliveries[i].Message); err != nil {
			return nil, fmt.Errorf("read delivery %d: %w", row.ID, err)
		}
	}
	return deliveries, nil
}

func deliveryOf(row db.ListDeliveriesRow) Delivery {
	d := Delivery{Number: row.ID, State: Pending, Attempts: int(row.Attempt), Error: row.LastError, CreatedAt: row.CreatedAt.UTC()}
	switch rivertype.JobState(row.State) {
	case rivertype.JobStateCompleted:
		d.State, d.Error = Delivered, ""
	case rivertype.JobStateDiscarded:
		d.State = Failed
	case rivertype.JobStateCancelled:
		d.State = Dropped
		d.Error = strings.TrimPrefix(d.Error, "JobCancelError: ")
		d.Attempts-- // River counts the turn in which it was dropped.
	case rivertype.JobStateRunning:
		if d.Error != "" {
			d.State = Retrying
		}
	case rivertype.JobStateAvailable, rivertype.JobStatePending, rivertype.JobStateRetryable, rivertype.JobStateScheduled:
		if d.Error != "" {
			d.State, d.NextAttemptAt = Retrying, utc(&row.ScheduledAt)
		}
	}
	if d.Attempts > 0 {
		d.LastAttemptAt = utc(row.AttemptedAt)
	}
	return d
}
