# What only the Nodes can show.
# want: warning unschedulable Deployment/gpu-untolerated
# want: warning os-selector Deployment/any-system
# want: warning rollout-deadlock Deployment/no-spare-node
# want: warning selects-nothing Deployment/no-racks
# never: * Deployment/gpu-tolerated
---
apiVersion: v1
kind: Node
metadata:
  name: linux-0
  labels: {kubernetes.io/hostname: linux-0, kubernetes.io/os: linux}
status:
  capacity: {cpu: '8', memory: 32Gi, pods: '110'}
  allocatable: {cpu: '8', memory: 32Gi, pods: '110'}
---
apiVersion: v1
kind: Node
metadata:
  name: gpu-0
  labels: {kubernetes.io/hostname: gpu-0, kubernetes.io/os: linux, pool: gpu}
spec:
  taints:
  - {key: gpu, effect: NoSchedule}
status:
  capacity: {cpu: '8', memory: 32Gi, pods: '110'}
  allocatable: {cpu: '8', memory: 32Gi, pods: '110'}
---
apiVersion: v1
kind: Node
metadata:
  name: windows-0
  labels: {kubernetes.io/hostname: windows-0, kubernetes.io/os: windows}
status:
  capacity: {cpu: '8', memory: 32Gi, pods: '110'}
  allocatable: {cpu: '8', memory: 32Gi, pods: '110'}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: gpu-untolerated, namespace: default}
spec:
  selector:
    matchLabels: {app: gpu-untolerated}
  template:
    metadata:
      labels: {app: gpu-untolerated}
    spec:
      nodeSelector: {pool: gpu}
      containers:
      - {name: main, image: 'registry.example.com/app:1'}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: gpu-tolerated, namespace: default}
spec:
  selector:
    matchLabels: {app: gpu-tolerated}
  template:
    metadata:
      labels: {app: gpu-tolerated}
    spec:
      nodeSelector: {pool: gpu}
      tolerations:
      - {key: gpu, operator: Exists}
      containers:
      - {name: main, image: 'registry.example.com/app:1'}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: any-system, namespace: default}
spec:
  selector:
    matchLabels: {app: any-system}
  template:
    metadata:
      labels: {app: any-system}
    spec:
      containers:
      - {name: main, image: 'registry.example.com/app:1'}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: no-spare-node, namespace: default}
spec:
  selector:
    matchLabels: {app: no-spare-node}
  template:
    metadata:
      labels: {app: no-spare-node}
    spec:
      nodeSelector: {kubernetes.io/os: linux}
      affinity:
        podAntiAffinity:
          requiredDuringSchedulingIgnoredDuringExecution:
          - topologyKey: kubernetes.io/hostname
            labelSelector:
              matchLabels: {app: no-spare-node}
      containers:
      - {name: main, image: 'registry.example.com/app:1'}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: no-racks, namespace: default}
spec:
  selector:
    matchLabels: {app: no-racks}
  template:
    metadata:
      labels: {app: no-racks}
    spec:
      nodeSelector: {kubernetes.io/os: linux}
      topologySpreadConstraints:
      - maxSkew: 1
        topologyKey: rack
        whenUnsatisfiable: DoNotSchedule
        labelSelector:
          matchLabels: {app: no-racks}
      containers:
      - {name: main, image: 'registry.example.com/app:1'}
