# Valid constraints that do not do what they seem to.
# want: warning ored-terms Deployment/separate-terms
# want: warning selects-nothing Deployment/renamed
# never: * Deployment/one-term
# never: * Deployment/avoids-a-neighbour
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: separate-terms, namespace: default}
spec:
  selector:
    matchLabels: {app: separate-terms}
  template:
    metadata:
      labels: {app: separate-terms}
    spec:
      affinity:
        nodeAffinity:
          requiredDuringSchedulingIgnoredDuringExecution:
            nodeSelectorTerms:
            - matchExpressions:
              - {key: pool, operator: NotIn, values: [gpu]}
            - matchExpressions:
              - {key: spot, operator: DoesNotExist}
      containers:
      - {name: main, image: 'registry.example.com/app:1'}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: one-term, namespace: default}
spec:
  selector:
    matchLabels: {app: one-term}
  template:
    metadata:
      labels: {app: one-term}
    spec:
      affinity:
        nodeAffinity:
          requiredDuringSchedulingIgnoredDuringExecution:
            nodeSelectorTerms:
            - matchExpressions:
              - {key: pool, operator: NotIn, values: [gpu]}
              - {key: spot, operator: DoesNotExist}
      containers:
      - {name: main, image: 'registry.example.com/app:1'}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: renamed, namespace: default}
spec:
  selector:
    matchLabels: {app: renamed}
  template:
    metadata:
      labels: {app: renamed}
    spec:
      affinity:
        podAntiAffinity:
          requiredDuringSchedulingIgnoredDuringExecution:
          - topologyKey: kubernetes.io/hostname
            labelSelector:
              matchLabels: {app: old-name}
      containers:
      - {name: main, image: 'registry.example.com/app:1'}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: avoids-a-neighbour, namespace: default}
spec:
  selector:
    matchLabels: {app: avoids-a-neighbour}
  template:
    metadata:
      labels: {app: avoids-a-neighbour}
    spec:
      affinity:
        podAntiAffinity:
          requiredDuringSchedulingIgnoredDuringExecution:
          - topologyKey: kubernetes.io/hostname
            labelSelector:
              matchLabels: {app: one-term}
      containers:
      - {name: main, image: 'registry.example.com/app:1'}
