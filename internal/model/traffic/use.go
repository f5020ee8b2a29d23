package traffic

import (
	"strings"
	"time"
)

// AccessKey names something that admits connections, and whose last use is kept. Keys are stored.
type AccessKey string

const exceptionPrefix = "exception/"

// ExceptionKey names an exception.
func ExceptionKey(id string) AccessKey { return AccessKey(exceptionPrefix + id) }

// PlatformKey names a team's opening to the platform namespaces.
func PlatformKey(team string) AccessKey { return AccessKey("platform/" + team) }

// NodePortKey names the opening of a NodePort or LoadBalancer Service.
func NodePortKey(namespace, service string) AccessKey {
	return AccessKey("node-port/" + namespace + "/" + service)
}

// Exception returns the id of the exception that the key names, if it names one.
func (k AccessKey) Exception() (id string, _ bool) {
	return strings.CutPrefix(string(k), exceptionPrefix)
}

// Use is what is known of the use of some access. Each time is zero if there is none.
type Use struct {
	LastUsed time.Time
	Closed   ClosedPeriod
}

// ClosedPeriod is the last time in which some access was not in force.
type ClosedPeriod struct{ From, Until time.Time }

// Lasts reports whether the period has begun and not ended.
func (p ClosedPeriod) Lasts() bool { return !p.From.IsZero() && p.Until.IsZero() }

// Contains reports whether the access was closed at a time.
func (p ClosedPeriod) Contains(at time.Time) bool {
	return !at.Before(p.From) && (p.Lasts() || at.Before(p.Until))
}
