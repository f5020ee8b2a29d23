package problem

import "sync"

// Code is the stable word by which a program recognises a problem. A released code
// keeps its meaning and its params. To add one, list it below and in api/openapi.yaml.
type Code string

// The codes. Definitions says what each one means.
const (
	CodeMalformedRequest       Code = "malformed-request"
	CodeUnknownParameter       Code = "unknown-parameter"
	CodeInvalidCursor          Code = "invalid-cursor"
	CodeMalformedFile          Code = "malformed-file"
	CodeRevisionRequired       Code = "revision-required"
	CodeUnauthenticated        Code = "unauthenticated"
	CodeTokenSuspended         Code = "token-suspended"
	CodeAdminRequired          Code = "admin-required"
	CodeRoleRequired           Code = "role-required"
	CodeNoTeam                 Code = "no-team"
	CodeReadOnlyToken          Code = "read-only-token"
	CodeSelfApproval           Code = "self-approval"
	CodeCrossSite              Code = "cross-site"
	CodeForbidden              Code = "forbidden"
	CodeUnknownTeam            Code = "unknown-team"
	CodeUnknownNamespace       Code = "unknown-namespace"
	CodeUnknownService         Code = "unknown-service"
	CodeUnknownMember          Code = "unknown-member"
	CodeUnknownException       Code = "unknown-exception"
	CodeUnknownRule            Code = "unknown-rule"
	CodeUnknownModule          Code = "unknown-module"
	CodeUnknownBundle          Code = "unknown-bundle"
	CodeUnknownChannel         Code = "unknown-channel"
	CodeUnknownApproval        Code = "unknown-approval"
	CodeUnknownToken           Code = "unknown-token"
	CodeUnknownImport          Code = "unknown-import"
	CodeUnknownAcknowledgement Code = "unknown-acknowledgement"
	CodeUnknownQuarantine      Code = "unknown-quarantine"
	CodeUnknownAuditEntry      Code = "unknown-audit-entry"
	CodeUnknownRevision        Code = "unknown-revision"
	CodeUnknownRoute           Code = "unknown-route"
	CodeNotRegistered          Code = "not-registered"
	CodeSSODisabled            Code = "sso-disabled"
	CodeMethodNotAllowed       Code = "method-not-allowed"
	CodeDuplicate              Code = "duplicate"
	CodeNamespaceExists        Code = "namespace-exists"
	CodeNamespaceTaken         Code = "namespace-taken"
	CodeNamespaceRetired       Code = "namespace-retired"
	CodeNamespaceNotRetired    Code = "namespace-not-retired"
	CodeNamespaceTerminating   Code = "namespace-terminating"
	CodePatternOverlap         Code = "pattern-overlap"
	CodeNotPending             Code = "not-pending"
	CodeRequestExpired         Code = "request-expired"
	CodeOwnedElsewhere         Code = "owned-elsewhere"
	CodeWouldDeleteOthers      Code = "would-delete-others"
	CodeConcurrentChange       Code = "concurrent-change"
	CodeQuarantined            Code = "quarantined"
	CodeWrongState             Code = "wrong-state"
	CodeChangedSince           Code = "changed-since"
	CodeHistoryPruned          Code = "history-pruned"
	CodeNotRevertible          Code = "not-revertible"
	CodeOnHold                 Code = "on-hold"
	CodeStale                  Code = "stale"
	CodeTooLarge               Code = "too-large"
	CodeRequired               Code = "required"
	CodeUnknownField           Code = "unknown-field"
	CodeInvalidName            Code = "invalid-name"
	CodeReserved               Code = "reserved"
	CodeListedTwice            Code = "listed-twice"
	CodeLimitExceeded          Code = "limit-exceeded"
	CodeAmbiguousService       Code = "ambiguous-service"
	CodeNeedsSelector          Code = "needs-selector"
	CodeNeedsPorts             Code = "needs-ports"
	CodeUnknownPort            Code = "unknown-port"
	CodeUnknownEndpoint        Code = "unknown-endpoint"
	CodeSameTeam               Code = "same-team"
	CodeReasonRequired         Code = "reason-required"
	CodeExpiryTooLate          Code = "expiry-too-late"
	CodeInvalidRule            Code = "invalid-rule"
	CodeTestFailed             Code = "test-failed"
	CodeInvalid                Code = "invalid"
	CodeRateLimited            Code = "rate-limited"
	CodeInternal               Code = "internal"
	CodeDatabaseUnavailable    Code = "database-unavailable"
	CodeOutcomeUnknown         Code = "outcome-unknown"
	CodeBusy                   Code = "busy"
	CodeNewerSchema            Code = "newer-schema"
	CodeClusterUnavailable     Code = "cluster-unavailable"
	CodeWebhookUnavailable     Code = "webhook-unavailable"
	CodeMissingPermission      Code = "missing-permission"
)

// Definition is what a code promises.
type Definition struct {
	Code Code
	Kind Kind
	// Params are the names of its params, separated by spaces. One that ends in ? may be absent.
	Params  string
	Meaning string
}

// PositionParams may be added to any code. They say where in a file the problem is.
const PositionParams = "line? item? more_lines?"

// Definitions returns every code.
func Definitions() []Definition {
	return []Definition{
		{CodeMalformedRequest, Malformed, "reason? offset?", "The URL, a query parameter or the body cannot be read."},
		{CodeUnknownParameter, Malformed, "name choices", "The route has no such query parameter."},
		{CodeInvalidCursor, Malformed, "", "The cursor is not one that a list returned."},
		{CodeMalformedFile, Malformed, "reason? value? expected? count? file? format?", "A file is damaged, or not in a format that Bulkhead reads."},
		{CodeRevisionRequired, Malformed, "", "A decision on a request must state the revision that was reviewed."},

		{CodeUnauthenticated, Unauthenticated, "", "The token or session is missing, unknown or expired."},
		{CodeTokenSuspended, Unauthenticated, "user", "The identity provider no longer confirms the token's owner. It works again once they sign in."},

		{CodeAdminRequired, Forbidden, "action?", "Only a system admin may do this."},
		{CodeRoleRequired, Forbidden, "role team", "The caller needs a role in a team."},
		{CodeNoTeam, Forbidden, "user", "The caller is not a member of any team."},
		{CodeReadOnlyToken, Forbidden, "", "The token may not write."},
		{CodeSelfApproval, Forbidden, "", "Nobody may approve their own request."},
		{CodeCrossSite, Forbidden, "", "The request came from a page of another site."},
		{CodeForbidden, Forbidden, "", "The caller may not do this, for a reason that has no code of its own."},

		{CodeUnknownTeam, NotFound, "team", "There is no such team."},
		{CodeUnknownNamespace, NotFound, "namespace team?", "There is no such namespace, or it is not in the team."},
		{CodeUnknownService, NotFound, "team service services", "The team has no such service."},
		{CodeUnknownMember, NotFound, "team id", "The team has no such member."},
		{CodeUnknownException, NotFound, "id", "There is no such exception."},
		{CodeUnknownRule, NotFound, "name rules", "There is no such rule."},
		{CodeUnknownModule, NotFound, "digest", "No such module was uploaded."},
		{CodeUnknownBundle, NotFound, "name", "There is no such bundle."},
		{CodeUnknownChannel, NotFound, "name", "There is no such notification channel."},
		{CodeUnknownApproval, NotFound, "id", "There is no such image approval."},
		{CodeUnknownToken, NotFound, "id", "There is no such API token."},
		{CodeUnknownImport, NotFound, "id", "There is no such import of traffic."},
		{CodeUnknownAcknowledgement, NotFound, "id", "There is no such acknowledgement."},
		{CodeUnknownQuarantine, NotFound, "id", "There is no such quarantine."},
		{CodeUnknownAuditEntry, NotFound, "id", "There is no such entry in the audit log."},
		{CodeUnknownRevision, NotFound, "revision", "There is no such revision."},
		{CodeUnknownRoute, NotFound, "base_path", "There is no such route."},
		{CodeNotRegistered, NotFound, "namespace service", "The service exists in Kubernetes, and Bulkhead has no record of it to delete."},
		{CodeSSODisabled, NotFound, "", "Single sign-on is not set up."},

		{CodeMethodNotAllowed, Unsupported, "methods", "The route does not take this method."},

		{CodeDuplicate, Conflict, "kind name? id? namespace? owner? member_kind? role?", "The record exists already. Its kind is team, service, member, exception, request, rule, bundle, token, acknowledgement or quarantine."},
		{CodeNamespaceExists, Conflict, "namespace", "The namespace exists in the cluster, and the request does not ask to adopt it."},
		{CodeNamespaceTaken, Conflict, "namespace team", "The namespace belongs to a team."},
		{CodeNamespaceRetired, Conflict, "namespace", "The namespace is retired, and must be released first."},
		{CodeNamespaceNotRetired, Conflict, "namespace", "Only a retired namespace can be released or deleted."},
		{CodeNamespaceTerminating, Conflict, "namespace", "The namespace is being deleted."},
		{CodePatternOverlap, Conflict, "pattern other_pattern? namespace? team?", "A namespace pattern matches namespaces of another team or of the platform."},
		{CodeNotPending, Conflict, "id state", "Nothing about the exception waits for a decision."},
		{CodeRequestExpired, Conflict, "", "The expiry that the request asks for has passed."},
		{CodeOwnedElsewhere, Conflict, "record source", "The file would change a record that another config source owns."},
		{CodeWouldDeleteOthers, Conflict, "records", "The file would delete records that it does not own."},
		{CodeConcurrentChange, Conflict, "", "The records kept changing during the request. It can be repeated."},
		{CodeQuarantined, Conflict, "id name reason", "The change would take pods out of a quarantine, which must be lifted first."},
		{CodeWrongState, Conflict, "id state", "The exception cannot be suspended or resumed in its state."},
		{CodeChangedSince, Conflict, "revision later_revision entry actor record name?", "A later revision changed a record that the revert would change or delete."},
		{CodeHistoryPruned, Conflict, "revision", "Retention has deleted audit entries that the revert needs."},
		{CodeNotRevertible, Conflict, "revision reason", "The revision cannot be undone, for the reason given."},
		{CodeOnHold, Conflict, "reason", "Writes to the cluster are on hold, and resuming does not end that hold."},

		{CodeStale, Stale, "revision? expected?", "The record has changed since it was read, and `revision` is its current one; or the write is no longer the one with the digest `expected`."},

		{CodeTooLarge, TooLarge, "limit? count? value_limit?", "A body, a file or a result is too large. The limit is in the unit that the sentence names."},

		{CodeRequired, Invalid, "expected? choices? team?", "A value is missing."},
		{CodeUnknownField, Invalid, "choices? suggestion?", "The body or the file has a field that does not exist."},
		{CodeInvalidName, Invalid, "value suggestion?", "A name is not a DNS label."},
		{CodeReserved, Invalid, "value? namespace? prefix?", "The value belongs to Kubernetes or to Bulkhead."},
		{CodeListedTwice, Invalid, "value? other_line?", "A list or a file has the same entry twice."},
		{CodeLimitExceeded, Invalid, "limit count? team? name? cluster_limit? advice?", "There would be more records, entries or characters than the limit allows."},
		{CodeAmbiguousService, Invalid, "team namespaces service? namespace?", "The service could be in several namespaces of the team."},
		{CodeNeedsSelector, Invalid, "team service reason", "The service selects no pods, so it needs a selector of its own."},
		{CodeNeedsPorts, Invalid, "team namespace service", "The service declares no ports, so it needs ports of its own."},
		{CodeUnknownPort, Invalid, "namespace service port ports? team?", "The service has no such port."},
		{CodeUnknownEndpoint, Invalid, "name team? namespace? advice?", "The source or target of a check was not found."},
		{CodeSameTeam, Invalid, "team", "Both ends are in one team, which needs no exception."},
		{CodeReasonRequired, Invalid, "exception", "The setting `require_reason` is on, and the exception has no reason."},
		{CodeExpiryTooLate, Invalid, "exception days latest", "The exception would last longer than the setting `max_exception_days` allows."},
		{CodeInvalidRule, Invalid, "reason? expression_line? expression_column? name? type?", "The expression or module of a rule cannot be used."},
		{CodeTestFailed, Invalid, "test reason", "A test in the config file would fail, so nothing was applied."},
		{CodeInvalid, Invalid, "value? reason? expected? choices? min? max? advice? kind? name? namespace? port? range? address? now? count? separator? document? limit? suggestion?", "A value is not acceptable, for a reason that has no code of its own."},

		{CodeRateLimited, TooMany, "limit?", "The caller has sent too many requests, or too many sign-ins from this address have failed."},

		{CodeInternal, Internal, "", "Bulkhead has a bug. Its log has the cause."},

		{CodeDatabaseUnavailable, Unavailable, "", "PostgreSQL is unavailable. Nothing was stored."},
		{CodeOutcomeUnknown, Unavailable, "", "PostgreSQL became unavailable during the commit, so the change may be stored."},
		{CodeBusy, Unavailable, "", "The request waited too long for others. Nothing was stored."},
		{CodeNewerSchema, Unavailable, "", "A newer release has migrated the database, so this replica no longer writes."},
		{CodeClusterUnavailable, Unavailable, "", "The Kubernetes API is unavailable."},
		{CodeWebhookUnavailable, Unavailable, "reason?", "The admission webhook is unavailable."},
		{CodeMissingPermission, Unavailable, "reason", "Bulkhead lacks a Kubernetes permission that the request needs."},
	}
}

var definitions = sync.OnceValue(Definitions)

// kind returns Internal for a code that is not defined.
func (c Code) kind() Kind {
	for _, d := range definitions() {
		if d.Code == c {
			return d.Kind
		}
	}
	return Internal
}
