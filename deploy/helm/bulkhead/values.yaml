# docs/install.md walks through these. A name that is not here is refused.

image:
  # No image is published: `make image` builds this one, and `make push` puts it in your registry.
  repository: localhost/bulkhead
  # Default: the chart's appVersion.
  tag: ""
  # sha256:..., to pin the tag.
  digest: ""
  pullPolicy: IfNotPresent
imagePullSecrets: []

replicas: 2

# Choose one of database and postgresql.
database:
  # A Secret that holds postgres://USER:PASSWORD@HOST:5432/DATABASE?sslmode=verify-full
  existingSecret: ""
  key: url

# One PostgreSQL pod, for trials: no backup, no failover, no TLS.
postgresql:
  enabled: false
  image: docker.io/library/postgres:17
  # The id of a user in the image's /etc/passwd. See also assignedIDs.
  uid: 999
  # Default: a password that is generated once.
  existingSecret: ""
  key: password
  persistence:
    enabled: true
    size: 2Gi
    storageClass: ""
  resources:
    requests: {cpu: 50m, memory: 128Mi}
    limits: {memory: 512Mi}

adminToken:
  # Default: a token that is generated once.
  existingSecret: ""
  key: token

# Where browsers find Bulkhead. Default: https:// and the host of the Ingress or HTTPRoute.
publicURL: ""
# Addresses or ranges of your ingress controller, whose X-Forwarded-For is believed.
trustedProxies: []
# A ConfigMap of PEM files: more authorities to trust for PostgreSQL and the OIDC provider.
trustedCAConfigMap: ""

oidc:
  # Setting it turns single sign-on on. Register PUBLIC_URL/auth/callback with the provider.
  issuer: ""
  clientID: ""
  # Holds the client secret. Leave it empty for a public client.
  existingSecret: ""
  key: client-secret
  adminGroups: []
  # Their members read everything and change nothing.
  auditorGroups: []
  # Empty is openid, email and profile, with groups and offline_access where the provider has them.
  scopes: []
  # Has the provider ask for consent at each sign-in. Some give a refresh token only then.
  consent: false
  # How often the provider is asked whether a user has left or changed groups. "0s" turns that off.
  recheckInterval: 5m
  # How long a user's groups count while the provider cannot confirm them.
  groupsLifetime: 720h
  usernameClaim: email
  groupsClaim: groups

# RoleBindings for team members. Off, Bulkhead has no RBAC permission at all.
roleBindings:
  enabled: true
  # What the API server puts before the provider's names, such as "oidc:".
  userPrefix: ""
  groupPrefix: ""

# Lets the workload scan read ConfigMaps. It grants list on those of the whole cluster.
scanConfigMaps: false

# Lets Bulkhead write ClusterNetworkPolicies for domains and blocked ranges, where the setting admin_tier is on. Cilium does not need it.
writeAdminTier: false

guardrails:
  # Lets Bulkhead keep ValidatingAdmissionPolicies. Switch the guardrails off in Bulkhead before you withdraw this.
  enabled: true

# The webhook for the image notary, bundles and rules with modules: docs/webhook.md. It can read every Secret by name.
admission:
  enabled: false
  # Gives the server rights on all Secrets and ConfigMaps, to check and copy the sources of bundles.
  bundles: true
  replicas: 2
  # The pods' port, which the API server calls. Use 10250 on a private GKE cluster, whose firewall blocks 8443.
  port: 8443
  # The content of a workflow file, with fields for resolve_sha and admit_sha.
  workflow: {}
  # Like database.existingSecret, for a role that may only read. Default: the server's.
  databaseSecret: ""
  # NetworkPolicy peers that your API server calls from. Default: everyone.
  from: []
  # The limit holds four modules at their own limits.
  resources:
    requests: {cpu: 50m, memory: 128Mi}
    limits: {memory: 2560Mi}
  extraArgs: []
  extraEnv: []
  # For files that the database URL names, such as a client certificate.
  extraVolumes: []
  extraVolumeMounts: []

syncSchedule: "@every 1m"
logLevel: info
# Requests a second from one member, on each replica. 0 is no limit.
rateLimit: 100

audit:
  # Deletes audit entries and revisions that are older, such as 90d or 12w. Default: keep everything.
  retention: ""

# Live traffic comes from Hubble, Whisker or the agent: docs/live-traffic.md.
flows:
  # Deletes live traffic that is older, from 1d to 400d. Default: 30d.
  retention: ""

hubble:
  # Setting it follows Cilium's flows, such as hubble-relay.kube-system.svc:80.
  address: ""
  tls:
    # TLS with the system's authorities. A Secret or a server name implies it.
    enabled: false
    # A Secret in this namespace with ca.crt, and with clientCertificate also tls.crt and tls.key.
    existingSecret: ""
    clientCertificate: true
    # The name in Hubble's certificate, such as relay.hubble-relay.cilium.io. Default: the address's host.
    serverName: ""

whisker:
  # Setting it follows Calico's flows, such as http://whisker.calico-system.svc:8081.
  url: ""
  # A Secret in this namespace with ca.crt, for an https:// address. Default: the system's authorities.
  caSecret: ""

# A pod on each node that reports connections, for plugins with no flow log: docs/node-agent.md.
# It has the node's network and NET_ADMIN, so this namespace needs Pod Security "privileged".
agent:
  enabled: false
  # Holds the agents' token, of 32 characters or more. Default: one that is generated once.
  existingSecret: ""
  key: token
  # With tls: the key of that Secret that holds the authority. "" trusts the system's and trustedCAConfigMap.
  caKey: ca.crt
  # With tls: a name in the certificate. Default: NAME.NAMESPACE.svc.
  serverName: ""
  # With networkPolicy.from: the ipBlock peers that your nodes call pods from.
  from: []
  # The limit holds a table of about 250,000 connections.
  resources:
    requests: {cpu: 20m, memory: 48Mi}
    limits: {memory: 512Mi}
  priorityClassName: ""
  # A node without an agent is a gap in what was watched.
  nodeSelector: {kubernetes.io/os: linux}
  tolerations: [{operator: Exists}]

# HTTPS in the pod, from a kubernetes.io/tls Secret. A renewed certificate needs no restart.
tls:
  existingSecret: ""

service:
  type: ClusterIP
  # Default: 80, or 443 with tls.
  port: 0
  annotations: {}

ingress:
  enabled: false
  className: ""
  host: ""
  # A kubernetes.io/tls Secret for the host. Empty, the controller uses its default certificate.
  tlsSecret: ""
  # Added to the chart's own, which let ingress-nginx pass large uploads. The same key replaces one of those, and "" removes it.
  annotations: {}

# TLS ends at the Gateway: name its HTTPS listener in sectionName.
httpRoute:
  enabled: false
  host: ""
  parentRefs: []
  annotations: {}

# Only Bulkhead's pods reach the bundled PostgreSQL, and only the ports that they serve on are open.
networkPolicy:
  enabled: true
  # NetworkPolicy peers that may reach the API and the metrics, the webhook's too: include your Prometheus.
  # Default: everyone, since the API asks for a token.
  from: []

# Both need the Prometheus Operator. labels are those that your Prometheus selects by.
serviceMonitor:
  enabled: false
  labels: {}
  interval: 30s
  # With tls: how Prometheus trusts the pod. Default: ca.crt of that Secret, and the Service's name.
  tlsConfig: {}
prometheusRule:
  enabled: false
  labels: {}

resources:
  requests: {cpu: 50m, memory: 128Mi}
  limits: {memory: 1Gi}

podDisruptionBudget:
  enabled: true

# How long a stopping pod goes on serving, until nothing sends it requests any more.
shutdownDelaySeconds: 5

# true leaves the user and group ids of all pods to the platform, as OpenShift's restricted-v2 demands.
# auto does so on OpenShift, except for ids that you have changed and for a database that already runs with a fixed id.
assignedIDs: auto

podSecurityContext:
  runAsNonRoot: true
  runAsUser: 65532
  runAsGroup: 65532
  fsGroup: 65532
  seccompProfile: {type: RuntimeDefault}

serviceAccount:
  annotations: {}
podAnnotations: {}
podLabels: {}
priorityClassName: ""
nodeSelector: {}
tolerations: []
affinity: {}
# Default: over nodes, where possible.
topologySpreadConstraints: []
extraArgs: []
# A variable here replaces the chart's own of that name.
extraEnv: []
extraVolumes: []
extraVolumeMounts: []
