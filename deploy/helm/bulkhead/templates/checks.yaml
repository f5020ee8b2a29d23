{{- /* What the schema cannot say, or not helpfully. */ -}}
{{- $v := .Values -}}
{{- if and $v.database.existingSecret $v.postgresql.enabled }}
  {{- fail "Both database.existingSecret and postgresql.enabled are set: keep one." }}
{{- else if not (or $v.database.existingSecret $v.postgresql.enabled) }}
  {{- fail "Choose a database. For a trial: --set postgresql.enabled=true. For your own: kubectl create secret generic bulkhead-database --from-literal=url=postgres://..., then --set database.existingSecret=bulkhead-database. On an upgrade, give your values again or use --reset-then-reuse-values." }}
{{- end }}
{{- if regexMatch ":[^/]*$" $v.image.repository }}
  {{- fail "image.repository takes no tag: put that in image.tag." }}
{{- end }}
{{- if and $v.ingress.enabled (not $v.ingress.host) }}
  {{- fail "ingress.enabled needs ingress.host, such as bulkhead.example.com." }}
{{- end }}
{{- if and $v.httpRoute.enabled (not (and $v.httpRoute.host $v.httpRoute.parentRefs)) }}
  {{- fail "httpRoute.enabled needs httpRoute.host, and httpRoute.parentRefs such as [{name: GATEWAY, namespace: NAMESPACE, sectionName: https}]." }}
{{- end }}
{{- with $v.oidc }}
  {{- if and (or .issuer .clientID .existingSecret .adminGroups .auditorGroups) (not (and .issuer .clientID)) }}
    {{- fail "Single sign-on needs both oidc.issuer and oidc.clientID." }}
  {{- else if and .issuer (not (include "bulkhead.publicURL" $)) }}
    {{- fail "Single sign-on needs an address to come back to: set publicURL, or enable ingress or httpRoute." }}
  {{- end }}
{{- end }}
{{- if and (ne $v.service.type "ClusterIP") (not $v.tls.existingSecret) (not (hasPrefix "https://" $v.publicURL)) }}
  {{- fail (printf "service.type=%s would send tokens over plain HTTP: set tls.existingSecret or, if a load balancer ends TLS, its https:// address in publicURL." $v.service.type) }}
{{- end }}
{{- if or (hasPrefix "system:" $v.roleBindings.userPrefix) (hasPrefix "system:" $v.roleBindings.groupPrefix) }}
  {{- fail "roleBindings.userPrefix and roleBindings.groupPrefix cannot start with system:, which is reserved." }}
{{- end }}
{{- if and $v.prometheusRule.enabled (not $v.serviceMonitor.enabled) }}
  {{- fail "prometheusRule.enabled needs serviceMonitor.enabled: the alerts select by the labels that it gives." }}
{{- end }}
{{- if and $v.admission.enabled (not $v.guardrails.enabled) }}
  {{- fail "admission.enabled needs guardrails.enabled." }}
{{- end }}
{{- if eq (toString $v.admission.port) "8080" }}
  {{- fail "admission.port cannot be 8080, where the webhook serves its metrics." }}
{{- end }}
{{- with $v.agent }}
  {{- if and .enabled (not .key) }}
    {{- fail "agent.enabled needs the chart's other values under agent: upgrade with --reset-then-reuse-values, and not --reuse-values." }}
  {{- else if and .enabled $v.networkPolicy.enabled $v.networkPolicy.from (not .from) }}
    {{- fail "networkPolicy.from would block the agents, which no selector matches: list your nodes' addresses in agent.from, such as [{ipBlock: {cidr: 10.0.0.0/24}}]." }}
  {{- end }}
{{- end }}
{{- with ($v.hubble).tls }}
  {{- if and (or .enabled .existingSecret .serverName) (not $v.hubble.address) }}
    {{- fail "hubble.tls needs hubble.address, such as hubble-relay.kube-system.svc:443." }}
  {{- else if and .existingSecret (not (hasKey . "clientCertificate")) }}
    {{- fail "Set hubble.tls.clientCertificate to true or false." }}
  {{- end }}
{{- end }}
{{- if and ($v.whisker).caSecret (not (hasPrefix "https://" (toString $v.whisker.url))) }}
  {{- fail "whisker.caSecret needs an https:// address in whisker.url." }}
{{- end }}
