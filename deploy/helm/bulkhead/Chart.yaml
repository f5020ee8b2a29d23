apiVersion: v2
name: bulkhead
description: Keeps teams apart on a shared Kubernetes cluster
type: application
version: 0.1.0
appVersion: 0.1.0
kubeVersion: ">=1.30.0-0"
keywords: [multi-tenancy, network-policy]
