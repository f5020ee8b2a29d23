openapi: 3.0.3
info:
  title: Bulkhead
  version: v1
  license: {name: Apache-2.0}
  description: |
    Bulkhead keeps teams apart on a shared Kubernetes cluster.

    Send `Authorization: Bearer TOKEN`. Bodies are JSON of at most 1 MiB, unless a route says otherwise.
    Unknown fields and query parameters are refused, since a mistyped one could widen access. PATCH changes only
    the fields given. Errors are RFC 9457 problems.

    A write answers once the change is stored. With `wait=true` it answers once the cluster
    holds the change, or with 202 if it is stored and not applied in time. With `dry_run=true`
    it stores nothing and answers 200. Its `dry_run` says which connections would break or open, and
    which records and cluster objects would change. Send its `digest` as `expect` with the real write,
    which is then refused if it has become another change.

    The examples fit the samples of `bulkhead dev`. A word such as `$ID` in one stands for a value of your own.
servers:
  - url: /api/v1
security:
  - bearer: []
  - session: []
tags:
  - {name: Teams, description: A team owns namespaces.}
  - {name: Services, description: The ends of exceptions.}
  - {name: Members, description: "Users and groups, and their roles in a team."}
  - {name: Directory, description: What every member may know of other teams.}
  - {name: Namespaces, description: "The cluster's namespaces, and what is left when a team goes."}
  - {name: Settings, description: What holds for the whole cluster.}
  - {name: Exceptions, description: The connections that may cross between teams.}
  - {name: Incidents, description: 'Cutting off a team, a service or one exception for a while.'}
  - {name: Sync, description: Whether the cluster equals the records.}
  - {name: Diagnosis, description: 'Why a connection fails, and what needs attention.'}
  - {name: Preview, description: What isolation would do to real traffic.}
  - {name: Guardrails, description: Writes that the API server refuses.}
  - {name: Images, description: The images that the notary admits.}
  - {name: Bundles, description: Keys and repository files for pods.}
  - {name: Notifications, description: Where events are sent.}
  - {name: Config, description: The records as a file.}
  - {name: Audit, description: Who changed what.}
  - {name: Tokens, description: Credentials for programs.}
  - {name: Sign-in, description: Browser sessions.}

paths:
  /teams:
    get:
      operationId: listTeams
      tags: [Teams]
      summary: List teams
      description: >-
        Members see only their own teams.
      parameters:
        - $ref: '#/components/parameters/Limit'
        - $ref: '#/components/parameters/Cursor'
        - $ref: '#/components/parameters/Search'
        - name: selector
          in: query
          x-go-type-skip-optional-pointer: false
          description: Only those that this team selector matches, such as `tier=web`.
          schema: {type: string}
      responses:
        '200':
          description: A page of teams, by name.
          content:
            application/json:
              schema: {$ref: '#/components/schemas/TeamList'}
        default: {$ref: '#/components/responses/Problem'}
    post:
      operationId: createTeam
      tags: [Teams]
      summary: Create a team
      description: >-
        System admins only.
      parameters:
        - $ref: '#/components/parameters/Wait'
        - $ref: '#/components/parameters/DryRun'
        - $ref: '#/components/parameters/Expect'
      requestBody:
        required: true
        content:
          application/json:
            schema: {$ref: '#/components/schemas/NewTeam'}
            example: {name: catalog, display_name: Catalog, namespace_patterns: ['catalog-pr-*']}
      responses:
        '201': {$ref: '#/components/responses/TeamReply'}
        '200': {$ref: '#/components/responses/TeamReply'}
        '202': {$ref: '#/components/responses/TeamReply'}
        default: {$ref: '#/components/responses/Problem'}

  /teams/{team}:
    parameters:
      - $ref: '#/components/parameters/TeamName'
    get:
      operationId: getTeam
      tags: [Teams]
      summary: Read a team
      responses:
        '200': {$ref: '#/components/responses/TeamReply'}
        default: {$ref: '#/components/responses/Problem'}
    patch:
      operationId: updateTeam
      tags: [Teams]
      summary: Change a team
      description: >-
        A team's admin may change `display_name`; the rest is for system admins.
      parameters:
        - $ref: '#/components/parameters/Wait'
        - $ref: '#/components/parameters/DryRun'
        - $ref: '#/components/parameters/Expect'
        - $ref: '#/components/parameters/IfMatch'
        - $ref: '#/components/parameters/Leaving'
      requestBody:
        required: true
        content:
          application/json:
            schema: {$ref: '#/components/schemas/TeamPatch'}
            example: {display_name: Web shop, node_ports: closed}
      responses:
        '200': {$ref: '#/components/responses/TeamReply'}
        '202': {$ref: '#/components/responses/TeamReply'}
        default: {$ref: '#/components/responses/Problem'}
    delete:
      operationId: deleteTeam
      tags: [Teams]
      summary: Delete a team
      description: >-
        Also deletes its services, members and exceptions in both directions. System admins only.
      parameters:
        - $ref: '#/components/parameters/Wait'
        - $ref: '#/components/parameters/DryRun'
        - $ref: '#/components/parameters/Expect'
        - $ref: '#/components/parameters/IfMatch'
        - $ref: '#/components/parameters/Leaving'
      responses:
        '204': {description: Deleted.}
        '200': {$ref: '#/components/responses/OutcomeReply'}
        '202': {$ref: '#/components/responses/OutcomeReply'}
        default: {$ref: '#/components/responses/Problem'}

  /teams/{team}/policies:
    parameters:
      - $ref: '#/components/parameters/TeamName'
    get:
      operationId: listTeamPolicies
      tags: [Teams]
      summary: Show what is rendered for a team
      parameters:
        - $ref: '#/components/parameters/Limit'
        - $ref: '#/components/parameters/Cursor'
      responses:
        '200':
          description: A page of the objects that the team's namespaces should hold.
          content:
            application/json:
              schema: {$ref: '#/components/schemas/ManifestList'}
        default: {$ref: '#/components/responses/Problem'}

  /teams/{team}/services:
    parameters:
      - $ref: '#/components/parameters/TeamName'
    get:
      operationId: listServices
      tags: [Services]
      summary: List a team's services
      description: >-
        Kubernetes Services are listed whether or not they have a record.
      parameters:
        - $ref: '#/components/parameters/Limit'
        - $ref: '#/components/parameters/Cursor'
        - $ref: '#/components/parameters/Search'
      responses:
        '200':
          description: A page of services, by namespace and name.
          content:
            application/json:
              schema: {$ref: '#/components/schemas/ServiceList'}
        default: {$ref: '#/components/responses/Problem'}
    post:
      operationId: createService
      tags: [Services]
      summary: Register a service
      description: >-
        Needed only to state a selector or ports: an exception registers a Kubernetes
        Service by itself. For the team's editors and admins.
      parameters:
        - $ref: '#/components/parameters/Wait'
        - $ref: '#/components/parameters/DryRun'
        - $ref: '#/components/parameters/Expect'
      requestBody:
        required: true
        content:
          application/json:
            schema: {$ref: '#/components/schemas/NewService'}
            example: {name: worker, selector: {app: worker}, ports: [{port: 9090}]}
      responses:
        '201': {$ref: '#/components/responses/ServiceReply'}
        '200': {$ref: '#/components/responses/ServiceReply'}
        '202': {$ref: '#/components/responses/ServiceReply'}
        default: {$ref: '#/components/responses/Problem'}

  /teams/{team}/services/{name}:
    parameters:
      - $ref: '#/components/parameters/TeamName'
      - $ref: '#/components/parameters/ServiceName'
      - $ref: '#/components/parameters/ServiceNamespace'
    get:
      operationId: getService
      tags: [Services]
      summary: Read a service
      responses:
        '200': {$ref: '#/components/responses/ServiceReply'}
        default: {$ref: '#/components/responses/Problem'}
    patch:
      operationId: updateService
      tags: [Services]
      summary: Change a service
      description: >-
        For the team's editors or, once approved exceptions use the service, its admins.
      parameters:
        - $ref: '#/components/parameters/Wait'
        - $ref: '#/components/parameters/DryRun'
        - $ref: '#/components/parameters/Expect'
        - $ref: '#/components/parameters/IfMatch'
      requestBody:
        required: true
        content:
          application/json:
            schema: {$ref: '#/components/schemas/ServicePatch'}
            example: {ports: [{port: 80, target_port: 8080}]}
      responses:
        '200': {$ref: '#/components/responses/ServiceReply'}
        '202': {$ref: '#/components/responses/ServiceReply'}
        default: {$ref: '#/components/responses/Problem'}
    delete:
      operationId: deleteService
      tags: [Services]
      summary: Delete a service's record
      description: >-
        Also deletes its exceptions in both directions, and never the Kubernetes Service. For the team's admins.
      parameters:
        - $ref: '#/components/parameters/Wait'
        - $ref: '#/components/parameters/DryRun'
        - $ref: '#/components/parameters/Expect'
        - $ref: '#/components/parameters/IfMatch'
      responses:
        '204': {description: Deleted.}
        '200': {$ref: '#/components/responses/OutcomeReply'}
        '202': {$ref: '#/components/responses/OutcomeReply'}
        default: {$ref: '#/components/responses/Problem'}

  /teams/{team}/services/{name}/callers:
    parameters:
      - $ref: '#/components/parameters/TeamName'
      - $ref: '#/components/parameters/ServiceName'
      - $ref: '#/components/parameters/ServiceNamespace'
    get:
      operationId: getCallers
      tags: [Diagnosis]
      summary: List who can reach a service
      description: >-
        Lists every way into the service's pods, by the policies that a check evaluates. A caller's own egress policies
        may still stop it. For the team's members.
      responses:
        '200':
          description: The ways in.
          content:
            application/json:
              schema: {$ref: '#/components/schemas/Callers'}
        default: {$ref: '#/components/responses/Problem'}

  /teams/{team}/members:
    parameters:
      - $ref: '#/components/parameters/TeamName'
    get:
      operationId: listMembers
      tags: [Members]
      summary: List a team's members
      parameters:
        - $ref: '#/components/parameters/Limit'
        - $ref: '#/components/parameters/Cursor'
      responses:
        '200':
          description: A page of members, oldest first.
          content:
            application/json:
              schema: {$ref: '#/components/schemas/MemberList'}
        default: {$ref: '#/components/responses/Problem'}
    post:
      operationId: createMember
      tags: [Members]
      summary: Add a member
      description: >-
        For the team's admins.
      parameters:
        - $ref: '#/components/parameters/Wait'
        - $ref: '#/components/parameters/DryRun'
        - $ref: '#/components/parameters/Expect'
      requestBody:
        required: true
        content:
          application/json:
            schema: {$ref: '#/components/schemas/NewMember'}
            example: {kind: user, name: alice@example.com, role: editor}
      responses:
        '201': {$ref: '#/components/responses/MemberReply'}
        '200': {$ref: '#/components/responses/MemberReply'}
        '202': {$ref: '#/components/responses/MemberReply'}
        default: {$ref: '#/components/responses/Problem'}

  /teams/{team}/members/{id}:
    parameters:
      - $ref: '#/components/parameters/TeamName'
      - $ref: '#/components/parameters/ID'
    patch:
      operationId: updateMember
      tags: [Members]
      summary: Change a member
      description: >-
        For the team's admins.
      parameters:
        - $ref: '#/components/parameters/Wait'
        - $ref: '#/components/parameters/DryRun'
        - $ref: '#/components/parameters/Expect'
        - $ref: '#/components/parameters/IfMatch'
      requestBody:
        required: true
        content:
          application/json:
            schema: {$ref: '#/components/schemas/MemberPatch'}
            example: {role: admin}
      responses:
        '200': {$ref: '#/components/responses/MemberReply'}
        '202': {$ref: '#/components/responses/MemberReply'}
        default: {$ref: '#/components/responses/Problem'}
    delete:
      operationId: deleteMember
      tags: [Members]
      summary: Remove a member
      description: >-
        For the team's admins.
      parameters:
        - $ref: '#/components/parameters/Wait'
        - $ref: '#/components/parameters/DryRun'
        - $ref: '#/components/parameters/Expect'
        - $ref: '#/components/parameters/IfMatch'
      responses:
        '204': {description: Deleted.}
        '200': {$ref: '#/components/responses/OutcomeReply'}
        '202': {$ref: '#/components/responses/OutcomeReply'}
        default: {$ref: '#/components/responses/Problem'}

  /teams/{team}/rules:
    parameters:
      - $ref: '#/components/parameters/TeamName'
    get:
      operationId: listRules
      tags: [Guardrails]
      summary: List a team's rules
      parameters:
        - $ref: '#/components/parameters/Limit'
        - $ref: '#/components/parameters/Cursor'
        - $ref: '#/components/parameters/Search'
      responses:
        '200':
          description: A page of rules, by name.
          content:
            application/json:
              schema: {$ref: '#/components/schemas/RuleList'}
        default: {$ref: '#/components/responses/Problem'}
    post:
      operationId: createRule
      tags: [Guardrails]
      summary: Add a team's rule
      description: >-
        A rule that names a resource which is not allowed is stored as `rejected`. For the team's admins.
      parameters:
        - $ref: '#/components/parameters/Wait'
        - $ref: '#/components/parameters/DryRun'
        - $ref: '#/components/parameters/Expect'
      requestBody:
        required: true
        content:
          application/json:
            schema: {$ref: '#/components/schemas/NewRule'}
            example:
              name: owner
              resources: [deployments.apps]
              expression: has(object.metadata.labels) && has(object.metadata.labels.owner)
              message: Add the label owner.
      responses:
        '201': {$ref: '#/components/responses/RuleReply'}
        '200': {$ref: '#/components/responses/RuleReply'}
        '202': {$ref: '#/components/responses/RuleReply'}
        default: {$ref: '#/components/responses/Problem'}

  /teams/{team}/rules/{name}:
    parameters:
      - $ref: '#/components/parameters/TeamName'
      - $ref: '#/components/parameters/RuleName'
    get:
      operationId: getRule
      tags: [Guardrails]
      summary: Read a team's rule
      responses:
        '200': {$ref: '#/components/responses/RuleReply'}
        default: {$ref: '#/components/responses/Problem'}
    patch:
      operationId: updateRule
      tags: [Guardrails]
      summary: Change a team's rule
      description: >-
        For the team's admins.
      parameters:
        - $ref: '#/components/parameters/Wait'
        - $ref: '#/components/parameters/DryRun'
        - $ref: '#/components/parameters/Expect'
        - $ref: '#/components/parameters/IfMatch'
      requestBody:
        required: true
        content:
          application/json:
            schema: {$ref: '#/components/schemas/RulePatch'}
            example: {mode: warn}
      responses:
        '200': {$ref: '#/components/responses/RuleReply'}
        '202': {$ref: '#/components/responses/RuleReply'}
        default: {$ref: '#/components/responses/Problem'}
    delete:
      operationId: deleteRule
      tags: [Guardrails]
      summary: Delete a team's rule
      description: >-
        For the team's admins.
      parameters:
        - $ref: '#/components/parameters/Wait'
        - $ref: '#/components/parameters/DryRun'
        - $ref: '#/components/parameters/Expect'
        - $ref: '#/components/parameters/IfMatch'
      responses:
        '204': {description: Deleted.}
        '200': {$ref: '#/components/responses/OutcomeReply'}
        '202': {$ref: '#/components/responses/OutcomeReply'}
        default: {$ref: '#/components/responses/Problem'}

  /directory/teams:
    get:
      operationId: listTeamNames
      tags: [Directory]
      summary: List the names of all teams
      description: >-
        For members of any team.
      parameters:
        - $ref: '#/components/parameters/Limit'
        - $ref: '#/components/parameters/Cursor'
        - $ref: '#/components/parameters/Search'
      responses:
        '200':
          description: A page of names.
          content:
            application/json:
              schema: {$ref: '#/components/schemas/NameList'}
        default: {$ref: '#/components/responses/Problem'}

  /directory/teams/{team}/services:
    parameters:
      - $ref: '#/components/parameters/TeamName'
    get:
      operationId: listServiceNames
      tags: [Directory]
      summary: List the names of a team's services
      description: >-
        For members of any team.
      parameters:
        - $ref: '#/components/parameters/Limit'
        - $ref: '#/components/parameters/Cursor'
        - $ref: '#/components/parameters/Search'
      responses:
        '200':
          description: A page of names, each with its namespace.
          content:
            application/json:
              schema: {$ref: '#/components/schemas/NameList'}
        default: {$ref: '#/components/responses/Problem'}

  /namespaces:
    get:
      operationId: listNamespaces
      tags: [Namespaces]
      summary: List the cluster's namespaces
      description: >-
        System admins and auditors only.
      parameters:
        - $ref: '#/components/parameters/Limit'
        - $ref: '#/components/parameters/Cursor'
        - $ref: '#/components/parameters/Search'
        - name: state
          in: query
          x-go-type-skip-optional-pointer: false
          description: Only namespaces in this state.
          schema: {$ref: '#/components/schemas/NamespaceState'}
      responses:
        '200':
          description: A page of namespaces, by name.
          content:
            application/json:
              schema: {$ref: '#/components/schemas/NamespaceList'}
        default: {$ref: '#/components/responses/Problem'}

  /namespaces/{namespace}:
    parameters:
      - $ref: '#/components/parameters/NamespaceName'
    patch:
      operationId: updateNamespace
      tags: [Namespaces]
      summary: Release or delete a retired namespace
      description: >-
        System admins only.
      parameters:
        - $ref: '#/components/parameters/Wait'
        - $ref: '#/components/parameters/DryRun'
        - $ref: '#/components/parameters/Expect'
        - $ref: '#/components/parameters/IfMatch'
      requestBody:
        required: true
        content:
          application/json:
            schema: {$ref: '#/components/schemas/NamespacePatch'}
            example: {disposition: release}
      responses:
        '200': {$ref: '#/components/responses/NamespaceReply'}
        '202': {$ref: '#/components/responses/NamespaceReply'}
        default: {$ref: '#/components/responses/Problem'}

  /network/settings:
    get:
      operationId: getSettings
      tags: [Settings]
      summary: Read the network settings
      responses:
        '200': {$ref: '#/components/responses/SettingsReply'}
        default: {$ref: '#/components/responses/Problem'}
    patch:
      operationId: updateSettings
      tags: [Settings]
      summary: Change the network settings
      description: >-
        System admins only.
      parameters:
        - $ref: '#/components/parameters/Wait'
        - $ref: '#/components/parameters/DryRun'
        - $ref: '#/components/parameters/Expect'
        - $ref: '#/components/parameters/IfMatch'
      requestBody:
        required: true
        content:
          application/json:
            schema: {$ref: '#/components/schemas/SettingsPatch'}
            example: {platform_namespaces: [kube-system, ingress, monitoring]}
      responses:
        '200': {$ref: '#/components/responses/SettingsReply'}
        '202': {$ref: '#/components/responses/SettingsReply'}
        default: {$ref: '#/components/responses/Problem'}

  /network/plugin:
    get:
      operationId: getPlugin
      tags: [Settings]
      summary: Read which network plugin Bulkhead assumes, and what it does
      description: >-
        For members of any team.
      responses:
        '200':
          description: The plugin.
          content:
            application/json:
              schema: {$ref: '#/components/schemas/Plugin'}
        default: {$ref: '#/components/responses/Problem'}

  /network/exceptions:
    get:
      operationId: listExceptions
      tags: [Exceptions]
      summary: List exceptions
      description: >-
        Members see those that touch their teams.
      parameters:
        - $ref: '#/components/parameters/Limit'
        - $ref: '#/components/parameters/Cursor'
        - $ref: '#/components/parameters/Search'
        - name: team
          in: query
          x-go-type-skip-optional-pointer: false
          description: Only those with this team at either end, by name or by a selector.
          schema: {type: string}
        - name: source_team
          in: query
          x-go-type-skip-optional-pointer: false
          description: Only those from this team, or from one of its services or namespaces.
          schema: {type: string}
        - name: source_kind
          in: query
          x-go-type-skip-optional-pointer: false
          description: Only those with this kind of source.
          schema: {$ref: '#/components/schemas/SourceKind'}
        - name: target_kind
          in: query
          x-go-type-skip-optional-pointer: false
          description: Only those with this kind of target. `team` is a whole team, and `service` one of a team's services.
          schema: {$ref: '#/components/schemas/TargetKind'}
        - name: target_team
          in: query
          x-go-type-skip-optional-pointer: false
          description: Only those into this team.
          schema: {type: string}
        - name: status
          in: query
          x-go-type-skip-optional-pointer: false
          description: Only those with this status.
          schema: {$ref: '#/components/schemas/ExceptionStatus'}
        - name: awaiting_approval
          in: query
          x-go-type-skip-optional-pointer: false
          description: Only requests, and approved exceptions with an edit that waits.
          schema: {type: boolean}
        - name: outcome
          in: query
          explode: false
          x-go-type-skip-optional-pointer: false
          description: Only those whose last request has one of these outcomes.
          schema:
            type: array
            items: {$ref: '#/components/schemas/RequestOutcome'}
        - name: label
          in: query
          explode: true
          x-go-type-skip-optional-pointer: false
          description: Only those with this label, as `KEY=VALUE`, or as `KEY` for any value. Repeat it to ask for several.
          schema:
            type: array
            items: {type: string}
        - name: requested_by
          in: query
          x-go-type-skip-optional-pointer: false
          description: Only those whose last request this user wrote, in whole or in part.
          schema: {type: string}
      responses:
        '200':
          description: A page of exceptions, oldest first.
          content:
            application/json:
              schema: {$ref: '#/components/schemas/ExceptionList'}
        default: {$ref: '#/components/responses/Problem'}
    post:
      operationId: createException
      tags: [Exceptions]
      summary: Create or request an exception
      description: >-
        A system admin's exception is in force at once. An editor may request one from
        their own team to another team's service; it opens nothing until it is approved.
        If `team_admins_approve` is on, a team's admin may offer access to one of their own services. That is in force
        at once, unless the source team is restricted.
      parameters:
        - $ref: '#/components/parameters/Wait'
        - $ref: '#/components/parameters/DryRun'
        - $ref: '#/components/parameters/Expect'
      requestBody:
        required: true
        content:
          application/json:
            schema: {$ref: '#/components/schemas/NewException'}
            example:
              source: {kind: service, team: payments, service: ledger}
              target: {team: search, service: query}
              ports: [{port: 9200}]
              reason: looks up orders
      responses:
        '201': {$ref: '#/components/responses/ExceptionReply'}
        '200': {$ref: '#/components/responses/ExceptionReply'}
        '202': {$ref: '#/components/responses/ExceptionReply'}
        default: {$ref: '#/components/responses/Problem'}

  /network/exceptions/{id}:
    parameters:
      - $ref: '#/components/parameters/ID'
    get:
      operationId: getException
      tags: [Exceptions]
      summary: Read an exception
      responses:
        '200': {$ref: '#/components/responses/ExceptionReply'}
        default: {$ref: '#/components/responses/Problem'}
    patch:
      operationId: updateException
      tags: [Exceptions]
      summary: Change an exception
      description: >-
        An editor's change to an approved exception waits in `pending`, and the approved
        version stays in force. Only system admins change `source` and `target`.
      parameters:
        - $ref: '#/components/parameters/Wait'
        - $ref: '#/components/parameters/DryRun'
        - $ref: '#/components/parameters/Expect'
        - $ref: '#/components/parameters/IfMatch'
      requestBody:
        required: true
        content:
          application/json:
            schema: {$ref: '#/components/schemas/ExceptionPatch'}
            example: {reason: needed until the migration ends}
      responses:
        '200': {$ref: '#/components/responses/ExceptionReply'}
        '202': {$ref: '#/components/responses/ExceptionReply'}
        default: {$ref: '#/components/responses/Problem'}
    delete:
      operationId: deleteException
      tags: [Exceptions]
      summary: Delete an exception
      description: >-
        For system admins and, where the source is a team or service and the target a
        service, for the source team's editors and the target team's admins.
      parameters:
        - $ref: '#/components/parameters/Wait'
        - $ref: '#/components/parameters/DryRun'
        - $ref: '#/components/parameters/Expect'
        - $ref: '#/components/parameters/IfMatch'
      responses:
        '204': {description: Deleted.}
        '200': {$ref: '#/components/responses/OutcomeReply'}
        '202': {$ref: '#/components/responses/OutcomeReply'}
        default: {$ref: '#/components/responses/Problem'}

  /network/exceptions/{id}/approve:
    parameters:
      - $ref: '#/components/parameters/ID'
    post:
      operationId: approveException
      tags: [Exceptions]
      summary: Approve a request
      description: >-
        Needs `If-Match`, so that what is approved is what was read. For system admins and,
        if `team_admins_approve` is on, the target team's admins. Nobody approves their own request.
      parameters:
        - $ref: '#/components/parameters/Wait'
        - $ref: '#/components/parameters/DryRun'
        - $ref: '#/components/parameters/Expect'
        - $ref: '#/components/parameters/IfMatchToDecide'
      requestBody:
        required: false
        content:
          application/json:
            schema: {$ref: '#/components/schemas/Decision'}
            example: {note: agreed with the owners}
      responses:
        '200': {$ref: '#/components/responses/ExceptionReply'}
        '202': {$ref: '#/components/responses/ExceptionReply'}
        default: {$ref: '#/components/responses/Problem'}

  /network/exceptions/{id}/decline:
    parameters:
      - $ref: '#/components/parameters/ID'
    post:
      operationId: declineException
      tags: [Exceptions]
      summary: Decline a request
      description: >-
        Needs `If-Match`. Declining an edit drops it and leaves the approved version. The
        source team's editors may decline too, to withdraw it.
      parameters:
        - $ref: '#/components/parameters/Wait'
        - $ref: '#/components/parameters/DryRun'
        - $ref: '#/components/parameters/Expect'
        - $ref: '#/components/parameters/IfMatchToDecide'
      requestBody:
        required: false
        content:
          application/json:
            schema: {$ref: '#/components/schemas/Decision'}
            example: {note: use the public API}
      responses:
        '200': {$ref: '#/components/responses/ExceptionReply'}
        '202': {$ref: '#/components/responses/ExceptionReply'}
        default: {$ref: '#/components/responses/Problem'}

  /network/exceptions/{id}/suspend:
    parameters:
      - $ref: '#/components/parameters/ID'
    post:
      operationId: suspendException
      tags: [Incidents]
      summary: Suspend an exception
      description: >-
        It opens nothing until it is resumed, and keeps its approval. For those who may delete it.
        A system admin takes over someone else's suspension by suspending it again.
      parameters:
        - $ref: '#/components/parameters/Wait'
        - $ref: '#/components/parameters/DryRun'
        - $ref: '#/components/parameters/Expect'
        - $ref: '#/components/parameters/IfMatch'
      requestBody:
        required: false
        content:
          application/json:
            schema: {$ref: '#/components/schemas/NewSuspension'}
            example: {reason: the caller floods the service}
      responses:
        '200': {$ref: '#/components/responses/ExceptionReply'}
        '202': {$ref: '#/components/responses/ExceptionReply'}
        default: {$ref: '#/components/responses/Problem'}

  /network/exceptions/{id}/resume:
    parameters:
      - $ref: '#/components/parameters/ID'
    post:
      operationId: resumeException
      tags: [Incidents]
      summary: Resume a suspended exception
      description: For system admins, and for whoever suspended it while they may still delete it.
      parameters:
        - $ref: '#/components/parameters/Wait'
        - $ref: '#/components/parameters/DryRun'
        - $ref: '#/components/parameters/Expect'
        - $ref: '#/components/parameters/IfMatch'
      responses:
        '200': {$ref: '#/components/responses/ExceptionReply'}
        '202': {$ref: '#/components/responses/ExceptionReply'}
        default: {$ref: '#/components/responses/Problem'}

  /network/quarantines:
    get:
      operationId: listQuarantines
      tags: [Incidents]
      summary: List quarantines
      description: Members see those of their teams.
      parameters:
        - $ref: '#/components/parameters/Limit'
        - $ref: '#/components/parameters/Cursor'
        - $ref: '#/components/parameters/Search'
        - name: team
          in: query
          x-go-type-skip-optional-pointer: false
          description: Only those of this team and of its services.
          schema: {type: string}
      responses:
        '200':
          description: A page of quarantines, oldest first.
          content:
            application/json:
              schema: {$ref: '#/components/schemas/QuarantineList'}
        default: {$ref: '#/components/responses/Problem'}
    post:
      operationId: startQuarantine
      tags: [Incidents]
      summary: Quarantine a team or a service
      description: >-
        Cuts its pods off in both directions, whatever the exceptions and the isolation switches say.
        For system admins and the team's admins. A system admin takes over someone else's quarantine by starting it again.
      parameters:
        - $ref: '#/components/parameters/Wait'
        - $ref: '#/components/parameters/DryRun'
        - $ref: '#/components/parameters/Expect'
      requestBody:
        required: true
        content:
          application/json:
            schema: {$ref: '#/components/schemas/NewQuarantine'}
            example: {team: payments, service: ledger, reason: it calls an unknown host}
      responses:
        '201': {$ref: '#/components/responses/QuarantineReply'}
        '200': {$ref: '#/components/responses/QuarantineReply'}
        '202': {$ref: '#/components/responses/QuarantineReply'}
        default: {$ref: '#/components/responses/Problem'}

  /network/quarantines/{id}:
    parameters:
      - $ref: '#/components/parameters/ID'
    get:
      operationId: getQuarantine
      tags: [Incidents]
      summary: Read a quarantine
      responses:
        '200': {$ref: '#/components/responses/QuarantineReply'}
        default: {$ref: '#/components/responses/Problem'}
    delete:
      operationId: liftQuarantine
      tags: [Incidents]
      summary: Lift a quarantine
      description: For system admins, and for whoever started it while they are an admin of the team.
      parameters:
        - $ref: '#/components/parameters/Wait'
        - $ref: '#/components/parameters/DryRun'
        - $ref: '#/components/parameters/Expect'
        - $ref: '#/components/parameters/IfMatch'
      responses:
        '204': {description: Lifted.}
        '200': {$ref: '#/components/responses/OutcomeReply'}
        '202': {$ref: '#/components/responses/OutcomeReply'}
        default: {$ref: '#/components/responses/Problem'}

  /network/matrix:
    get:
      operationId: getMatrix
      tags: [Exceptions]
      summary: Count the exceptions between teams
      description: >-
        Members see their own teams and those that they have exceptions with.
      parameters:
        - name: team
          in: query
          x-go-type-skip-optional-pointer: false
          description: Only this team and its neighbours.
          schema: {type: string}
      responses:
        '200':
          description: Who can reach whom.
          content:
            application/json:
              schema: {$ref: '#/components/schemas/Matrix'}
        default: {$ref: '#/components/responses/Problem'}

  /network/review:
    get:
      operationId: getReview
      tags: [Exceptions]
      summary: Review all access
      description: >-
        Lists the exceptions, the platform and the open node ports, with who asked, who approved and the last use. It also lists the teams
        that are not isolated or whose egress is open, and other people's policies that admit more. Members see their own teams' access.
      parameters:
        - $ref: '#/components/parameters/Limit'
        - $ref: '#/components/parameters/Cursor'
        - $ref: '#/components/parameters/Search'
        - name: team
          in: query
          x-go-type-skip-optional-pointer: false
          description: Only the access into and out of this team.
          schema: {type: string}
        - name: unused
          in: query
          x-go-type-skip-optional-pointer: false
          description: Only the access whose `usage` is `unused`.
          schema: {type: boolean}
        - name: format
          in: query
          x-go-type-skip-optional-pointer: false
          description: A CSV file has every item, whatever `limit` and `cursor` say. The default is `json`.
          schema: {type: string, enum: [json, csv]}
      responses:
        '200':
          description: A page of access, by owner.
          content:
            application/json:
              schema: {$ref: '#/components/schemas/AccessReview'}
            text/csv:
              schema: {type: string, format: binary}
        default: {$ref: '#/components/responses/Problem'}

  /network/sync:
    get:
      operationId: getSync
      tags: [Sync]
      summary: Read the sync status
      description: >-
        Members see the errors of their own namespaces.
      responses:
        '200': {$ref: '#/components/responses/SyncReply'}
        default: {$ref: '#/components/responses/Problem'}
    post:
      operationId: runSync
      tags: [Sync]
      summary: Run a sweep and wait for it
      description: >-
        Answers 202 if it has not finished in time. System admins only.
      parameters:
        - $ref: '#/components/parameters/Wait'
        - $ref: '#/components/parameters/DryRun'
        - $ref: '#/components/parameters/Expect'
      responses:
        '200': {$ref: '#/components/responses/SyncReply'}
        '202': {$ref: '#/components/responses/SyncReply'}
        default: {$ref: '#/components/responses/Problem'}

  /network/resume:
    post:
      operationId: resume
      tags: [Sync]
      summary: End a hold
      description: >-
        Accepts this database as the truth. The dry run shows what that would change.
        A pause by annotation ends only when the annotation is removed. System admins only.
      parameters:
        - $ref: '#/components/parameters/Wait'
        - $ref: '#/components/parameters/DryRun'
        - $ref: '#/components/parameters/Expect'
      responses:
        '200': {$ref: '#/components/responses/SyncReply'}
        '202': {$ref: '#/components/responses/SyncReply'}
        default: {$ref: '#/components/responses/Problem'}

  /network/check:
    post:
      operationId: check
      tags: [Diagnosis]
      summary: Ask whether one end can reach another
      description: >-
        Evaluates every NetworkPolicy in the cluster, whoever wrote it, and Cilium's policies and the admin tier where they apply. It changes nothing.
        For members of either end, who are not told of the other team's other objects.
      requestBody:
        required: true
        content:
          application/json:
            schema: {$ref: '#/components/schemas/Question'}
            example: {source: shop/checkout, target: payments/ledger, port: 80}
      responses:
        '200':
          description: The answer.
          content:
            application/json:
              schema: {$ref: '#/components/schemas/Answer'}
        default: {$ref: '#/components/responses/Problem'}

  /network/findings:
    get:
      operationId: listFindings
      tags: [Diagnosis]
      summary: List what weakens isolation, or will break under it
      description: >-
        Members see those in their own namespaces.
      parameters:
        - $ref: '#/components/parameters/Limit'
        - $ref: '#/components/parameters/Cursor'
        - $ref: '#/components/parameters/Search'
        - name: team
          in: query
          x-go-type-skip-optional-pointer: false
          description: Only those about this team.
          schema: {type: string}
        - name: severity
          in: query
          x-go-type-skip-optional-pointer: false
          description: Only those of this severity.
          schema: {$ref: '#/components/schemas/Severity'}
        - name: acknowledged
          in: query
          x-go-type-skip-optional-pointer: false
          description: Only those that are acknowledged or, with false, only those that are not. The default is both.
          schema: {type: boolean}
        - name: grouped
          in: query
          x-go-type-skip-optional-pointer: false
          description: List identical findings once, with the places where they occur in `instances`.
          schema: {type: boolean}
      responses:
        '200':
          description: A page of findings, the most severe first.
          content:
            application/json:
              schema: {$ref: '#/components/schemas/FindingList'}
        default: {$ref: '#/components/responses/Problem'}

  /network/acknowledgements:
    get:
      operationId: listAcknowledgements
      tags: [Diagnosis]
      summary: List acknowledgements of findings
      description: >-
        Members see those about their own namespaces.
      parameters:
        - $ref: '#/components/parameters/Limit'
        - $ref: '#/components/parameters/Cursor'
        - $ref: '#/components/parameters/Search'
      responses:
        '200':
          description: A page of acknowledgements.
          content:
            application/json:
              schema: {$ref: '#/components/schemas/AcknowledgementList'}
        default: {$ref: '#/components/responses/Problem'}
    post:
      operationId: createAcknowledgement
      tags: [Diagnosis]
      summary: Acknowledge a finding
      description: >-
        The finding must exist, and `severity` defaults to its present one. This replaces an acknowledgement that no
        longer covers it. The finding is still listed, with the reason. It is no longer acknowledged once the expiry
        has passed, or if it becomes more severe.
      parameters:
        - $ref: '#/components/parameters/Wait'
        - $ref: '#/components/parameters/DryRun'
        - $ref: '#/components/parameters/Expect'
      requestBody:
        required: true
        content:
          application/json:
            schema: {$ref: '#/components/schemas/NewAcknowledgement'}
            example: {code: open-policy, namespace: payments, object: NetworkPolicy/postgres-metrics, reason: the metrics are public}
      responses:
        '201': {$ref: '#/components/responses/AcknowledgementReply'}
        '200': {$ref: '#/components/responses/AcknowledgementReply'}
        '202': {$ref: '#/components/responses/AcknowledgementReply'}
        default: {$ref: '#/components/responses/Problem'}

  /network/acknowledgements/{id}:
    parameters:
      - $ref: '#/components/parameters/ID'
    get:
      operationId: getAcknowledgement
      tags: [Diagnosis]
      summary: Read an acknowledgement
      responses:
        '200': {$ref: '#/components/responses/AcknowledgementReply'}
        default: {$ref: '#/components/responses/Problem'}
    patch:
      operationId: updateAcknowledgement
      tags: [Diagnosis]
      summary: Change an acknowledgement
      parameters:
        - $ref: '#/components/parameters/Wait'
        - $ref: '#/components/parameters/DryRun'
        - $ref: '#/components/parameters/Expect'
        - $ref: '#/components/parameters/IfMatch'
      requestBody:
        required: true
        content:
          application/json:
            schema: {$ref: '#/components/schemas/AcknowledgementPatch'}
            example: {reason: the chart's next release narrows it}
      responses:
        '200': {$ref: '#/components/responses/AcknowledgementReply'}
        '202': {$ref: '#/components/responses/AcknowledgementReply'}
        default: {$ref: '#/components/responses/Problem'}
    delete:
      operationId: deleteAcknowledgement
      tags: [Diagnosis]
      summary: Remove an acknowledgement
      parameters:
        - $ref: '#/components/parameters/Wait'
        - $ref: '#/components/parameters/DryRun'
        - $ref: '#/components/parameters/Expect'
        - $ref: '#/components/parameters/IfMatch'
      responses:
        '204': {description: Deleted.}
        '200': {$ref: '#/components/responses/OutcomeReply'}
        '202': {$ref: '#/components/responses/OutcomeReply'}
        default: {$ref: '#/components/responses/Problem'}

  /network/verification:
    get:
      operationId: getVerification
      tags: [Diagnosis]
      summary: Read the last result of `bulkhead verify`
      description: >-
        For members of any team.
      responses:
        '200':
          description: Whether the network plugin was seen to enforce policies.
          content:
            application/json:
              schema: {$ref: '#/components/schemas/Verification'}
        default: {$ref: '#/components/responses/Problem'}

  /network/connections:
    get:
      operationId: listConnections
      tags: [Preview]
      summary: List observed connections, the last seen first
      description: >-
        Lists what the feeds have reported and what imported files hold. Members see those with an end in one of their teams.
        A page can be short or empty and still have a `next_cursor`, since one request looks at 20,000 connections at most.
      parameters:
        - $ref: '#/components/parameters/Limit'
        - $ref: '#/components/parameters/Cursor'
        - $ref: '#/components/parameters/ConnectionsTeam'
        - $ref: '#/components/parameters/ConnectionsSince'
        - name: verdict
          in: query
          x-go-type-skip-optional-pointer: false
          description: Only those that were seen to be allowed, or refused.
          schema: {$ref: '#/components/schemas/ConnectionVerdict'}
        - name: would_be_refused_by
          in: query
          x-go-type-skip-optional-pointer: false
          description: >-
            Only allowed connections that would be refused if the target's team were isolated (`isolation`), if the source's team
            were restricted (`restriction`), or in either case (`any`). With `team`, only that team's isolation or restriction counts.
          schema: {type: string, enum: [isolation, restriction, any]}
        - name: end
          in: query
          x-go-type-skip-optional-pointer: false
          description: Only connections with this end, as a `source_id` or `target_id` of the map with the same `team` names it, such as `shop/checkout`.
          schema: {type: string, maxLength: 400}
        - name: after
          in: query
          x-go-type-skip-optional-pointer: false
          description: The `next_after` of an earlier reply. Only what a feed has reported since is listed, however late. An item may come twice, and `watched` tells of the last minute.
          schema: {type: string, maxLength: 100}
      responses:
        '200':
          description: A page of connections.
          content:
            application/json:
              schema: {$ref: '#/components/schemas/ConnectionList'}
        default: {$ref: '#/components/responses/Problem'}

  /network/connections/map:
    get:
      operationId: getConnectionMap
      tags: [Preview]
      summary: Sum up who calls whom
      description: >-
        Joins the newest 20,000 connections of the list by their ends. With `team`, an end is a workload or a service.
        Without it, an end is a whole team, or a namespace that is in none. It costs more than a page of the list, so ask for it less often.
      parameters:
        - $ref: '#/components/parameters/ConnectionsTeam'
        - $ref: '#/components/parameters/ConnectionsSince'
      responses:
        '200':
          description: The map.
          content:
            application/json:
              schema: {$ref: '#/components/schemas/ConnectionMap'}
        default: {$ref: '#/components/responses/Problem'}

  /network/flows:
    get:
      operationId: getFlows
      tags: [Preview]
      summary: Summarise the stored traffic
      description: >-
        System admins and auditors only.
      responses:
        '200':
          description: What the preview is made from.
          content:
            application/json:
              schema: {$ref: '#/components/schemas/FlowSummary'}
        default: {$ref: '#/components/responses/Problem'}
    post:
      operationId: importFlows
      tags: [Preview]
      summary: Import observed traffic
      description: >-
        The body is a file of at most 8 GiB, of any content type: Hubble's JSON Lines, Calico Whisker's
        JSON or CSV, gzipped or not. A refused file stores nothing, and one that was imported
        before changes nothing. System admins only.
      x-max-body-mib: 8192
      parameters:
        - $ref: '#/components/parameters/Wait'
        - $ref: '#/components/parameters/DryRun'
        - $ref: '#/components/parameters/Expect'
        - name: name
          in: query
          x-go-type-skip-optional-pointer: false
          description: The file's name, for the list of imports.
          schema: {type: string, maxLength: 200}
        - name: replace
          in: query
          x-go-type-skip-optional-pointer: false
          description: The id of an import that this one replaces, in the same transaction.
          schema: {type: string, maxLength: 200}
      requestBody:
        required: true
        content:
          application/octet-stream:
            schema: {type: string, format: binary}
            example: |
              source_namespace,source,target_namespace,target,port,protocol
              shop,checkout,search,query,9200,TCP
      responses:
        '200':
          description: What was read.
          content:
            application/json:
              schema: {$ref: '#/components/schemas/FlowImport'}
        default: {$ref: '#/components/responses/Problem'}
    delete:
      operationId: deleteFlows
      tags: [Preview]
      summary: Forget all stored traffic
      description: >-
        System admins only.
      parameters:
        - $ref: '#/components/parameters/Wait'
        - $ref: '#/components/parameters/DryRun'
        - $ref: '#/components/parameters/Expect'
      responses:
        '204': {description: Deleted.}
        '200': {$ref: '#/components/responses/OutcomeReply'}
        default: {$ref: '#/components/responses/Problem'}

  /network/flows/imports/{id}:
    parameters:
      - $ref: '#/components/parameters/ID'
    delete:
      operationId: deleteFlowImport
      tags: [Preview]
      summary: Remove one import
      description: >-
        Connections that other imports hold too stay. System admins only.
      parameters:
        - $ref: '#/components/parameters/Wait'
        - $ref: '#/components/parameters/DryRun'
        - $ref: '#/components/parameters/Expect'
      responses:
        '204': {description: Deleted.}
        '200': {$ref: '#/components/responses/OutcomeReply'}
        default: {$ref: '#/components/responses/Problem'}

  /network/flows/scan:
    post:
      operationId: scanWorkloads
      tags: [Preview]
      summary: Infer traffic from workloads' configuration
      description: >-
        Looks for the names of other namespaces' Services in environment variables, arguments and
        ConfigMaps, never in Secrets. The result replaces that of the scan before. System admins only.
      parameters:
        - $ref: '#/components/parameters/Wait'
        - $ref: '#/components/parameters/DryRun'
        - $ref: '#/components/parameters/Expect'
      responses:
        '200':
          description: What was found.
          content:
            application/json:
              schema: {$ref: '#/components/schemas/Scan'}
        default: {$ref: '#/components/responses/Problem'}

  /network/preview:
    get:
      operationId: getPreview
      tags: [Preview]
      summary: Show what isolation, or restricting a team's egress, would do to the stored traffic
      description: >-
        Members name one of their own teams.
      parameters:
        - name: team
          in: query
          x-go-type-skip-optional-pointer: false
          description: Isolate this team, and show only what goes into it. The default is every team.
          schema: {type: string}
        - name: direction
          in: query
          x-go-type-skip-optional-pointer: false
          description: With `egress`, restrict the team too, and show what goes out of it. That needs `team`.
          schema: {$ref: '#/components/schemas/Direction'}
        - name: admit_platform
          in: query
          x-go-type-skip-optional-pointer: false
          description: Preview the team with this value. That needs `team`. The default is the team's own.
          schema: {type: boolean}
        - name: admit_own_team
          in: query
          x-go-type-skip-optional-pointer: false
          description: Preview the team with this value. That needs `team`. The default is the team's own.
          schema: {type: boolean}
        - name: strict
          in: query
          x-go-type-skip-optional-pointer: false
          description: Preview this service of the team as strict. Write `NAMESPACE/SERVICE` where its name is ambiguous. That needs `team`.
          schema: {type: string}
      responses:
        '200':
          description: The preview.
          content:
            application/json:
              schema: {$ref: '#/components/schemas/Preview'}
        default: {$ref: '#/components/responses/Problem'}

  /network/preview/accept:
    post:
      operationId: acceptSuggestions
      tags: [Preview]
      summary: Create suggested exceptions, all or none
      description: >-
        Send the preview's `suggestions`, or those that you want of them, in at most 16 MiB. One that
        exists already is left as it is. System admins only.
      x-max-body-mib: 16
      parameters:
        - $ref: '#/components/parameters/Wait'
        - $ref: '#/components/parameters/DryRun'
        - $ref: '#/components/parameters/Expect'
      requestBody:
        required: true
        content:
          application/json:
            schema: {$ref: '#/components/schemas/Suggestions'}
            example:
              suggestions:
                - source: {kind: service, team: payments, service: ledger}
                  target: {team: search, service: indexer}
                  ports: [{port: 80}]
                  reason: seen in traffic
      responses:
        '200':
          description: The exceptions.
          content:
            application/json:
              schema: {$ref: '#/components/schemas/Accepted'}
        '202':
          description: They are stored and not yet applied.
          content:
            application/json:
              schema: {$ref: '#/components/schemas/Accepted'}
        default: {$ref: '#/components/responses/Problem'}

  /guardrails:
    get:
      operationId: getGuardrails
      tags: [Guardrails]
      summary: Read the guardrails
      description: >-
        Members are not told who is exempt.
      responses:
        '200': {$ref: '#/components/responses/GuardrailsReply'}
        default: {$ref: '#/components/responses/Problem'}
    patch:
      operationId: updateGuardrails
      tags: [Guardrails]
      summary: Change the guardrails
      description: >-
        Only the fields given change, at every depth. A list is replaced whole, and null restores its default.
        The API server takes up to a second to act on a change that it holds. System admins only.
      parameters:
        - $ref: '#/components/parameters/Wait'
        - $ref: '#/components/parameters/DryRun'
        - $ref: '#/components/parameters/Expect'
        - $ref: '#/components/parameters/IfMatch'
      requestBody:
        required: true
        content:
          application/json:
            schema: {$ref: '#/components/schemas/GuardrailsPatch'}
            example: {service_addresses: {mode: warn}, contact: 'ask in #platform'}
      responses:
        '200': {$ref: '#/components/responses/GuardrailsReply'}
        '202': {$ref: '#/components/responses/GuardrailsReply'}
        default: {$ref: '#/components/responses/Problem'}

  /guardrails/rules:
    get:
      operationId: listClusterRules
      tags: [Guardrails]
      summary: List the rules for all teams
      description: >-
        For members of any team.
      parameters:
        - $ref: '#/components/parameters/Limit'
        - $ref: '#/components/parameters/Cursor'
        - $ref: '#/components/parameters/Search'
      responses:
        '200':
          description: A page of rules, by name.
          content:
            application/json:
              schema: {$ref: '#/components/schemas/RuleList'}
        default: {$ref: '#/components/responses/Problem'}
    post:
      operationId: createClusterRule
      tags: [Guardrails]
      summary: Add a rule for all teams
      description: >-
        The list of allowed resources does not bind it. System admins only.
      parameters:
        - $ref: '#/components/parameters/Wait'
        - $ref: '#/components/parameters/DryRun'
        - $ref: '#/components/parameters/Expect'
      requestBody:
        required: true
        content:
          application/json:
            schema: {$ref: '#/components/schemas/NewRule'}
            example:
              name: owner
              resources: [deployments.apps]
              expression: has(object.metadata.labels) && has(object.metadata.labels.owner)
              message: Add the label owner.
      responses:
        '201': {$ref: '#/components/responses/RuleReply'}
        '200': {$ref: '#/components/responses/RuleReply'}
        '202': {$ref: '#/components/responses/RuleReply'}
        default: {$ref: '#/components/responses/Problem'}

  /guardrails/rules/{name}:
    parameters:
      - $ref: '#/components/parameters/RuleName'
    get:
      operationId: getClusterRule
      tags: [Guardrails]
      summary: Read a rule for all teams
      responses:
        '200': {$ref: '#/components/responses/RuleReply'}
        default: {$ref: '#/components/responses/Problem'}
    patch:
      operationId: updateClusterRule
      tags: [Guardrails]
      summary: Change a rule for all teams
      description: >-
        System admins only.
      parameters:
        - $ref: '#/components/parameters/Wait'
        - $ref: '#/components/parameters/DryRun'
        - $ref: '#/components/parameters/Expect'
        - $ref: '#/components/parameters/IfMatch'
      requestBody:
        required: true
        content:
          application/json:
            schema: {$ref: '#/components/schemas/RulePatch'}
            example: {mode: warn}
      responses:
        '200': {$ref: '#/components/responses/RuleReply'}
        '202': {$ref: '#/components/responses/RuleReply'}
        default: {$ref: '#/components/responses/Problem'}
    delete:
      operationId: deleteClusterRule
      tags: [Guardrails]
      summary: Delete a rule for all teams
      description: >-
        System admins only.
      parameters:
        - $ref: '#/components/parameters/Wait'
        - $ref: '#/components/parameters/DryRun'
        - $ref: '#/components/parameters/Expect'
        - $ref: '#/components/parameters/IfMatch'
      responses:
        '204': {description: Deleted.}
        '200': {$ref: '#/components/responses/OutcomeReply'}
        '202': {$ref: '#/components/responses/OutcomeReply'}
        default: {$ref: '#/components/responses/Problem'}

  /guardrails/examples:
    get:
      operationId: listRuleExamples
      tags: [Guardrails]
      summary: List ready rules
      responses:
        '200':
          description: Rules that can be saved as they are.
          content:
            application/json:
              schema: {$ref: '#/components/schemas/RuleExamples'}
        default: {$ref: '#/components/responses/Problem'}

  /guardrails/try:
    post:
      operationId: tryRule
      tags: [Guardrails]
      summary: Try a rule on manifests
      description: >-
        Evaluates each object as a create, as it is written: the API server's defaults are not
        filled in. It changes nothing. For members of the team, and with a module for its admins.
      requestBody:
        required: true
        content:
          application/json:
            schema: {$ref: '#/components/schemas/Trial'}
            example:
              team: shop
              expression: has(object.metadata.labels) && has(object.metadata.labels.owner)
              manifest: '{apiVersion: v1, kind: ConfigMap, metadata: {name: prices}}'
      responses:
        '200':
          description: A verdict on each object.
          content:
            application/json:
              schema: {$ref: '#/components/schemas/TrialResult'}
        default: {$ref: '#/components/responses/Problem'}

  /guardrails/modules:
    post:
      operationId: uploadModule
      tags: [Guardrails]
      summary: Upload a WASI module for rules to name
      description: >-
        The body is the module, of at most 16 MiB. One that no rule uses is kept for a day, and only a team's last five.
        For the admins of `team`, and system admins.
      x-max-body-mib: 16
      parameters:
        - $ref: '#/components/parameters/Wait'
        - $ref: '#/components/parameters/DryRun'
        - $ref: '#/components/parameters/Expect'
        - name: team
          in: query
          x-go-type-skip-optional-pointer: false
          description: The team that it is for. Members must give it.
          schema: {type: string}
      requestBody:
        required: true
        content:
          application/octet-stream:
            schema: {type: string, format: binary}
            x-example-file: rule.wasm
      responses:
        '201': {$ref: '#/components/responses/ModuleReply'}
        '200': {$ref: '#/components/responses/ModuleReply'}
        default: {$ref: '#/components/responses/Problem'}

  /guardrails/modules/{digest}:
    parameters:
      - {name: digest, in: path, required: true, schema: {type: string}, example: $DIGEST}
    get:
      operationId: downloadModule
      tags: [Guardrails]
      summary: Download a module
      description: >-
        For system admins, auditors, and members of a team whose rule uses it.
      responses:
        '200':
          description: The module.
          content:
            application/octet-stream:
              schema: {type: string, format: binary}
        default: {$ref: '#/components/responses/Problem'}

  /images/approvals:
    get:
      operationId: listApprovals
      tags: [Images]
      summary: List the approved images
      description: >-
        Members see their teams' approvals, and those for all teams.
      parameters:
        - $ref: '#/components/parameters/Limit'
        - $ref: '#/components/parameters/Cursor'
        - $ref: '#/components/parameters/Search'
        - name: team
          in: query
          x-go-type-skip-optional-pointer: false
          description: Only those that hold in this team.
          schema: {type: string}
      responses:
        '200':
          description: A page of approvals, by team and image.
          content:
            application/json:
              schema: {$ref: '#/components/schemas/ApprovalList'}
        default: {$ref: '#/components/responses/Problem'}
    post:
      operationId: createApproval
      tags: [Images]
      summary: Approve an image
      description: >-
        For system admins and the notary's `approvers`. Approving an image again changes only its note, and answers 200.
      parameters:
        - $ref: '#/components/parameters/Wait'
        - $ref: '#/components/parameters/DryRun'
        - $ref: '#/components/parameters/Expect'
      requestBody:
        required: true
        content:
          application/json:
            schema: {$ref: '#/components/schemas/NewApproval'}
            example: {image: 'registry.example.com/shop/checkout@sha256:9f86d081884c7d659a2feaa0c55ad015a3bf4f1b2b0b822cd15d6c15b0f00a08', team: shop, note: scanned}
      responses:
        '201': {$ref: '#/components/responses/ApprovalReply'}
        '200': {$ref: '#/components/responses/ApprovalReply'}
        '202': {$ref: '#/components/responses/ApprovalReply'}
        default: {$ref: '#/components/responses/Problem'}

  /images/approvals/{id}:
    parameters:
      - $ref: '#/components/parameters/ID'
    delete:
      operationId: deleteApproval
      tags: [Images]
      summary: Withdraw an approval
      description: >-
        Running pods go on. For system admins and the notary's `approvers`.
      parameters:
        - $ref: '#/components/parameters/Wait'
        - $ref: '#/components/parameters/DryRun'
        - $ref: '#/components/parameters/Expect'
        - $ref: '#/components/parameters/IfMatch'
      responses:
        '204': {description: Deleted.}
        '200': {$ref: '#/components/responses/OutcomeReply'}
        '202': {$ref: '#/components/responses/OutcomeReply'}
        default: {$ref: '#/components/responses/Problem'}

  /bundles:
    get:
      operationId: listClusterBundles
      tags: [Bundles]
      summary: List the cluster bundles
      description: >-
        Members see those granted to their teams, without the sources.
      parameters:
        - $ref: '#/components/parameters/Limit'
        - $ref: '#/components/parameters/Cursor'
        - $ref: '#/components/parameters/Search'
      responses:
        '200':
          description: A page of bundles, by name.
          content:
            application/json:
              schema: {$ref: '#/components/schemas/BundleList'}
        default: {$ref: '#/components/responses/Problem'}
    post:
      operationId: createClusterBundle
      tags: [Bundles]
      summary: Add a cluster bundle
      description: >-
        System admins only.
      parameters:
        - $ref: '#/components/parameters/Wait'
        - $ref: '#/components/parameters/DryRun'
        - $ref: '#/components/parameters/Expect'
      requestBody:
        required: true
        content:
          application/json:
            schema: {$ref: '#/components/schemas/NewBundle'}
            example: {name: rhel, entitlements: [legacy/rhel-keys], teams: [shop]}
      responses:
        '201': {$ref: '#/components/responses/BundleReply'}
        '200': {$ref: '#/components/responses/BundleReply'}
        '202': {$ref: '#/components/responses/BundleReply'}
        default: {$ref: '#/components/responses/Problem'}

  /bundles/{name}:
    parameters:
      - $ref: '#/components/parameters/BundleName'
    get:
      operationId: getClusterBundle
      tags: [Bundles]
      summary: Read a cluster bundle
      responses:
        '200': {$ref: '#/components/responses/BundleReply'}
        default: {$ref: '#/components/responses/Problem'}
    patch:
      operationId: updateClusterBundle
      tags: [Bundles]
      summary: Change a cluster bundle
      description: >-
        A list is replaced whole. System admins only.
      parameters:
        - $ref: '#/components/parameters/Wait'
        - $ref: '#/components/parameters/DryRun'
        - $ref: '#/components/parameters/Expect'
        - $ref: '#/components/parameters/IfMatch'
      requestBody:
        required: true
        content:
          application/json:
            schema: {$ref: '#/components/schemas/BundlePatch'}
            example: {teams: [shop, payments]}
      responses:
        '200': {$ref: '#/components/responses/BundleReply'}
        '202': {$ref: '#/components/responses/BundleReply'}
        default: {$ref: '#/components/responses/Problem'}
    delete:
      operationId: deleteClusterBundle
      tags: [Bundles]
      summary: Delete a cluster bundle
      description: >-
        Running pods are left alone. System admins only.
      parameters:
        - $ref: '#/components/parameters/Wait'
        - $ref: '#/components/parameters/DryRun'
        - $ref: '#/components/parameters/Expect'
        - $ref: '#/components/parameters/IfMatch'
      responses:
        '204': {description: Deleted.}
        '200': {$ref: '#/components/responses/OutcomeReply'}
        '202': {$ref: '#/components/responses/OutcomeReply'}
        default: {$ref: '#/components/responses/Problem'}

  /teams/{team}/bundles:
    parameters:
      - $ref: '#/components/parameters/TeamName'
    get:
      operationId: listBundles
      tags: [Bundles]
      summary: List a team's bundles
      parameters:
        - $ref: '#/components/parameters/Limit'
        - $ref: '#/components/parameters/Cursor'
        - $ref: '#/components/parameters/Search'
      responses:
        '200':
          description: A page of bundles, by name.
          content:
            application/json:
              schema: {$ref: '#/components/schemas/BundleList'}
        default: {$ref: '#/components/responses/Problem'}
    post:
      operationId: createBundle
      tags: [Bundles]
      summary: Add a team's bundle
      description: >-
        For the team's admins.
      parameters:
        - $ref: '#/components/parameters/Wait'
        - $ref: '#/components/parameters/DryRun'
        - $ref: '#/components/parameters/Expect'
      requestBody:
        required: true
        content:
          application/json:
            schema: {$ref: '#/components/schemas/NewBundle'}
            example: {name: rhel, entitlements: [rhel-keys]}
      responses:
        '201': {$ref: '#/components/responses/BundleReply'}
        '200': {$ref: '#/components/responses/BundleReply'}
        '202': {$ref: '#/components/responses/BundleReply'}
        default: {$ref: '#/components/responses/Problem'}

  /teams/{team}/bundles/{name}:
    parameters:
      - $ref: '#/components/parameters/TeamName'
      - $ref: '#/components/parameters/BundleName'
    get:
      operationId: getBundle
      tags: [Bundles]
      summary: Read a team's bundle
      responses:
        '200': {$ref: '#/components/responses/BundleReply'}
        default: {$ref: '#/components/responses/Problem'}
    patch:
      operationId: updateBundle
      tags: [Bundles]
      summary: Change a team's bundle
      description: >-
        A list is replaced whole. For the team's admins.
      parameters:
        - $ref: '#/components/parameters/Wait'
        - $ref: '#/components/parameters/DryRun'
        - $ref: '#/components/parameters/Expect'
        - $ref: '#/components/parameters/IfMatch'
      requestBody:
        required: true
        content:
          application/json:
            schema: {$ref: '#/components/schemas/BundlePatch'}
            example: {always_inject: true}
      responses:
        '200': {$ref: '#/components/responses/BundleReply'}
        '202': {$ref: '#/components/responses/BundleReply'}
        default: {$ref: '#/components/responses/Problem'}
    delete:
      operationId: deleteBundle
      tags: [Bundles]
      summary: Delete a team's bundle
      description: >-
        Running pods are left alone. For the team's admins.
      parameters:
        - $ref: '#/components/parameters/Wait'
        - $ref: '#/components/parameters/DryRun'
        - $ref: '#/components/parameters/Expect'
        - $ref: '#/components/parameters/IfMatch'
      responses:
        '204': {description: Deleted.}
        '200': {$ref: '#/components/responses/OutcomeReply'}
        '202': {$ref: '#/components/responses/OutcomeReply'}
        default: {$ref: '#/components/responses/Problem'}

  /notifications/channels:
    get:
      operationId: listChannels
      tags: [Notifications]
      summary: List the notification channels
      description: >-
        System admins and auditors only.
      parameters:
        - $ref: '#/components/parameters/Limit'
        - $ref: '#/components/parameters/Cursor'
        - $ref: '#/components/parameters/Search'
      responses:
        '200':
          description: A page of channels, by name.
          content:
            application/json:
              schema: {$ref: '#/components/schemas/ChannelList'}
        default: {$ref: '#/components/responses/Problem'}
    post:
      operationId: createChannel
      tags: [Notifications]
      summary: Add a notification channel
      description: >-
        The reply has a webhook's `secret`, which is not shown again. System admins only.
      parameters:
        - $ref: '#/components/parameters/Wait'
        - $ref: '#/components/parameters/DryRun'
        - $ref: '#/components/parameters/Expect'
      requestBody:
        required: true
        content:
          application/json:
            schema: {$ref: '#/components/schemas/NewChannel'}
            example: {name: approvers, kind: webhook, url: $RECEIVER, events: [exception.requested]}
      responses:
        '201': {$ref: '#/components/responses/ChannelReply'}
        '200': {$ref: '#/components/responses/ChannelReply'}
        '202': {$ref: '#/components/responses/ChannelReply'}
        default: {$ref: '#/components/responses/Problem'}

  /notifications/channels/{name}:
    parameters:
      - $ref: '#/components/parameters/ChannelName'
    get:
      operationId: getChannel
      tags: [Notifications]
      summary: Read a notification channel
      responses:
        '200': {$ref: '#/components/responses/ChannelReply'}
        default: {$ref: '#/components/responses/Problem'}
    patch:
      operationId: updateChannel
      tags: [Notifications]
      summary: Change a notification channel
      description: >-
        The reply has a webhook's `secret` if it is new: after `rotate_secret`, or when a channel that `needs_url` gets one.
        System admins only.
      parameters:
        - $ref: '#/components/parameters/Wait'
        - $ref: '#/components/parameters/DryRun'
        - $ref: '#/components/parameters/Expect'
        - $ref: '#/components/parameters/IfMatch'
      requestBody:
        required: true
        content:
          application/json:
            schema: {$ref: '#/components/schemas/ChannelPatch'}
            example: {team: shop}
      responses:
        '200': {$ref: '#/components/responses/ChannelReply'}
        '202': {$ref: '#/components/responses/ChannelReply'}
        default: {$ref: '#/components/responses/Problem'}
    delete:
      operationId: deleteChannel
      tags: [Notifications]
      summary: Delete a notification channel
      description: >-
        No revert brings its URL or its secret back. System admins only.
      parameters:
        - $ref: '#/components/parameters/Wait'
        - $ref: '#/components/parameters/DryRun'
        - $ref: '#/components/parameters/Expect'
        - $ref: '#/components/parameters/IfMatch'
      responses:
        '204': {description: Deleted.}
        '200': {$ref: '#/components/responses/OutcomeReply'}
        '202': {$ref: '#/components/responses/OutcomeReply'}
        default: {$ref: '#/components/responses/Problem'}

  /notifications/channels/{name}/deliveries:
    parameters:
      - $ref: '#/components/parameters/ChannelName'
    get:
      operationId: listDeliveries
      tags: [Notifications]
      summary: List a channel's deliveries
      description: A delivery is one event on its way to one channel. It is kept for 7 days after it has ended.
      parameters:
        - $ref: '#/components/parameters/Limit'
        - $ref: '#/components/parameters/Cursor'
      responses:
        '200':
          description: A page of deliveries, newest first.
          content:
            application/json:
              schema: {$ref: '#/components/schemas/DeliveryList'}
        default: {$ref: '#/components/responses/Problem'}

  /notifications/channels/{name}/test:
    parameters:
      - $ref: '#/components/parameters/ChannelName'
    post:
      operationId: testChannel
      tags: [Notifications]
      summary: Send a test to a channel
      description: >-
        Queues an event of the type `channel.test`, which is tried once, and waits up to 15 seconds for the outcome.
        For system admins.
      responses:
        '200':
          description: The delivery. Its `state` says whether the receiver took it, and is `pending` if that is not known yet.
          content:
            application/json:
              schema: {$ref: '#/components/schemas/Delivery'}
        default: {$ref: '#/components/responses/Problem'}

  /config:
    get:
      operationId: exportConfig
      tags: [Config]
      summary: Export the records as a file
      description: >-
        The same records give the same bytes. System admins and auditors only.
      responses:
        '200':
          description: The file.
          content:
            application/yaml:
              schema: {type: string, format: binary}
        default: {$ref: '#/components/responses/Problem'}

  /config/export:
    get:
      operationId: exportSource
      tags: [Config]
      summary: Export the records as a file to commit
      description: >-
        The file has no global isolation switch and no setting that is at its default. Applying it
        takes its records over, so that a later prune deletes those that it drops. System admins and auditors only.
      parameters:
        - name: source
          in: query
          required: true
          description: Names the file's origin, such as a repository.
          schema: {type: string, maxLength: 200}
          example: platform
      responses:
        '200':
          description: The file.
          content:
            application/yaml:
              schema: {type: string, format: binary}
        default: {$ref: '#/components/responses/Problem'}

  /config/apply:
    post:
      operationId: applyConfig
      tags: [Config]
      summary: Apply a file in one transaction
      description: >-
        The body is a YAML or JSON file of at most 32 MiB, of any content type. If one of its `tests`
        would fail, it is refused. System admins only, who may dry-run it with a read-only token.
      x-max-body-mib: 32
      parameters:
        - $ref: '#/components/parameters/Wait'
        - $ref: '#/components/parameters/DryRun'
        - $ref: '#/components/parameters/Expect'
        - $ref: '#/components/parameters/ConfigSource'
        - $ref: '#/components/parameters/Prune'
      requestBody:
        required: true
        content:
          application/octet-stream:
            schema: {type: string, format: binary}
            example: |
              version: 1
              source: platform
              teams:
                - name: catalog
                  members:
                    - {kind: group, name: catalog-devs, role: editor}
      responses:
        '200':
          description: What changed.
          content:
            application/json:
              schema: {$ref: '#/components/schemas/Applied'}
        '202':
          description: It is stored and not yet applied.
          content:
            application/json:
              schema: {$ref: '#/components/schemas/Applied'}
        default: {$ref: '#/components/responses/Problem'}

  /config/render:
    post:
      operationId: renderConfig
      tags: [Config]
      summary: Render a file's NetworkPolicies
      description: >-
        Takes the file as the only records, and Services and namespaces from the cluster. It changes
        nothing. System admins only.
      x-max-body-mib: 32
      requestBody:
        required: true
        content:
          application/octet-stream:
            schema: {type: string, format: binary}
            example: |
              version: 1
              source: platform
              teams:
                - name: catalog
                  members:
                    - {kind: group, name: catalog-devs, role: editor}
      responses:
        '200':
          description: The policies.
          content:
            application/json:
              schema: {$ref: '#/components/schemas/Rendered'}
        default: {$ref: '#/components/responses/Problem'}

  /audit:
    get:
      operationId: listAudit
      tags: [Audit]
      summary: List changes, newest first
      description: >-
        Members see those that touch their teams.
      parameters:
        - $ref: '#/components/parameters/Limit'
        - $ref: '#/components/parameters/Cursor'
        - name: team
          in: query
          x-go-type-skip-optional-pointer: false
          description: Only changes that touch this team.
          schema: {type: string}
        - name: kind
          in: query
          x-go-type-skip-optional-pointer: false
          description: Only changes to this kind of record.
          schema: {$ref: '#/components/schemas/AuditKind'}
        - name: actor
          in: query
          x-go-type-skip-optional-pointer: false
          description: Only changes by this user, with or without a token. `NAME (token TOKEN)` selects one token. Letter case counts.
          schema: {type: string}
        - name: since
          in: query
          x-go-type-skip-optional-pointer: false
          description: Only changes at or after this RFC 3339 time, or from the start of this date in UTC.
          schema: {type: string}
        - name: until
          in: query
          x-go-type-skip-optional-pointer: false
          description: Only changes before this RFC 3339 time, or up to the end of this date in UTC.
          schema: {type: string}
      responses:
        '200':
          description: A page of the audit log.
          content:
            application/json:
              schema: {$ref: '#/components/schemas/AuditList'}
        default: {$ref: '#/components/responses/Problem'}

  /audit/{id}:
    parameters:
      - $ref: '#/components/parameters/ID'
    get:
      operationId: getAuditEntry
      tags: [Audit]
      summary: Read one entry
      responses:
        '200':
          description: The entry.
          content:
            application/json:
              schema: {$ref: '#/components/schemas/AuditEntry'}
        default: {$ref: '#/components/responses/Problem'}

  /revisions/{revision}/revert:
    parameters:
      - {name: revision, in: path, required: true, description: As the audit log has it., schema: {type: integer, format: int64}, example: 2}
    post:
      operationId: revertRevision
      tags: [Audit]
      summary: Undo one revision
      description: >-
        Puts its records back as they were, in a new revision. It is refused if a later change touched
        the same records, or depends on them. It never deletes a namespace, revives a token or ends a
        quarantine. System admins only.
      parameters:
        - $ref: '#/components/parameters/Wait'
        - $ref: '#/components/parameters/DryRun'
        - $ref: '#/components/parameters/Expect'
      responses:
        '200':
          description: What was undone.
          content:
            application/json:
              schema: {$ref: '#/components/schemas/Reverted'}
        '202':
          description: It is stored, and the cluster does not hold it yet.
          content:
            application/json:
              schema: {$ref: '#/components/schemas/Reverted'}
        default: {$ref: '#/components/responses/Problem'}

  /tokens:
    get:
      operationId: listTokens
      tags: [Tokens]
      summary: List API tokens
      description: >-
        Everyone sees their own, and system admins and auditors see all.
      parameters:
        - $ref: '#/components/parameters/Limit'
        - $ref: '#/components/parameters/Cursor'
      responses:
        '200':
          description: A page of tokens, oldest first.
          content:
            application/json:
              schema: {$ref: '#/components/schemas/TokenList'}
        default: {$ref: '#/components/responses/Problem'}
    post:
      operationId: createToken
      tags: [Tokens]
      summary: Create an API token
      description: >-
        The secret is in this reply only. An API token cannot create another.
      parameters:
        - $ref: '#/components/parameters/Wait'
        - $ref: '#/components/parameters/DryRun'
        - $ref: '#/components/parameters/Expect'
      requestBody:
        required: true
        content:
          application/json:
            schema: {$ref: '#/components/schemas/NewToken'}
            example: {name: pipeline, owner: alice@example.com, read_only: true}
      responses:
        '201':
          description: The token, with its secret.
          content:
            application/json:
              schema: {$ref: '#/components/schemas/Token'}
        '200':
          description: A dry run. There is no secret.
          content:
            application/json:
              schema: {$ref: '#/components/schemas/Token'}
        default: {$ref: '#/components/responses/Problem'}

  /tokens/{id}:
    parameters:
      - $ref: '#/components/parameters/ID'
    delete:
      operationId: deleteToken
      tags: [Tokens]
      summary: Revoke an API token
      description: >-
        Also ends the sessions that it started. For its owner and system admins.
      parameters:
        - $ref: '#/components/parameters/Wait'
        - $ref: '#/components/parameters/DryRun'
        - $ref: '#/components/parameters/Expect'
      responses:
        '204': {description: Deleted.}
        '200': {$ref: '#/components/responses/OutcomeReply'}
        default: {$ref: '#/components/responses/Problem'}

  /users/revoke:
    post:
      operationId: revokeUser
      tags: [Tokens]
      summary: End a user's sessions and tokens
      description: >-
        Also forgets their groups. It does not stop a new sign-in, and leaves their memberships. System admins only.
      parameters:
        - $ref: '#/components/parameters/Wait'
        - $ref: '#/components/parameters/DryRun'
        - $ref: '#/components/parameters/Expect'
      requestBody:
        required: true
        content:
          application/json:
            schema: {$ref: '#/components/schemas/NewRevocation'}
            example: {user: bob@example.com}
      responses:
        '200':
          description: What was ended. The warnings say what access remains.
          content:
            application/json:
              schema: {$ref: '#/components/schemas/Revocation'}
        default: {$ref: '#/components/responses/Problem'}

  /login/codes:
    post:
      operationId: createLoginCode
      tags: [Sign-in]
      summary: Approve a login of the command line
      description: >-
        The page calls this for `bulkhead login`. The code works once, for five minutes, and only with the
        verifier behind the challenge. An API token cannot approve a login.
      requestBody:
        required: true
        content:
          application/json:
            schema: {$ref: '#/components/schemas/NewLoginCode'}
            example: {challenge: E9Melhoa2OwvFrEMTJguCHaoeK1t8URWbuGJSstw-cM}
      responses:
        '201':
          description: The code.
          content:
            application/json:
              schema: {$ref: '#/components/schemas/LoginCode'}
        default: {$ref: '#/components/responses/Problem'}

  /login/token:
    post:
      operationId: redeemLoginCode
      tags: [Sign-in]
      summary: Exchange a login's code for an API token
      description: >-
        Needs no token. The new one belongs to whoever approved the login, and lasts 30 days.
      security: []
      requestBody:
        required: true
        content:
          application/json:
            schema: {$ref: '#/components/schemas/LoginProof'}
            example: {code: $CODE, verifier: dBjftJeZ4CVP-mB92K27uhbUJU1p1r_wW1gFWFOEjXk, host: laptop}
      responses:
        '201':
          description: The token, with its secret.
          content:
            application/json:
              schema: {$ref: '#/components/schemas/Token'}
        default: {$ref: '#/components/responses/Problem'}

  /me:
    get:
      operationId: getMe
      tags: [Sign-in]
      summary: Read who is signed in
      responses:
        '200':
          description: The caller.
          content:
            application/json:
              schema: {$ref: '#/components/schemas/Me'}
        default: {$ref: '#/components/responses/Problem'}

  /session:
    get:
      operationId: getSignIn
      tags: [Sign-in]
      summary: Read the ways to sign in, and who is signed in
      description: >-
        Needs no token, and answers 200 without one.
      security: []
      responses:
        '200':
          description: The sign-in state.
          content:
            application/json:
              schema: {$ref: '#/components/schemas/SignIn'}
        default: {$ref: '#/components/responses/Problem'}
    post:
      operationId: createSession
      tags: [Sign-in]
      summary: Start a browser session with a token
      security: []
      requestBody:
        required: true
        content:
          application/json:
            schema: {$ref: '#/components/schemas/NewSession'}
            example: {token: $BULKHEAD_TOKEN}
      responses:
        '200':
          description: Signed in.
          headers:
            Set-Cookie:
              required: true
              schema: {type: string}
          content:
            application/json:
              schema: {$ref: '#/components/schemas/Me'}
        default: {$ref: '#/components/responses/Problem'}
    delete:
      operationId: deleteSession
      tags: [Sign-in]
      summary: End the browser session
      security: []
      responses:
        '204':
          description: Signed out.
          headers:
            Set-Cookie:
              required: true
              schema: {type: string}
        default: {$ref: '#/components/responses/Problem'}

components:
  securitySchemes:
    bearer: {type: http, scheme: bearer}
    session: {type: apiKey, in: cookie, name: bulkhead_session}

  parameters:
    TeamName: {name: team, in: path, required: true, schema: {type: string}, example: shop}
    ServiceName: {name: name, in: path, required: true, schema: {type: string}, example: checkout}
    RuleName: {name: name, in: path, required: true, schema: {type: string}, example: owner}
    ChannelName: {name: name, in: path, required: true, schema: {type: string}, example: approvers}
    BundleName: {name: name, in: path, required: true, schema: {type: string}, example: rhel}
    NamespaceName: {name: namespace, in: path, required: true, schema: {type: string}, example: $NAMESPACE}
    ID: {name: id, in: path, required: true, schema: {type: string}, example: $ID}
    ServiceNamespace:
      name: namespace
      in: query
      x-go-type-skip-optional-pointer: false
      description: Needed where several of the team's namespaces have a service of this name.
      schema: {type: string}
    Wait:
      name: wait
      in: query
      x-go-type-skip-optional-pointer: false
      description: Answer once the cluster holds the change, or with 202 if that takes too long.
      schema: {type: boolean}
    DryRun:
      name: dry_run
      in: query
      x-go-type-skip-optional-pointer: false
      description: Store nothing, and answer with what would change.
      schema: {type: boolean}
    Expect:
      name: expect
      in: query
      x-go-type-skip-optional-pointer: false
      description: The `digest` of the dry run that was reviewed. The answer is 412 if the write would now make other changes to the records.
      schema: {type: string, minLength: 1, maxLength: 200}
    IfMatch:
      name: If-Match
      in: header
      x-go-type-skip-optional-pointer: false
      description: The ETag that was read. The answer is 412 if the object has changed since.
      schema: {type: string}
    IfMatchToDecide:
      name: If-Match
      in: header
      x-go-type-skip-optional-pointer: false
      description: The ETag of the request as it was read. The answer is 400 without it, and 412 if the request has changed since.
      schema: {type: string}
      example: '"$REVISION"'
    Leaving:
      name: namespaces
      in: query
      x-go-type-skip-optional-pointer: false
      description: What becomes of the namespaces that leave the team. The default is `keep`.
      schema: {$ref: '#/components/schemas/Disposition'}
    ConfigSource:
      name: source
      in: query
      x-go-type-skip-optional-pointer: false
      description: Names the file's origin, such as a repository. It overrides the `source` in the file.
      schema: {type: string, maxLength: 200}
    Prune:
      name: prune
      in: query
      x-go-type-skip-optional-pointer: false
      description: Also delete the records that this source applied before and the file no longer holds.
      schema: {type: boolean}
    Limit:
      name: limit
      in: query
      x-go-type-skip-optional-pointer: false
      description: The most items on a page. The default is 100.
      schema: {type: integer, minimum: 1, maximum: 1000}
    Cursor:
      name: cursor
      in: query
      x-go-type-skip-optional-pointer: false
      description: The `next_cursor` of the page before.
      schema: {type: string, maxLength: 1000}
    ConnectionsTeam:
      name: team
      in: query
      x-go-type-skip-optional-pointer: false
      description: Only connections with an end in this team.
      schema: {type: string}
    ConnectionsSince:
      name: since
      in: query
      x-go-type-skip-optional-pointer: false
      description: Only connections that were last seen then or later. Write an RFC 3339 time, a date, or a span before now such as `15m` or `7d`.
      schema: {type: string, maxLength: 100}
    Search:
      name: q
      in: query
      x-go-type-skip-optional-pointer: false
      description: Only items that contain this text, in any letter case.
      schema: {type: string, maxLength: 200}

  headers:
    ETag:
      description: The object's `revision`, in double quotes.
      required: true
      schema: {type: string}

  responses:
    Problem:
      description: The request was not carried out.
      content:
        application/problem+json:
          schema: {$ref: '#/components/schemas/Problem'}
    OutcomeReply:
      description: 200 for a dry run or a deletion with warnings; 202 if it is stored and not yet applied.
      content:
        application/json:
          schema: {$ref: '#/components/schemas/Outcome'}
    SyncReply:
      description: The sync status.
      content:
        application/json:
          schema: {$ref: '#/components/schemas/SyncStatus'}
    TeamReply:
      description: The team.
      headers:
        ETag: {$ref: '#/components/headers/ETag'}
      content:
        application/json:
          schema: {$ref: '#/components/schemas/Team'}
    ServiceReply:
      description: The service.
      headers:
        ETag: {$ref: '#/components/headers/ETag'}
      content:
        application/json:
          schema: {$ref: '#/components/schemas/Service'}
    MemberReply:
      description: The member.
      headers:
        ETag: {$ref: '#/components/headers/ETag'}
      content:
        application/json:
          schema: {$ref: '#/components/schemas/Member'}
    NamespaceReply:
      description: The namespace.
      headers:
        ETag: {$ref: '#/components/headers/ETag'}
      content:
        application/json:
          schema: {$ref: '#/components/schemas/Namespace'}
    SettingsReply:
      description: The settings.
      headers:
        ETag: {$ref: '#/components/headers/ETag'}
      content:
        application/json:
          schema: {$ref: '#/components/schemas/Settings'}
    GuardrailsReply:
      description: The guardrails.
      headers:
        ETag: {$ref: '#/components/headers/ETag'}
      content:
        application/json:
          schema: {$ref: '#/components/schemas/Guardrails'}
    RuleReply:
      description: The rule.
      headers:
        ETag: {$ref: '#/components/headers/ETag'}
      content:
        application/json:
          schema: {$ref: '#/components/schemas/Rule'}
    ModuleReply:
      description: The stored module.
      content:
        application/json:
          schema: {$ref: '#/components/schemas/Module'}
    ApprovalReply:
      description: The approval.
      headers:
        ETag: {$ref: '#/components/headers/ETag'}
      content:
        application/json:
          schema: {$ref: '#/components/schemas/Approval'}
    ChannelReply:
      description: The channel.
      headers:
        ETag: {$ref: '#/components/headers/ETag'}
      content:
        application/json:
          schema: {$ref: '#/components/schemas/Channel'}
    BundleReply:
      description: The bundle.
      headers:
        ETag: {$ref: '#/components/headers/ETag'}
      content:
        application/json:
          schema: {$ref: '#/components/schemas/Bundle'}
    AcknowledgementReply:
      description: The acknowledgement.
      headers:
        ETag: {$ref: '#/components/headers/ETag'}
      content:
        application/json:
          schema: {$ref: '#/components/schemas/Acknowledgement'}
    QuarantineReply:
      description: The quarantine.
      headers:
        ETag: {$ref: '#/components/headers/ETag'}
      content:
        application/json:
          schema: {$ref: '#/components/schemas/Quarantine'}
    ExceptionReply:
      description: The exception.
      headers:
        ETag: {$ref: '#/components/headers/ETag'}
      content:
        application/json:
          schema: {$ref: '#/components/schemas/Exception'}

  schemas:
    Problem:
      type: object
      required: [type, title, status, detail, code, params]
      properties:
        type: {type: string}
        title: {type: string}
        status: {type: integer}
        detail: {type: string, description: The cause and the way out.}
        field: {type: string, description: 'The field at fault, such as `ports[0].port`.'}
        code:
          type: string
          description: |
            A stable word that says what is wrong. Later releases add codes, so this is not an enum:
            treat a code that you do not know by its status, and show `detail`.

            A code listed with 404 comes with 422 when a field of the body names the missing record.
            A param that ends in `?` may be absent.

            | Code | Status | Meaning | Params |
            |---|---|---|---|
            | `malformed-request` | 400 | The URL, a query parameter or the body cannot be read. | `reason?`, `offset?` |
            | `unknown-parameter` | 400 | The route has no such query parameter. | `name`, `choices` |
            | `invalid-cursor` | 400 | The cursor is not one that a list returned. |  |
            | `malformed-file` | 400 | A file is damaged, or not in a format that Bulkhead reads. | `reason?`, `value?`, `expected?`, `count?`, `file?`, `format?` |
            | `revision-required` | 400 | A decision on a request must state the revision that was reviewed. |  |
            | `unauthenticated` | 401 | The token or session is missing, unknown or expired. |  |
            | `token-suspended` | 401 | The identity provider no longer confirms the token's owner. It works again once they sign in. | `user` |
            | `admin-required` | 403 | Only a system admin may do this. | `action?` |
            | `role-required` | 403 | The caller needs a role in a team. | `role`, `team` |
            | `no-team` | 403 | The caller is not a member of any team. | `user` |
            | `read-only-token` | 403 | The token may not write. |  |
            | `self-approval` | 403 | Nobody may approve their own request. |  |
            | `cross-site` | 403 | The request came from a page of another site. |  |
            | `forbidden` | 403 | The caller may not do this, for a reason that has no code of its own. |  |
            | `unknown-team` | 404 | There is no such team. | `team` |
            | `unknown-namespace` | 404 | There is no such namespace, or it is not in the team. | `namespace`, `team?` |
            | `unknown-service` | 404 | The team has no such service. | `team`, `service`, `services` |
            | `unknown-member` | 404 | The team has no such member. | `team`, `id` |
            | `unknown-exception` | 404 | There is no such exception. | `id` |
            | `unknown-rule` | 404 | There is no such rule. | `name`, `rules` |
            | `unknown-module` | 404 | No such module was uploaded. | `digest` |
            | `unknown-bundle` | 404 | There is no such bundle. | `name` |
            | `unknown-channel` | 404 | There is no such notification channel. | `name` |
            | `unknown-approval` | 404 | There is no such image approval. | `id` |
            | `unknown-token` | 404 | There is no such API token. | `id` |
            | `unknown-import` | 404 | There is no such import of traffic. | `id` |
            | `unknown-acknowledgement` | 404 | There is no such acknowledgement. | `id` |
            | `unknown-quarantine` | 404 | There is no such quarantine. | `id` |
            | `unknown-audit-entry` | 404 | There is no such entry in the audit log. | `id` |
            | `unknown-revision` | 404 | There is no such revision. | `revision` |
            | `unknown-route` | 404 | There is no such route. | `base_path` |
            | `not-registered` | 404 | The service exists in Kubernetes, and Bulkhead has no record of it to delete. | `namespace`, `service` |
            | `sso-disabled` | 404 | Single sign-on is not set up. |  |
            | `method-not-allowed` | 405 | The route does not take this method. | `methods` |
            | `duplicate` | 409 | The record exists already. Its kind is team, service, member, exception, request, rule, bundle, token, acknowledgement or quarantine. | `kind`, `name?`, `id?`, `namespace?`, `owner?`, `member_kind?`, `role?` |
            | `namespace-exists` | 409 | The namespace exists in the cluster, and the request does not ask to adopt it. | `namespace` |
            | `namespace-taken` | 409 | The namespace belongs to a team. | `namespace`, `team` |
            | `namespace-retired` | 409 | The namespace is retired, and must be released first. | `namespace` |
            | `namespace-not-retired` | 409 | Only a retired namespace can be released or deleted. | `namespace` |
            | `namespace-terminating` | 409 | The namespace is being deleted. | `namespace` |
            | `pattern-overlap` | 409 | A namespace pattern matches namespaces of another team or of the platform. | `pattern`, `other_pattern?`, `namespace?`, `team?` |
            | `not-pending` | 409 | Nothing about the exception waits for a decision. | `id`, `state` |
            | `request-expired` | 409 | The expiry that the request asks for has passed. |  |
            | `owned-elsewhere` | 409 | The file would change a record that another config source owns. | `record`, `source` |
            | `would-delete-others` | 409 | The file would delete records that it does not own. | `records` |
            | `concurrent-change` | 409 | The records kept changing during the request. It can be repeated. |  |
            | `quarantined` | 409 | The change would take pods out of a quarantine, which must be lifted first. | `id`, `name`, `reason` |
            | `wrong-state` | 409 | The exception cannot be suspended or resumed in its state. | `id`, `state` |
            | `changed-since` | 409 | A later revision changed a record that the revert would change or delete. | `revision`, `later_revision`, `entry`, `actor`, `record`, `name?` |
            | `history-pruned` | 409 | Retention has deleted audit entries that the revert needs. | `revision` |
            | `not-revertible` | 409 | The revision cannot be undone, for the reason given. | `revision`, `reason` |
            | `on-hold` | 409 | Writes to the cluster are on hold, and resuming does not end that hold. | `reason` |
            | `stale` | 412 | The record has changed since it was read, and `revision` is its current one; or the write is no longer the one with the digest `expected`. | `revision?`, `expected?` |
            | `too-large` | 413 | A body, a file or a result is too large. The limit is in the unit that the sentence names. | `limit?`, `count?`, `value_limit?` |
            | `required` | 422 | A value is missing. | `expected?`, `choices?`, `team?` |
            | `unknown-field` | 422 | The body or the file has a field that does not exist. | `choices?`, `suggestion?` |
            | `invalid-name` | 422 | A name is not a DNS label. | `value`, `suggestion?` |
            | `reserved` | 422 | The value belongs to Kubernetes or to Bulkhead. | `value?`, `namespace?`, `prefix?` |
            | `listed-twice` | 422 | A list or a file has the same entry twice. | `value?`, `other_line?` |
            | `limit-exceeded` | 422 | There would be more records, entries or characters than the limit allows. | `limit`, `count?`, `team?`, `name?`, `cluster_limit?`, `advice?` |
            | `ambiguous-service` | 422 | The service could be in several namespaces of the team. | `team`, `namespaces`, `service?`, `namespace?` |
            | `needs-selector` | 422 | The service selects no pods, so it needs a selector of its own. | `team`, `service`, `reason` |
            | `needs-ports` | 422 | The service declares no ports, so it needs ports of its own. | `team`, `namespace`, `service` |
            | `unknown-port` | 422 | The service has no such port. | `namespace`, `service`, `port`, `ports?`, `team?` |
            | `unknown-endpoint` | 422 | The source or target of a check was not found. | `name`, `team?`, `namespace?`, `advice?` |
            | `same-team` | 422 | Both ends are in one team, which needs no exception. | `team` |
            | `reason-required` | 422 | The setting `require_reason` is on, and the exception has no reason. | `exception` |
            | `expiry-too-late` | 422 | The exception would last longer than the setting `max_exception_days` allows. | `exception`, `days`, `latest` |
            | `invalid-rule` | 422 | The expression or module of a rule cannot be used. | `reason?`, `expression_line?`, `expression_column?`, `name?`, `type?` |
            | `test-failed` | 422 | A test in the config file would fail, so nothing was applied. | `test`, `reason` |
            | `invalid` | 422 | A value is not acceptable, for a reason that has no code of its own. | `value?`, `reason?`, `expected?`, `choices?`, `min?`, `max?`, `advice?`, `kind?`, `name?`, `namespace?`, `port?`, `range?`, `address?`, `now?`, `count?`, `separator?`, `document?`, `limit?`, `suggestion?` |
            | `rate-limited` | 429 | The caller has sent too many requests, or too many sign-ins from this address have failed. | `limit?` |
            | `internal` | 500 | Bulkhead has a bug. Its log has the cause. |  |
            | `database-unavailable` | 503 | PostgreSQL is unavailable. Nothing was stored. |  |
            | `outcome-unknown` | 503 | PostgreSQL became unavailable during the commit, so the change may be stored. |  |
            | `busy` | 503 | The request waited too long for others. Nothing was stored. |  |
            | `newer-schema` | 503 | A newer release has migrated the database, so this replica no longer writes. |  |
            | `cluster-unavailable` | 503 | The Kubernetes API is unavailable. |  |
            | `webhook-unavailable` | 503 | The admission webhook is unavailable. | `reason?` |
            | `missing-permission` | 503 | Bulkhead lacks a Kubernetes permission that the request needs. | `reason` |
        params:
          type: object
          additionalProperties: true
          description: |
            The values in `detail`, by name: strings, numbers and lists of strings. Long text is cut, as it is in `detail`.
            A problem in a file may also have `line`, `item` (the place in a JSON list) and `more_lines` (other tests that fail).

    Revision:
      type: integer
      format: int64
      description: The revision that last changed the object. It is also the ETag.
    AppliedBy:
      type: string
      description: The named source whose file holds the record. Applying that file undoes changes made elsewhere.
    Warnings:
      type: array
      description: What may not be as the caller expects.
      items: {type: string}
    Outcome:
      type: object
      properties:
        warnings: {$ref: '#/components/schemas/Warnings'}
        dry_run: {$ref: '#/components/schemas/Plan'}
    Plan:
      type: object
      description: What a dry run would change.
      x-go-type-skip-optional-pointer: false
      required: [impact, digest, records, total_records, changes, total_changes, hidden_changes, removed_exceptions, lost_access]
      properties:
        impact: {$ref: '#/components/schemas/Impact'}
        digest: {type: string, description: 'Stands for the changes to the records. Send it as `expect` with the real write.'}
        records:
          type: array
          description: The first 500 records that would be created, changed or deleted, as far as the caller may see them.
          items: {$ref: '#/components/schemas/RecordChange'}
        total_records: {type: integer}
        changes:
          type: array
          description: The first 500 changes. Members see those in their own namespaces.
          items: {$ref: '#/components/schemas/Change'}
        total_changes: {type: integer}
        hidden_changes: {type: boolean, description: Something also changes in a team that the caller cannot see.}
        removed_exceptions:
          type: array
          description: The ids of the exceptions that would be deleted.
          items: {type: string}
        lost_access:
          type: array
          description: Namespaces that stop being trusted as platform.
          items: {$ref: '#/components/schemas/LostAccess'}
    Impact:
      type: object
      description: >-
        Who reaches whom before and after a change, with everyone's NetworkPolicies included. It covers the
        connections that are known: stored traffic, and what the records and the cluster declare.
      required: [summary, notes, complete, observed, breaks, total_breaks, opens, total_opens, unknown, total_unknown, hidden, hidden_breaks]
      properties:
        summary: {type: string, description: The result in a sentence.}
        notes:
          type: array
          description: What limits the result, such as that no traffic has been seen.
          items: {type: string}
        complete: {type: boolean, description: 'False if some evidence could not be read, or time ran out. More may then break or open than is listed.'}
        observed: {type: integer, description: How many observed connections were compared.}
        watched: {$ref: '#/components/schemas/Watched'}
        breaks:
          type: array
          description: The first 200 connections that are allowed now and would be blocked.
          items: {$ref: '#/components/schemas/ImpactItem'}
        total_breaks: {type: integer}
        opens:
          type: array
          description: The first 200 connections that are blocked now and would be allowed.
          items: {$ref: '#/components/schemas/ImpactItem'}
        total_opens: {type: integer}
        unknown:
          type: array
          description: The first 200 connections that may break or open. The `reason` says why that is not known.
          items: {$ref: '#/components/schemas/ImpactItem'}
        total_unknown: {type: integer}
        hidden: {type: boolean, description: 'There is more, in teams that the caller cannot see. The totals leave it out.'}
        hidden_breaks: {type: boolean, description: Some of what is hidden breaks.}
    ImpactItem:
      type: object
      required: [source, target, port, protocol, evidence, evidence_kind, reason]
      properties:
        source: {$ref: '#/components/schemas/End'}
        target: {$ref: '#/components/schemas/End'}
        port: {type: integer, format: int32, description: 'As it was seen or is dialled. 0 stands for every port.'}
        end_port: {type: integer, format: int32, description: The last port of an exception's range that starts at `port`.}
        protocol: {type: string, description: 'TCP, UDP or SCTP; with port 0, `any`.'}
        evidence: {type: string, description: 'How the connection is known, in words.'}
        evidence_kind:
          type: string
          description: |
            The strongest evidence. Later releases add kinds.

            | Kind | The connection is |
            |---|---|
            | `observed` | in imported traffic |
            | `inferred` | named in a workload's configuration |
            | `exception` | allowed by an exception, before or after |
            | `callback` | from the API server to an admission or conversion webhook, or an aggregated API |
            | `ingress` | to the backend of an Ingress or a Gateway route |
            | `exposed` | from outside to a NodePort or LoadBalancer Service, or to an external address |
            | `own-service` | from a team to one of its own Services |
            | `dns` | from a team to the cluster's DNS |
            | `possible` | one that could be made, although nothing shows that it is |
        reason: {type: string, description: 'Why it breaks or opens, or why that is not known.'}
        partial: {type: boolean, description: It changes for only some of the pods or addresses at its ends.}
        exception: {type: string, description: The id of the exception that is evidence of it.}
        policies:
          type: array
          description: The policies that decide it and are not Bulkhead's, as namespace/name.
          items: {type: string}
    Change:
      type: object
      required: [action, kind, namespace, name]
      properties:
        action: {type: string, enum: [create, update, delete]}
        kind: {type: string, example: NetworkPolicy}
        namespace: {type: string}
        name: {type: string}
        before: {type: string, description: The object as YAML.}
        after: {type: string, description: The object as YAML.}
    LostAccess:
      type: object
      required: [namespace, teams, total_teams]
      properties:
        namespace: {type: string}
        teams:
          type: array
          description: The first 100 isolated teams that it would reach only through exceptions.
          items: {type: string}
        total_teams: {type: integer}
    Manifest:
      type: object
      required: [kind, namespace, name, yaml]
      properties:
        kind: {type: string}
        namespace: {type: string}
        name: {type: string}
        yaml: {type: string}

    Isolation:
      type: string
      description: A team is isolated when this and the global switch are both on.
      enum: ['on', 'off']
    Egress:
      type: string
      description: >-
        What the team's pods may reach while it is isolated. `restricted` leaves cluster DNS, the team itself and
        the targets of its exceptions. The default is `open`.
      enum: [open, restricted]
    TeamNodePorts:
      type: string
      description: Whether the team's NodePort and LoadBalancer Services are open to everyone.
      enum: [inherit, open, closed]
    Origin:
      type: string
      description: Created by Bulkhead, adopted by name, or matched by a pattern.
      enum: [created, adopted, matched]
    Disposition:
      type: string
      description: >-
        `keep` retires a namespace: it stays isolated and is not trusted. `release` hands it to
        the platform. `delete` deletes it if Bulkhead created it, and otherwise retires it.
      enum: [keep, release, delete]
    NewTeam:
      type: object
      additionalProperties: false
      required: [name]
      properties:
        name: {type: string, example: shop}
        display_name: {type: string}
        namespaces:
          type: array
          description: The default is the team's name.
          x-omitempty: false # an empty list is not an absent one
          x-omitzero: true
          items: {type: string}
        namespace_patterns:
          type: array
          description: Namespaces that match, such as `shop-pr-*`, join the team on sight.
          items: {type: string}
        adopt:
          type: boolean
          description: Take over listed namespaces that exist. If they were not isolated, the team starts `off` unless `isolation` is given.
        off_if_running:
          type: boolean
          description: Unless `isolation` is given, also start `off` if a pattern matches an existing namespace that was not isolated.
        isolation: {$ref: '#/components/schemas/Isolation'}
        node_ports: {$ref: '#/components/schemas/TeamNodePorts'}
        egress: {$ref: '#/components/schemas/Egress'}
        labels:
          type: object
          description: What the team selectors of exceptions match. They are not put on its namespaces.
          additionalProperties: {type: string}
        admit_platform: {type: boolean, x-go-type-skip-optional-pointer: false, description: 'With false, the platform''s namespaces reach the team only through exceptions. The default is true.'}
        admit_own_team: {type: boolean, x-go-type-skip-optional-pointer: false, description: 'With false, each of the team''s namespaces admits only itself and its exceptions. The default is true.'}
    TeamPatch:
      type: object
      additionalProperties: false
      properties:
        display_name: {type: string, nullable: true}
        namespaces:
          type: array
          description: The whole new list of created and adopted namespaces.
          x-omitempty: false # an empty list is not an absent one
          x-omitzero: true
          items: {type: string}
        namespace_patterns:
          type: array
          x-omitempty: false # an empty list is not an absent one
          x-omitzero: true
          items: {type: string}
        adopt: {type: boolean, description: Take over newly listed namespaces that exist.}
        isolation: {$ref: '#/components/schemas/Isolation'}
        node_ports: {$ref: '#/components/schemas/TeamNodePorts'}
        egress: {$ref: '#/components/schemas/Egress'}
        labels:
          type: object
          nullable: true
          description: The whole new set of labels.
          additionalProperties: {type: string}
        admit_platform: {type: boolean, x-go-type-skip-optional-pointer: false, description: 'With false, the platform''s namespaces reach the team only through exceptions.'}
        admit_own_team: {type: boolean, x-go-type-skip-optional-pointer: false, description: 'With false, each of the team''s namespaces admits only itself and its exceptions.'}
    Team:
      type: object
      required: [name, display_name, namespaces, namespace_patterns, namespace_details, isolation, isolated, applied, node_ports, egress, restricted, labels, admit_platform, admit_own_team, revision, created_at, updated_at]
      properties:
        name: {type: string}
        display_name: {type: string}
        namespaces:
          type: array
          description: The created and adopted namespaces.
          items: {type: string}
        namespace_patterns:
          type: array
          items: {type: string}
        namespace_details:
          type: array
          description: Every namespace of the team, matched ones included.
          items: {$ref: '#/components/schemas/TeamNamespace'}
        isolation: {$ref: '#/components/schemas/Isolation'}
        isolated: {type: boolean, description: Both the team's switch and the global one are on.}
        applied: {type: boolean, description: 'The cluster holds the team''s policies as the records say. While it is false, `isolated` says only what is wanted.'}
        applied_by: {$ref: '#/components/schemas/AppliedBy'}
        node_ports: {$ref: '#/components/schemas/TeamNodePorts'}
        egress: {$ref: '#/components/schemas/Egress'}
        labels:
          type: object
          additionalProperties: {type: string}
        admit_platform: {type: boolean}
        admit_own_team: {type: boolean}
        quarantines:
          type: array
          description: Those of the team and of its services.
          items: {$ref: '#/components/schemas/Quarantine'}
        restricted: {type: boolean, description: 'It is isolated, and its `egress` is `restricted`. While `applied` is false, that is only what is wanted.'}
        revision: {$ref: '#/components/schemas/Revision'}
        created_at: {type: string, format: date-time}
        updated_at: {type: string, format: date-time}
        impact:
          description: Only in the reply to a creation that isolates running namespaces although `isolation` was not given.
          x-go-type-skip-optional-pointer: false
          allOf: [{$ref: '#/components/schemas/Impact'}]
        warnings: {$ref: '#/components/schemas/Warnings'}
        dry_run: {$ref: '#/components/schemas/Plan'}
    TeamNamespace:
      type: object
      required: [name, origin, phase]
      properties:
        name: {type: string}
        origin: {$ref: '#/components/schemas/Origin'}
        phase: {$ref: '#/components/schemas/Phase'}
    Phase:
      type: string
      enum: [active, terminating, missing]

    NamespaceState:
      type: string
      description: >-
        `platform` is in no team and admitted by all; `untrusted` is in no team and admitted by none. Both are open to everyone.
      enum: [team, retired, platform, untrusted]
    Namespace:
      type: object
      required: [name, state, phase, isolated, open, reserved, revision]
      properties:
        name: {type: string}
        state: {$ref: '#/components/schemas/NamespaceState'}
        phase: {$ref: '#/components/schemas/Phase'}
        team: {type: string, description: 'Its team or, if it is retired, its former team.'}
        origin: {$ref: '#/components/schemas/Origin'}
        disposition: {$ref: '#/components/schemas/Disposition'}
        isolated: {type: boolean}
        restricted: {type: boolean, description: Its egress is restricted.}
        open: {type: boolean, description: 'No policy of Bulkhead''s limits who reaches it.'}
        reserved: {type: boolean, description: No team can adopt it.}
        quarantine_id: {type: string, description: 'The quarantine of its whole team, if there is one.'}
        system: {type: boolean, description: 'It is the cluster''s own, as OpenShift''s `openshift-*` are. It is never adopted in bulk, only by name.'}
        quarantined: {type: boolean, description: Its whole team is quarantined.}
        labels:
          type: object
          description: Its Kubernetes labels. Only the list has them.
          additionalProperties: {type: string}
        revision: {$ref: '#/components/schemas/Revision'}
        warnings: {$ref: '#/components/schemas/Warnings'}
        dry_run: {$ref: '#/components/schemas/Plan'}
    NamespacePatch:
      type: object
      additionalProperties: false
      required: [disposition]
      properties:
        disposition: {$ref: '#/components/schemas/Disposition'}

    Port:
      type: object
      additionalProperties: false
      description: It needs `port` or `name`.
      properties:
        port: {type: integer, format: int32, minimum: 1, maximum: 65535}
        end_port: {type: integer, format: int32, minimum: 1, maximum: 65535, description: The last port of a range that starts at `port`.}
        name: {type: string, description: 'A name such as `metrics`. It opens the numbers that pods or their Services declare under that name, and only on those pods.'}
        protocol: {type: string, description: 'TCP (the default), UDP or SCTP, in any letter case.'}
    StatedPort:
      type: object
      additionalProperties: false
      required: [port]
      properties:
        port: {type: integer, format: int32, minimum: 1, maximum: 65535}
        protocol: {type: string, description: 'TCP (the default), UDP or SCTP, in any letter case.'}
        target_port: {type: integer, format: int32, minimum: 1, maximum: 65535, description: 'The pod''s port, where it differs.'}
    NewService:
      type: object
      additionalProperties: false
      required: [name]
      properties:
        name: {type: string}
        namespace: {type: string, description: Needed where the team has several and it is not clear which.}
        strict: {type: boolean, description: 'While its team is isolated, Bulkhead admits nothing to its pods but the exceptions whose target is this service.'}
        selector:
          type: object
          description: Pod labels. Without them the service follows the Kubernetes Service of its name.
          additionalProperties: {type: string}
        ports:
          type: array
          items: {$ref: '#/components/schemas/StatedPort'}
    ServicePatch:
      type: object
      additionalProperties: false
      description: Each field is replaced whole. With null it follows the Kubernetes Service again.
      properties:
        strict: {type: boolean, x-go-type-skip-optional-pointer: false, description: 'While its team is isolated, Bulkhead admits nothing to its pods but the exceptions whose target is this service.'}
        selector:
          type: object
          nullable: true
          additionalProperties: {type: string}
        ports:
          type: array
          nullable: true
          items: {$ref: '#/components/schemas/StatedPort'}
    Service:
      type: object
      required: [team, namespace, name, registered, follows, selector, ports, exposure, revision]
      properties:
        team: {type: string}
        namespace: {type: string}
        name: {type: string}
        registered: {type: boolean, description: It has a record.}
        applied_by: {$ref: '#/components/schemas/AppliedBy'}
        type: {type: string, description: 'The type of the Kubernetes Service, if there is one.', example: ClusterIP}
        follows:
          type: object
          description: What is taken from the Kubernetes Service, and not stated in the record.
          required: [selector, ports]
          properties:
            selector: {type: boolean}
            ports: {type: boolean}
        selector:
          type: object
          description: The labels of its pods. Empty if `problem` is set.
          additionalProperties: {type: string}
        ports:
          type: array
          items: {$ref: '#/components/schemas/ServicePort'}
        problem: {type: string, description: Why it selects no pods.}
        strict: {type: boolean, description: 'While its team is isolated, Bulkhead admits nothing to its pods but the exceptions whose target is this service.'}
        strict_problem: {type: string, description: 'Why it is strict in the records, and not or only in part in its policies.'}
        quarantine_id: {type: string, description: 'The quarantine of the service or of its whole team, if there is one.'}
        exposure:
          type: string
          description: For a NodePort or LoadBalancer Service, whether everyone can reach its ports.
          enum: [none, open, closed]
        revision: {$ref: '#/components/schemas/Revision'}
        warnings: {$ref: '#/components/schemas/Warnings'}
        dry_run: {$ref: '#/components/schemas/Plan'}
    ServicePort:
      type: object
      required: [port, protocol, pod_ports]
      properties:
        port: {type: integer, format: int32}
        protocol: {type: string}
        name: {type: string}
        node_port: {type: integer, format: int32}
        pod_ports:
          type: array
          description: Empty while no pod has the named target port.
          items: {type: integer, format: int32}

    Role:
      type: string
      enum: [viewer, editor, admin]
    MemberKind:
      type: string
      enum: [user, group]
    NewMember:
      type: object
      additionalProperties: false
      required: [kind, name, role]
      properties:
        kind: {$ref: '#/components/schemas/MemberKind'}
        name: {type: string, description: 'As the identity provider spells it, without the prefix that Kubernetes adds.'}
        role: {$ref: '#/components/schemas/Role'}
    MemberPatch:
      type: object
      additionalProperties: false
      properties:
        kind: {$ref: '#/components/schemas/MemberKind'}
        name: {type: string, x-go-type-skip-optional-pointer: false}
        role: {$ref: '#/components/schemas/Role'}
    Member:
      type: object
      required: [id, team, kind, name, role, revision, created_at]
      properties:
        id: {type: string}
        team: {type: string}
        kind: {$ref: '#/components/schemas/MemberKind'}
        name: {type: string}
        role: {$ref: '#/components/schemas/Role'}
        applied_by: {$ref: '#/components/schemas/AppliedBy'}
        revision: {$ref: '#/components/schemas/Revision'}
        created_at: {type: string, format: date-time}
        warnings: {$ref: '#/components/schemas/Warnings'}
        dry_run: {$ref: '#/components/schemas/Plan'}
    Name:
      type: object
      required: [name]
      properties:
        name: {type: string}
        namespace: {type: string}

    NodePorts:
      type: string
      description: Whether NodePort and LoadBalancer Services are open to everyone, other teams included.
      enum: [open, closed]
    Settings:
      type: object
      required: [isolation_enabled, node_ports, platform_namespaces, team_admins_approve, plugin, admin_tier, blocked_ranges, cluster_dns, revision]
      properties:
        isolation_enabled: {type: boolean, description: Off removes every NetworkPolicy of Bulkhead's.}
        node_ports: {$ref: '#/components/schemas/NodePorts'}
        platform_namespaces:
          type: array
          nullable: true
          description: The namespaces that every team admits. Null is all that are in no team.
          items: {type: string}
        team_admins_approve: {type: boolean, description: 'A team''s admins may approve requests to reach its services, and offer access to them.'}
        require_reason: {type: boolean, description: 'An exception needs a reason to be made, widened, approved or resumed. Absent is false.'}
        max_exception_days: {type: integer, format: int32, description: 'An exception that is made, widened, approved or resumed must expire within this many days. Absent is no limit.'}
        plugin: {$ref: '#/components/schemas/PluginSetting'}
        admin_tier: {type: boolean, description: 'The plugin enforces ClusterNetworkPolicy or AdminNetworkPolicy, so the check evaluates them, and Bulkhead may write ClusterNetworkPolicies for domains and blocked ranges.'}
        blocked_ranges:
          type: array
          description: Addresses and ranges that no team reaches, whatever its `egress`, its own switch and its exceptions. Only the emergency stop lifts them.
          items: {type: string}
        cluster_dns:
          type: array
          nullable: true
          description: The DNS servers that restricted teams reach, each a Service as `namespace/name`, or an address. Null finds them from the cluster.
          items: {type: string}
        revision: {$ref: '#/components/schemas/Revision'}
        impact:
          description: Only in the reply to the emergency stop, with `wait=true`. It is worked out while the stop is applied.
          x-go-type-skip-optional-pointer: false
          allOf: [{$ref: '#/components/schemas/Impact'}]
        warnings: {$ref: '#/components/schemas/Warnings'}
        dry_run: {$ref: '#/components/schemas/Plan'}
    SettingsPatch:
      type: object
      additionalProperties: false
      properties:
        isolation_enabled: {type: boolean, x-go-type-skip-optional-pointer: false}
        node_ports: {$ref: '#/components/schemas/NodePorts'}
        platform_namespaces:
          type: array
          nullable: true
          items: {type: string}
        team_admins_approve: {type: boolean, x-go-type-skip-optional-pointer: false}
        require_reason: {type: boolean, x-go-type-skip-optional-pointer: false, description: Turning it on changes no exception. The reply warns of those that lack a reason.}
        max_exception_days: {type: integer, format: int32, x-go-type-skip-optional-pointer: false, description: 'At most 3650, and 0 is no limit. It shortens no exception. The reply warns of those that last longer.'}
        plugin: {$ref: '#/components/schemas/PluginSetting'}
        admin_tier: {type: boolean, x-go-type-skip-optional-pointer: false}
        blocked_ranges:
          type: array
          nullable: true
          description: The whole new list. Null is the same as an empty one.
          items: {type: string}
        cluster_dns:
          type: array
          nullable: true
          items: {type: string}
    PluginSetting:
      type: string
      description: '`auto` leaves the network plugin to detection. Any other value overrides it.'
      enum: [auto, cilium, calico, kube-router, ovn, antrea, aws-vpc-cni, generic]
    PluginName:
      type: string
      description: '`generic` is any other plugin, of which nothing is known.'
      enum: [cilium, calico, kube-router, ovn, antrea, aws-vpc-cni, generic]
    Plugin:
      type: object
      description: The network plugin that Bulkhead assumes. Its `name` is the setting, or else the detected plugin, or else `generic`.
      required: [name, setting, detected, evidence, can, facts, egress]
      properties:
        name: {$ref: '#/components/schemas/PluginName'}
        setting: {$ref: '#/components/schemas/PluginSetting'}
        detected: {type: string, nullable: true, description: 'The name of the plugin that the cluster shows, whatever the setting says.', example: cilium}
        evidence:
          type: array
          description: What in the cluster shows a plugin.
          items: {type: string}
        unsure: {type: string, description: Why `name` may be wrong. Left out if there is no such reason.}
        can:
          type: object
          description: 'By the key of each fact, such as `domains` or `deny`: whether it is known to be true. `facts` tells "no" from "unknown".'
          additionalProperties: {type: boolean}
        facts:
          type: array
          items: {$ref: '#/components/schemas/PluginFact'}
        egress: {$ref: '#/components/schemas/EgressSupport'}
        warnings: {$ref: '#/components/schemas/Warnings'}
    EgressSupport:
      type: object
      description: What restricting a team's egress relies on in this cluster.
      required: [dns, domains, blocked_ranges]
      properties:
        dns:
          type: array
          description: The DNS servers that restricted teams reach, as the setting `cluster_dns` writes them.
          items: {type: string}
        dns_problem: {type: string, description: Why restricted teams may be unable to look up names.}
        domains: {$ref: '#/components/schemas/Enforcement'}
        blocked_ranges: {$ref: '#/components/schemas/Enforcement'}
    Enforcement:
      type: object
      properties:
        by: {type: string, description: 'The kind of object that Bulkhead writes for it, such as `CiliumNetworkPolicy`. Left out if it can write none.'}
        problem: {type: string, description: Why it can write none.}
    PluginFact:
      type: object
      required: [key, statement, answer]
      properties:
        key: {type: string, example: keeps_connections}
        statement: {type: string, example: An open connection survives a rule that blocks it}
        answer: {type: string, description: Whether the statement is true of the plugin., enum: ['yes', 'no', unknown]}
        basis:
          type: string
          description: >-
            `measured` with real packets in Bulkhead's tests, or `read` in the plugin's source, its documentation or its
            configuration in this cluster. Left out where the answer is unknown.
          enum: [measured, read]
        note: {type: string}

    SourceKind:
      type: string
      description: "`api-server` is the API server's calls to webhooks and aggregated APIs. `cilium-ingress` is Cilium's own Ingress and Gateway."
      enum: [any, team, service, namespace, cidr, nodes, api-server, cilium-ingress, teams]
    Source:
      type: object
      additionalProperties: false
      description: >-
        `team` needs `team`; `service` needs `team` and `service`, and `namespace` where the name
        is ambiguous; `namespace` needs `namespace`, and may have `pods`; `cidr` needs `cidr`; `teams` needs `teams`. Other fields are refused.
      required: [kind]
      properties:
        kind: {$ref: '#/components/schemas/SourceKind'}
        team: {type: string}
        service: {type: string}
        namespace: {type: string}
        cidr: {type: string, description: A range or a single address.}
        teams: {type: string, description: '`*` for every team, or a selector of teams'' labels such as `tier=web`.'}
        pods: {type: string, description: 'Narrows a namespace to the pods with these labels, such as `app=prometheus`.'}
    TargetKind:
      type: string
      description: >-
        What a restricted team may reach outside the teams. `internet` is the public addresses of both families, and `namespace` one that is in no team.
        `team`, `service` and `teams` are accepted for a target in the teams, and replies leave them out.
      enum: [team, service, cidr, domain, internet, api-server, namespace, teams]
    Target:
      type: object
      additionalProperties: false
      description: >-
        Without `kind` it needs `team`: with `service` it is that service, and without one the whole team, which needs explicit pod ports.
        With `teams` in place of `team` it is every pod of those teams, and needs ports too.
        The kinds `cidr`, `domain` and `namespace` each need the field of that name. Other fields are refused.
      properties:
        kind: {$ref: '#/components/schemas/TargetKind'}
        team: {type: string, minLength: 1}
        service: {type: string, minLength: 1}
        namespace: {type: string, description: 'The namespace of the kind `namespace`, or that of a service whose name is ambiguous in its team.'}
        cidr: {type: string, description: A range or a single address.}
        teams: {type: string, description: '`*` for every team, or a selector of teams'' labels such as `tier=web`.'}
        domain: {type: string, description: 'A name such as `api.example.com`. `*.example.com` is every name below `example.com`, at any depth, and not that name itself.'}
    NewException:
      type: object
      x-go-type-skip-optional-pointer: false
      additionalProperties: false
      required: [source, target]
      properties:
        source: {$ref: '#/components/schemas/Source'}
        target: {$ref: '#/components/schemas/Target'}
        ports:
          type: array
          description: For a service, the ports that people dial, and none means all that it declares. For a target outside the teams, none means every port.
          items: {$ref: '#/components/schemas/Port'}
        reason: {type: string, description: Required if the setting `require_reason` is on.}
        expires_at: {type: string, format: date-time, nullable: true, description: 'Null is never. Left out, it is the latest that the setting `max_exception_days` allows, or without that never.'}
        labels:
          type: object
          description: Notes such as a ticket. They change nothing that is allowed, and need no approval.
          additionalProperties: {type: string}
        inside_team: {type: boolean, description: 'Accepts an exception within one team although that traffic is still allowed, to prepare a strict team or service.'}
        source_selector:
          type: object
          description: For a source service that does not exist, such as a Deployment with no Service. It is registered with this selector.
          additionalProperties: {type: string}
        target_selector:
          type: object
          description: Likewise for the target service, which is registered with the exception's ports. System admins only.
          additionalProperties: {type: string}
    ExceptionPatch:
      type: object
      additionalProperties: false
      properties:
        source: {$ref: '#/components/schemas/Source'}
        target: {$ref: '#/components/schemas/Target'}
        ports:
          type: array
          nullable: true
          items: {$ref: '#/components/schemas/Port'}
        reason: {type: string, nullable: true}
        labels:
          type: object
          nullable: true
          description: Notes such as a ticket. They change nothing that is allowed, and need no approval.
          additionalProperties: {type: string}
        inside_team: {type: boolean, description: 'Accepts an exception within one team although that traffic is still allowed, to prepare a strict team or service.'}
        expires_at: {type: string, format: date-time, nullable: true}
    ExceptionStatus:
      type: string
      description: What the records call for. Only an active exception opens anything, unless `in_cluster` says otherwise.
      enum: [active, dormant, expired, requested, declined, suspended]
    Exception:
      type: object
      required: [id, source, target, ports, reason, expires_at, last_used_at, status, created_by, can, revision, created_at, updated_at]
      properties:
        id: {type: string}
        source: {$ref: '#/components/schemas/Source'}
        target: {$ref: '#/components/schemas/Target'}
        ports:
          type: array
          items: {$ref: '#/components/schemas/Port'}
        reason: {type: string}
        expires_at: {type: string, format: date-time, nullable: true}
        status: {$ref: '#/components/schemas/ExceptionStatus'}
        last_used_at:
          type: string
          format: date-time
          nullable: true
          description: >-
            The last call that it admitted, in live traffic or an imported file. Null if none was seen, which does not mean that none was made:
            `/network/review` says what was watched. It changes neither the revision nor the ETag.
        status_reason: {type: string, description: 'Why it is dormant, which of its ports are left out, and how the cluster differs from it.'}
        in_cluster:
          type: string
          description: >-
            Left out while the cluster holds the exception as `status` says. `still_open`: a policy of it allows what it no longer does, as when it
            expires during a hold. `not_applied`: a policy of it is missing, or allows less. `unknown`: the cluster cannot be read. `status_reason` says more.
          enum: [still_open, not_applied, unknown]
        idle: {type: boolean, description: 'It is active and limits nothing yet, since its target is outside the teams and its source is not restricted.'}
        pod_ports:
          type: array
          description: The ports in the policy. Shown to system admins, auditors and the target team.
          items: {$ref: '#/components/schemas/Port'}
        labels:
          type: object
          additionalProperties: {type: string}
        suspension: {$ref: '#/components/schemas/Suspension'}
        offered: {type: boolean, description: 'An admin of the target''s team made it, and nobody had requested it.'}
        quarantined: {type: boolean, description: It is dormant because one of its ends is quarantined.}
        pending: {$ref: '#/components/schemas/PendingEdit'}
        created_by: {type: string}
        applied_by: {$ref: '#/components/schemas/AppliedBy'}
        requested_by:
          type: array
          description: Everyone who wrote part of the latest request.
          items: {type: string}
        decided_by: {type: string, description: 'Who made the latest decision on a request. Left out while one waits, and once a system admin has changed the exception. `approved_by` and `last_request` say more.'}
        decision_note: {type: string}
        approved_by: {type: string, description: 'Who put the present source, target and terms in force, by making or approving them. Left out if that is not known.'}
        approved_at: {type: string, format: date-time, x-go-type-skip-optional-pointer: false}
        last_request: {$ref: '#/components/schemas/Request'}
        can:
          type: object
          description: What the caller may do with it.
          required: [edit, delete, approve, decline]
          properties:
            edit: {type: boolean}
            delete: {type: boolean}
            approve: {type: boolean}
            decline: {type: boolean}
        can_suspend: {type: boolean}
        can_resume: {type: boolean}
        can_withdraw: {type: boolean, description: 'If the caller declines what waits, its outcome is `withdrawn`.'}
        revision: {$ref: '#/components/schemas/Revision'}
        created_at: {type: string, format: date-time}
        updated_at: {type: string, format: date-time}
        warnings: {$ref: '#/components/schemas/Warnings'}
        dry_run: {$ref: '#/components/schemas/Plan'}
    PendingEdit:
      type: object
      description: The terms that an approved exception will have once its edit is approved.
      x-go-type-skip-optional-pointer: false
      required: [ports, reason, expires_at]
      properties:
        ports:
          type: array
          items: {$ref: '#/components/schemas/Port'}
        reason: {type: string}
        expires_at: {type: string, format: date-time, nullable: true}
    RequestOutcome:
      type: string
      description: The requesting team has `withdrawn` it, or a system admin's own edit has `superseded` it.
      enum: [waiting, approved, declined, withdrawn, superseded]
    Request:
      type: object
      description: The latest request for an exception or for an edit of it, with the terms that were asked for. The source and target are left out if they were not recorded.
      x-go-type-skip-optional-pointer: false
      required: [kind, outcome, ports, reason, expires_at, requested_by]
      properties:
        kind: {type: string, enum: [new, edit]}
        outcome: {$ref: '#/components/schemas/RequestOutcome'}
        source: {$ref: '#/components/schemas/Source'}
        target: {$ref: '#/components/schemas/Target'}
        ports:
          type: array
          items: {$ref: '#/components/schemas/Port'}
        reason: {type: string}
        expires_at: {type: string, format: date-time, nullable: true}
        requested_by:
          type: array
          items: {type: string}
        requested_at: {type: string, format: date-time, x-go-type-skip-optional-pointer: false}
        decided_by: {type: string, description: 'Who approved, declined, withdrew or superseded it.'}
        decided_at: {type: string, format: date-time, x-go-type-skip-optional-pointer: false}
        note: {type: string}
    Decision:
      type: object
      additionalProperties: false
      properties:
        note: {type: string}
    Suspension:
      type: object
      description: Who has switched an exception off until it is resumed.
      x-go-type-skip-optional-pointer: false
      required: [by, at, reason]
      properties:
        by: {type: string}
        at: {type: string, format: date-time}
        reason: {type: string}
    NewSuspension:
      type: object
      additionalProperties: false
      properties:
        reason: {type: string}
    NewQuarantine:
      type: object
      additionalProperties: false
      required: [team, reason]
      properties:
        team: {type: string}
        service: {type: string, minLength: 1, description: Without it the whole team is quarantined.}
        namespace: {type: string, description: That of a service whose name is ambiguous in its team.}
        reason: {type: string}
    Quarantine:
      type: object
      required: [id, team, reason, started_by, applied, still_passes, can_lift, revision, created_at]
      properties:
        id: {type: string}
        team: {type: string}
        namespace: {type: string}
        service: {type: string}
        selector:
          type: object
          description: The service's pod labels when the quarantine began.
          additionalProperties: {type: string}
        reason: {type: string}
        started_by: {type: string}
        applied: {type: boolean, description: The cluster is known to hold its policies.}
        deny_by: {type: string, description: 'The kind of policy that denies, and so overrides other people''s policies. Left out if there is none.', example: CiliumNetworkPolicy}
        still_passes:
          type: array
          description: What still gets through, or may, in this cluster. Each is a sentence.
          items: {type: string}
        can_lift: {type: boolean}
        revision: {$ref: '#/components/schemas/Revision'}
        created_at: {type: string, format: date-time}
        warnings: {$ref: '#/components/schemas/Warnings'}
        dry_run: {$ref: '#/components/schemas/Plan'}
    QuarantineList:
      type: object
      required: [items, next_cursor]
      properties:
        items:
          type: array
          items: {$ref: '#/components/schemas/Quarantine'}
        next_cursor: {$ref: '#/components/schemas/NextCursor'}
    Reverted:
      type: object
      required: [reverted, changes, not_restored]
      properties:
        reverted: {type: integer, format: int64, description: The revision that was undone.}
        revision: {type: integer, format: int64, description: The new revision. A dry run leaves it out.}
        changes:
          type: array
          items: {$ref: '#/components/schemas/RecordChange'}
        not_restored:
          type: array
          description: What the revision did that cannot be undone, or is left as it is. Each is a sentence.
          items: {type: string}
        warnings: {$ref: '#/components/schemas/Warnings'}
        dry_run: {$ref: '#/components/schemas/Plan'}

    AccessReview:
      type: object
      required: [items, next_cursor]
      properties:
        items:
          type: array
          items: {$ref: '#/components/schemas/Access'}
        next_cursor: {$ref: '#/components/schemas/NextCursor'}
        watched: {$ref: '#/components/schemas/Watched'}
        warnings: {$ref: '#/components/schemas/Warnings'}
    Access:
      type: object
      description: One way into or out of a team.
      required: [id, kind, owner, source, target, ports, status, reason, requested_by, expires_at, last_used_at, usage, usage_reason]
      properties:
        id: {type: string, description: That of an exception. The other kinds have one that is made of their kind and their place.}
        kind:
          type: string
          description: An `other-policy` is not Bulkhead's, and admits more or may.
          enum: [exception, platform, node-port, not-isolated, open-egress, other-policy]
        owner: {type: string, description: "The team that answers for it: the target's or, if the target is not one team, the source's. Empty if neither is one team: then it is the system admins'."}
        applied_by: {$ref: '#/components/schemas/AppliedBy'}
        source: {type: string, description: In words.}
        target: {type: string, description: In words.}
        ports: {type: string, description: In words.}
        status: {$ref: '#/components/schemas/ExceptionStatus'}
        status_reason: {type: string, description: 'Why it opens less than it says, or how the cluster differs from it.'}
        reason: {type: string, description: An exception's own. For the other kinds it says what grants the access.}
        labels:
          type: object
          additionalProperties: {type: string}
        requested_by:
          type: array
          description: Who asked for an exception's present terms or, where that is not recorded, who created it.
          items: {type: string}
        approved_by: {type: string, description: 'Who put the present source, target and terms in force. Left out if nobody has, or if that is not known.'}
        approved_at: {type: string, format: date-time, x-go-type-skip-optional-pointer: false}
        created_at: {type: string, format: date-time, x-go-type-skip-optional-pointer: false}
        expires_at: {type: string, format: date-time, nullable: true}
        last_used_at: {type: string, format: date-time, nullable: true, description: 'Null if no call was seen. It is kept for exceptions, the platform and node ports.'}
        usage:
          type: string
          description: '`used`: a call was seen in the last 30 days. `unused`: none was, although those days were watched and it was in force. Anything else is `unknown`.'
          enum: [used, unused, unknown]
        usage_reason: {type: string, description: The evidence for `usage` in a sentence.}

    Matrix:
      type: object
      required: [teams, total_teams, cells]
      properties:
        teams:
          type: array
          description: The first 100 teams, by name. The one that was asked for is always among them.
          items: {$ref: '#/components/schemas/MatrixTeam'}
        total_teams: {type: integer}
        cells:
          type: array
          description: One for each pair with exceptions.
          items: {$ref: '#/components/schemas/MatrixCell'}
        outside:
          type: array
          description: One for each team and each kind of target outside the teams that it has exceptions to.
          items: {$ref: '#/components/schemas/MatrixOutsideCell'}
        across:
          type: array
          description: One for each pair of ends of which one or both are a team selector. Those exceptions are in neither `cells` nor `outside`.
          items: {$ref: '#/components/schemas/MatrixSelectorCell'}
        next_expiry_at: {type: string, format: date-time, x-go-type-skip-optional-pointer: false, description: When the first of the active exceptions in the cells expires.}
    MatrixTeam:
      type: object
      required: [name, isolation]
      properties:
        name: {type: string}
        isolation:
          type: string
          description: Bulkhead does not isolate an `open` team. It is `unknown` while the cluster does not hold the team's policies, and to members of other teams.
          enum: [isolated, open, unknown]
        egress:
          type: string
          description: A `restricted` team reaches other teams only through exceptions, even open ones. It is `unknown` where `isolation` is.
          enum: [restricted, open, unknown]
        admits_platform: {type: boolean, x-go-type-skip-optional-pointer: false, description: 'Whether the platform reaches it without an exception. Left out where `isolation` is `unknown`.'}
        admits_own_team: {type: boolean, x-go-type-skip-optional-pointer: false, description: 'Whether its namespaces reach each other without an exception. Left out where `isolation` is `unknown`.'}
        open_node_ports: {type: integer, description: How many of its NodePort and LoadBalancer Services everyone reaches.}
        strict_services: {type: integer, description: How many of its services admit nothing but their own exceptions.}
        quarantined: {type: boolean, description: 'The whole team is cut off in both directions, whatever `isolation`, `egress` and `across` say. Only its members and system admins are told.'}
        quarantined_services: {type: integer}
    MatrixSelectorCell:
      type: object
      description: The source is `source_teams`, `source_team` or `source_kind`. The target is `target_teams`, `target_team` or `target_kind`.
      required: [active, requested, inactive]
      properties:
        source_teams: {type: string, description: A team selector.}
        source_team: {type: string}
        source_kind: {$ref: '#/components/schemas/SourceKind'}
        target_teams: {type: string, description: A team selector.}
        target_team: {type: string}
        target_kind: {$ref: '#/components/schemas/TargetKind'}
        source_matches:
          type: array
          description: Those of `teams` that `source_teams` matches, without the quarantined ones. Members get their own teams only, unless the selector is `*`.
          items: {type: string}
        target_matches:
          type: array
          description: The same for `target_teams`.
          items: {type: string}
        active: {type: integer}
        requested: {type: integer}
        inactive: {type: integer, description: 'Dormant, expired, declined or suspended.'}
    MatrixOutsideCell:
      type: object
      required: [source_team, target_kind, active, requested, inactive]
      properties:
        source_team: {type: string}
        target_kind: {$ref: '#/components/schemas/TargetKind'}
        active: {type: integer}
        requested: {type: integer}
        inactive: {type: integer, description: 'Dormant, expired, declined or suspended.'}
    MatrixCell:
      type: object
      required: [target_team, active, requested, inactive]
      properties:
        source_team: {type: string, description: Set where the source is part of a team.}
        source_kind: {$ref: '#/components/schemas/SourceKind'}
        target_team: {type: string}
        active: {type: integer}
        requested: {type: integer}
        inactive: {type: integer, description: 'Dormant, expired, declined or suspended.'}

    SyncStatus:
      type: object
      required: [in_sync, held, revision, applied_revision, pending_namespaces, leader, last_sweep_at, errors]
      properties:
        in_sync: {type: boolean, description: The API server holds what the records say. Enforcing it is up to the network plugin.}
        held: {type: string, nullable: true, description: Why nothing is being written.}
        resumable: {type: boolean, description: The hold is one that resuming ends.}
        revision: {type: integer, format: int64}
        applied_revision: {type: integer, format: int64}
        pending_namespaces: {type: integer}
        leader: {type: string, description: The replica that writes. Empty if there is none.}
        last_sweep_at: {type: string, format: date-time, nullable: true}
        errors:
          type: array
          description: The first 500.
          items: {$ref: '#/components/schemas/SyncError'}
        unknown:
          type: array
          description: What is in use and cannot be compared with the records, each with the cause. While there is any, `in_sync` is false.
          items: {type: string}
        webhook: {$ref: '#/components/schemas/WebhookStatus'}
        warnings: {$ref: '#/components/schemas/Warnings'}
        dry_run: {$ref: '#/components/schemas/Plan'}
    SyncError:
      type: object
      required: [namespace, message]
      properties:
        namespace: {type: string, description: Empty where the error concerns no single namespace.}
        message: {type: string}

    Question:
      type: object
      additionalProperties: false
      description: >-
        Each end is `team/service`, `namespace/pod`, a Service's DNS name or an address, tried in that
        order. `namespace/service` and `namespace/workload` work too. The target can also be a domain outside the cluster.
      required: [source, target, port]
      properties:
        source: {type: string, maxLength: 400, example: shop/checkout}
        target: {type: string, maxLength: 400, example: payments/ledger}
        port: {type: integer, format: int32, minimum: 1, maximum: 65535, description: The port that the source dials.}
        protocol: {type: string, description: 'TCP (the default), UDP or SCTP, in any letter case.'}
    Answer:
      type: object
      required: [allowed, certain, reasons, caveats, source, target, policies]
      properties:
        allowed: {type: boolean, description: Every pod of the source reaches every pod of the target.}
        certain: {type: boolean, description: 'False if something that Bulkhead cannot evaluate may change the answer. `allowed` is then its best guess.'}
        refused_by:
          type: string
          description: Which end's policies refuse it. Left out if it is allowed, or fails for another cause than a policy.
          enum: [source, target, both]
        uncertain:
          type: array
          description: Why it is not certain, in sentences that each name a cause or a policy.
          items: {type: string}
        reasons:
          type: array
          description: Why, in sentences.
          items: {type: string}
        caveats:
          type: array
          description: Where the real answer may differ, as with another network plugin.
          items: {type: string}
        source: {$ref: '#/components/schemas/End'}
        target: {$ref: '#/components/schemas/End'}
        policies:
          type: array
          description: The policies that decide it, as far as the caller may see them.
          items: {$ref: '#/components/schemas/DecidingPolicy'}
        suggestion: {$ref: '#/components/schemas/NewException'}
        quarantines:
          type: array
          description: The ids of the quarantines at either end, as far as the caller may see them.
          items: {type: string}
    Callers:
      type: object
      required: [team, namespace, service, certain, callers, uncertain, notes]
      properties:
        team: {type: string}
        namespace: {type: string}
        service: {type: string}
        certain: {type: boolean, description: 'False if there may be more ways in than these, or one of them is in doubt.'}
        callers:
          type: array
          items: {$ref: '#/components/schemas/Caller'}
        uncertain:
          type: array
          description: Why there may be more ways in, in sentences.
          items: {type: string}
        notes:
          type: array
          description: What else is worth knowing, such as that the service is strict or quarantined, in sentences.
          items: {type: string}
        quarantine_id: {type: string, description: A quarantine that covers some or all of its pods.}
        still_passes:
          type: array
          description: What gets through that quarantine, or may, in sentences.
          items: {type: string}
    Caller:
      type: object
      description: One way into a service's pods.
      required: [who, granted_by, why, ports, policies]
      properties:
        who: {type: string, description: 'In words, such as "everyone", "the platform" or "teams with tier=web".'}
        granted_by:
          type: string
          description: >-
            `no-policy` is for pods that no policy isolates, `own-node` for the node that each pod runs on, and `mesh` for the kubelet's probes through a mesh.
            `policy` is someone else's policy, or one of Bulkhead's that is out of date.
          enum: [no-policy, host-network, node-port, policy, exception, platform, own-team, own-namespace, mesh, own-node]
        why: {type: string, description: 'What grants it, in words.'}
        ports:
          type: array
          description: The pods' own ports, and not the Service's. Empty for every port.
          items: {$ref: '#/components/schemas/Port'}
        exception: {type: string, description: The id of the exception that grants it.}
        policies:
          type: array
          description: The policies that allow it, as far as the caller may see them.
          items: {$ref: '#/components/schemas/DecidingPolicy'}
        notes:
          type: array
          description: 'Such as that it reaches only some of the pods.'
          items: {type: string}
        uncertain:
          type: array
          description: Why this way may be closed after all.
          items: {type: string}
    End:
      type: object
      description: One end of a connection.
      required: [kind]
      properties:
        kind:
          type: string
          description: >-
            A `workload` is the pods of one Deployment, Job or the like, and a `namespace` all of its pods. Only an
            impact has `namespace`. A group is described by its `name`, such as "other teams". A `domain` has it in `name`.
          enum: [service, pod, workload, node, address, namespace, group, domain]
        team: {type: string}
        namespace: {type: string}
        name: {type: string}
        address: {type: string, description: In an impact it may be a range.}
    DecidingPolicy:
      type: object
      required: [direction, allows, namespace, name]
      properties:
        direction: {type: string, enum: [egress, ingress]}
        allows: {type: boolean, description: False if it selects the pod and none of the policies that do so lets the connection pass.}
        namespace: {type: string}
        name: {type: string}
        kind: {type: string, description: '`isolation`, `egress`, `blocked-ranges`, `exception`, `node-port`, `mesh`, `strict` or `quarantine` if the policy is Bulkhead''s.'}
        object_kind: {type: string, description: 'Its kind in Kubernetes, such as `CiliumNetworkPolicy`. Left out for a NetworkPolicy. A cluster-wide policy has an empty `namespace`.'}
        action: {type: string, description: 'What its matching rule does, for a kind that can do more than allow: `Accept`, `Deny` or `Pass`.'}
        exception: {type: string, description: The id of its exception.}
    Severity:
      type: string
      description: '`critical` defeats isolation or breaks under it, `warning` may do so, and `info` is worth knowing.'
      enum: [critical, warning, info]
    Finding:
      type: object
      required: [code, severity, namespace, object, message]
      properties:
        code: {type: string, example: open-policy}
        severity: {$ref: '#/components/schemas/Severity'}
        team: {type: string}
        namespace: {type: string, description: Empty where it concerns no single namespace.}
        object: {type: string, description: Kind and name., example: NetworkPolicy/allow-all}
        message: {type: string, description: 'What is wrong, and what to do.'}
        acknowledgement:
          x-go-type-skip-optional-pointer: false
          allOf: [{$ref: '#/components/schemas/Acknowledgement'}]
        can_acknowledge: {type: boolean}
        instances:
          type: array
          description: With `grouped`, the first 100 of the identical findings, this one included.
          items: {$ref: '#/components/schemas/FindingInstance'}
        total_instances: {type: integer}
        suggestion: {$ref: '#/components/schemas/NewException'}
    FindingInstance:
      type: object
      required: [namespace, object]
      properties:
        team: {type: string}
        namespace: {type: string}
        object: {type: string}
        acknowledgement_id: {type: string}
    NewAcknowledgement:
      type: object
      additionalProperties: false
      description: The code, namespace and object are those of the finding.
      required: [code, object, reason]
      properties:
        code: {type: string}
        namespace: {type: string}
        object: {type: string}
        severity: {$ref: '#/components/schemas/Severity'}
        reason: {type: string}
        expires_at: {type: string, format: date-time, nullable: true}
    AcknowledgementPatch:
      type: object
      additionalProperties: false
      properties:
        severity: {$ref: '#/components/schemas/Severity'}
        reason: {type: string}
        expires_at: {type: string, format: date-time, nullable: true}
    Acknowledgement:
      type: object
      description: It covers the finding up to its `severity`.
      required: [id, code, namespace, object, severity, reason, expires_at, expired, acknowledged_by, revision, created_at, updated_at]
      properties:
        id: {type: string}
        code: {type: string}
        team: {type: string}
        namespace: {type: string}
        object: {type: string}
        severity: {$ref: '#/components/schemas/Severity'}
        reason: {type: string}
        expires_at: {type: string, format: date-time, nullable: true}
        expired: {type: boolean}
        acknowledged_by: {type: string}
        applied_by: {$ref: '#/components/schemas/AppliedBy'}
        revision: {$ref: '#/components/schemas/Revision'}
        created_at: {type: string, format: date-time}
        updated_at: {type: string, format: date-time}
        warnings: {$ref: '#/components/schemas/Warnings'}
        dry_run: {$ref: '#/components/schemas/Plan'}
    Verification:
      type: object
      required: [state, at, probes]
      properties:
        state:
          type: string
          description: '`inconclusive` means that a connection which nothing should block failed, so the rest proves nothing.'
          enum: [never, passed, failed, inconclusive]
        at: {type: string, format: date-time, nullable: true}
        message: {type: string}
        nodes: {type: integer, description: How many nodes the probes ran on.}
        probes:
          type: array
          items: {$ref: '#/components/schemas/Probe'}
        plugin: {type: string, description: The network plugin whose facts the probes were compared with.}
        differences:
          type: array
          description: Where the cluster did not behave as the facts of that plugin say, in sentences.
          items: {type: string}
        measured:
          type: array
          description: What the run found where those facts say "unknown", in sentences.
          items: {type: string}
        untested:
          type: array
          description: What the run could not test and why, in sentences.
          items: {type: string}
    Probe:
      type: object
      required: [name, want_allowed, allowed]
      properties:
        name: {type: string, example: other team}
        want_allowed: {type: boolean}
        allowed: {type: boolean}

    FlowImport:
      type: object
      required: [name, format, lines, skipped, skipped_by_cause, connections, new_connections, repeated, imported_at, imported_by]
      properties:
        id: {type: string}
        name: {type: string}
        format: {type: string, enum: [hubble, whisker, csv]}
        lines: {type: integer, format: int64, description: 'Lines, rows or items that were read, skipped ones included.'}
        skipped: {type: integer, format: int64}
        skipped_by_cause:
          type: array
          items: {$ref: '#/components/schemas/SkippedLines'}
        connections: {type: integer, description: Distinct connections in the file.}
        new_connections: {type: integer, description: Those that were not known before.}
        repeated: {type: boolean, description: 'The same traffic was imported before, so nothing changed.'}
        imported_at: {type: string, format: date-time}
        imported_by: {type: string}
        warnings: {$ref: '#/components/schemas/Warnings'}
        dry_run: {$ref: '#/components/schemas/Plan'}
    SkippedLines:
      type: object
      required: [cause, count, first_line]
      properties:
        cause: {type: string}
        count: {type: integer, format: int64}
        first_line: {type: integer, format: int64}
    FlowSummary:
      type: object
      required: [observed, inferred, imports]
      properties:
        observed: {type: integer, description: Distinct connections from imports.}
        inferred: {type: integer, description: Distinct connections from the last scan.}
        live: {type: integer, description: Distinct connections from the feeds of live traffic. Left out if there is none.}
        watched: {$ref: '#/components/schemas/Watched'}
        imports:
          type: array
          description: The last 100, newest first.
          items: {$ref: '#/components/schemas/FlowImport'}
    Watched:
      type: object
      x-go-type-skip-optional-pointer: false
      description: How long and how completely live traffic was watched. It is left out if no feed has ever reported. Imported files are no part of it.
      required: [summary, feeds, since, until, live, complete, sees_refusals, watched_seconds, gaps, total_gaps]
      properties:
        summary: {type: string, description: The rest in a sentence.}
        feeds:
          type: array
          description: 'Those that reported in the period: `hubble`, `whisker` or `conntrack`.'
          items: {type: string}
        since: {type: string, format: date-time, description: The start of the period. It is never before the first report.}
        until: {type: string, format: date-time, description: 'Now, or up to 30 seconds earlier while reports are on their way.'}
        live: {type: boolean, description: Some node is watched now.}
        complete: {type: boolean, description: Every node was watched for the whole period and no flow was lost.}
        sees_refusals: {type: boolean, description: One of the feeds reports refused connections. `conntrack` does not.}
        watched_seconds: {type: integer, format: int64, description: The part of the period in which every node was watched and no allowed flow was lost.}
        gaps:
          type: array
          description: The newest 50.
          items: {$ref: '#/components/schemas/WatchGap'}
        total_gaps: {type: integer}
    WatchGap:
      type: object
      description: A time in which connections may have been missed.
      required: [from, to, cause, message]
      properties:
        from: {type: string, format: date-time}
        to: {type: string, format: date-time}
        cause: {type: string, description: '`not-watched`, `node-absent`, `events-lost`, `unreadable`, `over-limit` or `refusals-over-limit`.'}
        message: {type: string}
        node: {type: string, description: Members do not see it.}
        source_namespace: {type: string, description: 'That of the missing flows, if it is known and the caller may see it.'}
        target_namespace: {type: string}
        lost: {type: integer, format: int64, description: 'How many flows are missing, if that is known.'}
    ConnectionVerdict:
      type: string
      description: What the network plugin was seen to do.
      enum: [allowed, refused]
    Connection:
      type: object
      description: Calls from one end to another on one port. The fields from `policies` on tell of today's policies, and not of those at the time.
      required: [id, source, target, port, protocol, verdict, count, last_seen_at, policies]
      properties:
        id: {type: string, description: 'The same for the same ends, port and verdict. It can come again on a later page, for pods with other labels.'}
        source: {$ref: '#/components/schemas/End'}
        target: {$ref: '#/components/schemas/End'}
        port: {type: integer, format: int32, description: 'As it was seen, which is nearly always the pod''s port.'}
        protocol: {type: string}
        verdict: {$ref: '#/components/schemas/ConnectionVerdict'}
        count: {type: integer, format: int64, description: 'How often it was reported, also before `since`. One call can be reported several times.'}
        first_seen_at: {type: string, format: date-time, nullable: true, description: 'Left out where it is not known, as for a file.'}
        last_seen_at: {type: string, format: date-time, nullable: true, description: Null if its file has no times.}
        imported: {type: boolean, description: 'Only a file has it, and no feed.'}
        policies:
          type: string
          description: What the policies in the cluster do to it now. It is `unknown` if its ends or its port are not certain.
          enum: [allow, refuse, unknown]
        refused_by: {type: string, description: 'Which end''s policies refuse it now: `source`, `target` or `both`.'}
        would_be_refused_by:
          type: array
          description: For an allowed connection, `isolation` of the target's team and `restriction` of the source's, where that is not on yet and the preview lists it as blocked.
          items: {type: string}
        reasons:
          type: array
          description: Why, in sentences. Left out, with all that follows, for an allowed connection that nothing refuses or would refuse.
          items: {type: string}
        uncertain:
          type: array
          description: Why the reasons may be wrong.
          items: {type: string}
        next_step:
          type: string
          description: >-
            `request` and `create`: the caller may send `suggestion` to `POST /network/exceptions`, where it waits for approval, or needs none.
            `ask`: someone else has to. `wait`: `exception` waits for approval. `none`: no new exception is needed, or none would help.
          enum: [request, create, ask, wait, none]
        advice: {type: string, description: The next step in a sentence.}
        suggestion: {$ref: '#/components/schemas/NewException'}
        exception: {type: string, description: The id of the exception that `advice` names.}
    ConnectionList:
      type: object
      required: [items, next_cursor, next_after]
      properties:
        items:
          type: array
          items: {$ref: '#/components/schemas/Connection'}
        next_cursor: {$ref: '#/components/schemas/NextCursor'}
        next_after: {type: string, description: 'To follow the traffic, pass that of the last page that you read as `after`.'}
        watched: {$ref: '#/components/schemas/Watched'}
        warnings:
          type: array
          description: Why an empty list may prove nothing, as when there is no feed, it is down, or it sees no refusals.
          items: {type: string}
    ConnectionMap:
      type: object
      required: [edges, total_edges, complete]
      properties:
        edges:
          type: array
          description: At most 500. Those with refusals come first, then those that would have some, then the last seen.
          items: {$ref: '#/components/schemas/ConnectionEdge'}
        total_edges: {type: integer}
        complete: {type: boolean, description: False if edges or older connections are left out.}
        watched: {$ref: '#/components/schemas/Watched'}
        warnings:
          type: array
          description: As in the list.
          items: {type: string}
    ConnectionEdge:
      type: object
      description: >-
        The connections between two ends. A whole team is an end of the kind `group` with `team` set.
        Callers outside the cluster are one `group`, and so are the targets outside unless `team` is given.
      required: [source_id, target_id, source, target, ports, allowed, refused, still_refused, would_be_refused, last_seen_at]
      properties:
        source_id: {type: string, description: 'Names the end, here and in the list''s `end`. A workload and a service of one name share it.'}
        target_id: {type: string}
        source: {$ref: '#/components/schemas/End'}
        target: {$ref: '#/components/schemas/End'}
        ports:
          type: array
          description: The 10 that were seen last, sorted.
          items: {$ref: '#/components/schemas/Port'}
        allowed: {type: integer, description: How many of the list's items are allowed.}
        refused: {type: integer}
        still_refused: {type: integer, description: 'Of the refused, those that today''s policies are not known to allow.'}
        would_be_refused: {type: integer, description: 'Of the allowed, those that the list has with `would_be_refused_by=any`.'}
        would_be_refused_by:
          type: array
          description: '`isolation`, `restriction` or both.'
          items: {type: string}
        last_seen_at: {type: string, format: date-time, nullable: true}
    Scan:
      type: object
      required: [workloads, connections]
      properties:
        workloads: {type: integer, description: How many were read.}
        connections: {type: integer, description: How many were inferred.}
        warnings: {$ref: '#/components/schemas/Warnings'}
        dry_run: {$ref: '#/components/schemas/Plan'}
    Direction:
      type: string
      enum: [ingress, egress]
    Preview:
      type: object
      required: [connections, blocked, total_blocked, total_unresolvable, newly_allowed, widened_policies, suggestions]
      properties:
        connections: {type: integer, description: 'Stored connections into the team, or into any team. With `direction=egress`, those out of it. For a strict team or service, also those that the cluster declares.'}
        blocked:
          type: array
          description: The first 5,000 connections that would be refused, unresolvable ones first.
          items: {$ref: '#/components/schemas/PreviewFlow'}
        total_blocked: {type: integer}
        total_unresolvable: {type: integer, description: 'Blocked connections with no suggestion. That includes all past the first 15,000.'}
        incomplete:
          type: boolean
          description: >-
            With `direction=egress`, none of the team's stored traffic goes to a host outside or to a node, or an import of an earlier release left out
            what went out of the cluster. For a strict team or service, some of the callers that it would lose are not known. The warnings say which. An empty `blocked` then does not mean that nothing would break.
        newly_allowed:
          type: array
          description: The first 5,000 connections that a team's own policies refuse now, and that would pass.
          items: {$ref: '#/components/schemas/PreviewFlow'}
        carried:
          type: array
          description: The first 5,000 connections that would pass only through a policy that is not Bulkhead's. Their suggestions would replace it.
          items: {$ref: '#/components/schemas/PreviewFlow'}
        total_carried: {type: integer}
        watched: {$ref: '#/components/schemas/Watched'}
        widened_policies:
          type: array
          description: Teams' own policies that would admit more than they do now, since policies only add up.
          items: {$ref: '#/components/schemas/WidenedPolicy'}
        suggestions:
          type: array
          description: Exceptions that let all but the unresolvable connections pass, and the carried ones pass without their policy.
          items: {$ref: '#/components/schemas/NewException'}
        warnings: {$ref: '#/components/schemas/Warnings'}
    PreviewFlow:
      type: object
      required: [source, target, port, protocol, count, inferred]
      properties:
        source: {$ref: '#/components/schemas/End'}
        target: {$ref: '#/components/schemas/End'}
        port: {type: integer, format: int32, description: 'As it was seen or written: for Hubble and Whisker, the pod''s port.'}
        protocol: {type: string}
        count: {type: integer, format: int64}
        last_seen: {type: string, format: date-time, nullable: true}
        inferred: {type: boolean, description: 'It was never observed, only found in a workload''s configuration.'}
        evidence: {type: string, description: Where it was found.}
        suggestion: {type: integer, x-go-type-skip-optional-pointer: false, description: The position in `suggestions` of the exception that lets it pass.}
        unresolvable: {type: string, description: 'Why no exception is suggested, and what to do.'}
        policy: {type: string, description: 'For a carried connection, the policy that lets it pass, as namespace/name.'}
    WidenedPolicy:
      type: object
      required: [team, namespace, name, message]
      properties:
        team: {type: string}
        namespace: {type: string}
        name: {type: string}
        message: {type: string}
    Suggestions:
      type: object
      additionalProperties: false
      required: [suggestions]
      properties:
        suggestions:
          type: array
          items: {$ref: '#/components/schemas/NewException'}
    Accepted:
      type: object
      required: [exceptions, existing]
      properties:
        exceptions:
          type: array
          description: Those that were created.
          items: {$ref: '#/components/schemas/Exception'}
        existing: {type: integer, description: How many were there already.}
        warnings: {$ref: '#/components/schemas/Warnings'}
        dry_run: {$ref: '#/components/schemas/Plan'}

    Applied:
      type: object
      required: [source, changes, unchanged, prunable, tests]
      properties:
        source: {type: string, description: Empty if neither the file nor the request names one.}
        changes:
          type: array
          items: {$ref: '#/components/schemas/RecordChange'}
        unchanged: {type: integer, description: Records in the file that were as it says.}
        prunable:
          type: array
          description: Without `prune`, the records that it would delete, by kind and name.
          items: {type: string}
        left_in_force:
          type: array
          description: The first 500 records that the file does not hold, that stay, and that its author may think gone. It also names a changed setting that the file leaves out (`name` is then the field), and a listed team that stays switched off.
          items: {$ref: '#/components/schemas/StayingRecord'}
        total_left_in_force: {type: integer}
        tests:
          type: array
          items: {$ref: '#/components/schemas/TestResult'}
        warnings: {$ref: '#/components/schemas/Warnings'}
        dry_run: {$ref: '#/components/schemas/Plan'}
    RecordChange:
      type: object
      required: [action, kind, name]
      properties:
        action: {type: string, enum: [create, update, delete]}
        kind: {$ref: '#/components/schemas/AuditKind'}
        name: {type: string}
        description: {type: string, description: 'The record in words, such as "exception from team shop to payments/ledger on 80/TCP".'}
        before: {type: string, description: The record as an export has it.}
        after: {type: string, description: The record as an export has it.}
    StayingRecord:
      type: object
      required: [kind, name, message]
      properties:
        kind: {$ref: '#/components/schemas/AuditKind'}
        name: {type: string}
        id: {type: string, description: Set for the kinds whose routes take an id.}
        applied_by: {$ref: '#/components/schemas/AppliedBy'}
        message: {type: string, description: 'Why it stays, and how to remove it.'}
    TestResult:
      type: object
      required: [name, reasons]
      description: A test that passed.
      properties:
        name: {type: string}
        uncertain:
          type: array
          description: Why the real result may differ, as in the check's answer.
          items: {type: string}
        reasons:
          type: array
          items: {type: string}
    Rendered:
      type: object
      required: [items]
      properties:
        items:
          type: array
          items: {$ref: '#/components/schemas/Manifest'}
        warnings: {$ref: '#/components/schemas/Warnings'}

    Mode:
      type: string
      description: '`warn` admits the write, warns the writer and notes it in the API server''s audit log.'
      enum: ['off', warn, deny]
    ProtectIsolation:
      type: object
      additionalProperties: false
      description: Keeps tenants from editing Bulkhead's objects and labels, and from opening an isolated namespace.
      properties:
        mode: {$ref: '#/components/schemas/Mode'}
    ServiceAddresses:
      type: object
      additionalProperties: false
      description: Keeps tenants from choosing a Service's load balancer address.
      properties:
        mode: {$ref: '#/components/schemas/Mode'}
        namespace_selector:
          type: object
          nullable: true
          description: Null is the teams' namespaces, and `{}` is all.
          allOf:
            - $ref: '#/components/schemas/LabelSelector'
        annotations:
          type: array
          nullable: true
          description: The guarded annotations. The default is MetalLB's.
          items: {type: string}
        fields:
          type: array
          nullable: true
          description: Of `spec.loadBalancerIP` and `spec.externalIPs`, those that are guarded.
          items: {type: string}
        claim_annotation: {type: string, nullable: true, description: What a denial points to in their place.}
        driver_service_account: {type: string, nullable: true, description: '`namespace/name` of an account that is always exempt, or empty for none.'}
        allowed_usernames:
          type: array
          nullable: true
          items: {type: string}
        allowed_groups:
          type: array
          nullable: true
          items: {type: string}
    LabelSelector:
      type: object
      additionalProperties: false
      properties:
        match_labels:
          type: object
          additionalProperties: {type: string}
        match_expressions:
          type: array
          items: {$ref: '#/components/schemas/LabelRequirement'}
    LabelRequirement:
      type: object
      additionalProperties: false
      required: [key, operator]
      properties:
        key: {type: string}
        operator: {type: string, description: 'In, NotIn, Exists or DoesNotExist.'}
        values:
          type: array
          items: {type: string}
    TeamRules:
      type: object
      additionalProperties: false
      description: The mode caps that of every rule, those for all teams included.
      properties:
        mode: {$ref: '#/components/schemas/Mode'}
        allowed_resources:
          type: array
          nullable: true
          description: What teams' rules may name. Entries with a wildcard or a subresource are skipped with a warning.
          items: {type: string}
    ImageNotary:
      type: object
      additionalProperties: false
      description: Pins tags to digests, and admits only approved ones. It needs the webhook.
      properties:
        mode: {$ref: '#/components/schemas/Mode'}
        registries:
          type: array
          nullable: true
          description: The only hosts that are asked for a digest, those of their tokens and redirects included.
          items: {type: string}
        teams:
          type: array
          nullable: true
          description: The teams that it holds for. Null is all.
          items: {type: string}
        approvers:
          type: array
          nullable: true
          description: Users who may approve images without being system admins, such as the owner of a scanner's token.
          items: {type: string}
    Principals:
      type: object
      additionalProperties: false
      description: Users and groups as the API server knows them. `never_exempt` overrules `exempt`, the allowed lists and the `bypass` verb.
      properties:
        usernames:
          type: array
          nullable: true
          items: {type: string}
        groups:
          type: array
          nullable: true
          items: {type: string}
    GuardrailsPatch:
      type: object
      additionalProperties: false
      properties:
        protect_isolation: {$ref: '#/components/schemas/ProtectIsolation'}
        service_addresses: {$ref: '#/components/schemas/ServiceAddresses'}
        team_rules: {$ref: '#/components/schemas/TeamRules'}
        image_notary: {$ref: '#/components/schemas/ImageNotary'}
        exempt: {$ref: '#/components/schemas/Principals'}
        never_exempt: {$ref: '#/components/schemas/Principals'}
        contact: {type: string, nullable: true, description: 'Ends each denial, such as the address of this page or a channel.'}
    Guardrails:
      type: object
      required: [available, protect_isolation, service_addresses, team_rules, image_notary, revision]
      properties:
        available: {type: boolean, description: 'The cluster has ValidatingAdmissionPolicy, and Bulkhead may use it.'}
        unavailable_reason: {type: string}
        webhook_unavailable_reason: {type: string, description: Set if the notary and rules with modules cannot work.}
        bundles_unavailable_reason: {type: string, description: Set if bundles cannot work.}
        webhook: {$ref: '#/components/schemas/WebhookStatus'}
        not_applied:
          type: object
          description: >-
            The guardrails that the cluster does not hold as they are set here, each with the reason. Such a guardrail is not in
            force in its `mode`. The keys are `protect_isolation`, `service_addresses`, `team_rules` and `image_notary`.
          additionalProperties: {type: string}
        unknown:
          type: object
          description: The guardrails that are on, and of which Bulkhead cannot tell whether the cluster holds them, each with the cause. The keys are those of `not_applied`.
          additionalProperties: {type: string}
        protect_isolation: {$ref: '#/components/schemas/ProtectIsolation'}
        service_addresses: {$ref: '#/components/schemas/ServiceAddresses'}
        team_rules: {$ref: '#/components/schemas/TeamRules'}
        image_notary: {$ref: '#/components/schemas/ImageNotary'}
        exempt: {$ref: '#/components/schemas/Principals'}
        never_exempt: {$ref: '#/components/schemas/Principals'}
        contact: {type: string, nullable: true, description: 'Ends each denial, such as the address of this page or a channel.'}
        revision: {$ref: '#/components/schemas/Revision'}
        warnings: {$ref: '#/components/schemas/Warnings'}
        dry_run: {$ref: '#/components/schemas/Plan'}
    WebhookStatus:
      type: object
      description: Whether the admission webhook answers. It is left out while nothing uses the webhook.
      x-go-type-skip-optional-pointer: false
      required: [state, message]
      properties:
        state: {type: string, enum: [up, down, unknown]}
        message: {type: string, description: 'The cause, and what it means for writes to the cluster.'}
    NewRule:
      type: object
      additionalProperties: false
      description: The default mode is `deny`.
      required: [name, resources]
      properties:
        name: {type: string}
        resources:
          type: array
          description: As kubectl names them, such as `pods`, `deployments.apps` or `deployments.apps/scale`.
          x-omitempty: false # an empty list is not an absent one
          x-omitzero: true
          items: {type: string}
        expression: {type: string, description: 'CEL that must be true of each create and update. It sees `object`, `oldObject`, `request` and `namespaceObject`.'}
        module: {type: string, description: 'In place of `expression`: the digest of an uploaded WASI module.'}
        settings: {$ref: '#/components/schemas/RuleSettings'}
        mutating: {type: boolean, description: The module may change new pods. Its only resource is then `pods`.}
        message: {type: string, description: What a refused writer is told.}
        mode: {$ref: '#/components/schemas/Mode'}
    RulePatch:
      type: object
      additionalProperties: false
      properties:
        resources:
          type: array
          description: As kubectl names them, such as `pods`, `deployments.apps` or `deployments.apps/scale`.
          x-omitempty: false # an empty list is not an absent one
          x-omitzero: true
          items: {type: string}
        expression: {type: string, x-go-type-skip-optional-pointer: false, description: 'CEL that must be true of each create and update. It sees `object`, `oldObject`, `request` and `namespaceObject`.'}
        module: {type: string, x-go-type-skip-optional-pointer: false, description: 'In place of `expression`: the digest of an uploaded WASI module.'}
        settings: {type: object, additionalProperties: true, x-omitempty: false, x-omitzero: true, description: They are replaced whole.}
        mutating: {type: boolean, x-go-type-skip-optional-pointer: false, description: The module may change new pods. Its only resource is then `pods`.}
        message: {type: string, x-go-type-skip-optional-pointer: false, description: What a refused writer is told.}
        mode: {$ref: '#/components/schemas/Mode'}
    Rule:
      type: object
      required: [name, resources, expression, message, mode, status, conditions, type_warnings, revision, created_at, updated_at]
      properties:
        team: {type: string, description: Left out for a rule for all teams.}
        name: {type: string}
        resources:
          type: array
          items: {type: string}
        expression: {type: string}
        module: {type: string, description: 'In place of `expression`: the digest of an uploaded WASI module.'}
        settings: {$ref: '#/components/schemas/RuleSettings'}
        mutating: {type: boolean, description: The module may change new pods. Its only resource is then `pods`.}
        message: {type: string}
        mode: {$ref: '#/components/schemas/Mode'}
        status:
          type: string
          description: '`rejected` names a resource that is not allowed. `inactive` is not known to be in force as it is stored: its condition says why.'
          enum: [active, rejected, inactive]
        conditions:
          type: array
          items: {$ref: '#/components/schemas/Condition'}
        type_warnings:
          type: array
          description: What the cluster's type check found, some seconds after a change. A field that does not exist denies every write.
          items: {type: string}
        applied_by: {$ref: '#/components/schemas/AppliedBy'}
        revision: {$ref: '#/components/schemas/Revision'}
        created_at: {type: string, format: date-time}
        updated_at: {type: string, format: date-time}
        warnings: {$ref: '#/components/schemas/Warnings'}
        dry_run: {$ref: '#/components/schemas/Plan'}
    Condition:
      type: object
      required: [type, status, reason, message]
      properties:
        type: {type: string, example: PolicyActive}
        status: {type: string, enum: ['True', 'False', Unknown]}
        reason: {type: string, description: 'Such as ResourcesNotAllowed, ResourceNotServed, DiscoveryFailed, NotApplied, Unavailable or SwitchedOff.'}
        message: {type: string}
    RuleExamples:
      type: object
      required: [items]
      properties:
        items:
          type: array
          items: {$ref: '#/components/schemas/NewRule'}
    Trial:
      type: object
      additionalProperties: false
      required: [manifest]
      properties:
        team: {type: string, description: Its namespace stands in where a manifest names none. Members must give it.}
        resources:
          type: array
          description: If given, other kinds of object are skipped.
          items: {type: string}
        expression: {type: string}
        module: {type: string, description: 'In place of `expression`: the digest of an uploaded WASI module.'}
        settings: {$ref: '#/components/schemas/RuleSettings'}
        mutating: {type: boolean, description: The module may change new pods. Its only resource is then `pods`.}
        manifest: {type: string, description: 'YAML or JSON, with at most 20 objects.'}
    TrialResult:
      type: object
      required: [items]
      properties:
        items:
          type: array
          items: {$ref: '#/components/schemas/TrialVerdict'}
    TrialVerdict:
      type: object
      required: [kind, name, verdict]
      properties:
        kind: {type: string}
        name: {type: string}
        verdict:
          type: string
          description: An `error` denies the write too.
          enum: [admitted, denied, error, skipped]
        message: {type: string}
    Module:
      type: object
      required: [digest, size]
      properties:
        digest: {type: string, description: What a rule gives as `module`.}
        size: {type: integer, description: In bytes.}
        warnings: {$ref: '#/components/schemas/Warnings'}
        dry_run: {$ref: '#/components/schemas/Plan'}
    RuleSettings:
      type: object
      description: What the module gets as its `settings`.
      additionalProperties: true
    NewApproval:
      type: object
      additionalProperties: false
      required: [image]
      properties:
        image: {type: string, description: 'With its digest, such as `nginx@sha256:…`. A tag before the digest is ignored.'}
        team: {type: string, minLength: 1, description: 'Left out, it holds for all teams.'}
        note: {type: string}
    Approval:
      type: object
      required: [id, image, note, created_by, revision, created_at, updated_at]
      properties:
        id: {type: string}
        image: {type: string}
        team: {type: string, description: Left out if it holds for all teams.}
        note: {type: string}
        created_by: {type: string}
        applied_by: {$ref: '#/components/schemas/AppliedBy'}
        revision: {$ref: '#/components/schemas/Revision'}
        created_at: {type: string, format: date-time}
        updated_at: {type: string, format: date-time}
        warnings: {$ref: '#/components/schemas/Warnings'}
        dry_run: {$ref: '#/components/schemas/Plan'}
    NewBundle:
      type: object
      additionalProperties: false
      required: [name]
      properties:
        name: {type: string}
        namespace: {type: string, description: "The one that a team's bundle reads and serves. Needed if the team has several."}
        entitlements:
          type: array
          description: Secrets, as `namespace/name`. A team's bundle needs only the names.
          items: {type: string}
        yum_repositories:
          type: array
          description: ConfigMaps, likewise.
          items: {type: string}
        teams:
          type: array
          description: The teams that are granted a cluster bundle.
          items: {type: string}
        always_inject: {type: boolean, description: Pods get it without asking.}
    BundlePatch:
      type: object
      additionalProperties: false
      properties:
        entitlements:
          type: array
          x-omitempty: false
          x-omitzero: true
          description: Secrets, as `namespace/name`. A team's bundle needs only the names.
          items: {type: string}
        yum_repositories:
          type: array
          x-omitempty: false
          x-omitzero: true
          description: ConfigMaps, likewise.
          items: {type: string}
        teams:
          type: array
          x-omitempty: false
          x-omitzero: true
          description: The teams that are granted a cluster bundle.
          items: {type: string}
        always_inject: {type: boolean, x-go-type-skip-optional-pointer: false}
    Bundle:
      type: object
      required: [name, entitlements, yum_repositories, teams, always_inject, status, revision, created_at, updated_at]
      properties:
        team: {type: string, description: Left out for a cluster bundle.}
        name: {type: string}
        namespace: {type: string}
        entitlements:
          type: array
          description: Secrets, as `namespace/name`. A team's bundle needs only the names.
          items: {type: string}
        yum_repositories:
          type: array
          description: ConfigMaps, likewise.
          items: {type: string}
        teams:
          type: array
          description: The teams that are granted a cluster bundle.
          items: {type: string}
        always_inject: {type: boolean}
        status:
          type: string
          description: '`invalid` has a missing source or overlapping keys. `inactive` cannot be injected, or its sources cannot be read.'
          enum: [valid, invalid, inactive]
        status_reason: {type: string}
        applied_by: {$ref: '#/components/schemas/AppliedBy'}
        revision: {$ref: '#/components/schemas/Revision'}
        created_at: {type: string, format: date-time}
        updated_at: {type: string, format: date-time}
        warnings: {$ref: '#/components/schemas/Warnings'}
        dry_run: {$ref: '#/components/schemas/Plan'}

    AuditKind:
      type: string
      enum: [team, retired_namespace, service, member, exception, settings, install, token, flows, guardrails, rule, module, image_approval, bundle, acknowledgement, quarantine, channel]
    AuditEntry:
      type: object
      required: [id, revision, at, actor, action, kind, object, teams, before, after]
      properties:
        id: {type: integer, format: int64}
        revision: {type: integer, format: int64, description: Entries of one request share it.}
        revertible: {type: boolean, description: 'Whether it is of a sort that reverting its revision undoes. Tokens, modules, traffic, the start of a quarantine and the changes that Bulkhead makes itself are not. An entry about the first three, or with the action `expire`, only repeats the latest revision.'}
        reverts: {type: integer, format: int64, description: The revision that this change undid.}
        at: {type: string, format: date-time}
        actor: {type: string}
        action: {type: string, description: 'What was done, such as create, update, delete, request, approve, decline, withdraw, supersede, expire (an exception reached its expiry), release, end (a namespace is no longer retired), quarantine, lift, resume (an exception, or writes that were on hold), import, scan, revoke or suspend (an exception, or the sessions and tokens of a user). Later releases add actions.'}
        summary: {type: string, description: 'What was done, in words.'}
        kind: {$ref: '#/components/schemas/AuditKind'}
        object: {type: string, description: The record's name or id.}
        teams:
          type: array
          items: {type: string}
        before: {type: object, nullable: true, additionalProperties: true}
        after: {type: object, nullable: true, additionalProperties: true}

    ChannelKind:
      type: string
      description: A `webhook` gets JSON that is signed as Standard Webhooks says. `slack` is one of Slack's incoming webhooks.
      enum: [webhook, slack]
    NewChannel:
      type: object
      additionalProperties: false
      required: [name, kind, url]
      properties:
        name: {type: string}
        kind: {$ref: '#/components/schemas/ChannelKind'}
        url: {type: string, description: 'An https or http URL of at most 2,000 bytes. Link-local and metadata addresses are refused.'}
        events:
          type: array
          description: >-
            Some of `exception.requested`, `exception.approved`, `exception.declined`, `exception.expiring`, `exception.expired`,
            `quarantine.started`, `sync.held`, `finding.critical` and `connection.refused`. Left out or empty, it is all.
          items: {type: string}
        team: {type: string, description: The channel carries only what this team may see. It is deleted with the team.}
    ChannelPatch:
      type: object
      additionalProperties: false
      properties:
        url: {type: string, x-go-type-skip-optional-pointer: false, description: A webhook keeps its secret.}
        events:
          type: array
          description: The whole new list. An empty one is all.
          x-omitempty: false
          x-omitzero: true
          items: {type: string}
        team: {type: string, nullable: true, description: 'With null, the channel carries the events of every team.'}
        rotate_secret: {type: boolean, description: Gives a webhook a new secret. The old one is not used again.}
    Channel:
      type: object
      required: [name, kind, events, needs_url, revision, created_at, updated_at]
      properties:
        name: {type: string}
        kind: {$ref: '#/components/schemas/ChannelKind'}
        url: {type: string, description: "A webhook's, for a system admin who may write. Never Slack's, and never in a dry run."}
        origin: {type: string, description: The URL's scheme and host.}
        needs_url: {type: boolean, description: 'A config file or a revert made it, and neither knows a URL. Nothing is sent until one is set.'}
        secret: {type: string, description: 'Signs what a webhook is sent. Only the write that makes it returns it, and no dry run.'}
        events:
          type: array
          description: Empty means all.
          items: {type: string}
        team: {type: string, description: Left out if it carries the events of every team.}
        applied_by: {$ref: '#/components/schemas/AppliedBy'}
        revision: {$ref: '#/components/schemas/Revision'}
        created_at: {type: string, format: date-time}
        updated_at: {type: string, format: date-time}
        warnings: {$ref: '#/components/schemas/Warnings'}
        dry_run: {$ref: '#/components/schemas/Plan'}
    ChannelList:
      type: object
      required: [items, next_cursor]
      properties:
        items:
          type: array
          items: {$ref: '#/components/schemas/Channel'}
        next_cursor: {$ref: '#/components/schemas/NextCursor'}
    Delivery:
      type: object
      required: [id, type, summary, state, attempts, created_at]
      properties:
        id: {type: string, description: The event's id. A webhook gets it as `webhook-id` on every attempt.}
        type: {type: string, description: 'The event''s type, or `channel.test`.'}
        summary: {type: string, description: The event in words. It can hold users' text.}
        state: {$ref: '#/components/schemas/DeliveryState'}
        attempts: {type: integer}
        error: {type: string, description: 'Why the last attempt failed, or why it was dropped. It is left out once the event is delivered.'}
        created_at: {type: string, format: date-time}
        last_attempt_at: {type: string, format: date-time, x-go-type-skip-optional-pointer: false}
        next_attempt_at: {type: string, format: date-time, x-go-type-skip-optional-pointer: false, description: Set while it waits for a retry.}
    DeliveryState:
      type: string
      description: '`retrying` has failed and will be tried again; `failed` will not. `dropped` was not sent, since the channel may no longer get it or it is too old.'
      enum: [pending, retrying, delivered, failed, dropped]
    DeliveryList:
      type: object
      required: [items, next_cursor]
      properties:
        items:
          type: array
          items: {$ref: '#/components/schemas/Delivery'}
        next_cursor: {$ref: '#/components/schemas/NextCursor'}

    NewToken:
      type: object
      additionalProperties: false
      required: [name]
      properties:
        name: {type: string}
        read_only: {type: boolean}
        expires_at: {type: string, format: date-time, nullable: true, description: At most 366 days ahead. The default is 90.}
        owner: {type: string, description: The user whom it acts as. Only system admins name someone else.}
        auditor: {type: boolean, description: 'Whoever uses it reads everything, and is never a system admin. Only system admins make one, and it needs an `owner` other than themselves.'}
    Token:
      type: object
      required: [id, name, owner, read_only, created_by, created_at, expires_at, expired, last_used_at]
      properties:
        id: {type: string}
        name: {type: string}
        owner: {type: string}
        read_only: {type: boolean}
        auditor: {type: boolean, description: It makes its owner an auditor.}
        secret: {type: string, description: Only in the reply that creates it.}
        created_by: {type: string}
        created_at: {type: string, format: date-time}
        expires_at: {type: string, format: date-time}
        last_used_at: {type: string, format: date-time, nullable: true, description: To the minute.}
        expired: {type: boolean}
        suspended: {type: boolean, description: It does not work until its owner signs in again.}
        warnings: {$ref: '#/components/schemas/Warnings'}
        dry_run: {$ref: '#/components/schemas/Plan'}
    NewRevocation:
      type: object
      additionalProperties: false
      required: [user]
      properties:
        user: {type: string}
        created_tokens: {type: boolean, description: 'Also revoke the tokens that they made for other users, whose secrets they have seen.'}
    Revocation:
      type: object
      required: [user, sessions, tokens]
      properties:
        user: {type: string}
        sessions: {type: integer, description: How many sessions were ended.}
        tokens: {type: integer, description: How many tokens were revoked.}
        warnings: {$ref: '#/components/schemas/Warnings'}
        dry_run: {$ref: '#/components/schemas/Plan'}
    NewLoginCode:
      type: object
      additionalProperties: false
      required: [challenge]
      properties:
        challenge: {type: string, description: 'The SHA-256 of a secret verifier, in base64url without padding, as in RFC 7636.'}
    LoginCode:
      type: object
      required: [code, expires_at]
      properties:
        code: {type: string}
        expires_at: {type: string, format: date-time}
    LoginProof:
      type: object
      additionalProperties: false
      required: [code, verifier]
      properties:
        code: {type: string}
        verifier: {type: string}
        host: {type: string, description: 'The machine that logs in, for the name of the token.'}
    NewSession:
      type: object
      additionalProperties: false
      required: [token]
      properties:
        token: {type: string, description: The admin token or an API token.}
    SignIn:
      type: object
      required: [oidc]
      properties:
        oidc: {type: boolean, description: '`/auth/login?return_to=PATH` starts single sign-on.'}
        browser_login: {type: boolean, description: 'The page `/cli-login` approves a login of the command line. Earlier releases leave it out.'}
        failure: {type: string, description: "Why this browser's last single sign-on failed, with what the provider said."}
        me: {$ref: '#/components/schemas/Me'}
    Me:
      type: object
      x-go-type-skip-optional-pointer: false
      required: [name, admin, read_only, can_create_tokens, groups, teams]
      properties:
        name: {type: string, description: The admin token is `system:admin`.}
        admin: {type: boolean, description: A system admin.}
        auditor: {type: boolean, description: 'Reads everything, and changes only what a role in a team allows. A system admin is never one.'}
        read_only: {type: boolean}
        can_create_tokens: {type: boolean}
        approves_images: {type: boolean, description: "Named among the notary's approvers, who need no team."}
        warnings: {$ref: '#/components/schemas/Warnings'}
        groups:
          type: array
          items: {type: string}
        teams:
          type: array
          items:
            $ref: '#/components/schemas/Membership'
    Membership:
      type: object
      required: [team, role]
      properties:
        team: {type: string}
        role: {$ref: '#/components/schemas/Role'}

    NextCursor:
      type: string
      nullable: true
      description: Pass it as `cursor` for the next page. Null on the last.
    TeamList:
      type: object
      required: [items, next_cursor]
      properties:
        items:
          type: array
          items: {$ref: '#/components/schemas/Team'}
        next_cursor: {$ref: '#/components/schemas/NextCursor'}
    ManifestList:
      type: object
      required: [items, next_cursor]
      properties:
        items:
          type: array
          items: {$ref: '#/components/schemas/Manifest'}
        next_cursor: {$ref: '#/components/schemas/NextCursor'}
    ServiceList:
      type: object
      required: [items, next_cursor]
      properties:
        items:
          type: array
          items: {$ref: '#/components/schemas/Service'}
        next_cursor: {$ref: '#/components/schemas/NextCursor'}
    MemberList:
      type: object
      required: [items, next_cursor]
      properties:
        items:
          type: array
          items: {$ref: '#/components/schemas/Member'}
        next_cursor: {$ref: '#/components/schemas/NextCursor'}
    NameList:
      type: object
      required: [items, next_cursor]
      properties:
        items:
          type: array
          items: {$ref: '#/components/schemas/Name'}
        next_cursor: {$ref: '#/components/schemas/NextCursor'}
    NamespaceList:
      type: object
      required: [items, next_cursor]
      properties:
        items:
          type: array
          items: {$ref: '#/components/schemas/Namespace'}
        next_cursor: {$ref: '#/components/schemas/NextCursor'}
    ExceptionList:
      type: object
      required: [items, next_cursor]
      properties:
        items:
          type: array
          items: {$ref: '#/components/schemas/Exception'}
        next_cursor: {$ref: '#/components/schemas/NextCursor'}
    FindingList:
      type: object
      required: [items, next_cursor]
      properties:
        items:
          type: array
          items: {$ref: '#/components/schemas/Finding'}
        next_cursor: {$ref: '#/components/schemas/NextCursor'}
        warnings: {$ref: '#/components/schemas/Warnings'}
    AcknowledgementList:
      type: object
      required: [items, next_cursor]
      properties:
        items:
          type: array
          items: {$ref: '#/components/schemas/Acknowledgement'}
        next_cursor: {$ref: '#/components/schemas/NextCursor'}
    RuleList:
      type: object
      required: [items, next_cursor]
      properties:
        items:
          type: array
          items: {$ref: '#/components/schemas/Rule'}
        next_cursor: {$ref: '#/components/schemas/NextCursor'}
    ApprovalList:
      type: object
      required: [items, next_cursor]
      properties:
        items:
          type: array
          items: {$ref: '#/components/schemas/Approval'}
        next_cursor: {$ref: '#/components/schemas/NextCursor'}
    BundleList:
      type: object
      required: [items, next_cursor]
      properties:
        items:
          type: array
          items: {$ref: '#/components/schemas/Bundle'}
        next_cursor: {$ref: '#/components/schemas/NextCursor'}
    AuditList:
      type: object
      required: [items, next_cursor]
      properties:
        items:
          type: array
          items: {$ref: '#/components/schemas/AuditEntry'}
        next_cursor: {$ref: '#/components/schemas/NextCursor'}
        pruned_before:
          type: string
          format: date-time
          x-go-type-skip-optional-pointer: false
          description: Retention has deleted the entries from before this time. It is absent if none was ever deleted.
        warnings: {$ref: '#/components/schemas/Warnings'}
    TokenList:
      type: object
      required: [items, next_cursor]
      properties:
        items:
          type: array
          items: {$ref: '#/components/schemas/Token'}
        next_cursor: {$ref: '#/components/schemas/NextCursor'}
