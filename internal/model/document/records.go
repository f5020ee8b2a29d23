package document

import (
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// Install is an install's identity in the audit log.
type Install struct {
	ID           string   `json:"id"`
	Inherited    []string `json:"inherited,omitempty"`
	ResumedToken string   `json:"resumed_token,omitempty"`
}

// Settings are the cluster-wide settings in the audit log.
type Settings struct {
	IsolationEnabled   bool     `json:"isolation_enabled"`
	NodePorts          string   `json:"node_ports"`
	PlatformNamespaces []string `json:"platform_namespaces"`
	TeamAdminsApprove  bool     `json:"team_admins_approve"`
	Plugin             string   `json:"plugin"`
	AdminTier          bool     `json:"admin_tier"`
	BlockedRanges      []string `json:"blocked_ranges"`
	ClusterDNS         []string `json:"cluster_dns"`
	RequireReason      bool     `json:"require_reason,omitempty"`
	MaxExceptionDays   int32    `json:"max_exception_days,omitempty"`
}

// Guardrails are the guardrails' settings in the audit log, and in their own table.
type Guardrails struct {
	ProtectIsolation ProtectIsolation `json:"protect_isolation"`
	ServiceAddresses ServiceAddresses `json:"service_addresses"`
	TeamRules        TeamRules        `json:"team_rules"`
	ImageNotary      ImageNotary      `json:"image_notary"`
	Exempt           Principals       `json:"exempt"`
	NeverExempt      Principals       `json:"never_exempt"`
	Contact          string           `json:"contact"`
}

// ProtectIsolation is part of Guardrails.
type ProtectIsolation struct {
	Mode string `json:"mode"`
}

// ServiceAddresses is part of Guardrails.
type ServiceAddresses struct {
	Mode                 string                `json:"mode"`
	NamespaceSelector    *metav1.LabelSelector `json:"namespace_selector"`
	Annotations          []string              `json:"annotations"`
	Fields               []string              `json:"fields"`
	ClaimAnnotation      string                `json:"claim_annotation"`
	DriverServiceAccount string                `json:"driver_service_account"`
	AllowedUsernames     []string              `json:"allowed_usernames"`
	AllowedGroups        []string              `json:"allowed_groups"`
}

// TeamRules is part of Guardrails.
type TeamRules struct {
	Mode             string   `json:"mode"`
	AllowedResources []string `json:"allowed_resources"`
}

// ImageNotary is part of Guardrails.
type ImageNotary struct {
	Mode       string   `json:"mode"`
	Registries []string `json:"registries"`
	Teams      []string `json:"teams"`
	Approvers  []string `json:"approvers"`
}

// Principals is part of Guardrails.
type Principals struct {
	Usernames []string `json:"usernames"`
	Groups    []string `json:"groups"`
}

// Team is a team in the audit log.
type Team struct {
	Name        string            `json:"name"`
	DisplayName string            `json:"display_name"`
	Isolation   string            `json:"isolation"`
	NodePorts   string            `json:"node_ports"`
	Egress      string            `json:"egress"`
	Namespaces  []Namespace       `json:"namespaces"`
	Patterns    []string          `json:"namespace_patterns"`
	AppliedBy   string            `json:"applied_by,omitempty"`
	Labels      map[string]string `json:"labels,omitempty"`
	// These two are left out while they are true.
	AdmitPlatform *bool `json:"admit_platform,omitempty"`
	AdmitOwnTeam  *bool `json:"admit_own_team,omitempty"`
}

// Namespace is part of Team.
type Namespace struct {
	Name   string `json:"name"`
	Origin string `json:"origin"`
	UID    string `json:"uid,omitempty"`
}

// Retired is a retired namespace in the audit log.
type Retired struct {
	Name        string `json:"name"`
	UID         string `json:"uid"`
	FormerTeam  string `json:"former_team"`
	Origin      string `json:"origin"`
	Isolation   string `json:"isolation"`
	NodePorts   string `json:"node_ports"`
	Egress      string `json:"egress"`
	Disposition string `json:"disposition"`
	// AdmitPlatform is left out while it is true.
	AdmitPlatform *bool `json:"admit_platform,omitempty"`
}

// Member is a team's member in the audit log.
type Member struct {
	ID        string `json:"id"`
	Team      string `json:"team"`
	Kind      string `json:"kind"`
	Name      string `json:"name"`
	Role      string `json:"role"`
	AppliedBy string `json:"applied_by,omitempty"`
}

// Rule is an admission rule in the audit log, and in the server's call to the webhook.
type Rule struct {
	Team       string   `json:"team,omitempty"`
	Name       string   `json:"name"`
	Resources  []string `json:"resources"`
	Expression string   `json:"expression"`
	Module     string   `json:"module,omitempty"`
	Settings   string   `json:"settings,omitempty"`
	Mutating   bool     `json:"mutating,omitempty"`
	Message    string   `json:"message"`
	Mode       string   `json:"mode"`
	AppliedBy  string   `json:"applied_by,omitempty"`
}

// Approval is an image's approval in the audit log.
type Approval struct {
	Team      string `json:"team,omitempty"`
	Image     string `json:"image"`
	Note      string `json:"note"`
	CreatedBy string `json:"created_by"`
	AppliedBy string `json:"applied_by,omitempty"`
}

// Bundle is a bundle in the audit log.
type Bundle struct {
	Team            string   `json:"team,omitempty"`
	Name            string   `json:"name"`
	Namespace       string   `json:"namespace,omitempty"`
	Entitlements    []string `json:"entitlements"`
	YumRepositories []string `json:"yum_repositories"`
	AlwaysInject    bool     `json:"always_inject"`
	Teams           []string `json:"teams,omitempty"`
	AppliedBy       string   `json:"applied_by,omitempty"`
}

// Service is a service in the audit log.
type Service struct {
	Team      string            `json:"team"`
	Namespace string            `json:"namespace"`
	Name      string            `json:"name"`
	Selector  map[string]string `json:"selector,omitempty"`
	Ports     []ServicePort     `json:"ports,omitempty"`
	Strict    bool              `json:"strict,omitempty"`
	AppliedBy string            `json:"applied_by,omitempty"`
}

// ExceptionPort is part of Terms, and an entry of an exception's ports column.
type ExceptionPort struct {
	Port     int32  `json:"port,omitempty"`
	Protocol string `json:"protocol"`
	EndPort  int32  `json:"end_port,omitempty"`
	Named    string `json:"name,omitempty"`
}

// Port is part of ServicePort and of Connection.
type Port struct {
	Port     int32  `json:"port"`
	Protocol string `json:"protocol"`
}

// ServicePort is part of Service, and an entry of a service's ports column.
type ServicePort struct {
	Port
	TargetPort int32 `json:"target_port,omitempty"`
}

// Exception is an exception in the audit log.
type Exception struct {
	ID     string `json:"id"`
	Source Source `json:"source"`
	Target Target `json:"target"`
	Terms
	CreatedBy    string   `json:"created_by"`
	State        string   `json:"state"`
	Pending      *Terms   `json:"pending,omitempty"`
	RequestedBy  []string `json:"requested_by,omitempty"`
	DecidedBy    string   `json:"decided_by,omitempty"`
	DecisionNote string   `json:"decision_note,omitempty"`
	AppliedBy    string   `json:"applied_by,omitempty"`
	Signoff      *Signoff `json:"signoff,omitempty"`
	LastRequest  *Request `json:"last_request,omitempty"`

	Labels     map[string]string `json:"labels,omitempty"`
	Suspension *Suspension       `json:"suspension,omitempty"`
	Offered    bool              `json:"offered,omitempty"`
}

// Suspension is part of Exception, and an exception's suspension column.
type Suspension struct {
	By     string    `json:"by"`
	At     time.Time `json:"at"`
	Reason string    `json:"reason"`
}

// Quarantine is a quarantine in the audit log.
type Quarantine struct {
	ID        string            `json:"id"`
	Team      string            `json:"team"`
	Namespace string            `json:"namespace,omitempty"`
	Service   string            `json:"service,omitempty"`
	Selector  map[string]string `json:"selector,omitempty"`
	Reason    string            `json:"reason"`
	StartedBy string            `json:"started_by"`
}

// History is an exception's history column. It holds only while the row has this revision.
type History struct {
	Revision    int64    `json:"revision"`
	Signoff     *Signoff `json:"signoff,omitempty"`
	LastRequest *Request `json:"last_request,omitempty"`
}

// Signoff is part of Exception and of History.
type Signoff struct {
	By        string    `json:"by"`
	At        time.Time `json:"at"`
	OnRequest bool      `json:"on_request,omitempty"`
	Note      string    `json:"note,omitempty"`
}

// Request is part of Exception and of History.
type Request struct {
	Edit    bool   `json:"edit,omitempty"`
	Outcome string `json:"outcome"`
	Terms
	Source      Source     `json:"source,omitzero"`
	Target      Target     `json:"target,omitzero"`
	Teams       []string   `json:"teams"`
	RewrittenBy []string   `json:"rewritten_by,omitempty"`
	RequestedAt *time.Time `json:"requested_at,omitempty"`
	DecidedAt   *time.Time `json:"decided_at,omitempty"`
	DecidedBy   string     `json:"decided_by,omitempty"`
	Note        string     `json:"note,omitempty"`
}

// Source is part of Exception.
type Source struct {
	Kind      string `json:"kind"`
	Team      string `json:"team,omitempty"`
	Namespace string `json:"namespace,omitempty"`
	Service   string `json:"service,omitempty"`
	CIDR      string `json:"cidr,omitempty"`
	Teams     string `json:"teams,omitempty"`
	Pods      string `json:"pods,omitempty"`
}

// Target is part of Exception.
type Target struct {
	Team      string `json:"team"`
	Namespace string `json:"namespace,omitempty"`
	Service   string `json:"service,omitempty"`
	Kind      string `json:"kind,omitempty"`
	CIDR      string `json:"cidr,omitempty"`
	Domain    string `json:"domain,omitempty"`
	Teams     string `json:"teams,omitempty"`
}

// Terms is part of Exception, and an exception's pending column.
type Terms struct {
	Ports     []ExceptionPort `json:"ports,omitempty"`
	Reason    string          `json:"reason"`
	ExpiresAt *time.Time      `json:"expires_at"`
}

// Acknowledgement is the acknowledgement of a finding in the audit log.
type Acknowledgement struct {
	Code           string     `json:"code"`
	Namespace      string     `json:"namespace,omitempty"`
	Object         string     `json:"object"`
	Team           string     `json:"team,omitempty"`
	ObjectUID      string     `json:"object_uid,omitempty"`
	Severity       string     `json:"severity"`
	Reason         string     `json:"reason"`
	ExpiresAt      *time.Time `json:"expires_at"`
	AcknowledgedBy string     `json:"acknowledged_by"`
	AppliedBy      string     `json:"applied_by,omitempty"`
}

// Channel is a notification channel in the audit log. It has the revisions in which the URL and the secret were set, and never either.
type Channel struct {
	Name           string   `json:"name"`
	Kind           string   `json:"kind"`
	Events         []string `json:"events,omitempty"`
	Team           string   `json:"team,omitempty"`
	AppliedBy      string   `json:"applied_by,omitempty"`
	Origin         string   `json:"origin,omitempty"`
	URLRevision    int64    `json:"url_revision,omitempty"`
	SecretRevision int64    `json:"secret_revision,omitempty"`
}
