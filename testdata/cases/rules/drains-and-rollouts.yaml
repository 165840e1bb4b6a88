# What hangs on the day of an upgrade.
# want: warning over-toleration Deployment/tolerates-all
# want: warning pdb-blocks-drain PodDisruptionBudget/single
# want: warning rollout-deadlock DaemonSet/surges
# never: * Deployment/pair
# never: * PodDisruptionBudget/pair
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: tolerates-all, namespace: default}
spec:
  selector:
    matchLabels: {app: tolerates-all}
  template:
    metadata:
      labels: {app: tolerates-all}
    spec:
      tolerations:
      - {operator: Exists}
      containers:
      - {name: main, image: 'registry.example.com/app:1'}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: single, namespace: default}
spec:
  selector:
    matchLabels: {app: single}
  template:
    metadata:
      labels: {app: single}
    spec:
      containers:
      - {name: main, image: 'registry.example.com/app:1'}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata: {name: single, namespace: default}
spec:
  minAvailable: 1
  selector:
    matchLabels: {app: single}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: pair, namespace: default}
spec:
  replicas: 2
  selector:
    matchLabels: {app: pair}
  template:
    metadata:
      labels: {app: pair}
    spec:
      containers:
      - {name: main, image: 'registry.example.com/app:1'}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata: {name: pair, namespace: default}
spec:
  minAvailable: 1
  selector:
    matchLabels: {app: pair}
---
apiVersion: apps/v1
kind: DaemonSet
metadata: {name: surges, namespace: default}
spec:
  updateStrategy:
    rollingUpdate: {maxSurge: 1, maxUnavailable: 0}
  selector:
    matchLabels: {app: surges}
  template:
    metadata:
      labels: {app: surges}
    spec:
      containers:
      - {name: main, image: 'registry.example.com/app:1', ports: [{containerPort: 80, hostPort: 80}]}
