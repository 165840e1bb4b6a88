apiVersion: apps/v1
kind: Deployment
metadata: {name: empty-term}
spec:
  selector: {matchLabels: {app: empty-term}}
  template:
    metadata: {labels: {app: empty-term}}
    spec:
      affinity:
        nodeAffinity: {requiredDuringSchedulingIgnoredDuringExecution: {nodeSelectorTerms: [{}]}}
      nodeSelector: {kubernetes.io/os: linux}
      containers: [{name: main, image: 'registry.example.com/app:1'}]
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: one-empty-term}
spec:
  selector: {matchLabels: {app: one-empty-term}}
  template:
    metadata: {labels: {app: one-empty-term}}
    spec:
      affinity:
        nodeAffinity:
          requiredDuringSchedulingIgnoredDuringExecution:
            nodeSelectorTerms: [{}, {matchExpressions: [{key: pool, operator: Exists}]}]
      nodeSelector: {kubernetes.io/os: linux}
      containers: [{name: main, image: 'registry.example.com/app:1'}]
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: exclusions}
spec:
  selector: {matchLabels: {app: exclusions}}
  template:
    metadata: {labels: {app: exclusions}}
    spec:
      affinity:
        nodeAffinity:
          requiredDuringSchedulingIgnoredDuringExecution:
            nodeSelectorTerms:
            - {matchExpressions: [{key: pool, operator: NotIn, values: [spot]}]}
            - {matchExpressions: [{key: disk, operator: DoesNotExist}]}
      nodeSelector: {kubernetes.io/os: linux}
      containers: [{name: main, image: 'registry.example.com/app:1'}]
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: platform-term}
spec:
  selector: {matchLabels: {app: platform-term}}
  template:
    metadata: {labels: {app: platform-term}}
    spec:
      affinity:
        nodeAffinity:
          requiredDuringSchedulingIgnoredDuringExecution:
            nodeSelectorTerms:
            - {matchExpressions: [{key: kubernetes.io/os, operator: In, values: [linux]}]}
            - {matchExpressions: [{key: pool, operator: Exists}]}
      nodeSelector: {kubernetes.io/os: linux}
      containers: [{name: main, image: 'registry.example.com/app:1'}]
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: no-label-selector}
spec:
  selector: {matchLabels: {app: no-label-selector}}
  template:
    metadata: {labels: {app: no-label-selector}}
    spec:
      affinity:
        podAntiAffinity:
          requiredDuringSchedulingIgnoredDuringExecution: [{topologyKey: kubernetes.io/hostname}]
      nodeSelector: {kubernetes.io/os: linux}
      containers: [{name: main, image: 'registry.example.com/app:1'}]
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: other-pods}
spec:
  selector: {matchLabels: {app: other-pods}}
  template:
    metadata: {labels: {app: other-pods}}
    spec:
      topologySpreadConstraints:
      - topologyKey: kubernetes.io/hostname
        maxSkew: 1
        whenUnsatisfiable: DoNotSchedule
        labelSelector: {matchLabels: {app: gone}}
      nodeSelector: {kubernetes.io/os: linux}
      containers: [{name: main, image: 'registry.example.com/app:1'}]
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: unknown-topology}
spec:
  selector: {matchLabels: {app: unknown-topology}}
  template:
    metadata: {labels: {app: unknown-topology}}
    spec:
      topologySpreadConstraints:
      - topologyKey: rack
        maxSkew: 1
        whenUnsatisfiable: DoNotSchedule
        labelSelector: {matchLabels: {app: unknown-topology}}
      nodeSelector: {kubernetes.io/os: linux}
      containers: [{name: main, image: 'registry.example.com/app:1'}]
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: any-system}
spec:
  selector: {matchLabels: {app: any-system}}
  template:
    metadata: {labels: {app: any-system}}
    spec: {containers: [{name: main, image: 'registry.example.com/app:1'}]}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: declared-system}
spec:
  selector: {matchLabels: {app: declared-system}}
  template:
    metadata: {labels: {app: declared-system}}
    spec: {os: {name: linux}, containers: [{name: main, image: 'registry.example.com/app:1'}]}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: no-such-pool}
spec:
  selector: {matchLabels: {app: no-such-pool}}
  template:
    metadata: {labels: {app: no-such-pool}}
    spec:
      nodeSelector: {pool: gone, kubernetes.io/os: linux}
      containers: [{name: main, image: 'registry.example.com/app:1'}]
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: too-large}
spec:
  selector: {matchLabels: {app: too-large}}
  template:
    metadata: {labels: {app: too-large}}
    spec:
      nodeSelector: {kubernetes.io/os: linux}
      containers:
      - {name: main, image: 'registry.example.com/app:1', resources: {requests: {cpu: 32}}}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: on-batch}
spec:
  selector: {matchLabels: {app: on-batch}}
  template:
    metadata: {labels: {app: on-batch}}
    spec:
      nodeSelector: {pool: batch, kubernetes.io/os: linux}
      tolerations: [{key: batch, operator: Exists}]
      containers:
      - {name: main, image: 'registry.example.com/app:1', resources: {requests: {cpu: 32}}}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: compares}
spec:
  selector: {matchLabels: {app: compares}}
  template:
    metadata: {labels: {app: compares}}
    spec:
      tolerations: [{key: level, operator: Gt, value: '3'}]
      nodeSelector: {kubernetes.io/os: linux}
      containers: [{name: main, image: 'registry.example.com/app:1'}]
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: wants-gpu}
spec:
  selector: {matchLabels: {app: wants-gpu}}
  template:
    metadata: {labels: {app: wants-gpu}}
    spec:
      nodeSelector: {pool: gpu, kubernetes.io/os: linux}
      containers:
      - {name: main, image: 'registry.example.com/app:1', resources: {limits: {example.com/gpu: 1}}}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: missing-classes}
spec:
  selector: {matchLabels: {app: missing-classes}}
  template:
    metadata: {labels: {app: missing-classes}}
    spec:
      priorityClassName: urgent
      runtimeClassName: sandbox
      nodeSelector: {kubernetes.io/os: linux}
      containers: [{name: main, image: 'registry.example.com/app:1'}]
