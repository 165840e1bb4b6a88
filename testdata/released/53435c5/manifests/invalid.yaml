apiVersion: apps/v1
kind: Deployment
metadata: {name: shapes}
spec:
  selector: {matchLabels: {app: shapes}}
  template:
    metadata: {labels: {app: shapes}}
    spec:
      tolerations: {key: a}
      nodeSelector: [a]
      containers: [{name: main, image: 'registry.example.com/app:1'}]
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: tolerations}
spec:
  selector: {matchLabels: {app: tolerations}}
  template:
    metadata: {labels: {app: tolerations}}
    spec:
      tolerations:
      - spot
      - {operator: exists, key: a}
      - {key: a, effect: Never}
      - {value: a}
      - {key: a, operator: Exists, value: b}
      - {key: a, tolerationSeconds: 5}
      - {key: a, effect: NoExecute, tolerationSeconds: 5s}
      - {key: a b}
      - {key: a, value: true}
      - {key: a, value: b c}
      nodeSelector: {kubernetes.io/os: linux}
      containers: [{name: main, image: 'registry.example.com/app:1'}]
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: selectors}
spec:
  selector: {matchLabels: {app: selectors}}
  template:
    metadata: {labels: {app: selectors}}
    spec:
      nodeSelector: {a b: c, d: 1, kubernetes.io/os: linux}
      affinity:
        nodeAffinity:
          requiredDuringSchedulingIgnoredDuringExecution:
            nodeSelectorTerms:
            - matchExpressions:
              - {key: a, operator: Is}
              - {key: b, operator: In}
              - {key: c, operator: Exists, values: [d]}
              - {key: e, operator: Gt, values: ['1', '2']}
            - {matchExpressions: [{key: f}]}
            - {matchFields: [{key: spec.name, operator: In, values: [a]}]}
      containers: [{name: main, image: 'registry.example.com/app:1'}]
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: affinities}
spec:
  selector: {matchLabels: {app: affinities}}
  template:
    metadata: {labels: {app: affinities}}
    spec:
      affinity:
        nodeAffinity:
          requiredDuringSchedulingIgnoredDuringExecution: {}
          preferredDuringSchedulingIgnoredDuringExecution: [{weight: 0, preference: {}}]
        podAntiAffinity:
          requiredDuringSchedulingIgnoredDuringExecution:
          - {labelSelector: {matchLabels: {a: 1}, matchExpressions: [{key: a, operator: Gt}]}}
      nodeSelector: {kubernetes.io/os: linux}
      containers: [{name: main, image: 'registry.example.com/app:1'}]
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: spread}
spec:
  selector: {matchLabels: {app: spread}}
  template:
    metadata: {labels: {app: spread}}
    spec:
      topologySpreadConstraints:
      - topologyKey: kubernetes.io/hostname
        maxSkew: 0
        labelSelector: {matchLabels: {app: spread}}
      nodeSelector: {kubernetes.io/os: linux}
      containers: [{name: main, image: 'registry.example.com/app:1'}]
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: amounts}
spec:
  selector: {matchLabels: {app: amounts}}
  template:
    metadata: {labels: {app: amounts}}
    spec:
      resources: {limits: {ephemeral-storage: 1Gi}}
      nodeSelector: {kubernetes.io/os: linux}
      containers:
      - name: main
        image: registry.example.com/app:1
        resources: {requests: {memory: 1GB, cpu: 2}, limits: {cpu: 1}}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: misplaced}
spec:
  priorityClassName: high
  selector: {matchLabels: {app: misplaced}}
  template:
    metadata: {labels: {app: misplaced}}
    spec:
      nodeselector: {pool: spot}
      tolerations: [{key: a, Effect: NoSchedule}]
      affinity: {podAffinity: {requiredduringschedulingignoredduringexecution: [{}]}}
      nodeSelector: {kubernetes.io/os: linux}
      containers:
      - {name: main, image: 'registry.example.com/app:1', tolerations: [{operator: Exists}]}
