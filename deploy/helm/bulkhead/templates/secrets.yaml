{{- /*
A generated secret is kept by looking it up. A renderer that cannot would replace it each time.
Argo CD is one: it knows the cluster's kinds and yet finds no namespace, and is refused here.
Plain `helm template` knows neither and may render; the API server then refuses a second value,
since the Secret is immutable.
*/ -}}
{{- $generated := dict }}
{{- if not .Values.adminToken.existingSecret }}
  {{- $_ := set $generated "adminToken" "-admin-token" }}
{{- end }}
{{- if and .Values.postgresql.enabled (not .Values.postgresql.existingSecret) }}
  {{- $_ := set $generated "postgresql" "-postgresql" }}
{{- end }}
{{- if and (.Values.agent).enabled (not .Values.agent.existingSecret) }}
  {{- $_ := set $generated "agent" "-agent-token" }}
{{- end }}
{{- if and $generated (.Capabilities.APIVersions.Has "apps/v1/Deployment") (not (lookup "v1" "Namespace" "" "kube-system")) }}
  {{- fail (printf "This render cannot read the cluster, so a generated secret would change each time. Under Argo CD, create the Secret yourself and set %s.existingSecret. For a dry run, use --dry-run=server." (keys $generated | sortAlpha | join ".existingSecret and ")) }}
{{- end }}
{{- range $value, $suffix := $generated }}
  {{- $name := print (include "bulkhead.name" $) $suffix }}
  {{- $key := (get $.Values $value).key }}
  {{- $kept := (lookup "v1" "Secret" $.Release.Namespace $name).data }}
  {{- if and $kept (not (hasKey $kept $key)) }}
    {{- fail (printf "The Secret %s has no key %s: set %s.key back to %s." $name $key $value (keys $kept | first)) }}
  {{- end }}
---
apiVersion: v1
kind: Secret
{{ include "bulkhead.metadata" (list $ $suffix) }}
  annotations:
    # The database outlives the release, and so must the ways into it.
    helm.sh/resource-policy: keep
immutable: true
data: {{- $kept | default (dict $key (randAlphaNum 40 | b64enc)) | toYaml | nindent 2 }}
{{- end }}
