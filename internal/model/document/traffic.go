package document

import "net/netip"

// Connection is a flow's connection column. Its digest is the row's id, so the order of the
// fields matters too, and a new field must be left out when it is empty.
type Connection struct {
	Source  End    `json:"source"`
	Target  End    `json:"target"`
	Service string `json:"service,omitempty"`
	Port
	Dialled     bool   `json:"dialled,omitempty"`
	Denied      bool   `json:"denied,omitempty"`
	Evidence    string `json:"evidence,omitempty"`
	Opened      bool   `json:"opened,omitempty"`
	MaybeAnswer bool   `json:"maybe_answer,omitempty"`
	Doubt       string `json:"doubt,omitempty"`
}

// End is part of Connection.
type End struct {
	Kind      string            `json:"kind"`
	Namespace string            `json:"namespace,omitempty"`
	Name      string            `json:"name,omitempty"`
	Labels    map[string]string `json:"labels"`
	Address   netip.Addr        `json:"address,omitzero"`
	MaybeSet  bool              `json:"maybe_set,omitempty"`
	Domain    string            `json:"domain,omitempty"`
}

// Import is an import of traffic in the audit log.
type Import struct {
	ID             string    `json:"id,omitempty"`
	Name           string    `json:"name"`
	Format         string    `json:"format"`
	Lines          int64     `json:"lines"`
	Skipped        []Skipped `json:"skipped"`
	Connections    int       `json:"connections"`
	NewConnections int       `json:"new_connections"`
}

// Skipped is part of Import, and an entry of an import's skipped column.
type Skipped struct {
	Cause     string `json:"cause"`
	Count     int64  `json:"count"`
	FirstLine int64  `json:"first_line"`
}

// Scan is a scan of the workloads in the audit log.
type Scan struct {
	Connections int `json:"connections"`
}

// FlowCounts is deleted traffic in the audit log.
type FlowCounts struct {
	Observed int64 `json:"observed"`
	Inferred int64 `json:"inferred"`
	Live     int64 `json:"live,omitempty"`
}
