{{- $v := .Values -}}
{{- $name := include "bulkhead.name" . -}}
{{- $scheme := include "bulkhead.scheme" . -}}

{{- /* Settings are variables, so that `kubectl exec ... bulkhead doctor` sees what the server does. */ -}}
{{- $env := dict
  "BULKHEAD_LISTEN" ":8080"
  "BULKHEAD_LOG_LEVEL" $v.logLevel
  "BULKHEAD_SYNC_SCHEDULE" $v.syncSchedule
  "BULKHEAD_RATE_LIMIT" (include "bulkhead.number" $v.rateLimit)
  "BULKHEAD_AUDIT_RETENTION" ($v.audit).retention
  "BULKHEAD_FLOW_RETENTION" ($v.flows).retention
  "BULKHEAD_HUBBLE_ADDRESS" ($v.hubble).address
  "BULKHEAD_WHISKER_URL" ($v.whisker).url
  "BULKHEAD_WAIT_FOR_DATABASE" "true"
  "BULKHEAD_SHUTDOWN_DELAY" (printf "%ds" (int $v.shutdownDelaySeconds))
  "BULKHEAD_SHUTDOWN_TIMEOUT" "35s"
  "BULKHEAD_ROLE_BINDINGS" (toString $v.roleBindings.enabled)
  "BULKHEAD_MANAGE_TEAM_ROLES" "false"
  "BULKHEAD_RBAC_USER_PREFIX" $v.roleBindings.userPrefix
  "BULKHEAD_RBAC_GROUP_PREFIX" $v.roleBindings.groupPrefix
  "BULKHEAD_PUBLIC_URL" (include "bulkhead.publicURL" .)
  "BULKHEAD_TRUSTED_PROXIES" (join "," $v.trustedProxies)
-}}
{{- $secrets := dict "BULKHEAD_ADMIN_TOKEN" (list (include "bulkhead.adminTokenSecret" .) $v.adminToken.key) -}}
{{- $args := list "serve" -}}
{{- $volumes := $v.extraVolumes -}}
{{- $mounts := $v.extraVolumeMounts -}}

{{- if $v.postgresql.enabled }}
  {{- $_ := set $env "BULKHEAD_DATABASE_URL" (include "bulkhead.postgresql.url" .) }}
  {{- $_ := set $secrets "PGPASSWORD" (list (include "bulkhead.postgresql.secret" .) $v.postgresql.key) }}
{{- else }}
  {{- $_ := set $secrets "BULKHEAD_DATABASE_URL" (list $v.database.existingSecret $v.database.key) }}
{{- end }}

{{- if $v.oidc.issuer }}
  {{- $_ := merge $env (dict
    "BULKHEAD_OIDC_ISSUER" $v.oidc.issuer
    "BULKHEAD_OIDC_CLIENT_ID" $v.oidc.clientID
    "BULKHEAD_OIDC_SCOPES" (join "," $v.oidc.scopes)
    "BULKHEAD_OIDC_CONSENT" (toString (default false $v.oidc.consent))
    "BULKHEAD_OIDC_RECHECK_INTERVAL" $v.oidc.recheckInterval
    "BULKHEAD_OIDC_GROUPS_LIFETIME" $v.oidc.groupsLifetime
    "BULKHEAD_OIDC_USERNAME_CLAIM" $v.oidc.usernameClaim
    "BULKHEAD_OIDC_GROUPS_CLAIM" $v.oidc.groupsClaim
  ) }}
  {{- if $v.oidc.existingSecret }}
    {{- $_ := set $secrets "BULKHEAD_OIDC_CLIENT_SECRET" (list $v.oidc.existingSecret $v.oidc.key) }}
  {{- end }}
  {{- /* A group's name may hold a comma, so these are flags. */}}
  {{- range $v.oidc.auditorGroups }}
    {{- $args = append $args (print "--oidc-auditor-group=" .) }}
  {{- end }}
  {{- range $v.oidc.adminGroups }}
    {{- $args = append $args (print "--oidc-admin-group=" .) }}
  {{- end }}
{{- end }}

{{- if $v.admission.enabled }}
  {{- $_ := merge $env (dict
    "BULKHEAD_ADMISSION_URL" (printf "https://%s.%s.svc" (include "bulkhead.admission.name" .) .Release.Namespace)
    "BULKHEAD_ADMISSION_OWNER" (include "bulkhead.admission.name" .)
    "BULKHEAD_ADMISSION_BUNDLES" (toString $v.admission.bundles)
  ) }}
{{- end }}

{{- with $v.tls.existingSecret }}
  {{- $_ := merge $env (dict "BULKHEAD_TLS_CERT_FILE" "/etc/bulkhead/tls/tls.crt" "BULKHEAD_TLS_KEY_FILE" "/etc/bulkhead/tls/tls.key") }}
  {{- $volumes = append $volumes (dict "name" "tls" "secret" (dict "secretName" .)) }}
  {{- $mounts = append $mounts (dict "name" "tls" "mountPath" "/etc/bulkhead/tls" "readOnly" true) }}
{{- end }}

{{- with ($v.hubble).tls }}
  {{- $_ := merge $env (dict "BULKHEAD_HUBBLE_TLS" (ternary "true" "" (default false .enabled)) "BULKHEAD_HUBBLE_SERVER_NAME" .serverName) }}
  {{- if .existingSecret }}
    {{- $_ := set $env "BULKHEAD_HUBBLE_CA_FILE" "/etc/bulkhead/hubble/ca.crt" }}
    {{- if .clientCertificate }}
      {{- $_ := merge $env (dict "BULKHEAD_HUBBLE_CERT_FILE" "/etc/bulkhead/hubble/tls.crt" "BULKHEAD_HUBBLE_KEY_FILE" "/etc/bulkhead/hubble/tls.key") }}
    {{- end }}
    {{- $volumes = append $volumes (dict "name" "hubble-tls" "secret" (dict "secretName" .existingSecret)) }}
    {{- $mounts = append $mounts (dict "name" "hubble-tls" "mountPath" "/etc/bulkhead/hubble" "readOnly" true) }}
  {{- end }}
{{- end }}

{{- with ($v.whisker).caSecret }}
  {{- $_ := set $env "BULKHEAD_WHISKER_CA_FILE" "/etc/bulkhead/whisker/ca.crt" }}
  {{- $volumes = append $volumes (dict "name" "whisker-ca" "secret" (dict "secretName" . "items" (list (dict "key" "ca.crt" "path" "ca.crt")))) }}
  {{- $mounts = append $mounts (dict "name" "whisker-ca" "mountPath" "/etc/bulkhead/whisker" "readOnly" true) }}
{{- end }}

{{- if ($v.agent).enabled }}
  {{- $_ := set $env "BULKHEAD_AGENT_TOKEN_FILE" "/etc/bulkhead/agent/token" }}
  {{- $volumes = append $volumes (include "bulkhead.agent.tokenVolume" . | fromJson) }}
  {{- $mounts = append $mounts (dict "name" "agent-token" "mountPath" "/etc/bulkhead/agent" "readOnly" true) }}
{{- end }}

{{- with $v.trustedCAConfigMap }}
  {{- $_ := set $env "SSL_CERT_DIR" "/etc/ssl/certs:/etc/bulkhead/ca" }}
  {{- $volumes = append $volumes (dict "name" "ca" "configMap" (dict "name" .)) }}
  {{- $mounts = append $mounts (dict "name" "ca" "mountPath" "/etc/bulkhead/ca" "readOnly" true) }}
{{- end }}

{{- /* Large uploads and replies wait on disk, where they do not count as memory. */}}
{{- $hasTmp := false }}
{{- range $mounts }}{{ if eq (clean .mountPath) "/tmp" }}{{ $hasTmp = true }}{{ end }}{{ end }}
{{- if not $hasTmp }}
  {{- $volumes = append $volumes (dict "name" "bulkhead-tmp" "emptyDir" dict) }}
  {{- $mounts = append $mounts (dict "name" "bulkhead-tmp" "mountPath" "/tmp") }}
{{- end }}

{{- range $v.extraEnv }}
  {{- $_ := unset $env .name }}
  {{- $_ := unset $secrets .name }}
{{- end -}}

apiVersion: apps/v1
kind: Deployment
{{ include "bulkhead.metadata" (list $ "") }}
    app.kubernetes.io/component: server
spec:
  replicas: {{ $v.replicas }}
  strategy:
    rollingUpdate: {maxUnavailable: 0, maxSurge: 1}
  selector:
    matchLabels: {{- include "bulkhead.selector" . | nindent 6 }}
  template:
    metadata:
      labels: {{- merge (include "bulkhead.selector" . | fromYaml) $v.podLabels | toYaml | nindent 8 }}
      annotations: {{- toYaml $v.podAnnotations | nindent 8 }}
    spec:
      serviceAccountName: {{ $name }}
      # Service links would set variables with Bulkhead's prefix, which are read as flags.
      enableServiceLinks: false
      # The delay, 35 s for the longest request, and time to hand over the Lease.
      terminationGracePeriodSeconds: {{ add $v.shutdownDelaySeconds 55 }}
      securityContext: {{- include "bulkhead.podSecurity" $ | nindent 8 }}
      containers:
        - name: bulkhead
          image: {{ include "bulkhead.image" . | quote }}
          imagePullPolicy: {{ $v.image.pullPolicy }}
          args: {{ concat $args $v.extraArgs | toJson }}
          env:
            {{- range $variable, $value := $env }}
            {{- if $value }}
            - {name: {{ $variable }}, value: {{ toJson $value }}}
            {{- end }}
            {{- end }}
            {{- range $variable, $from := $secrets }}
            - name: {{ $variable }}
              valueFrom:
                secretKeyRef: {name: {{ first $from | quote }}, key: {{ last $from | quote }}}
            {{- end }}
            {{- range $v.extraEnv }}
            - {{ toJson . }}
            {{- end }}
          ports:
            - {name: api, containerPort: 8080}
          # Ten minutes, for a database that starts beside it and for migrations.
          startupProbe:
            httpGet: {path: /healthz, port: api, scheme: {{ upper $scheme }}}
            periodSeconds: 2
            failureThreshold: 300
          readinessProbe:
            httpGet: {path: /readyz, port: api, scheme: {{ upper $scheme }}}
            periodSeconds: 3
            timeoutSeconds: 3
          livenessProbe:
            httpGet: {path: /healthz, port: api, scheme: {{ upper $scheme }}}
            timeoutSeconds: 5
            failureThreshold: 6
          terminationMessagePolicy: FallbackToLogsOnError
          resources: {{- toYaml $v.resources | nindent 12 }}
          {{- include "bulkhead.containerSecurity" . | nindent 10 }}
          {{- with $mounts }}
          volumeMounts: {{- toYaml . | nindent 12 }}
          {{- end }}
      {{- with $volumes }}
      volumes: {{- toYaml . | nindent 8 }}
      {{- end }}
      {{- include "bulkhead.placement" (list $ "bulkhead.selector") | nindent 6 }}
{{- if $v.podDisruptionBudget.enabled }}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
{{ include "bulkhead.metadata" (list $ "") }}
spec:
  maxUnavailable: 1
  # Without PostgreSQL no replica is ready, and that must not block a node's drain.
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels: {{- include "bulkhead.selector" . | nindent 6 }}
{{- end }}
