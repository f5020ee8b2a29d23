image: {repository: "registry.example.com:5000/bulkhead", tag: "1.10", digest: "sha256:0000000000000000000000000000000000000000000000000000000000000000"}
imagePullSecrets: [{name: registry}]
database: {existingSecret: db, key: uri}
adminToken: {existingSecret: admin}
trustedProxies: [10.42.0.0/16, "fd00::/8"]
trustedCAConfigMap: authorities
oidc:
  issuer: https://id.example.com/
  clientID: "1234567890123"
  existingSecret: oidc
  auditorGroups: [audit]
  adminGroups: ["cn=platform,ou=groups", 'the "ops": team']
roleBindings: {userPrefix: "oidc:", groupPrefix: "oidc:"}
scanConfigMaps: true
writeAdminTier: true
rateLimit: 0
audit: {retention: 90d}
syncSchedule: "*/5 * * * *"
tls: {existingSecret: pod-tls}
service: {type: LoadBalancer, annotations: {example.com/internal: "true"}}
ingress: {enabled: true, className: nginx, host: bulkhead.example.com, tlsSecret: edge-tls}
networkPolicy:
  from: [{namespaceSelector: {matchLabels: {kubernetes.io/metadata.name: ingress}}}]
podSecurityContext: {runAsUser: null, runAsGroup: null, fsGroup: null}
podLabels: {cost-centre: "42"}
nodeSelector: {kubernetes.io/os: linux}
tolerations: [{key: platform, operator: Exists}]
extraArgs: [--workers=4]
extraEnv: [{name: BULKHEAD_LOG_LEVEL, value: debug}]
extraVolumes: [{name: more, emptyDir: {}}]
extraVolumeMounts: [{name: more, mountPath: /more}]
admission:
  enabled: true
  databaseSecret: read-only
  extraVolumes: [{name: client, secret: {secretName: client}}]
  extraVolumeMounts: [{name: client, mountPath: /client}]
  from: [{ipBlock: {cidr: 10.0.0.0/28}}]
  workflow: {mutations: [{type: resolve_sha}], validations: [{type: admit_sha}]}
