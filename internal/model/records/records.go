// Package records holds what admins have asked for (teams, services, exceptions,
// settings and the like) and the rules that those records must obey. It knows nothing of
// SQL, HTTP or the state of the cluster.
package records

import "time"

// Kind names a type of record, in the audit log and in the log of revisions.
type Kind string

// The kinds of record.
const (
	KindInstall         Kind = "install"
	KindSettings        Kind = "settings"
	KindTeam            Kind = "team"
	KindRetired         Kind = "retired_namespace"
	KindService         Kind = "service"
	KindException       Kind = "exception"
	KindMember          Kind = "member"
	KindGuardrails      Kind = "guardrails"
	KindRule            Kind = "rule"
	KindApproval        Kind = "image_approval"
	KindBundle          Kind = "bundle"
	KindAcknowledgement Kind = "acknowledgement"
	KindQuarantine      Kind = "quarantine"
	KindChannel         Kind = "channel"
)

const kindCount = 14

// Kinds lists every kind in dependency order: a record refers only to records of earlier kinds.
func Kinds() [kindCount]Kind {
	return [...]Kind{
		KindInstall, KindSettings, KindGuardrails, KindTeam, KindRetired, KindMember, KindRule, KindApproval, KindBundle,
		KindService, KindException, KindAcknowledgement, KindQuarantine, KindChannel,
	}
}

// Key identifies one record. Singletons have an empty ID.
type Key struct {
	Kind Kind
	ID   string
}

func (k Key) String() string { return string(k.Kind) + ":" + k.ID }

// Record is any stored record. Records are never modified once they are in a
// Snapshot: change a copy, and put that in a Draft.
//
// What every kind must decide is a method here, so a new kind does not compile without it.
type Record interface {
	Key() Key
	// Document returns the record as the audit log stores it: a value of package document,
	// with every field but Meta. Two records with equal documents count as the same.
	Document() any
	// links returns the record's entries in the secondary indexes.
	links() []link
	// teams returns the teams that the record belongs to or names.
	teams(s *Snapshot) []string
	// configSource returns the AppliedBy field, or "" for a kind that has none.
	configSource() string
	// removeDependents deletes or updates the records that refer to this one, before it is deleted.
	removeDependents(d *Draft)
	meta() *Meta
}

// Meta says when a record was made and last changed.
type Meta struct {
	Revision  int64
	CreatedAt time.Time
	UpdatedAt time.Time
}

func (m *Meta) meta() *Meta { return m }

// RevisionOf returns the revision in which a record last changed.
func RevisionOf(r Record) int64 { return r.meta().Revision }

// AppliedBy returns the config source whose file holds a record, or "" for one that was
// made by hand. The record may be nil.
func AppliedBy(r Record) string {
	if r == nil {
		return ""
	}
	return r.configSource()
}

// teamOrNone is teams for a record that belongs to one team, or with "" to the whole cluster.
func teamOrNone(team string) []string {
	if team == "" {
		return nil
	}
	return []string{team}
}

// Limits, all far above real use. They keep every request quick and every
// rendered object within what the API server stores.
const (
	MaxTeams               = 20_000
	MaxNamespacesPerTeam   = 200
	MaxPatternsPerTeam     = 20
	MaxServicesPerTeam     = 2_000
	MaxExceptions          = 100_000
	MaxExceptionsPerTarget = 500
	MaxOutsidePerSource    = 500
	MaxExceptionDays       = 3_650
	MaxBlockedRanges       = 100
	MaxClusterDNS          = 20
	MaxRequestsPerTeam     = 100
	MaxOffersPerTeam       = 500
	MaxMembersPerTeam      = 1_000
	MaxRulesPerTeam        = 20
	MaxResourcesPerRule    = 20
	MaxExpression          = 4_096
	MaxRuleSettings        = 16_384
	MaxModules             = 100
	MaxModulesPerTeam      = 5
	MaxUnusedModules       = 5
	MaxApprovals           = 100_000
	MaxBundles             = 100
	MaxBundleSources       = 20
	MaxGuardrailEntries    = 100
	MaxPorts               = 100
	MaxSelectorLabels      = 20
	MaxPlatformNamespaces  = 500
	MaxDisplayName         = 200
	MaxSubjectName         = 256
	MaxSourceName          = 200
	MaxReason              = 1_000

	MaxAcknowledgements        = 10_000
	MaxAcknowledgementsPerTeam = 500
	MaxObjectName              = 400

	// MaxAcrossTeams counts the exceptions with a team selector at either end.
	MaxAcrossTeams        = 200
	MaxTeamSelector       = 1_000
	MaxLabelValue         = 256
	MaxStrictPerNamespace = 20
	MaxQuarantinesPerTeam = 20

	MaxChannels   = 500
	MaxChannelURL = 2_000
)
