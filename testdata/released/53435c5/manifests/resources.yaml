apiVersion: apps/v1
kind: Deployment
metadata: {name: unmetered, namespace: metered}
spec:
  selector: {matchLabels: {app: unmetered}}
  template:
    metadata: {labels: {app: unmetered}}
    spec:
      nodeSelector: {kubernetes.io/os: linux}
      containers:
      - {name: main, image: 'registry.example.com/app:1', resources: {requests: {cpu: 100m}}}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: over-quota, namespace: metered}
spec:
  selector: {matchLabels: {app: over-quota}}
  template:
    metadata: {labels: {app: over-quota}}
    spec:
      nodeSelector: {kubernetes.io/os: linux}
      containers:
      - name: main
        image: registry.example.com/app:1
        resources: {requests: {cpu: 3, ephemeral-storage: 1Gi}}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: no-request, namespace: metered}
spec:
  selector: {matchLabels: {app: no-request}}
  template:
    metadata: {labels: {app: no-request}}
    spec:
      nodeSelector: {kubernetes.io/os: linux}
      containers: [{name: main, image: 'registry.example.com/app:1'}]
---
apiVersion: batch/v1
kind: CronJob
metadata: {name: too-many, namespace: metered}
spec:
  schedule: 0 3 * * *
  jobTemplate:
    spec:
      parallelism: 5
      template:
        spec:
          nodeSelector: {kubernetes.io/os: linux}
          containers:
          - name: main
            image: registry.example.com/app:1
            resources: {requests: {cpu: 1, ephemeral-storage: 1Gi}}
          restartPolicy: Never
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: no-disk}
spec:
  selector: {matchLabels: {app: no-disk}}
  template:
    metadata: {labels: {app: no-disk}}
    spec:
      nodeSelector: {pool: general, kubernetes.io/os: linux}
      containers:
      - name: main
        image: registry.example.com/app:1
        resources: {requests: {ephemeral-storage: 1Ti}}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: little-disk}
spec:
  selector: {matchLabels: {app: little-disk}}
  template:
    metadata: {labels: {app: little-disk}}
    spec:
      nodeSelector: {kubernetes.io/os: linux}
      containers:
      - name: main
        image: registry.example.com/app:1
        resources: {requests: {ephemeral-storage: 50Gi}}
---
apiVersion: v1
kind: Pod
metadata: {name: rejected}
spec:
  nodeName: worker-0
  nodeSelector: {kubernetes.io/os: linux}
  containers: [{name: main, image: 'registry.example.com/app:1'}]
status:
  phase: Failed
  reason: OutOfephemeral-storage
  message: 'requested: 1024, used: 0, capacity: 0'
