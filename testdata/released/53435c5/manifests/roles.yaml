apiVersion: apps/v1
kind: Deployment
metadata: {name: master-only}
spec:
  selector: {matchLabels: {app: master-only}}
  template:
    metadata: {labels: {app: master-only}}
    spec:
      tolerations: [{key: node-role.kubernetes.io/master, operator: Exists, effect: NoSchedule}]
      nodeSelector: {kubernetes.io/os: linux}
      containers: [{name: main, image: 'registry.example.com/app:1'}]
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: control-plane-only}
spec:
  selector: {matchLabels: {app: control-plane-only}}
  template:
    metadata: {labels: {app: control-plane-only}}
    spec:
      tolerations:
      - {key: node-role.kubernetes.io/control-plane, operator: Exists, effect: NoSchedule}
      affinity:
        nodeAffinity:
          requiredDuringSchedulingIgnoredDuringExecution:
            nodeSelectorTerms:
            - {matchExpressions: [{key: node-role.kubernetes.io/master, operator: Exists}]}
      nodeSelector: {kubernetes.io/os: linux}
      containers: [{name: main, image: 'registry.example.com/app:1'}]
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: new-key-only}
spec:
  selector: {matchLabels: {app: new-key-only}}
  template:
    metadata: {labels: {app: new-key-only}}
    spec:
      tolerations:
      - {key: node-role.kubernetes.io/control-plane, operator: Exists, effect: NoSchedule}
      nodeSelector: {kubernetes.io/os: linux}
      containers: [{name: main, image: 'registry.example.com/app:1'}]
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: selects-control-plane}
spec:
  selector: {matchLabels: {app: selects-control-plane}}
  template:
    metadata: {labels: {app: selects-control-plane}}
    spec:
      nodeSelector: {node-role.kubernetes.io/control-plane: '', kubernetes.io/os: linux}
      containers: [{name: main, image: 'registry.example.com/app:1'}]
---
apiVersion: apps/v1
kind: DaemonSet
metadata: {name: selects-infra}
spec:
  selector: {matchLabels: {app: selects-infra}}
  template:
    metadata: {labels: {app: selects-infra}}
    spec:
      nodeSelector: {node-role.kubernetes.io/infra: '', kubernetes.io/os: linux}
      containers: [{name: main, image: 'registry.example.com/app:1'}]
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: tolerates-both}
spec:
  selector: {matchLabels: {app: tolerates-both}}
  template:
    metadata: {labels: {app: tolerates-both}}
    spec:
      tolerations:
      - {key: node-role.kubernetes.io/control-plane, operator: Exists, effect: NoSchedule}
      - {key: node-role.kubernetes.io/master, operator: Exists, effect: NoSchedule}
      nodeSelector: {kubernetes.io/os: linux}
      containers: [{name: main, image: 'registry.example.com/app:1'}]
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: tolerates-infra}
spec:
  selector: {matchLabels: {app: tolerates-infra}}
  template:
    metadata: {labels: {app: tolerates-infra}}
    spec:
      tolerations: [{key: node-role.kubernetes.io/infra, operator: Exists, effect: NoSchedule}]
      nodeSelector: {kubernetes.io/os: linux}
      containers: [{name: main, image: 'registry.example.com/app:1'}]
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: toleration-value}
spec:
  selector: {matchLabels: {app: toleration-value}}
  template:
    metadata: {labels: {app: toleration-value}}
    spec:
      tolerations: [{key: node-role.kubernetes.io/control-plane, value: 'true', effect: NoSchedule}]
      nodeSelector: {kubernetes.io/os: linux}
      containers: [{name: main, image: 'registry.example.com/app:1'}]
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: selector-value}
spec:
  selector: {matchLabels: {app: selector-value}}
  template:
    metadata: {labels: {app: selector-value}}
    spec:
      nodeSelector: {node-role.kubernetes.io/control-plane: 'true', kubernetes.io/os: linux}
      tolerations:
      - {key: node-role.kubernetes.io/control-plane, operator: Exists, effect: NoSchedule}
      - {key: node-role.kubernetes.io/master, operator: Exists, effect: NoSchedule}
      containers: [{name: main, image: 'registry.example.com/app:1'}]
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: misspelt-role}
spec:
  selector: {matchLabels: {app: misspelt-role}}
  template:
    metadata: {labels: {app: misspelt-role}}
    spec:
      nodeSelector: {node-role.kubernetes.io: master, kubernetes.io/os: linux}
      containers: [{name: main, image: 'registry.example.com/app:1'}]
