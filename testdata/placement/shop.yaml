# A small shop with its pods. Each node has room for one `api`, and `db` has its disk in zone a.
apiVersion: v1
kind: List
items:
- apiVersion: v1
  kind: Node
  metadata:
    name: web-a
    labels: {kubernetes.io/hostname: web-a, topology.kubernetes.io/zone: a, pool: web}
  status:
    allocatable: {cpu: "4", memory: 16Gi, pods: "110"}
- apiVersion: v1
  kind: Node
  metadata:
    name: web-b
    labels: {kubernetes.io/hostname: web-b, topology.kubernetes.io/zone: b, pool: web}
  status:
    allocatable: {cpu: "4", memory: 16Gi, pods: "110"}
- apiVersion: v1
  kind: Node
  metadata:
    name: web-c
    labels: {kubernetes.io/hostname: web-c, topology.kubernetes.io/zone: c, pool: web}
  status:
    allocatable: {cpu: "4", memory: 16Gi, pods: "110"}
- apiVersion: apps/v1
  kind: Deployment
  metadata: {name: api, namespace: shop}
  spec:
    replicas: 3
    selector: {matchLabels: {app: api}}
    template:
      metadata: {labels: {app: api}}
      spec:
        containers: [{name: main, image: api, resources: {requests: {cpu: "3"}}}]
- apiVersion: apps/v1
  kind: Deployment
  metadata: {name: cache, namespace: shop}
  spec:
    replicas: 2
    selector: {matchLabels: {app: cache}}
    template:
      metadata: {labels: {app: cache}}
      spec:
        affinity:
          podAntiAffinity:
            requiredDuringSchedulingIgnoredDuringExecution:
            - {topologyKey: kubernetes.io/hostname, labelSelector: {matchLabels: {app: cache}}}
        containers: [{name: main, image: cache}]
- apiVersion: apps/v1
  kind: StatefulSet
  metadata: {name: db, namespace: shop}
  spec:
    replicas: 1
    selector: {matchLabels: {app: db}}
    template:
      metadata: {labels: {app: db}}
      spec:
        containers: [{name: main, image: db}]
    volumeClaimTemplates:
    - metadata: {name: data}
      spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}
- apiVersion: v1
  kind: PersistentVolumeClaim
  metadata: {name: data-db-0, namespace: shop}
  spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}, volumeName: disk}
- apiVersion: v1
  kind: PersistentVolume
  metadata: {name: disk}
  spec:
    nodeAffinity:
      required:
        nodeSelectorTerms:
        - matchExpressions: [{key: topology.kubernetes.io/zone, operator: In, values: [a]}]
- apiVersion: policy/v1
  kind: PodDisruptionBudget
  metadata: {name: api, namespace: shop}
  spec: {maxUnavailable: 1, selector: {matchLabels: {app: api}}}
- apiVersion: v1
  kind: Pod
  metadata:
    name: api-6f7d-k2x9v
    namespace: shop
    labels: {app: api}
    ownerReferences: [{apiVersion: apps/v1, kind: ReplicaSet, name: api-6f7d, controller: true}]
  spec:
    nodeName: web-a
    containers: [{name: main, image: api, resources: {requests: {cpu: "3"}}}]
  status: {phase: Running}
- apiVersion: v1
  kind: Pod
  metadata:
    name: api-6f7d-m8q4t
    namespace: shop
    labels: {app: api}
    ownerReferences: [{apiVersion: apps/v1, kind: ReplicaSet, name: api-6f7d, controller: true}]
  spec:
    nodeName: web-b
    containers: [{name: main, image: api, resources: {requests: {cpu: "3"}}}]
  status: {phase: Running}
- apiVersion: v1
  kind: Pod
  metadata:
    name: api-6f7d-z5w7c
    namespace: shop
    labels: {app: api}
    ownerReferences: [{apiVersion: apps/v1, kind: ReplicaSet, name: api-6f7d, controller: true}]
  spec:
    nodeName: web-c
    containers: [{name: main, image: api, resources: {requests: {cpu: "3"}}}]
  status: {phase: Running}
- apiVersion: v1
  kind: Pod
  metadata:
    name: cache-9b5c-d4h6n
    namespace: shop
    labels: {app: cache}
    ownerReferences: [{apiVersion: apps/v1, kind: ReplicaSet, name: cache-9b5c, controller: true}]
  spec:
    nodeName: web-a
    affinity:
      podAntiAffinity:
        requiredDuringSchedulingIgnoredDuringExecution:
        - {topologyKey: kubernetes.io/hostname, labelSelector: {matchLabels: {app: cache}}}
    containers: [{name: main, image: cache}]
  status: {phase: Running}
- apiVersion: v1
  kind: Pod
  metadata:
    name: cache-9b5c-r7j2p
    namespace: shop
    labels: {app: cache}
    ownerReferences: [{apiVersion: apps/v1, kind: ReplicaSet, name: cache-9b5c, controller: true}]
  spec:
    nodeName: web-b
    affinity:
      podAntiAffinity:
        requiredDuringSchedulingIgnoredDuringExecution:
        - {topologyKey: kubernetes.io/hostname, labelSelector: {matchLabels: {app: cache}}}
    containers: [{name: main, image: cache}]
  status: {phase: Running}
- apiVersion: v1
  kind: Pod
  metadata:
    name: db-0
    namespace: shop
    labels: {app: db}
    ownerReferences: [{apiVersion: apps/v1, kind: StatefulSet, name: db, controller: true}]
  spec:
    nodeName: web-a
    containers: [{name: main, image: db}]
  status: {phase: Running}
- apiVersion: v1
  kind: Pod
  metadata: {name: report, namespace: shop}
  spec:
    containers: [{name: main, image: report, resources: {requests: {cpu: "2"}}}]
  status:
    phase: Pending
    conditions:
    - {type: PodScheduled, status: "False", message: "0/3 nodes are available: 3 Insufficient cpu."}
