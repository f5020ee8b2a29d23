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
	ManageOthersTokens
	RevokeUser
	AcknowledgeAnyFinding
	LiftAnyQuarantine
	ResumeAnyException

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

type row struct {
	holder holder
	// action completes "only a system admin can ...".
	action string
}

// table is who may do what. A read-only token may do none of the writes: see Caller.NeedWriter.
var table = [permissionCount]row{
	ReadDirectory:     {anyMember, "read the names of all teams and of their services"},
	ReadSettings:      {anyMember, "read the settings, the guardrails, the sync status and the last verification"},
	ReadSharedRecords: {anyMember, "read the rules, bundles and image approvals that are shared with their teams"},
	Diagnose:          {anyMember, "run a check, and list findings and acknowledgements, for their own teams"},

	ReadTeam:      {teamViewer, "read the team, and its services, members, exceptions, policies, rules, bundles and audit entries"},
	TryExpression: {teamViewer, "try an expression on a manifest"},
	PreviewTeam:   {teamViewer, "preview the team's isolation"},

	EditService:      {teamEditor, "register a service, and state its selector and ports"},
	RequestException: {teamEditor, "request, edit, withdraw and delete exceptions from the team to a team's service, or to a target outside the teams"},

	EditTeam:                {teamAdmin, "change the team's display name"},
	ManageMembers:           {teamAdmin, "add, change and remove members"},
	DeleteService:           {teamAdmin, "delete a service's record"},
	RedirectService:         {teamAdmin, "change a service that approved exceptions use"},
	ChangeStrictService:     {teamAdmin, "make a service strict, end that, or change a strict service"},
	DeleteIncomingException: {teamAdmin, "delete another team's exception into one of the team's services"},
	DecideIncomingRequest:   {teamAdmin, "approve or decline a request into one of the team's services, if team_admins_approve is on"},
	OfferAccess:             {teamAdmin, "offer a team access to one of the team's services, and edit that offer, if team_admins_approve is on"},
	EditTeamRules:           {teamAdmin, "change the team's rules"},
	EditTeamBundles:         {teamAdmin, "change the team's bundles"},
	UploadModule:            {teamAdmin, "upload a module for the team"},
	TryModule:               {teamAdmin, "try a module, which can read the team's objects"},
	AcknowledgeTeamFinding:  {teamAdmin, "acknowledge a finding that only says that calls to the team are blocked"},
	QuarantineTeam:          {teamAdmin, "quarantine the team or one of its services, and lift a quarantine that they started"},

	ApproveImages: {imageApprover, "approve images, withdraw that, and list every team's approvals"},

	SeeEverything:         {systemAdmin, "see what belongs to no team, such as nodes, exemptions and the history of deleted teams"},
	CreateTeam:            {systemAdmin, "create a team"},
	DeleteTeam:            {systemAdmin, "delete a team"},
	ChangeTeamNetwork:     {systemAdmin, "change a team's namespaces, isolation, egress or node ports"},
	ChangeTeamAdmission:   {systemAdmin, "change whether a team admits the platform, or its own namespaces"},
	LabelTeam:             {systemAdmin, "change a team's labels, which decide what exceptions include it"},
	ListNamespaces:        {systemAdmin, "list the cluster's namespaces"},
	DisposeOfNamespace:    {systemAdmin, "release or delete a namespace"},
	ChangeSettings:        {systemAdmin, "change the network settings"},
	ChangeGuardrails:      {systemAdmin, "change the guardrails"},
	MakeAnyException:      {systemAdmin, "make or change this exception: members request from their team, or one of its services, to another team's service, or to a target outside the teams"},
	MoveException:         {systemAdmin, "change an exception's source or target: request a new one instead"},
	SkipApproval:          {systemAdmin, "put an exception in force without a request"},
	DecideAnyRequest:      {systemAdmin, "approve or decline a request"},
	DecideEgressRequest:   {systemAdmin, "approve or decline a request from a restricted team, or to a target outside the teams"},
	RedirectEgress:        {systemAdmin, "change a service that a restricted team's approved exceptions use"},
	ReadTraffic:           {systemAdmin, "read the stored traffic"},
	ImportTraffic:         {systemAdmin, "import traffic"},
	DeleteTraffic:         {systemAdmin, "delete the stored traffic, or one import"},
	ScanWorkloads:         {systemAdmin, "scan workloads"},
	Preview:               {systemAdmin, "preview isolation without naming a team"},
	AcceptSuggestions:     {systemAdmin, "accept suggestions"},
	ExportConfig:          {systemAdmin, "export the records, as a backup or for a config source"},
	ApplyConfig:           {systemAdmin, "apply a file"},
	RenderConfig:          {systemAdmin, "render a file"},
	Revert:                {systemAdmin, "revert a revision"},
	RunSweep:              {systemAdmin, "run a sweep"},
	Resume:                {systemAdmin, "end a hold"},
	EditSharedRules:       {systemAdmin, "change the rules for all teams"},
	EditClusterBundles:    {systemAdmin, "change a cluster bundle"},
	UploadSharedModule:    {systemAdmin, "upload a module without naming a team"},
	TrySharedRule:         {systemAdmin, "try a rule without naming a team"},
	ManageOthersTokens:    {systemAdmin, "create a token for someone else"},
	RevokeUser:            {systemAdmin, "end a user's sessions and tokens"},
	LiftAnyQuarantine:     {systemAdmin, "lift a quarantine that someone else started"},
	ResumeAnyException:    {systemAdmin, "resume an exception that someone else suspended"},
	AcknowledgeAnyFinding: {systemAdmin, "acknowledge this finding: a team's admins acknowledge only its dormant or expiring exceptions and its closed node ports"},
}
