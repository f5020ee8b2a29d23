package notify

import (
	"context"
	"encoding/json"
	"net/url"
	"slices"
	"time"

	"github.com/bulkhead-dev/bulkhead/api"
	"github.com/bulkhead-dev/bulkhead/internal/app/query"
	"github.com/bulkhead-dev/bulkhead/internal/infra/postgres"
	"github.com/bulkhead-dev/bulkhead/internal/model/records"
	"github.com/bulkhead-dev/bulkhead/internal/model/traffic"
)

const refusalPoll = time.Second

// refusalProgress is stored with each message. The next leader reads on from there, and so finds again what was read since.
type refusalProgress struct {
	Cursor int64         `json:"cursor"`
	Groups refusalGroups `json:"groups"`
}

type refusalWatch struct {
	*Notifier
	// progress is nil until it has been read.
	progress *refusalProgress
	version  int64
	readAt   time.Time
}

func (n *Notifier) watchRefusals() step { return (&refusalWatch{Notifier: n}).step }

func (w *refusalWatch) step(ctx context.Context, snapshot *records.Snapshot) error {
	if time.Since(w.readAt) < refusalPoll {
		return nil
	}
	channels, s := channelsWanting(snapshot, records.EventConnectionRefused), w.scope(snapshot)
	w.readAt = s.Now
	if len(channels) == 0 || !s.FactsLoaded || !w.Manager.Trusts(ctx, snapshot) {
		return nil
	}
	if w.progress == nil {
		if err := w.load(ctx); err != nil {
			return err
		}
	}
	byID := map[string]*records.Channel{}
	for _, c := range channels {
		byID[postgres.ChannelID(c)] = c
	}
	w.progress.Groups.keepFor(byID)
	if err := w.read(ctx, s, channels); err != nil {
		return err
	}
	due := w.progress.Groups.takeDue(s.Now)
	if len(due) == 0 {
		return nil
	}
	state, err := json.Marshal(w.progress)
	if err != nil {
		return err
	}
	w.version++
	return w.Store.PutRefusalProgress(ctx, w.version, state, refusalMessages(s, due, byID))
}

func (w *refusalWatch) load(ctx context.Context) error {
	version, state, err := w.Store.RefusalProgress(ctx)
	w.version, w.progress = version, &refusalProgress{Groups: refusalGroups{}}
	if err != nil || version == 0 {
		return err
	}
	return json.Unmarshal(state, w.progress)
}

// read adds the refusals that were stored since the last time to the groups of those who may see them.
func (w *refusalWatch) read(ctx context.Context, s query.Scope, channels []*records.Channel) (err error) {
	listeners := map[string][]*records.Channel{}
	for _, c := range channels {
		listeners[c.Team] = append(listeners[c.Team], c)
	}
	// The flows are collected first, so that no connection is held while they are evaluated.
	var flows []traffic.LiveFlow
	filter := postgres.LiveFilter{OnlyDenied: true, After: w.progress.Cursor, Since: s.Now.Add(-refusalMemory)}
	w.progress.Cursor, err = w.Store.EachLiveFlow(ctx, filter, func(f traffic.LiveFlow) error {
		flows = append(flows, f)
		return nil
	})
	if err != nil {
		return err
	}
	viewers := map[string]func(traffic.LiveFlow) (api.Connection, bool){}
	teamOf := func(e traffic.End) string {
		return s.SourceTeam(records.Source{Kind: records.FromNamespace, Namespace: e.Namespace})
	}
	for _, f := range flows {
		audiences := []string{"", teamOf(f.Source), teamOf(f.Target)}
		slices.Sort(audiences)
		for _, audience := range slices.Compact(audiences) {
			if len(listeners[audience]) == 0 {
				continue
			}
			if viewers[audience] == nil {
				viewers[audience] = w.RefusalViewer(ctx, seenBy(s, audience))
			}
			if shown, visible := viewers[audience](f); visible {
				for _, c := range listeners[audience] {
					w.progress.Groups.add(c, shown, f.LastSeen.UTC(), s.Now)
				}
			}
		}
	}
	return nil
}

func refusalMessages(s query.Scope, due []refusalGroup, channels map[string]*records.Channel) (messages []postgres.Message) {
	for _, g := range due {
		view := url.Values{"verdict": {"refused"}}
		if g.Team != "" {
			view.Set("team", g.Team)
		}
		e := event{id: newEventID(), kind: records.EventConnectionRefused, at: s.Now}
		shown := &content{summary: g.summary(), path: "/connections?" + view.Encode(), data: map[string]any{"team": g.Team, "connections": g.Waiting, "more": g.More}}
		messages = append(messages, message(channels[g.ChannelID], e, shown))
	}
	return messages
}
