# Written by `moorline snapshot`, for use with --inventory.
apiVersion: moorline/v1
kind: Snapshot
kinds:
- CloneSet.apps.kruise.io
- ClusterServiceVersion.operators.coreos.com
- CronJob.batch
- DaemonSet.apps
- Deployment.apps
- DeploymentConfig.apps.openshift.io
- HorizontalPodAutoscaler.autoscaling
- HostedControlPlane.hypershift.openshift.io
- Job.batch
- LimitRange
- MachineSet.machine.openshift.io
- Namespace
- Node
- NodePool.karpenter.sh
- Pod
- PodTemplate
- PriorityClass.scheduling.k8s.io
- ReplicaSet.apps
- ReplicationController
- ResourceQuota
- Rollout.argoproj.io
- RuntimeClass.node.k8s.io
- StatefulSet.apps
whole:
- Namespace
---
apiVersion: apps/v1
kind: DaemonSet
metadata:
  name: cni
  namespace: kube-system
spec:
  selector:
    matchLabels:
      app: cni
  template:
    metadata:
      labels:
        app: cni
    spec:
      containers:
      - name: main
      nodeSelector:
        kubernetes.io/os: linux
      priorityClassName: system-node-critical
      tolerations:
      - key: brief
        operator: Exists
        effect: NoExecute
        tolerationSeconds: 60
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: pinned
  namespace: default
spec:
  replicas: 1
  selector:
    matchLabels:
      app: pinned
  template:
    metadata:
      labels:
        app: pinned
    spec:
      containers:
      - name: main
      nodeSelector:
        kubernetes.io/hostname: worker-0
        kubernetes.io/os: linux
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: manager
  namespace: operators
spec:
  replicas: 1
  selector:
    matchLabels:
      app: manager
  template:
    metadata:
      labels:
        app: manager
    spec:
      affinity:
        nodeAffinity:
          preferredDuringSchedulingIgnoredDuringExecution:
          - preference:
              matchExpressions:
              - key: disk
                operator: Exists
            weight: 1
          requiredDuringSchedulingIgnoredDuringExecution:
            nodeSelectorTerms:
            - matchExpressions:
              - key: kubernetes.io/hostname
                operator: In
                values:
                - worker-1
        podAffinity:
          preferredDuringSchedulingIgnoredDuringExecution:
          - podAffinityTerm:
              labelSelector:
                matchLabels:
                  app: manager
              topologyKey: kubernetes.io/hostname
            weight: 1
          requiredDuringSchedulingIgnoredDuringExecution:
          - labelSelector:
              matchLabels:
                app: manager
            topologyKey: kubernetes.io/hostname
      containers:
      - name: main
      nodeSelector:
        kubernetes.io/os: linux
        pool: general
      priorityClassName: high
      tolerations:
      - key: spot
        operator: Exists
        effect: NoSchedule
---
apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
metadata:
  name: pinned
  namespace: default
spec:
  maxReplicas: 3
  metrics:
  - resource:
      name: cpu
      target:
        averageUtilization: 80
        type: Utilization
    type: Resource
  minReplicas: 1
  scaleTargetRef:
    apiVersion: apps/v1
    kind: Deployment
    name: pinned
---
apiVersion: v1
kind: LimitRange
metadata:
  name: defaults
  namespace: metered
spec:
  limits:
  - defaultRequest:
      memory: 64Mi
    type: Container
---
apiVersion: v1
kind: Namespace
metadata:
  name: default
  creationTimestamp: "2026-12-26T05:16:46Z"
  labels:
    kubernetes.io/metadata.name: default
  uid: 9b0862bd-cead-4516-b8d7-a64374399a26
spec:
  finalizers:
  - kubernetes
status:
  phase: Active
---
apiVersion: v1
kind: Namespace
metadata:
  name: hosted
  annotations: {}
  creationTimestamp: "2026-12-26T05:16:49Z"
  labels:
    kubernetes.io/metadata.name: hosted
  uid: 605cb00e-5141-4311-b579-72b886d44e36
spec:
  finalizers:
  - kubernetes
status:
  phase: Active
---
apiVersion: v1
kind: Namespace
metadata:
  name: kube-node-lease
  creationTimestamp: "2026-12-26T05:16:46Z"
  labels:
    kubernetes.io/metadata.name: kube-node-lease
  uid: 51650dc9-07db-4dcc-9782-3e5bcb1ecd38
spec:
  finalizers:
  - kubernetes
status:
  phase: Active
---
apiVersion: v1
kind: Namespace
metadata:
  name: kube-public
  creationTimestamp: "2026-12-26T05:16:46Z"
  labels:
    kubernetes.io/metadata.name: kube-public
  uid: 68450d55-5132-4f9f-af46-9a42f0d0c890
spec:
  finalizers:
  - kubernetes
status:
  phase: Active
---
apiVersion: v1
kind: Namespace
metadata:
  name: kube-system
  creationTimestamp: "2026-12-26T05:16:46Z"
  labels:
    kubernetes.io/metadata.name: kube-system
  uid: 625ea778-2f74-40b2-bd95-6f0922bf32b7
spec:
  finalizers:
  - kubernetes
status:
  phase: Active
---
apiVersion: v1
kind: Namespace
metadata:
  name: metered
  annotations: {}
  creationTimestamp: "2026-12-26T05:16:49Z"
  labels:
    kubernetes.io/metadata.name: metered
  uid: c7bc0c70-a837-4a71-bdb0-2989f989004c
spec:
  finalizers:
  - kubernetes
status:
  phase: Active
---
apiVersion: v1
kind: Namespace
metadata:
  name: operators
  annotations:
    team: platform
  creationTimestamp: "2026-12-26T05:16:49Z"
  labels:
    kubernetes.io/metadata.name: operators
  uid: 3580553a-e1a7-4913-8e5e-c0b2c579c1b7
spec:
  finalizers:
  - kubernetes
status:
  phase: Active
---
apiVersion: v1
kind: Node
metadata:
  name: control-0
  labels:
    beta.kubernetes.io/os: linux
    kubernetes.io/hostname: control-0
    kubernetes.io/os: linux
    node-role.kubernetes.io/control-plane: ""
    tier: shared
spec:
  taints:
  - key: node-role.kubernetes.io/control-plane
    effect: NoSchedule
status:
  allocatable:
    cpu: "8"
    ephemeral-storage: 100Gi
    memory: 32Gi
    pods: "110"
  capacity:
    cpu: "8"
    ephemeral-storage: 100Gi
    memory: 32Gi
    pods: "110"
---
apiVersion: v1
kind: Node
metadata:
  name: gpu-0
  labels:
    beta.kubernetes.io/os: linux
    kubernetes.io/hostname: gpu-0
    kubernetes.io/os: linux
    pool: gpu
    tier: shared
spec:
  taints:
  - key: example.com/gpu
    effect: NoSchedule
status:
  allocatable:
    cpu: "8"
    ephemeral-storage: 100Gi
    example.com/gpu: "1"
    memory: 32Gi
    pods: "110"
  capacity:
    cpu: "8"
    ephemeral-storage: 100Gi
    example.com/gpu: "1"
    memory: 32Gi
    pods: "110"
---
apiVersion: v1
kind: Node
metadata:
  name: reserved-0
  labels:
    beta.kubernetes.io/os: linux
    kubernetes.io/hostname: reserved-0
    kubernetes.io/os: linux
    pool: reserved
    tier: reserved
status:
  allocatable:
    cpu: "8"
    ephemeral-storage: 100Gi
    memory: 32Gi
    pods: "110"
  capacity:
    cpu: "8"
    ephemeral-storage: 100Gi
    memory: 32Gi
    pods: "110"
---
apiVersion: v1
kind: Node
metadata:
  name: spot-0
  labels:
    beta.kubernetes.io/os: linux
    kubernetes.io/hostname: spot-0
    kubernetes.io/os: linux
    pool: spot
    tier: shared
spec:
  taints:
  - key: spot
    value: "true"
    effect: NoSchedule
status:
  allocatable:
    cpu: "8"
    ephemeral-storage: 100Gi
    memory: 32Gi
    pods: "110"
  capacity:
    cpu: "8"
    ephemeral-storage: 100Gi
    memory: 32Gi
    pods: "110"
---
apiVersion: v1
kind: Node
metadata:
  name: windows-0
  labels:
    beta.kubernetes.io/os: windows
    kubernetes.io/hostname: windows-0
    kubernetes.io/os: windows
    pool: windows
    tier: shared
status:
  allocatable:
    cpu: "8"
    ephemeral-storage: 100Gi
    memory: 32Gi
    pods: "110"
  capacity:
    cpu: "8"
    ephemeral-storage: 100Gi
    memory: 32Gi
    pods: "110"
---
apiVersion: v1
kind: Node
metadata:
  name: worker-0
  labels:
    beta.kubernetes.io/os: linux
    kubernetes.io/hostname: worker-0
    kubernetes.io/os: linux
    pool: general
    tier: shared
status:
  allocatable:
    cpu: "8"
    ephemeral-storage: 100Gi
    memory: 32Gi
    pods: "110"
  capacity:
    cpu: "8"
    ephemeral-storage: 100Gi
    memory: 32Gi
    pods: "110"
---
apiVersion: v1
kind: Node
metadata:
  name: worker-1
  labels:
    beta.kubernetes.io/os: linux
    kubernetes.io/hostname: worker-1
    kubernetes.io/os: linux
    pool: general
    tier: shared
status:
  allocatable:
    cpu: "8"
    ephemeral-storage: 10Gi
    memory: 32Gi
    pods: "110"
  capacity:
    cpu: "8"
    ephemeral-storage: 10Gi
    memory: 32Gi
    pods: "110"
---
apiVersion: v1
kind: Pod
metadata:
  name: pinned-57895b94c-4hmtv
  generateName: pinned-57895b94c-
  labels:
    app: pinned
    pod-template-hash: 57895b94c
  namespace: default
  ownerReferences:
  - apiVersion: apps/v1
    kind: ReplicaSet
    name: pinned-57895b94c
    controller: true
spec:
  containers:
  - name: main
  nodeName: worker-0
  nodeSelector:
    kubernetes.io/hostname: worker-0
    kubernetes.io/os: linux
  priority: 0
  tolerations:
  - key: node.kubernetes.io/not-ready
    operator: Exists
    effect: NoExecute
    tolerationSeconds: 300
  - key: node.kubernetes.io/unreachable
    operator: Exists
    effect: NoExecute
    tolerationSeconds: 300
status:
  phase: Pending
---
apiVersion: v1
kind: Pod
metadata:
  name: cni-hwk4t
  generateName: cni-
  labels:
    app: cni
    controller-revision-hash: 6fb59fddd
    pod-template-generation: "1"
  namespace: kube-system
  ownerReferences:
  - apiVersion: apps/v1
    kind: DaemonSet
    name: cni
    controller: true
spec:
  affinity:
    nodeAffinity:
      requiredDuringSchedulingIgnoredDuringExecution:
        nodeSelectorTerms:
        - matchFields:
          - key: metadata.name
            operator: In
            values:
            - worker-0
  containers:
  - name: main
  nodeName: worker-0
  nodeSelector:
    kubernetes.io/os: linux
  priority: 2000001000
  priorityClassName: system-node-critical
  tolerations:
  - key: brief
    operator: Exists
    effect: NoExecute
    tolerationSeconds: 60
  - key: node.kubernetes.io/not-ready
    operator: Exists
    effect: NoExecute
  - key: node.kubernetes.io/unreachable
    operator: Exists
    effect: NoExecute
  - key: node.kubernetes.io/disk-pressure
    operator: Exists
    effect: NoSchedule
  - key: node.kubernetes.io/memory-pressure
    operator: Exists
    effect: NoSchedule
  - key: node.kubernetes.io/pid-pressure
    operator: Exists
    effect: NoSchedule
  - key: node.kubernetes.io/unschedulable
    operator: Exists
    effect: NoSchedule
status:
  phase: Pending
---
apiVersion: v1
kind: Pod
metadata:
  name: cni-khmg5
  generateName: cni-
  labels:
    app: cni
    controller-revision-hash: 6fb59fddd
    pod-template-generation: "1"
  namespace: kube-system
  ownerReferences:
  - apiVersion: apps/v1
    kind: DaemonSet
    name: cni
    controller: true
spec:
  affinity:
    nodeAffinity:
      requiredDuringSchedulingIgnoredDuringExecution:
        nodeSelectorTerms:
        - matchFields:
          - key: metadata.name
            operator: In
            values:
            - reserved-0
  containers:
  - name: main
  nodeName: reserved-0
  nodeSelector:
    kubernetes.io/os: linux
  priority: 2000001000
  priorityClassName: system-node-critical
  tolerations:
  - key: brief
    operator: Exists
    effect: NoExecute
    tolerationSeconds: 60
  - key: node.kubernetes.io/not-ready
    operator: Exists
    effect: NoExecute
  - key: node.kubernetes.io/unreachable
    operator: Exists
    effect: NoExecute
  - key: node.kubernetes.io/disk-pressure
    operator: Exists
    effect: NoSchedule
  - key: node.kubernetes.io/memory-pressure
    operator: Exists
    effect: NoSchedule
  - key: node.kubernetes.io/pid-pressure
    operator: Exists
    effect: NoSchedule
  - key: node.kubernetes.io/unschedulable
    operator: Exists
    effect: NoSchedule
status:
  phase: Pending
---
apiVersion: v1
kind: Pod
metadata:
  name: cni-zgcpc
  generateName: cni-
  labels:
    app: cni
    controller-revision-hash: 6fb59fddd
    pod-template-generation: "1"
  namespace: kube-system
  ownerReferences:
  - apiVersion: apps/v1
    kind: DaemonSet
    name: cni
    controller: true
spec:
  affinity:
    nodeAffinity:
      requiredDuringSchedulingIgnoredDuringExecution:
        nodeSelectorTerms:
        - matchFields:
          - key: metadata.name
            operator: In
            values:
            - worker-1
  containers:
  - name: main
  nodeName: worker-1
  nodeSelector:
    kubernetes.io/os: linux
  priority: 2000001000
  priorityClassName: system-node-critical
  tolerations:
  - key: brief
    operator: Exists
    effect: NoExecute
    tolerationSeconds: 60
  - key: node.kubernetes.io/not-ready
    operator: Exists
    effect: NoExecute
  - key: node.kubernetes.io/unreachable
    operator: Exists
    effect: NoExecute
  - key: node.kubernetes.io/disk-pressure
    operator: Exists
    effect: NoSchedule
  - key: node.kubernetes.io/memory-pressure
    operator: Exists
    effect: NoSchedule
  - key: node.kubernetes.io/pid-pressure
    operator: Exists
    effect: NoSchedule
  - key: node.kubernetes.io/unschedulable
    operator: Exists
    effect: NoSchedule
status:
  phase: Pending
---
apiVersion: v1
kind: Pod
metadata:
  name: manager-6c4965f455-dpnd2
  generateName: manager-6c4965f455-
  labels:
    app: manager
    pod-template-hash: 6c4965f455
  namespace: operators
  ownerReferences:
  - apiVersion: apps/v1
    kind: ReplicaSet
    name: manager-6c4965f455
    controller: true
spec:
  affinity:
    nodeAffinity:
      preferredDuringSchedulingIgnoredDuringExecution:
      - preference:
          matchExpressions:
          - key: disk
            operator: Exists
        weight: 1
      requiredDuringSchedulingIgnoredDuringExecution:
        nodeSelectorTerms:
        - matchExpressions:
          - key: kubernetes.io/hostname
            operator: In
            values:
            - worker-1
    podAffinity:
      preferredDuringSchedulingIgnoredDuringExecution:
      - podAffinityTerm:
          labelSelector:
            matchLabels:
              app: manager
          topologyKey: kubernetes.io/hostname
        weight: 1
      requiredDuringSchedulingIgnoredDuringExecution:
      - labelSelector:
          matchLabels:
            app: manager
        topologyKey: kubernetes.io/hostname
  containers:
  - name: main
  nodeName: worker-1
  nodeSelector:
    kubernetes.io/os: linux
    pool: general
  priority: 1000
  priorityClassName: high
  tolerations:
  - key: spot
    operator: Exists
    effect: NoSchedule
  - key: node.kubernetes.io/not-ready
    operator: Exists
    effect: NoExecute
    tolerationSeconds: 300
  - key: node.kubernetes.io/unreachable
    operator: Exists
    effect: NoExecute
    tolerationSeconds: 300
status:
  phase: Pending
---
apiVersion: scheduling.k8s.io/v1
kind: PriorityClass
metadata:
  name: high
value: 1000
preemptionPolicy: PreemptLowerPriority
---
apiVersion: scheduling.k8s.io/v1
kind: PriorityClass
metadata:
  name: system-cluster-critical
value: 2000000000
description: "Used for system critical pods that must run in the cluster, but can be moved to another node if necessary."
preemptionPolicy: PreemptLowerPriority
---
apiVersion: scheduling.k8s.io/v1
kind: PriorityClass
metadata:
  name: system-node-critical
value: 2000001000
description: Used for system critical pods that must not be moved from their current node.
preemptionPolicy: PreemptLowerPriority
---
apiVersion: v1
kind: ResourceQuota
metadata:
  name: budget
  namespace: metered
spec:
  hard:
    requests.cpu: "2"
    requests.ephemeral-storage: 10Gi
---
apiVersion: node.k8s.io/v1
kind: RuntimeClass
metadata:
  name: plain
handler: runc
