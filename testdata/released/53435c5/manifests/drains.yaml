apiVersion: apps/v1
kind: Deployment
metadata: {name: tolerates-all}
spec:
  selector: {matchLabels: {app: tolerates-all}}
  template:
    metadata: {labels: {app: tolerates-all}}
    spec:
      tolerations: [{operator: Exists}]
      nodeSelector: {kubernetes.io/os: linux}
      containers: [{name: main, image: 'registry.example.com/app:1'}]
---
apiVersion: apps/v1
kind: StatefulSet
metadata: {name: outlasts-node}
spec:
  selector: {matchLabels: {app: outlasts-node}}
  template:
    metadata: {labels: {app: outlasts-node}}
    spec:
      tolerations: [{key: node.kubernetes.io/unreachable, operator: Exists, effect: NoExecute}]
      nodeSelector: {kubernetes.io/os: linux}
      containers: [{name: main, image: 'registry.example.com/app:1'}]
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: single}
spec:
  selector: {matchLabels: {app: single}}
  template:
    metadata: {labels: {app: single}}
    spec:
      nodeSelector: {kubernetes.io/os: linux}
      containers: [{name: main, image: 'registry.example.com/app:1'}]
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata: {name: single}
spec: {minAvailable: 1, selector: {matchLabels: {app: single}}}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata: {name: frozen}
spec: {maxUnavailable: 0, selector: {matchLabels: {app: elsewhere}}}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: host-port}
spec:
  selector: {matchLabels: {app: host-port}}
  template:
    metadata: {labels: {app: host-port}}
    spec:
      nodeSelector: {kubernetes.io/hostname: worker-0, kubernetes.io/os: linux}
      containers:
      - name: main
        image: registry.example.com/app:1
        ports: [{containerPort: 80, hostPort: 8080}]
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: one-per-node}
spec:
  replicas: 2
  selector: {matchLabels: {app: one-per-node}}
  template:
    metadata: {labels: {app: one-per-node}}
    spec:
      nodeSelector: {pool: general, kubernetes.io/os: linux}
      affinity:
        podAntiAffinity:
          requiredDuringSchedulingIgnoredDuringExecution:
          - {topologyKey: kubernetes.io/hostname, labelSelector: {matchLabels: {app: one-per-node}}}
      containers: [{name: main, image: 'registry.example.com/app:1'}]
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: shop, labels: {app.kubernetes.io/instance: shop}}
spec:
  selector: {matchLabels: {app: shop}}
  template:
    metadata: {labels: {app: shop}}
    spec:
      nodeSelector: {pool: spot, kubernetes.io/os: linux}
      tolerations: [{key: spot, operator: Exists, effect: NoSchedule}]
      containers: [{name: main, image: 'registry.example.com/app:1'}]
---
apiVersion: batch/v1
kind: Job
metadata:
  name: shop-migrate
  labels: {app.kubernetes.io/instance: shop}
  annotations: {helm.sh/hook: pre-upgrade}
spec:
  template:
    spec:
      nodeSelector: {kubernetes.io/os: linux}
      containers: [{name: main, image: 'registry.example.com/app:1'}]
      restartPolicy: Never
