package notify

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/oapi-codegen/nullable"

	"github.com/bulkhead-dev/bulkhead/api"
	"github.com/bulkhead-dev/bulkhead/internal/app/query"
	"github.com/bulkhead-dev/bulkhead/internal/diagnosis/findings"
	"github.com/bulkhead-dev/bulkhead/internal/infra/postgres"
	"github.com/bulkhead-dev/bulkhead/internal/model/records"
)

// expiryBatch bounds one transaction.
const expiryBatch = 500

// expiryStep returns what there is to say about an exception's expiry, or "".
func expiryStep(e *records.Exception, now time.Time) records.EventType {
	switch {
	// A file may bring an exception that has expired already. It was never in force here.
	case e.State != records.Approved || e.ExpiresAt == nil || e.Expired(e.CreatedAt):
		return ""
	case e.Expired(now):
		return records.EventExceptionExpired
	case e.ExpiresAt.Sub(now) < findings.ExpiryNotice:
		return records.EventExceptionExpiring
	}
	return ""
}

// expiryKey makes an extended exception news again. Migration 20 spells it too.
func expiryKey(e *records.Exception) string { return fmt.Sprint(e.ID, "@", e.ExpiresAt.UnixMicro()) }

// watchExpiries also runs without channels: for the audit log, and so that a first channel gets no old news.
func (n *Notifier) watchExpiries() step {
	var checked records.Head
	var until time.Time
	marked := map[string]records.EventType{}
	return func(ctx context.Context, snapshot *records.Snapshot) error {
		if snapshot.Head == checked && (until.IsZero() || time.Now().Before(until)) {
			return nil
		}
		s := n.scope(snapshot)
		current, due := map[string]records.EventType{}, map[records.EventType]map[string]*records.Exception{}
		for e := range snapshot.Exceptions("") {
			kind := expiryStep(e, s.Now)
			if kind == "" {
				continue
			}
			key := expiryKey(e)
			current[key] = kind
			if marked[key] == kind {
				continue
			}
			if due[kind] == nil {
				due[kind] = map[string]*records.Exception{}
			}
			due[kind][key] = e
		}
		if len(due) > 0 {
			// Another replica may just have extended one. Which team a namespace is in can depend on the facts.
			newest, err := n.Store.Records(ctx)
			if err != nil || newest.Head != snapshot.Head || !s.FactsLoaded || !n.Manager.Trusts(ctx, snapshot) {
				return err
			}
		}
		for kind, exceptions := range due {
			for keys := range slices.Chunk(slices.Sorted(maps.Keys(exceptions)), expiryBatch) {
				if err := n.announceExpiries(ctx, s, kind, keys, exceptions); err != nil {
					return err
				}
			}
		}
		checked, until, marked = snapshot.Head, findings.NextChange(s.View), current
		return nil
	}
}

func (n *Notifier) announceExpiries(ctx context.Context, s query.Scope, kind records.EventType, keys []string, exceptions map[string]*records.Exception) error {
	uses := make([]api.Exception, len(keys))
	for i, key := range keys {
		uses[i].ID = exceptions[key].ID
	}
	if err := n.AddLastUses(ctx, uses); err != nil {
		return err
	}
	lastUses := map[string]nullable.Nullable[time.Time]{}
	for _, e := range uses {
		lastUses[e.ID] = e.LastUsedAt
	}
	return n.Store.AnnounceOnce(ctx, kind, keys, func(fresh []string) postgres.News { return expiryNews(s, kind, fresh, exceptions, lastUses) })
}

func expiryNews(s query.Scope, kind records.EventType, keys []string, exceptions map[string]*records.Exception, lastUses map[string]nullable.Nullable[time.Time]) postgres.News {
	news := postgres.News{Records: s.Records}
	var events []event
	for _, key := range keys {
		e, at := exceptions[key], s.Now
		if kind == records.EventExceptionExpired {
			at = *e.ExpiresAt
			news.Expired = append(news.Expired, e)
		}
		events = append(events, exceptionEvent(eventIDOf(s.Records, kind, key), kind, at, e, lastUses[e.ID]))
	}
	news.Messages = address(s, events)
	return news
}
