apiVersion: v2
name: moorline
description: The validating webhook of Moorline, a Kubernetes policy engine that knows where pods can run
type: application
version: 0.1.0
appVersion: 0.1.0
# The registration uses matchConditions.
kubeVersion: ">=1.28.0-0"
