# The API server accepts all of these workloads, and would refuse the pods of the first two.
# want: error pod-security Deployment/privileged
# want: error pod-security CronJob/reads-the-node
# want: warning pod-security Deployment/says-nothing
# never: * Deployment/hardened
# never: * Deployment/elsewhere
---
apiVersion: v1
kind: Namespace
metadata:
  name: locked
  labels:
    pod-security.kubernetes.io/enforce: baseline
    pod-security.kubernetes.io/audit: restricted
    pod-security.kubernetes.io/audit-version: v1.30
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: privileged, namespace: locked}
spec:
  selector:
    matchLabels: {app: privileged}
  template:
    metadata:
      labels: {app: privileged}
    spec:
      containers:
      - name: main
        image: registry.example.com/app:1
        securityContext: {privileged: true}
---
apiVersion: batch/v1
kind: CronJob
metadata: {name: reads-the-node, namespace: locked}
spec:
  schedule: "@daily"
  jobTemplate:
    spec:
      template:
        spec:
          restartPolicy: Never
          volumes: [{name: logs, hostPath: {path: /var/log}}]
          containers: [{name: main, image: registry.example.com/app:1}]
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: says-nothing, namespace: locked}
spec:
  selector:
    matchLabels: {app: says-nothing}
  template:
    metadata:
      labels: {app: says-nothing}
    spec:
      containers: [{name: main, image: registry.example.com/app:1}]
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: hardened, namespace: locked}
spec:
  selector:
    matchLabels: {app: hardened}
  template:
    metadata:
      labels: {app: hardened}
    spec:
      securityContext:
        runAsNonRoot: true
        seccompProfile: {type: RuntimeDefault}
      containers:
      - name: main
        image: registry.example.com/app:1
        securityContext:
          allowPrivilegeEscalation: false
          capabilities: {drop: [ALL]}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: elsewhere, namespace: default}
spec:
  selector:
    matchLabels: {app: elsewhere}
  template:
    metadata:
      labels: {app: elsewhere}
    spec:
      containers:
      - name: main
        image: registry.example.com/app:1
        securityContext: {privileged: true}
