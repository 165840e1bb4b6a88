# thanosQuerier selects the infra node and does not tolerate its taint.
# want: error monitoring-placement ConfigMap/cluster-monitoring-config
apiVersion: v1
kind: Node
metadata:
  name: infra-0
  labels: {node-role.kubernetes.io/infra: ""}
spec:
  taints: [{key: node-role.kubernetes.io/infra, effect: NoSchedule}]
---
apiVersion: v1
kind: ConfigMap
metadata: {name: cluster-monitoring-config, namespace: openshift-monitoring}
data:
  config.yaml: |
    enableUserWorkload: true
    prometheusK8s:
      nodeSelector: {node-role.kubernetes.io/infra: ""}
      tolerations: [{key: node-role.kubernetes.io/infra, operator: Exists}]
    thanosQuerier:
      nodeSelector: {node-role.kubernetes.io/infra: ""}
