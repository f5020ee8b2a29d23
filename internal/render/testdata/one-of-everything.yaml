metadata:
  labels:
    app.kubernetes.io/managed-by: bulkhead
    bulkhead.dev/install: install
    bulkhead.dev/kind: isolation
  name: bulkhead-team-isolation
  namespace: pay
spec:
  ingress:
  - from:
    - namespaceSelector:
        matchExpressions:
        - key: kubernetes.io/metadata.name
          operator: In
          values:
          - pay
    - namespaceSelector:
        matchExpressions:
        - key: kubernetes.io/metadata.name
          operator: Exists
        - key: bulkhead.dev/team
          operator: DoesNotExist
  podSelector: {}
  policyTypes:
  - Ingress
---
metadata:
  annotations:
    bulkhead.dev/exceptions: 6-namespace
  labels:
    app.kubernetes.io/managed-by: bulkhead
    bulkhead.dev/install: install
    bulkhead.dev/kind: exception
  name: bulkhead-exception-all.pods-915cab7c
  namespace: pay
spec:
  ingress:
  - from:
    - namespaceSelector:
        matchExpressions:
        - key: kubernetes.io/metadata.name
          operator: In
          values:
          - third
    ports:
    - port: 9100
      protocol: UDP
  podSelector: {}
  policyTypes:
  - Ingress
---
metadata:
  annotations:
    bulkhead.dev/exceptions: 1-service,2-team,3-cidr,4-nodes,5-any
  labels:
    app.kubernetes.io/managed-by: bulkhead
    bulkhead.dev/install: install
    bulkhead.dev/kind: exception
  name: bulkhead-exception-ledger-24470fb6
  namespace: pay
spec:
  ingress:
  - from:
    - namespaceSelector:
        matchExpressions:
        - key: kubernetes.io/metadata.name
          operator: In
          values:
          - shop
      podSelector:
        matchLabels:
          app: checkout
    ports:
    - port: 9080
      protocol: TCP
  - from:
    - namespaceSelector:
        matchExpressions:
        - key: kubernetes.io/metadata.name
          operator: In
          values:
          - shop
          - shop-pr-1
    ports:
    - port: 9080
      protocol: TCP
  - from:
    - ipBlock:
        cidr: 192.0.2.0/24
    ports:
    - port: 9080
      protocol: TCP
  - from:
    - ipBlock:
        cidr: 203.0.113.1/32
    - ipBlock:
        cidr: 2001:db8::1/128
    ports:
    - port: 9080
      protocol: TCP
  - ports:
    - port: 9080
      protocol: TCP
  podSelector:
    matchLabels:
      app: ledger
  policyTypes:
  - Ingress
---
metadata:
  labels:
    app.kubernetes.io/managed-by: bulkhead
    bulkhead.dev/install: install
    bulkhead.dev/kind: node-port
  name: bulkhead-node-port-public-e605cd6b
  namespace: pay
spec:
  ingress:
  - ports:
    - port: 9080
      protocol: TCP
  podSelector:
    matchLabels:
      app: public
  policyTypes:
  - Ingress
---
metadata:
  labels:
    app.kubernetes.io/managed-by: bulkhead
    bulkhead.dev/install: install
    bulkhead.dev/kind: members
  name: bulkhead-members-editor-0326e167
  namespace: pay
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: bulkhead-team-editor
subjects:
- apiGroup: rbac.authorization.k8s.io
  kind: User
  name: oidc:editor@example.com
