# What does not fit even on empty nodes.
# want: warning replicas-do-not-fit Deployment/one-per-node
# want: warning host-port-conflict DaemonSet/metrics
# want: warning host-port-conflict DaemonSet/other-metrics
# want: warning unschedulable Deployment/far-from-its-disk
# never: * Deployment/two-per-cluster
---
apiVersion: v1
kind: Node
metadata: {name: n1, labels: {kubernetes.io/hostname: n1, zone: a}}
status:
  allocatable: {cpu: "4", memory: 16Gi, pods: "110"}
---
apiVersion: v1
kind: Node
metadata: {name: n2, labels: {kubernetes.io/hostname: n2, zone: a}}
status:
  allocatable: {cpu: "4", memory: 16Gi, pods: "110"}
---
apiVersion: v1
kind: PersistentVolume
metadata: {name: disk}
spec:
  capacity: {storage: 1Gi}
  accessModes: [ReadWriteOnce]
  csi: {driver: disk.example.com, volumeHandle: disk}
  nodeAffinity:
    required:
      nodeSelectorTerms:
      - matchExpressions: [{key: zone, operator: In, values: [b]}]
---
apiVersion: v1
kind: PersistentVolumeClaim
metadata: {name: data, namespace: default}
spec:
  accessModes: [ReadWriteOnce]
  resources: {requests: {storage: 1Gi}}
  volumeName: disk
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: one-per-node, namespace: default}
spec:
  replicas: 3
  strategy: {type: Recreate}
  selector:
    matchLabels: {app: one-per-node}
  template:
    metadata:
      labels: {app: one-per-node}
    spec:
      affinity:
        podAntiAffinity:
          requiredDuringSchedulingIgnoredDuringExecution:
          - {topologyKey: kubernetes.io/hostname, labelSelector: {matchLabels: {app: one-per-node}}}
      containers:
      - {name: main, image: 'registry.example.com/app:1'}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: two-per-cluster, namespace: default}
spec:
  replicas: 2
  strategy: {type: Recreate}
  selector:
    matchLabels: {app: two-per-cluster}
  template:
    metadata:
      labels: {app: two-per-cluster}
    spec:
      affinity:
        podAntiAffinity:
          requiredDuringSchedulingIgnoredDuringExecution:
          - {topologyKey: kubernetes.io/hostname, labelSelector: {matchLabels: {app: two-per-cluster}}}
      containers:
      - {name: main, image: 'registry.example.com/app:1'}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: far-from-its-disk, namespace: default}
spec:
  strategy: {type: Recreate}
  selector:
    matchLabels: {app: far-from-its-disk}
  template:
    metadata:
      labels: {app: far-from-its-disk}
    spec:
      volumes:
      - {name: data, persistentVolumeClaim: {claimName: data}}
      containers:
      - {name: main, image: 'registry.example.com/app:1'}
---
apiVersion: apps/v1
kind: DaemonSet
metadata: {name: metrics, namespace: default}
spec:
  selector:
    matchLabels: {app: metrics}
  template:
    metadata:
      labels: {app: metrics}
    spec:
      containers:
      - {name: main, image: 'registry.example.com/app:1', ports: [{containerPort: 9100, hostPort: 9100}]}
---
apiVersion: apps/v1
kind: DaemonSet
metadata: {name: other-metrics, namespace: default}
spec:
  selector:
    matchLabels: {app: other-metrics}
  template:
    metadata:
      labels: {app: other-metrics}
    spec:
      containers:
      - {name: main, image: 'registry.example.com/app:1', ports: [{containerPort: 9100, hostPort: 9100}]}
