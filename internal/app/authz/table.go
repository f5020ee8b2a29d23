package authz

// Permission is one row of the table.
type Permission int

// The permissions. The table says what each is for, and who has it.
const (
	ReadDirectory Permission = iota
	ReadSettings
	ReadSharedRecords
	Diagnose

	ReadTeam
	TryExpression
	PreviewTeam

	EditService
	RequestException

	EditTeam
	ManageMembers
	DeleteService
	RedirectService
	ChangeStrictService
	DeleteIncomingException
	DecideIncomingRequest
	OfferAccess
	EditTeamRules
	EditTeamBundles
	UploadModule
	TryModule
	AcknowledgeTeamFinding
	QuarantineTeam

	ApproveImages
	ListAllApprovals

	SeeEverything
	CreateTeam
	DeleteTeam
	ChangeTeamNetwork
	ChangeTeamAdmission
	LabelTeam
	ListNamespaces
	DisposeOfNamespace
	ChangeSettings
	ChangeGuardrails
	MakeAnyException
	MoveException
	SkipApproval
	DecideAnyRequest
	DecideEgressRequest
	RedirectEgress
	ReadTraffic
	ImportTraffic
	DeleteTraffic
	ScanWorkloads
	Preview
	AcceptSuggestions
	ExportConfig
	ApplyConfig
	RenderConfig
	Revert
	RunSweep
	Resume
	EditSharedRules
	EditClusterBundles
	UploadSharedModule
	TrySharedRule
	ListOthersTokens
	ManageOthersTokens
	CreateAuditorToken
	RevokeUser
	AcknowledgeAnyFinding
	LiftAnyQuarantine
	ResumeAnyException
	ReadChannels
	EditChannels

	permissionCount
)

// holder says who has a permission. A system admin has them all, and each role in a team
// includes the ones before it.
type holder int

const (
	// systemAdmin is the zero value, so a row that is missing grants nothing.
	systemAdmin holder = iota
	// anyMember has a role in some team.
	anyMember
	// These three have that role in the team that the request is about.
	teamViewer
	teamEditor
	teamAdmin
	// imageApprover is named in the notary's settings. A team that approved its own images would need no notary.
	imageApprover
)

// effect says whether a permission only reads. An auditor has those that do, in every team.
type effect int

const (
	// acts changes something, shows a secret, or has the server run or send something. It is the zero value.
	acts effect = iota
	reads
)

type row struct {
	holder holder
	effect effect
	// action completes "only a system admin can ...".
	action string
}

// table is who may do what. A read-only token may do none of the writes: see Caller.NeedWriter.
var table = [permissionCount]row{
	ReadDirectory:     {anyMember, reads, "read the names of all teams and of their services"},
	ReadSettings:      {anyMember, reads, "read the settings, the guardrails, the sync status and the last verification"},
	ReadSharedRecords: {anyMember, reads, "read the rules, bundles and image approvals that are shared with their teams"},
	Diagnose:          {anyMember, reads, "run a check, and list findings and acknowledgements, for their own teams"},

	ReadTeam:      {teamViewer, reads, "read the team, and its services, members, exceptions, policies, rules, bundles and audit entries"},
	TryExpression: {teamViewer, acts, "try an expression on a manifest"},
	PreviewTeam:   {teamViewer, reads, "preview the team's isolation"},

	EditService:      {teamEditor, acts, "register a service, and state its selector and ports"},
	RequestException: {teamEditor, acts, "request, edit, withdraw and delete exceptions from the team to a team's service, or to a target outside the teams"},

	EditTeam:                {teamAdmin, acts, "change the team's display name"},
	ManageMembers:           {teamAdmin, acts, "add, change and remove members"},
	DeleteService:           {teamAdmin, acts, "delete a service's record"},
	RedirectService:         {teamAdmin, acts, "change a service that approved exceptions use"},
	ChangeStrictService:     {teamAdmin, acts, "make a service strict, end that, or change a strict service"},
	DeleteIncomingException: {teamAdmin, acts, "delete another team's exception into one of the team's services"},
	DecideIncomingRequest:   {teamAdmin, acts, "approve or decline a request into one of the team's services, if team_admins_approve is on"},
	OfferAccess:             {teamAdmin, acts, "offer a team access to one of the team's services, and edit that offer, if team_admins_approve is on"},
	EditTeamRules:           {teamAdmin, acts, "change the team's rules"},
	EditTeamBundles:         {teamAdmin, acts, "change the team's bundles"},
	UploadModule:            {teamAdmin, acts, "upload a module for the team"},
	TryModule:               {teamAdmin, acts, "try a module, which can read the team's objects"},
	AcknowledgeTeamFinding:  {teamAdmin, acts, "acknowledge a finding that only says that calls to the team are blocked"},
	QuarantineTeam:          {teamAdmin, acts, "quarantine the team or one of its services, and lift a quarantine that they started"},

	ApproveImages:    {imageApprover, acts, "approve images, and withdraw that"},
	ListAllApprovals: {imageApprover, reads, "list every team's approvals"},

	SeeEverything:         {systemAdmin, reads, "see what belongs to no team, such as nodes, exemptions and the history of deleted teams"},
	CreateTeam:            {systemAdmin, acts, "create a team"},
	DeleteTeam:            {systemAdmin, acts, "delete a team"},
	ChangeTeamNetwork:     {systemAdmin, acts, "change a team's namespaces, isolation, egress or node ports"},
	ChangeTeamAdmission:   {systemAdmin, acts, "change whether a team admits the platform, or its own namespaces"},
	LabelTeam:             {systemAdmin, acts, "change a team's labels, which decide what exceptions include it"},
	ListNamespaces:        {systemAdmin, reads, "list the cluster's namespaces"},
	DisposeOfNamespace:    {systemAdmin, acts, "release or delete a namespace"},
	ChangeSettings:        {systemAdmin, acts, "change the network settings"},
	ChangeGuardrails:      {systemAdmin, acts, "change the guardrails"},
	MakeAnyException:      {systemAdmin, acts, "make or change this exception: members request from their team, or one of its services, to another team's service, or to a target outside the teams"},
	MoveException:         {systemAdmin, acts, "change an exception's source or target: request a new one instead"},
	SkipApproval:          {systemAdmin, acts, "put an exception in force without a request"},
	DecideAnyRequest:      {systemAdmin, acts, "approve or decline a request"},
	DecideEgressRequest:   {systemAdmin, acts, "approve or decline a request from a restricted team, or to a target outside the teams"},
	RedirectEgress:        {systemAdmin, acts, "change a service that a restricted team's approved exceptions use"},
	ReadTraffic:           {systemAdmin, reads, "read the stored traffic"},
	ImportTraffic:         {systemAdmin, acts, "import traffic"},
	DeleteTraffic:         {systemAdmin, acts, "delete the stored traffic, or one import"},
	ScanWorkloads:         {systemAdmin, acts, "scan workloads"},
	Preview:               {systemAdmin, reads, "preview isolation without naming a team"},
	AcceptSuggestions:     {systemAdmin, acts, "accept suggestions"},
	ExportConfig:          {systemAdmin, reads, "export the records, as a backup or for a config source"},
	ApplyConfig:           {systemAdmin, acts, "apply a file"},
	RenderConfig:          {systemAdmin, acts, "render a file"},
	Revert:                {systemAdmin, acts, "revert a revision"},
	RunSweep:              {systemAdmin, acts, "run a sweep"},
	Resume:                {systemAdmin, acts, "end a hold"},
	EditSharedRules:       {systemAdmin, acts, "change the rules for all teams"},
	EditClusterBundles:    {systemAdmin, acts, "change a cluster bundle"},
	UploadSharedModule:    {systemAdmin, acts, "upload a module without naming a team"},
	TrySharedRule:         {systemAdmin, acts, "try a rule without naming a team"},
	ListOthersTokens:      {systemAdmin, reads, "list everyone's tokens, without their secrets"},
	CreateAuditorToken:    {systemAdmin, acts, "create a token for an auditor"},
	ManageOthersTokens:    {systemAdmin, acts, "create a token for someone else"},
	RevokeUser:            {systemAdmin, acts, "end a user's sessions and tokens"},
	ReadChannels:          {systemAdmin, reads, "read the notification channels and their deliveries"},
	EditChannels:          {systemAdmin, acts, "change or test a notification channel"},
	LiftAnyQuarantine:     {systemAdmin, acts, "lift a quarantine that someone else started"},
	ResumeAnyException:    {systemAdmin, acts, "resume an exception that someone else suspended"},
	AcknowledgeAnyFinding: {systemAdmin, acts, "acknowledge this finding: a team's admins acknowledge only its dormant or expiring exceptions and its closed node ports"},
}
