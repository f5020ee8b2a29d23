{{- $v := .Values -}}
{{- with $v.agent }}
{{- if .enabled }}
{{- $ca := and $v.tls.existingSecret .caKey }}
apiVersion: apps/v1
kind: DaemonSet
{{ include "bulkhead.metadata" (list $ "-agent") }}
    app.kubernetes.io/component: agent
spec:
  # The old agent watches until the new one does, so an upgrade leaves no gap.
  minReadySeconds: 15
  updateStrategy:
    rollingUpdate: {maxUnavailable: 0, maxSurge: 25%}
  selector:
    matchLabels: {{- include "bulkhead.agent.selector" $ | nindent 6 }}
  template:
    metadata:
      labels: {{- merge (include "bulkhead.agent.selector" $ | fromYaml) $v.podLabels | toYaml | nindent 8 }}
      annotations: {{- toYaml $v.podAnnotations | nindent 8 }}
    spec:
      serviceAccountName: {{ include "bulkhead.name" $ }}-agent
      automountServiceAccountToken: false
      enableServiceLinks: false
      hostNetwork: true
      dnsPolicy: ClusterFirstWithHostNet
      terminationGracePeriodSeconds: 10
      # Kubernetes gives an added capability only to root.
      securityContext: {runAsUser: 0, runAsGroup: 0, seccompProfile: {type: RuntimeDefault}}
      containers:
        - name: agent
          image: {{ include "bulkhead.image" $ | quote }}
          imagePullPolicy: {{ $v.image.pullPolicy }}
          args:
            - agent
            - --node=$(NODE_NAME)
            - --server={{ include "bulkhead.scheme" $ }}://{{ include "bulkhead.name" $ }}.{{ $.Release.Namespace }}.svc:{{ include "bulkhead.port" $ }}
            - --agent-token-file=/etc/bulkhead/agent/token
            - --log-level={{ $v.logLevel }}
            {{- if $ca }}
            - --ca-file=/etc/bulkhead/server-ca/ca.crt
            {{- end }}
            {{- if and $v.tls.existingSecret .serverName }}
            - --server-name={{ .serverName }}
            {{- end }}
          env:
            - name: NODE_NAME
              valueFrom: {fieldRef: {fieldPath: spec.nodeName}}
            {{- if $v.trustedCAConfigMap }}
            - {name: SSL_CERT_DIR, value: "/etc/ssl/certs:/etc/bulkhead/ca"}
            {{- end }}
          terminationMessagePolicy: FallbackToLogsOnError
          resources: {{- toYaml .resources | nindent 12 }}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL], add: [NET_ADMIN]}
          volumeMounts:
            - {name: agent-token, mountPath: /etc/bulkhead/agent, readOnly: true}
            {{- if $ca }}
            - {name: server-ca, mountPath: /etc/bulkhead/server-ca, readOnly: true}
            {{- end }}
            {{- if $v.trustedCAConfigMap }}
            - {name: ca, mountPath: /etc/bulkhead/ca, readOnly: true}
            {{- end }}
      volumes:
        - {{ include "bulkhead.agent.tokenVolume" $ }}
        {{- if $ca }}
        # Only the authority: the server's key stays off the nodes' agents.
        - name: server-ca
          secret: {secretName: {{ quote $v.tls.existingSecret }}, items: [{key: {{ quote .caKey }}, path: ca.crt}]}
        {{- end }}
        {{- with $v.trustedCAConfigMap }}
        - {name: ca, configMap: {name: {{ quote . }}}}
        {{- end }}
      {{- range $field, $value := merge (pick . "priorityClassName" "nodeSelector" "tolerations") (pick $v "imagePullSecrets") }}
      {{- if $value }}
      {{ $field }}: {{ toJson $value }}
      {{- end }}
      {{- end }}
---
# It has no rights and no token. It is what a platform's exemption for the node's network can name.
apiVersion: v1
kind: ServiceAccount
{{ include "bulkhead.metadata" (list $ "-agent") }}
automountServiceAccountToken: false
{{- end }}
{{- end }}
