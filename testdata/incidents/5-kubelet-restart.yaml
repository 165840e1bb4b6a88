# Red Hat bug 1730217: after a kubelet restart, a pod under a storage quota failed on a node with plenty.
# want: warning kubelet-capacity-mismatch Pod/build
# never: quota-exceeded Pod/build
apiVersion: v1
kind: Pod
metadata:
  name: build
  namespace: ci
spec:
  nodeName: worker-0
  containers:
  - name: build
    image: registry.example.com/builder:1
    resources:
      limits: {ephemeral-storage: 1Gi}
status:
  phase: Failed
  reason: OutOfephemeral-storage
  message: "Pod Node didn't have enough resource: ephemeral-storage, requested: 1073741824, used: 0, capacity: 0"
---
apiVersion: v1
kind: ResourceQuota
metadata:
  name: storage
  namespace: ci
spec:
  hard: {limits.ephemeral-storage: 16Gi}
---
apiVersion: v1
kind: Node
metadata:
  name: worker-0
status:
  allocatable: {cpu: "8", memory: 32Gi, ephemeral-storage: 100Gi, pods: "110"}
