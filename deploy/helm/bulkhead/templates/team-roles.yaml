{{- /* To write these itself, Bulkhead would need `escalate` or every right in them. */ -}}
{{- if .Values.roleBindings.enabled }}
{{- range $name, $rules := .Files.Get "files/team-roles.gen.yaml" | fromYaml }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: {{ $name }}
  labels: {{- include "bulkhead.labels" $ | nindent 4 }}
  annotations:
    # Like their policies, teams keep their access after `helm uninstall`.
    helm.sh/resource-policy: keep
rules:
  {{- range $rules }}
  - {{ toJson . }}
  {{- end }}
{{- end }}
{{- end }}
