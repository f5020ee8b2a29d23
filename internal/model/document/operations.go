package document

import "time"

// Token is an API token in the audit log.
type Token struct {
	ID        string    `json:"id"`
	Name      string    `json:"name"`
	Owner     string    `json:"owner"`
	ReadOnly  bool      `json:"read_only"`
	Auditor   bool      `json:"auditor,omitempty"`
	CreatedBy string    `json:"created_by"`
	ExpiresAt time.Time `json:"expires_at"`
}

// Module is an uploaded module in the audit log.
type Module struct {
	Digest string `json:"digest"`
	Size   int    `json:"size"`
}

// SyncError is an entry of the errors column in the leader's report.
type SyncError struct {
	Namespace string `json:"namespace"`
	Message   string `json:"message"`
}

// Progress says which changes the leader has applied, key by key, so that one namespace that is behind delays no other.
// A change with a revision above After and up to Seen is applied under every key that Behind does not list.
type Progress struct {
	After int64 `json:"after,omitempty"`
	Seen  int64 `json:"seen,omitempty"`
	// Behind holds the oldest revision that each key may lack.
	Behind map[string]int64 `json:"behind,omitempty"`
}
