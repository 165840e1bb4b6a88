apiVersion: apps/v1
kind: Deployment
metadata: {name: old-label}
spec:
  selector: {matchLabels: {app: old-label}}
  template:
    metadata: {labels: {app: old-label}}
    spec:
      nodeSelector: {beta.kubernetes.io/os: linux, kubernetes.io/os: linux}
      containers: [{name: main, image: 'registry.example.com/app:1'}]
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: excepted}
spec:
  selector: {matchLabels: {app: excepted}}
  template:
    metadata: {labels: {app: excepted}}
    spec:
      nodeSelector: {beta.kubernetes.io/os: linux, kubernetes.io/os: linux}
      containers: [{name: main, image: 'registry.example.com/app:1'}]
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: expired}
spec:
  selector: {matchLabels: {app: expired}}
  template:
    metadata: {labels: {app: expired}}
    spec:
      nodeSelector: {beta.kubernetes.io/os: linux, kubernetes.io/os: linux}
      containers: [{name: main, image: 'registry.example.com/app:1'}]
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: annotated, annotations: {moorline/ignore.deprecated-label: It is about to go.}}
spec:
  selector: {matchLabels: {app: annotated}}
  template:
    metadata: {labels: {app: annotated}}
    spec:
      nodeSelector: {beta.kubernetes.io/os: linux, kubernetes.io/os: linux}
      containers: [{name: main, image: 'registry.example.com/app:1'}]
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: old-topology}
spec:
  selector: {matchLabels: {app: old-topology}}
  template:
    metadata: {labels: {app: old-topology}}
    spec:
      topologySpreadConstraints:
      - topologyKey: failure-domain.beta.kubernetes.io/zone
        maxSkew: 1
        whenUnsatisfiable: DoNotSchedule
        labelSelector: {matchLabels: {app: old-topology}}
      nodeSelector: {kubernetes.io/os: linux}
      containers: [{name: main, image: 'registry.example.com/app:1'}]
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: old-taint}
spec:
  selector: {matchLabels: {app: old-taint}}
  template:
    metadata: {labels: {app: old-taint}}
    spec:
      tolerations: [{key: node.alpha.kubernetes.io/notReady, operator: Exists, effect: NoSchedule}]
      nodeSelector: {kubernetes.io/os: linux}
      containers: [{name: main, image: 'registry.example.com/app:1'}]
---
apiVersion: apps.kruise.io/v1alpha1
kind: CloneSet
metadata: {name: custom-kind}
spec:
  selector: {matchLabels: {app: custom-kind}}
  template:
    metadata: {labels: {app: custom-kind}}
    spec:
      nodeSelector: {beta.kubernetes.io/os: linux, kubernetes.io/os: linux}
      containers: [{name: main, image: 'registry.example.com/app:1'}]
---
apiVersion: batch/v1
kind: Job
metadata: {generateName: generated-}
spec:
  template:
    spec:
      nodeSelector: {beta.kubernetes.io/os: linux, kubernetes.io/os: linux}
      containers: [{name: main, image: 'registry.example.com/app:1'}]
      restartPolicy: Never
---
apiVersion: apps/v1
kind: Deployment
metadata: {}
spec:
  selector: {matchLabels: {app: unnamed}}
  template:
    metadata: {labels: {app: unnamed}}
    spec:
      nodeSelector: {beta.kubernetes.io/os: linux, kubernetes.io/os: linux}
      containers: [{name: main, image: 'registry.example.com/app:1'}]
