package notify

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"time"
	"weak"

	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/bulkhead-dev/bulkhead/api"
	"github.com/bulkhead-dev/bulkhead/internal/app/query"
	"github.com/bulkhead-dev/bulkhead/internal/diagnosis/findings"
	"github.com/bulkhead-dev/bulkhead/internal/infra/postgres"
	"github.com/bulkhead-dev/bulkhead/internal/model/facts"
	"github.com/bulkhead-dev/bulkhead/internal/model/records"
)

const (
	// The findings are read every findingsInterval. For a channel they are read sooner after a change,
	// but at least findingsRest after the last time, and for a twentieth of the time at most.
	findingsInterval = time.Minute
	findingsRest     = 3 * time.Second
	// A finding is news again once it has been gone for findingsMemory. One that comes and goes with a job's pods is not.
	findingsMemory = 10 * time.Minute
	// scrapeMemory is how long after a scrape the findings are still counted for the gauge.
	scrapeMemory = 10 * time.Minute

	maxListedFindings = 20
)

// findingsWatch announces new critical findings, and counts all of them for the gauge.
type findingsWatch struct {
	*Notifier
	// lastSeen has the keys that are marked as announced. It is nil until they are read.
	lastSeen map[string]time.Time

	// The rest is about the last reading.
	head            records.Head
	facts           weak.Pointer[facts.Facts]
	channels        []string
	warnings        []string
	unsettled       bool
	readAt, resting time.Time
}

func (n *Notifier) watchFindings() step {
	return (&findingsWatch{Notifier: n, readAt: time.Now()}).step
}

func findingKey(f *findings.Finding) string {
	return fmt.Sprint(f.Code, "/", f.Namespace, "/", f.Object)
}

// markOf is marked once a channel has been told of a finding. So a new channel is told of those that exist.
func markOf(c *records.Channel, f *findings.Finding) string {
	return postgres.ChannelID(c) + " " + findingKey(f)
}

func (w *findingsWatch) step(ctx context.Context, snapshot *records.Snapshot) error {
	channels := channelsWanting(snapshot, records.EventFindingCritical)
	var listeners []string
	for _, c := range channels {
		listeners = append(listeners, postgres.ChannelID(c))
	}
	if len(channels) == 0 && len(w.lastSeen) > 0 {
		w.lastSeen = nil
		return w.Store.ForgetAnnounced(ctx, records.EventFindingCritical, nil)
	}
	if len(channels) == 0 && time.Since(time.Unix(w.gauges.scrapedAt.Load(), 0)) > scrapeMemory {
		w.gauges.findings.Store(nil)
		return nil
	}
	s := w.scope(snapshot)
	if !s.FactsLoaded || s.FactsStale {
		w.gauges.findings.Store(nil)
		return nil
	}
	changed := w.unsettled || len(channels) > 0 && (snapshot.Head != w.head || weak.Make(s.Facts) != w.facts)
	if slices.Equal(listeners, w.channels) && (s.Now.Before(w.resting) || !changed && s.Now.Sub(w.readAt) < findingsInterval) {
		return nil
	}
	found, warnings, err := w.Findings(ctx, s, "")
	if err != nil {
		w.gauges.findings.Store(nil)
		return err
	}
	// Some warnings pass, such as that the pods are still being read. Others stay.
	w.unsettled = len(warnings) > 0 && !slices.Equal(warnings, w.warnings)
	w.head, w.facts, w.channels, w.warnings = snapshot.Head, weak.Make(s.Facts), listeners, warnings
	w.readAt, w.resting = s.Now, time.Now().Add(max(findingsRest, min(20*time.Since(s.Now), findingsInterval)))
	if w.unsettled {
		return nil
	}
	var counts findingCounts
	critical := map[string]*findings.Finding{}
	for _, f := range found {
		if s.Acknowledged(*f) != nil {
			continue
		}
		counts[f.Severity]++
		if f.Severity == findings.Critical {
			critical[findingKey(f)] = f
		}
	}
	w.gauges.findings.Store(&counts)
	if len(channels) == 0 || !w.Manager.Trusts(ctx, snapshot) {
		return nil
	}
	return w.announce(ctx, s, critical, channels)
}

func (w *findingsWatch) announce(ctx context.Context, s query.Scope, critical map[string]*findings.Finding, channels []*records.Channel) error {
	if w.lastSeen == nil {
		marked, err := w.Store.Announced(ctx, records.EventFindingCritical)
		if err != nil {
			return err
		}
		w.lastSeen = map[string]time.Time{}
		for _, key := range marked {
			w.lastSeen[key] = s.Now
		}
	}
	keys, news := w.untold(s, critical, channels)
	if len(keys) > 0 {
		visible, err := w.visibleFindings(ctx, s, news, channels)
		if err != nil {
			return err
		}
		err = w.Store.AnnounceOnce(ctx, records.EventFindingCritical, keys, func(fresh []string) postgres.News {
			return postgres.News{Messages: findingMessages(s, visible, sets.New(fresh...), channels)}
		})
		if err != nil {
			return err
		}
	}
	marks := len(w.lastSeen)
	maps.DeleteFunc(w.lastSeen, func(_ string, at time.Time) bool { return s.Now.Sub(at) > findingsMemory })
	if len(w.lastSeen) == marks {
		return nil
	}
	return w.Store.ForgetAnnounced(ctx, records.EventFindingCritical, slices.Collect(maps.Keys(w.lastSeen)))
}

// untold returns the marks that are missing, with their findings, and notes all as seen.
func (w *findingsWatch) untold(s query.Scope, critical map[string]*findings.Finding, channels []*records.Channel) (marks []string, news map[string]*findings.Finding) {
	news = map[string]*findings.Finding{}
	for _, c := range channels {
		viewer := seenBy(s, c.Team)
		for key, f := range critical {
			if !viewer.SeesFinding(f) {
				continue
			}
			mark := markOf(c, f)
			if _, told := w.lastSeen[mark]; !told {
				marks, news[key] = append(marks, mark), f
			}
			w.lastSeen[mark] = s.Now
		}
	}
	return marks, news
}

// visibleFindings returns the new findings by the team that a channel is limited to. A team's are
// found again, as for its members: the run for the whole cluster may say more in the same finding.
func (w *findingsWatch) visibleFindings(ctx context.Context, s query.Scope, news map[string]*findings.Finding, channels []*records.Channel) (map[string][]*findings.Finding, error) {
	var all []*findings.Finding
	for _, key := range slices.Sorted(maps.Keys(news)) {
		all = append(all, news[key])
	}
	visible := map[string][]*findings.Finding{"": all}
	for _, c := range channels {
		viewer := seenBy(s, c.Team)
		if _, done := visible[c.Team]; done || !slices.ContainsFunc(all, viewer.SeesFinding) {
			continue
		}
		own, _, err := w.Findings(ctx, viewer, "")
		if err != nil {
			return nil, err
		}
		visible[c.Team] = slices.DeleteFunc(own, func(f *findings.Finding) bool { return f.Severity != findings.Critical || news[findingKey(f)] == nil })
	}
	return visible, nil
}

// findingMessages makes one event of each code, since one mistake can cause the same finding in hundreds of namespaces.
func findingMessages(s query.Scope, visible map[string][]*findings.Finding, fresh sets.Set[string], channels []*records.Channel) (messages []postgres.Message) {
	for _, c := range channels {
		byCode := map[findings.Code][]*findings.Finding{}
		for _, f := range visible[c.Team] {
			if fresh.Has(markOf(c, f)) {
				byCode[f.Code] = append(byCode[f.Code], f)
			}
		}
		var events []event
		for _, code := range slices.Sorted(maps.Keys(byCode)) {
			events = append(events, findingsEvent(s.Now, byCode[code]))
		}
		messages = append(messages, addressTo(s, c, events)...)
	}
	return messages
}

func findingsEvent(at time.Time, found []*findings.Finding) event {
	return event{newEventID(), records.EventFindingCritical, at, func(s query.Scope) *content {
		var shown []api.Finding
		for _, f := range found[:min(len(found), maxListedFindings)] {
			shown = append(shown, s.ShowFinding(f))
		}
		first := shown[0]
		where := cmp.Or(first.Object, "the cluster")
		if first.Namespace != "" && first.Object != "Namespace/"+first.Namespace {
			where += " in namespace " + first.Namespace
		}
		summary := fmt.Sprintf("Critical finding %s on %s: %s", first.Code, where, first.Message)
		if len(found) > 1 {
			summary = fmt.Sprintf("%d critical findings %s. The first is on %s: %s", len(found), first.Code, where, first.Message)
		}
		return &content{summary: summary, path: "/findings", data: map[string]any{"findings": shown, "total": len(found)}}
	}}
}
