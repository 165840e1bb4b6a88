# A small cluster, for the tests of explain and whatif and the examples in docs/placement.md.
apiVersion: v1
kind: List
items:
- apiVersion: v1
  kind: Node
  metadata: {name: web-1, labels: {pool: web}}
  status: &small {allocatable: {cpu: "4", memory: 16Gi, pods: "110"}}
- apiVersion: v1
  kind: Node
  metadata: {name: web-2, labels: {pool: web}}
  status: *small
- apiVersion: v1
  kind: Node
  metadata: {name: db-1, labels: {pool: db}}
  status: {allocatable: {cpu: "16", memory: 64Gi, pods: "110"}}
- apiVersion: v1
  kind: Node
  metadata: {name: gpu-1, labels: {pool: gpu}}
  spec: {taints: [{key: gpu, value: "true", effect: NoSchedule}]}
  status: {allocatable: {cpu: "32", memory: 128Gi, pods: "110"}}
- apiVersion: apps/v1
  kind: DaemonSet
  metadata: {name: cni, namespace: kube-system}
  spec:
    selector: {matchLabels: {app: cni}}
    template:
      metadata: {labels: {app: cni}}
      spec:
        priorityClassName: system-node-critical
        containers: [{name: cni, image: registry.example.com/cni:1}]
- apiVersion: apps/v1
  kind: Deployment
  metadata: {name: web, namespace: shop}
  spec:
    selector: {matchLabels: {app: web}}
    template:
      metadata: {labels: {app: web}}
      spec:
        nodeSelector: {pool: web}
        containers: [{name: web, image: registry.example.com/web:1}]
- apiVersion: apps/v1
  kind: StatefulSet
  metadata: {name: db, namespace: shop}
  spec:
    selector: {matchLabels: {app: db}}
    template:
      metadata: {labels: {app: db}}
      spec:
        containers: [{name: db, image: registry.example.com/db:1, resources: {requests: {memory: 32Gi}}}]
        volumes: [{name: data, persistentVolumeClaim: {claimName: db}}]
- apiVersion: v1
  kind: Pod
  metadata:
    name: cni-x7k2p
    namespace: kube-system
    ownerReferences: [{apiVersion: apps/v1, kind: DaemonSet, name: cni, controller: true}]
  spec: {nodeName: db-1, containers: [{name: cni, image: registry.example.com/cni:1}]}
- apiVersion: v1
  kind: Pod
  metadata:
    name: db-0
    namespace: shop
    ownerReferences: [{apiVersion: apps/v1, kind: StatefulSet, name: db, controller: true}]
  spec: {nodeName: db-1, containers: [{name: db, image: registry.example.com/db:1}]}
- apiVersion: v1
  kind: Pod
  metadata:
    name: web-5d9c8-q4m7z
    namespace: shop
    ownerReferences: [{apiVersion: apps/v1, kind: ReplicaSet, name: web-5d9c8, controller: true}]
  spec:
    nodeName: web-1
    containers: [{name: web, image: registry.example.com/web:1}]
    tolerations: [{key: repair, operator: Exists, effect: NoExecute, tolerationSeconds: 60}]
