{{- $name := include "bulkhead.name" . -}}
{{- $port := include "bulkhead.port" . -}}
apiVersion: v1
kind: Service
{{ include "bulkhead.metadata" (list $ "") }}
    app.kubernetes.io/component: server
  annotations: {{- toYaml .Values.service.annotations | nindent 4 }}
spec:
  type: {{ .Values.service.type }}
  selector: {{- include "bulkhead.selector" . | nindent 4 }}
  ports:
    - name: {{ include "bulkhead.scheme" . }}
      appProtocol: {{ include "bulkhead.scheme" . }}
      port: {{ $port }}
      targetPort: api
{{- with .Values.ingress }}
{{- if .enabled }}
---
apiVersion: networking.k8s.io/v1
kind: Ingress
{{ include "bulkhead.metadata" (list $ "") }}
  {{- /* Unbuffered, an upload is authorised and limited by Bulkhead before nginx has stored it. An import may wait minutes for its turn. */}}
  {{- $annotations := dict
    "nginx.ingress.kubernetes.io/proxy-body-size" "8g"
    "nginx.ingress.kubernetes.io/proxy-request-buffering" "off"
    "nginx.ingress.kubernetes.io/proxy-read-timeout" "300"
    "nginx.ingress.kubernetes.io/proxy-send-timeout" "300"
  }}
  {{- if $.Values.tls.existingSecret }}{{ $_ := set $annotations "nginx.ingress.kubernetes.io/backend-protocol" "HTTPS" }}{{ end }}
  {{- range $key, $value := .annotations }}
    {{- if and (not $value) (hasKey $annotations $key) }}{{ $_ := unset $annotations $key }}{{ else }}{{ $_ := set $annotations $key $value }}{{ end }}
  {{- end }}
  annotations: {{- toYaml $annotations | nindent 4 }}
spec:
  {{- with .className }}
  ingressClassName: {{ quote . }}
  {{- end }}
  tls:
    - hosts: [{{ quote .host }}]
      {{- with .tlsSecret }}
      secretName: {{ quote . }}
      {{- end }}
  rules:
    - host: {{ quote .host }}
      http:
        paths:
          - path: /
            pathType: Prefix
            backend:
              service: {name: {{ $name }}, port: {number: {{ $port }}}}
{{- end }}
{{- end }}
{{- with .Values.httpRoute }}
{{- if .enabled }}
---
apiVersion: gateway.networking.k8s.io/v1
kind: HTTPRoute
{{ include "bulkhead.metadata" (list $ "") }}
  annotations: {{- toYaml .annotations | nindent 4 }}
spec:
  parentRefs: {{- toYaml .parentRefs | nindent 4 }}
  hostnames: [{{ quote .host }}]
  rules:
    - matches:
        - path: {type: PathPrefix, value: /}
      backendRefs:
        - {group: "", kind: Service, name: {{ $name }}, port: {{ $port }}, weight: 1}
{{- end }}
{{- end }}
{{- if .Values.networkPolicy.enabled }}
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
{{ include "bulkhead.metadata" (list $ "") }}
spec:
  podSelector:
    matchLabels: {{- include "bulkhead.selector" . | nindent 6 }}
  policyTypes: [Ingress]
  ingress:
    - ports: [{port: 8080, protocol: TCP}]
      {{- with .Values.networkPolicy.from }}
      from: {{- toYaml . | nindent 8 }}
      {{- end }}
    {{- if and .Values.networkPolicy.from (.Values.agent).enabled }}
    - ports: [{port: 8080, protocol: TCP}]
      from: {{- toYaml .Values.agent.from | nindent 8 }}
    {{- end }}
{{- end }}
