# Only a whole cluster shows that a class does not exist.
# inventory: complete
# want: error missing-class Deployment/no-priority-class
# want: error missing-class Deployment/no-runtime-class
# never: * Deployment/known-class
---
apiVersion: scheduling.k8s.io/v1
kind: PriorityClass
metadata: {name: high}
value: 1000
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: no-priority-class, namespace: default}
spec:
  selector:
    matchLabels: {app: no-priority-class}
  template:
    metadata:
      labels: {app: no-priority-class}
    spec:
      priorityClassName: urgent
      containers: [{name: main, image: registry.example.com/app:1}]
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: no-runtime-class, namespace: default}
spec:
  selector:
    matchLabels: {app: no-runtime-class}
  template:
    metadata:
      labels: {app: no-runtime-class}
    spec:
      runtimeClassName: gvisor
      containers: [{name: main, image: registry.example.com/app:1}]
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: known-class, namespace: default}
spec:
  selector:
    matchLabels: {app: known-class}
  template:
    metadata:
      labels: {app: known-class}
    spec:
      priorityClassName: high
      containers: [{name: main, image: registry.example.com/app:1}]
