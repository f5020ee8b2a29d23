package usage

import (
	"fmt"
	"math"
	"time"

	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/bulkhead-dev/bulkhead/internal/model/plugin"
	"github.com/bulkhead-dev/bulkhead/internal/model/records"
	"github.com/bulkhead-dev/bulkhead/internal/model/traffic"
	"github.com/bulkhead-dev/bulkhead/internal/model/view"
)

// Period is how long access must have seen no call to be unused.
const Period = 30 * 24 * time.Hour

// State says whether access is used. The values are the API's.
type State string

// The states.
const (
	Used    State = "used"
	Unused  State = "unused"
	Unknown State = "unknown"
)

// Verdict is a state, and the evidence for it in whole sentences.
type Verdict struct {
	State  State
	Reason string
}

// Evidence is what is known of the last Period. It caches without a lock, so use it from one goroutine.
type Evidence struct {
	view view.View
	uses map[traffic.AccessKey]traffic.Use
	// coverage has only the losses that concern everyone. The namespaces of the others are in lossy.
	coverage traffic.Coverage
	lossy    sets.Set[string]
	// anyUsed shows that the feed sees calls to pods at all.
	anyUsed bool
}

// NewEvidence takes all stored uses, and the log of the last Period for all namespaces.
func NewEvidence(v view.View, uses map[traffic.AccessKey]traffic.Use, log traffic.WatchLog) *Evidence {
	ev := &Evidence{view: v, uses: uses, lossy: sets.New[string]()}
	losses := log.Losses
	log.Losses = nil
	for _, loss := range losses {
		switch {
		case loss.SourceNamespace == "" && loss.TargetNamespace == "":
			log.Losses = append(log.Losses, loss)
		case loss.Cause != traffic.RefusalsOverLimit:
			ev.lossy.Insert(loss.SourceNamespace, loss.TargetNamespace)
		}
	}
	ev.lossy.Delete("")
	ev.coverage = log.Coverage(v.Now.Add(-Period), v.Now)
	for _, use := range uses {
		ev.anyUsed = ev.anyUsed || v.Now.Sub(use.LastUsed) < Period
	}
	return ev
}

// LastUsed returns zero if no call was seen.
func (ev *Evidence) LastUsed(key traffic.AccessKey) time.Time { return ev.uses[key].LastUsed }

// TermsSince returns when an exception got its present terms, or a later time if that is not known.
func TermsSince(e *records.Exception) time.Time {
	if e.Signoff == nil {
		return e.UpdatedAt
	}
	return e.Signoff.At
}

// OfException takes whether the exception is active now.
func (ev *Evidence) OfException(e *records.Exception, active bool) Verdict {
	v, use := ev.view, ev.uses[traffic.ExceptionKey(e.ID)]
	since := latest(TermsSince(e), use.Closed.Until)
	if use.Closed.Lasts() {
		since = v.Now // It has come back into force since the last check.
	}
	if !active {
		since = time.Time{}
	}
	return ev.verdict(use, since, e.Source.Kind, func() (namespaces []string) {
		for _, p := range v.TargetPlaces(e.Target) {
			namespaces = append(namespaces, p.Name)
		}
		if e.Source.Namespace != "" {
			return append(namespaces, e.Source.Namespace)
		}
		for _, team := range v.CallingTeams(e.Source) {
			namespaces = append(namespaces, v.Namespaces(team)...)
		}
		return namespaces
	})
}

// OfOpening is OfException for the platform or a node port, which lead into some namespaces.
func (ev *Evidence) OfOpening(key traffic.AccessKey, active bool, namespaces []string) Verdict {
	use := ev.uses[key]
	var since time.Time
	switch {
	case !active:
	case use.Closed.Until.IsZero():
		since = ev.view.Now
	default:
		since = use.Closed.Until
	}
	return ev.verdict(use, since, records.FromAny, func() []string { return namespaces })
}

// verdict takes a zero since for access that is not in force.
func (ev *Evidence) verdict(use traffic.Use, since time.Time, source records.SourceKind, namespaces func() []string) Verdict {
	start := ev.view.Now.Add(-Period)
	switch {
	case use.LastUsed.After(start):
		return Verdict{Used, "A call was seen in the last 30 days."}
	case since.IsZero():
		return Verdict{Unknown, "It is not in force."}
	case !ev.coverage.Ever():
		return Verdict{Unknown, "Traffic is not watched: no live feed has ever reported."}
	case since.After(start):
		return Verdict{Unknown, "It is not known to have been in force on these terms for 30 days."}
	}
	coverage := ev.coverage
	share := math.Floor(1000*coverage.Watched.Seconds()/coverage.Until.Sub(start).Seconds()) / 10
	if !coverage.Covers(start) {
		return Verdict{Unknown, fmt.Sprintf("Only %g %% of the last 30 days were watched in full, so a call may have been missed.", math.Floor(share))}
	}
	if len(ev.lossy) > 0 && ev.lossy.HasAny(namespaces()...) {
		// However short the loss: a limit drops the same rare call each time.
		return Verdict{Unknown, "Flows of a namespace at one of its ends were lost in the last 30 days, so a call may have been missed."}
	}
	for _, feed := range coverage.Feeds {
		if why := ev.blindSpot(feed, source); why != "" {
			return Verdict{Unknown, why}
		}
	}
	watched := "all of which were watched"
	if share < 100 {
		watched = fmt.Sprintf("%g %% of which were watched in full", share)
	}
	last := "none was seen before either"
	if !use.LastUsed.IsZero() {
		last = "the last was on " + use.LastUsed.UTC().Format(time.DateOnly)
	}
	return Verdict{Unused, fmt.Sprintf("No call has used it for 30 days, %s, and %s.", watched, last)}
}

// blindSpot says why a feed may not see the calls of a kind of source, or returns "".
func (ev *Evidence) blindSpot(feed traffic.Feed, source records.SourceKind) string {
	switch name := ev.view.Plugin().Name; {
	case feed != traffic.HubbleFeed && source == records.FromCiliumIngress:
		return "Only Hubble tells the calls of Cilium's Ingress from others."
	case feed != traffic.ConntrackFeed, name == plugin.KubeRouter:
	case name == plugin.Cilium:
		return "The node agent reads the kernel's connection tracking, which Cilium may bypass."
	case !ev.anyUsed:
		return "The node agent has seen no use of any access, so the network plugin may bypass the kernel's connection tracking."
	}
	return ""
}
