package app

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/bulkhead-dev/bulkhead/api"
	"github.com/bulkhead-dev/bulkhead/internal/base/problem"
	"github.com/bulkhead-dev/bulkhead/internal/model/records"
)

// This file enforces the settings require_reason and max_exception_days. It looks only at what a finished
// draft changes, so they hold however an exception came to be, and never touch one that is left alone.

const (
	// expirySkew lets a client whose clock is a little ahead ask for exactly the longest life.
	expirySkew = 5 * time.Minute
	// maxNamedExceptions bounds the exceptions that one warning names.
	maxNamedExceptions = 10
)

// checkExceptionLimits goes by the settings as the draft has them.
func (ch *change) checkExceptionLimits() error {
	if settings := ch.Records.Settings(); !settings.RequireReason && settings.MaxExceptionDays == 0 {
		return nil
	}
	changes := ch.draft.Changes()
	// A file has no ids, so it narrows an exception's ends by replacing it.
	var removed extents
	for _, c := range changes {
		if e, is := c.Before.(*records.Exception); is && c.After == nil {
			removed.add(extentOf(ch.Scope, e))
		}
	}
	var excused bool
	for _, c := range changes {
		after, is := c.After.(*records.Exception)
		if !is {
			continue
		}
		before, _ := c.Before.(*records.Exception)
		err := ch.checkVersion(before, after, &removed)
		if blame := ch.blame[after.ID]; err != nil && blame != nil {
			err, excused = blame(err), true
		}
		if err != nil {
			return err
		}
	}
	was := ch.draft.Base().Settings()
	if excused {
		was = &records.Settings{}
	}
	ch.warnPastLimits(was)
	return nil
}

// checkVersion checks what an exception grants, and what it asks for. Before may be nil.
func (ch *change) checkVersion(before, after *records.Exception, removed *extents) error {
	var earlier []*extent
	if before != nil {
		earlier = append(earlier, extentOf(ch.Scope, before))
	}
	if after.State == records.Approved {
		granted := extentOf(ch.Scope, after)
		inForce := func(x *extent) bool {
			return x.State == records.Approved && (x.Suspension == nil || after.Suspension != nil)
		}
		if err := ch.checkTerms(granted, append(removed.near(granted), earlier), inForce); err != nil {
			return err
		}
	}
	if !after.AwaitsDecision() {
		return nil
	}
	if before != nil && before.AwaitsDecision() {
		earlier = append(earlier, extentOf(ch.Scope, before.IfApproved()))
	}
	return ch.checkTerms(extentOf(ch.Scope, after.IfApproved()), [][]*extent{earlier}, func(x *extent) bool { return x.State == records.Approved })
}

// checkTerms lets x break a limit only as far as an earlier exception that counts did, and that x is no wider than.
func (ch *change) checkTerms(x *extent, earlier [][]*extent, counts func(*extent) bool) error {
	unexplained, tooLong := ch.breaksLimits(x.Terms)
	for _, list := range earlier {
		for _, was := range list {
			if (unexplained || tooLong) && counts(was) && ch.noWider(x, was) {
				unexplained, tooLong = unexplained && was.Reason != "", false
			}
		}
	}
	settings := ch.Records.Settings()
	switch {
	case unexplained:
		return problem.In(problem.CodeReasonRequired, "reason", "the exception {exception} has no reason, and the setting require_reason is on: say in it why it is needed", x.InWords())
	case tooLong:
		return problem.In(problem.CodeExpiryTooLate, "expires_at", "the exception {exception} would last longer than the setting max_exception_days allows, which is {days}: give it an expiry of {latest} at the latest",
			x.InWords(), settings.MaxExceptionDays, settings.LatestExpiry(ch.Now).Format(time.RFC3339))
	}
	return nil
}

// breaksLimits passes terms that have expired: they open nothing, and a file must not stop applying over them.
func (ch *change) breaksLimits(t records.Terms) (unexplained, tooLong bool) {
	if t.Expired(ch.Now) {
		return false, false
	}
	settings := ch.Records.Settings()
	return settings.RequireReason && t.Reason == "", outlasts(t.ExpiresAt, settings.LatestExpiry(ch.Now.Add(expirySkew)))
}

// outlasts takes nil for never.
func outlasts(end, other *time.Time) bool { return other != nil && (end == nil || end.After(*other)) }

// noWider reports whether x surely allows nothing that was did not.
func (ch *change) noWider(x, was *extent) bool {
	if outlasts(x.ExpiresAt, was.ExpiresAt) {
		return false
	}
	now, then := routeOf(x.Exception), routeOf(was.Exception)
	if now.source != then.source {
		// An exception from anyone lets no restricted team out, and one that names the team does.
		letsOut := slices.ContainsFunc(ch.CallingTeams(x.Source), func(t *records.Team) bool { return t.Egress == records.EgressRestricted })
		if !was.holdsSource(x) || was.Source.Kind == records.FromAny && letsOut {
			return false
		}
	}
	ports := x.Ports
	if now.target != then.target {
		// Only an exception that names a strict service opens it, and a domain may lead to private addresses.
		service := ch.Records.Service(x.Target.Namespace, x.Target.Service)
		if !was.holdsTarget(x) || service != nil && service.Strict || was.Target.Kind == records.ToInternet && x.Target.Kind == records.ToDomain {
			return false
		}
		ports = x.podPorts
	}
	return len(was.Ports) == 0 || len(ports) > 0 && !slices.ContainsFunc(ports, func(p records.Port) bool { return !p.CoveredBy(was.Ports) })
}

// warnPastLimits names the exceptions and requests that break a limit which is new, or lower than it was.
func (ch *change) warnPastLimits(was *records.Settings) {
	is := ch.Records.Settings()
	required, lowered := is.RequireReason && !was.RequireReason, outlasts(was.LatestExpiry(ch.Now), is.LatestExpiry(ch.Now))
	if !required && !lowered {
		return
	}
	var unexplained, tooLong []*records.Exception
	for e := range ch.Records.Exceptions("") {
		if e.State == records.Declined {
			continue
		}
		lacks, lasts := ch.breaksLimits(e.Terms)
		willLack, willLast := ch.breaksLimits(e.IfApproved().Terms)
		if required && (lacks || willLack) {
			unexplained = append(unexplained, e)
		}
		if lowered && (lasts || willLast) {
			tooLong = append(tooLong, e)
		}
	}
	const effect = "They stay as they are, and cannot be widened, approved or resumed until that is changed"
	if len(unexplained) > 0 {
		ch.warn("require_reason is on, and these exceptions or requests have no reason: %s. %s", nameSome(unexplained), effect)
	}
	if len(tooLong) > 0 {
		ch.warn("max_exception_days is %d, and these exceptions or requests last past %s: %s. %s", is.MaxExceptionDays, is.LatestExpiry(ch.Now).Format(time.RFC3339), nameSome(tooLong), effect)
	}
}

func nameSome(all []*records.Exception) string {
	var names []string
	for _, e := range all[:min(len(all), maxNamedExceptions)] {
		names = append(names, e.InWords())
	}
	if more := len(all) - len(names); more > 0 {
		names = append(names, fmt.Sprintf("and %d more, which the access review lists with their reasons and expiries", more))
	}
	return strings.Join(names, "; ")
}

// defaultExpiry gives a new exception the longest life allowed, if its request leaves the expiry out.
// A file's entry gets none, or the file would show as lasting what is about to end.
func (ch *change) defaultExpiry(e *records.Exception, in api.NewException) {
	latest := ch.Records.Settings().LatestExpiry(ch.Now)
	if latest == nil || in.ExpiresAt.IsSpecified() {
		return
	}
	e.ExpiresAt = latest
	if ch.longestLived.Len() == 0 {
		ch.warn("no expiry was given, so it is %s, the latest that the setting max_exception_days allows", e.ExpiresAt.Format(time.RFC3339))
	}
	ch.longestLived.Insert(e.ID)
}

// digest counts the longest life by its length, since its end moves between a dry run and the write.
func (ch *change) digest(changes []records.Change) string {
	changes = slices.Clone(changes)
	for i, c := range changes {
		if e, is := c.After.(*records.Exception); is && ch.longestLived.Has(e.ID) {
			e = new(*e)
			e.ExpiresAt = ch.Records.Settings().LatestExpiry(time.Unix(0, 0))
			changes[i].After = e
		}
	}
	return digest(ch.Records, changes)
}
