package query

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/base64"
	"fmt"
	"slices"
	"strconv"
	"time"

	"github.com/oapi-codegen/nullable"

	"github.com/bulkhead-dev/bulkhead/api"
	"github.com/bulkhead-dev/bulkhead/internal/access/auth"
	"github.com/bulkhead-dev/bulkhead/internal/base/problem"
	"github.com/bulkhead-dev/bulkhead/internal/base/syntax"
	"github.com/bulkhead-dev/bulkhead/internal/infra/postgres"
	"github.com/bulkhead-dev/bulkhead/internal/model/traffic"
)

// ConnectionFilter selects observed connections. Its fields are spelled as the API's parameters are.
type ConnectionFilter struct {
	Team, Since, WouldBeRefusedBy, End, After string
	Verdict                                   api.ConnectionVerdict
}

// ListConnections lists observed connections, the last seen first.
func (q Queries) ListConnections(ctx context.Context, who auth.Principal, page Page, in ConnectionFilter) (list api.ConnectionList, _ error) {
	r, err := q.readConnections(ctx, who, in)
	if err != nil {
		return list, err
	}
	defer r.close()
	if err := r.resume(page); err != nil {
		return list, err
	}
	var items connectionItems
	err = r.each(ctx, page.limit(), func(o *observation) bool { return items.add(o, page.limit()) })
	if err != nil {
		return list, err
	}
	list = api.ConnectionList{Items: make([]api.Connection, len(items.list)), NextAfter: strconv.FormatInt(r.nextAfter, 10), NextCursor: r.cursor()}
	for i, item := range items.list {
		list.Items[i] = r.show(ctx, item)
	}
	list.Watched, list.Warnings, err = r.watched(ctx)
	return list, err
}

// connectionItem joins the stored flows that look alike, such as those of two releases of a workload, or of a feed and a file.
type connectionItem struct {
	// observation is the newest, unless only an older one is refused or would be.
	*observation
	count               int64
	firstSeen, lastSeen time.Time
	live                bool
}

type connectionItems struct {
	list []*connectionItem
	byID map[string]*connectionItem
}

// add takes the newest first. It returns false if that would make more than limit items.
func (c *connectionItems) add(o *observation, limit int) bool {
	item := c.byID[o.id]
	if item == nil {
		if len(c.list) == limit {
			return false
		}
		if c.byID == nil {
			c.byID = map[string]*connectionItem{}
		}
		item = &connectionItem{observation: o, lastSeen: o.LastSeen}
		c.byID[o.id] = item
		c.list = append(c.list, item)
	}
	if item.passes() && !o.passes() && !o.Denied {
		item.observation = o
	}
	item.count += o.Count
	item.live = item.live || o.Batch > 0
	if !o.FirstSeen.IsZero() && (item.firstSeen.IsZero() || o.FirstSeen.Before(item.firstSeen)) {
		item.firstSeen = o.FirstSeen
	}
	return true
}

// connectionID is made only of what the reply shows. One node may know a target as a Service, and the other as the workload of that name.
func connectionID(f traffic.Flow) string {
	sum := sha256.Sum256(fmt.Appendf(nil, "%q %v", []string{
		f.Source.Namespace, f.Source.Name, f.Source.Address.String(), f.Target.Namespace, cmp.Or(f.Service, f.Target.Domain, f.Target.Name), f.Target.Address.String(), f.Protocol, fmt.Sprint(f.Port.Port),
	}, []bool{f.Source.Kind == traffic.Address, f.Target.Kind == traffic.Address, f.Denied}))
	return fmt.Sprintf("%x", sum[:8])
}

// parse checks all but the team.
func (in ConnectionFilter) parse(now time.Time) (filter postgres.ObservedFilter, err error) {
	switch {
	case in.Verdict != "" && !in.Verdict.Valid():
		return filter, problem.Field("verdict", "{value:quote} is not a verdict: use allowed or refused", string(in.Verdict))
	case !slices.Contains([]string{"", byIsolation, byRestriction, byAny}, in.WouldBeRefusedBy):
		return filter, problem.Field("would_be_refused_by", "{value:quote} is not a cause: use isolation, restriction or any", in.WouldBeRefusedBy)
	case in.WouldBeRefusedBy != "" && in.Verdict == api.ConnectionVerdictRefused:
		return filter, problem.Field("verdict", "only an allowed connection would be refused: leave out the verdict, or the other filter")
	case in.Verdict != "" || in.WouldBeRefusedBy != "":
		filter.Denied = new(in.Verdict == api.ConnectionVerdictRefused)
	}
	if in.After != "" {
		after, err := strconv.ParseInt(in.After, 10, 64)
		if err != nil || after < 0 {
			return filter, problem.In(problem.CodeInvalidCursor, "after", "this is not a cursor: pass the next_after of an earlier reply, unchanged")
		}
		filter.After = &after
	}
	filter.Since, err = parseSince(in.Since, now)
	return filter, err
}

func parseSince(text string, now time.Time) (time.Time, error) {
	if text == "" {
		return time.Time{}, nil
	}
	if span, ok := syntax.ParseSpan(text); ok {
		return now.Add(-span), nil
	}
	for _, layout := range []string{time.RFC3339, time.DateOnly} {
		if at, err := time.Parse(layout, text); err == nil && at.UTC().Year() > 0 {
			return at, nil
		}
	}
	return time.Time{}, problem.Field("since", "{value:quote} is not a time: write 15m, 7d, 2030-03-01 or 2030-03-01T09:00:00Z", text)
}

// A cursor also holds the first page's next_after, since what is reported while the pages are read sorts before them.
const connectionCursor = "%d %x %d"

func (r *connectionReader) cursor() nullable.Nullable[string] {
	if r.ended {
		return nullable.NewNullNullable[string]()
	}
	text := fmt.Appendf(nil, connectionCursor, r.position.LastSeen.UnixMicro(), r.position.ID, r.nextAfter)
	return nullable.NewNullableWithValue(base64.RawURLEncoding.EncodeToString(text))
}

func (r *connectionReader) resume(page Page) error {
	text, err := page.after()
	if err != nil || text == "" {
		return err
	}
	var micros int64
	_, err = fmt.Sscanf(text, connectionCursor, &micros, &r.position.ID, &r.nextAfter)
	r.position.LastSeen = time.UnixMicro(micros).UTC()
	if year := r.position.LastSeen.Year(); err != nil || year < 1 || year > 9999 || r.nextAfter < 0 {
		return badCursor()
	}
	return nil
}

// watched also says why an empty answer may prove nothing.
func (r *connectionReader) watched(ctx context.Context) (_ *api.Watched, warnings []string, _ error) {
	since := r.filter.Since
	if recent := r.Now.Add(-time.Minute); r.filter.After != nil || since.After(r.Now) {
		since = recent
	}
	measure := r.backend.refusalCoverage
	if r.filter.Denied != nil && !*r.filter.Denied {
		measure = r.backend.FlowCoverage
	}
	coverage, err := measure(ctx, since, r.filter.Namespaces)
	switch {
	case err != nil:
		return nil, nil, err
	case !coverage.Ever():
		warnings = append(warnings, "no feed has reported live traffic, so only imported files are listed: "+
			"a system admin sets one up with --hubble-address, --whisker-url or the chart's node agent")
	case !coverage.Live && coverage.SeesRefusals():
		warnings = append(warnings, "no feed that sees refusals is reporting now, so the newest refusals are missing, and other connections may be")
	case !coverage.Live:
		warnings = append(warnings, "no feed is reporting now, so the newest connections and refusals are missing")
	}
	if len(coverage.Feeds) > 0 && !coverage.SeesRefusals() {
		warnings = append(warnings, "the node agent does not see refused connections, so it is unknown whether any were: a check says whether one is allowed")
	}
	return r.ShowWatched(coverage), warnings, nil
}

func timeOrNull(t time.Time) nullable.Nullable[time.Time] {
	if t.IsZero() {
		return nullable.NewNullNullable[time.Time]()
	}
	return nullable.NewNullableWithValue(t)
}
