# OCPBUGS-1274: the handler never started on tainted spot nodes, so their pods got no notice.
# want: error daemonset-tolerations DaemonSet/termination-handler
apiVersion: apps/v1
kind: DaemonSet
metadata:
  name: termination-handler
  namespace: machine-api
spec:
  selector:
    matchLabels: {app: termination-handler}
  template:
    metadata:
      labels: {app: termination-handler}
    spec:
      priorityClassName: system-node-critical
      nodeSelector:
        machine.openshift.io/interruptible-instance: ""
      containers:
      - name: handler
        image: registry.example.com/termination-handler:1
---
apiVersion: v1
kind: Node
metadata:
  name: spot-0
  labels:
    machine.openshift.io/interruptible-instance: ""
spec:
  taints:
  - {key: spot, value: "true", effect: NoSchedule}
status:
  allocatable: {cpu: "8", memory: 32Gi, ephemeral-storage: 100Gi, pods: "110"}
---
apiVersion: v1
kind: Node
metadata:
  name: spot-1
  labels:
    machine.openshift.io/interruptible-instance: ""
status:
  allocatable: {cpu: "8", memory: 32Gi, ephemeral-storage: 100Gi, pods: "110"}
