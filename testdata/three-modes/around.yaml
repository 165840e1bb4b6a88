# What the rules look up. It does not change.
apiVersion: v1
kind: Node
metadata: {name: n1, labels: {pool: a}}
status:
  allocatable: {cpu: "4", memory: 8Gi, pods: "110"}
---
apiVersion: v1
kind: Namespace
metadata: {name: shop, labels: {tier: prod}}
---
apiVersion: v1
kind: Namespace
metadata: {name: lab}
---
apiVersion: v1
kind: ConfigMap
metadata: {name: registry, namespace: shop}
data: {prefix: registry.example/}
---
apiVersion: autoscaling/v1
kind: HorizontalPodAutoscaler
metadata: {name: worsens, namespace: shop}
spec:
  maxReplicas: 5
  scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: worsens}
---
apiVersion: v1
kind: ConfigMap
metadata: {name: history, namespace: default}
data: {revisions: "5"}
