{{/* Short enough for a StatefulSet's name with its suffix. */}}
{{- define "bulkhead.name" -}}
{{- ternary .Release.Name (printf "%s-bulkhead" .Release.Name) (contains "bulkhead" .Release.Name) | trunc 40 | trimSuffix "-" -}}
{{- end -}}

{{- define "bulkhead.selector" -}}
app.kubernetes.io/name: bulkhead
app.kubernetes.io/instance: {{ .Release.Name | quote }}
app.kubernetes.io/component: server
{{- end -}}

{{- define "bulkhead.postgresql.selector" -}}
app.kubernetes.io/name: postgresql
app.kubernetes.io/instance: {{ .Release.Name | quote }}
app.kubernetes.io/component: database
{{- end -}}

{{- define "bulkhead.labels" -}}
app.kubernetes.io/name: bulkhead
app.kubernetes.io/instance: {{ .Release.Name | quote }}
app.kubernetes.io/version: {{ .Chart.AppVersion | quote }}
app.kubernetes.io/managed-by: {{ .Release.Service }}
{{- end -}}

{{/* The metadata of a namespaced object, from (list $ SUFFIX). It ends inside the labels. */}}
{{- define "bulkhead.metadata" -}}
{{- $ := first . -}}
metadata:
  name: {{ include "bulkhead.name" $ }}{{ last . }}
  namespace: {{ $.Release.Namespace | quote }}
  labels: {{- include "bulkhead.labels" $ | nindent 4 }}
{{- end -}}

{{- define "bulkhead.scheme" -}}
{{- if .Values.tls.existingSecret }}https{{ else }}http{{ end -}}
{{- end -}}

{{- define "bulkhead.port" -}}
{{- .Values.service.port | default (ternary 80 443 (empty .Values.tls.existingSecret)) -}}
{{- end -}}

{{- define "bulkhead.publicURL" -}}
{{- if .Values.publicURL }}{{ trimSuffix "/" .Values.publicURL }}
{{- else if .Values.ingress.enabled }}https://{{ .Values.ingress.host }}
{{- else if .Values.httpRoute.enabled }}https://{{ .Values.httpRoute.host }}
{{- end -}}
{{- end -}}

{{- define "bulkhead.adminTokenSecret" -}}
{{- .Values.adminToken.existingSecret | default (printf "%s-admin-token" (include "bulkhead.name" .)) -}}
{{- end -}}

{{- define "bulkhead.postgresql.secret" -}}
{{- .Values.postgresql.existingSecret | default (printf "%s-postgresql" (include "bulkhead.name" .)) -}}
{{- end -}}

{{/* "all" if the platform assigns every user and group id, "defaults" if only those that were left alone, and else nothing. */}}
{{- define "bulkhead.assignedIDs" -}}
{{- $choice := toString .Values.assignedIDs -}}
{{- if eq $choice "true" }}all
{{- else if and (ne $choice "false") (.Capabilities.APIVersions.Has "security.openshift.io/v1") }}defaults
{{- end -}}
{{- end -}}

{{- define "bulkhead.podSecurity" -}}
{{- $assigned := include "bulkhead.assignedIDs" . -}}
{{- $context := deepCopy (.Values.podSecurityContext | default dict) -}}
{{- range list "runAsUser" "runAsGroup" "fsGroup" -}}
{{- if or (eq $assigned "all") (and $assigned (eq (int (get $context .)) 65532)) }}{{ $_ := unset $context . }}{{ end -}}
{{- end -}}
{{- toYaml $context -}}
{{- end -}}

{{/* Nothing if the platform assigns it. PostgreSQL opens only files that it owns, so a database that has a fixed id keeps it. */}}
{{- define "bulkhead.postgresql.uid" -}}
{{- $assigned := include "bulkhead.assignedIDs" . -}}
{{- $uid := int .Values.postgresql.uid -}}
{{- if eq $assigned "all" -}}
{{- else if and $assigned (eq $uid 999) -}}
{{- $live := lookup "apps/v1" "StatefulSet" .Release.Namespace (printf "%s-postgresql" (include "bulkhead.name" .)) -}}
{{- /* One that restricted-v2 never admitted has no pod, and no files. */ -}}
{{- if and (dig "spec" "template" "spec" "securityContext" "runAsUser" 0 $live) (or (dig "status" "replicas" 0 $live) (not (dig "spec" "replicas" 1 $live))) }}{{ $uid }}{{ end -}}
{{- else }}{{ $uid }}
{{- end -}}
{{- end -}}

{{- define "bulkhead.containerSecurity" -}}
securityContext:
  allowPrivilegeEscalation: false
  readOnlyRootFilesystem: true
  capabilities: {drop: [ALL]}
{{- end -}}

{{- define "bulkhead.image" -}}
{{ .Values.image.repository }}:{{ .Values.image.tag | default .Chart.AppVersion }}{{ with .Values.image.digest }}@{{ . }}{{ end }}
{{- end -}}

{{- define "bulkhead.postgresql.url" -}}
postgres://bulkhead@{{ include "bulkhead.name" . }}-postgresql:5432/bulkhead?sslmode=disable
{{- end -}}

{{- define "bulkhead.admission.name" -}}
{{ include "bulkhead.name" . }}-admission
{{- end -}}

{{- define "bulkhead.admission.selector" -}}
app.kubernetes.io/name: bulkhead
app.kubernetes.io/instance: {{ .Release.Name | quote }}
app.kubernetes.io/component: admission
{{- end -}}

{{/* Where pods run, from (list $ THE-TEMPLATE-OF-THEIR-SELECTOR). */}}
{{- define "bulkhead.placement" -}}
{{- $selector := last . -}}
{{- $ := first . -}}
{{- range $field, $value := pick $.Values "imagePullSecrets" "priorityClassName" "nodeSelector" "tolerations" "affinity" "topologySpreadConstraints" }}
{{- if $value }}
{{ $field }}: {{ toJson $value }}
{{- end }}
{{- end }}
{{- if not $.Values.topologySpreadConstraints }}
topologySpreadConstraints:
  - topologyKey: kubernetes.io/hostname
    maxSkew: 1
    whenUnsatisfiable: ScheduleAnyway
    matchLabelKeys: [pod-template-hash]
    labelSelector:
      matchLabels: {{- include $selector $ | nindent 8 }}
{{- end }}
{{- end -}}

{{/* A whole number as text, or nothing if it is not set. Helm reads numbers as floats, and would print a million as 1e+06. */}}
{{- define "bulkhead.number" -}}
{{- if not (kindIs "invalid" .) }}{{ int64 . }}{{ end -}}
{{- end -}}

{{- define "bulkhead.agent.selector" -}}
app.kubernetes.io/name: bulkhead
app.kubernetes.io/instance: {{ .Release.Name | quote }}
app.kubernetes.io/component: agent
{{- end -}}

{{- define "bulkhead.agent.tokenVolume" -}}
{{- $secret := .Values.agent.existingSecret | default (printf "%s-agent-token" (include "bulkhead.name" .)) -}}
{{- dict "name" "agent-token" "secret" (dict "secretName" $secret "items" (list (dict "key" .Values.agent.key "path" "token"))) | toJson -}}
{{- end -}}
