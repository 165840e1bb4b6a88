# A chart that passes its placement to one hook and forgets the other.
# want: warning hook-placement Job/forgotten
# never: * Job/placed
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: shop
  namespace: default
  labels: {app.kubernetes.io/instance: shop}
spec:
  selector:
    matchLabels: {app: shop}
  template:
    metadata:
      labels: {app: shop}
    spec:
      nodeSelector: {pool: tools}
      tolerations:
      - {key: tools, operator: Exists}
      containers:
      - {name: main, image: 'registry.example.com/app:1'}
---
apiVersion: batch/v1
kind: Job
metadata:
  name: forgotten
  namespace: default
  labels: {app.kubernetes.io/instance: shop}
  annotations: {helm.sh/hook: pre-upgrade}
spec:
  template:
    metadata:
      labels: {app: forgotten}
    spec:
      restartPolicy: Never
      containers:
      - {name: main, image: 'registry.example.com/app:1'}
---
apiVersion: batch/v1
kind: Job
metadata:
  name: placed
  namespace: default
  labels: {app.kubernetes.io/instance: shop}
  annotations: {helm.sh/hook: pre-upgrade}
spec:
  template:
    metadata:
      labels: {app: placed}
    spec:
      restartPolicy: Never
      nodeSelector: {pool: tools}
      tolerations:
      - {key: tools, operator: Exists}
      containers:
      - {name: main, image: 'registry.example.com/app:1'}
