apiVersion: apps/v1
kind: Deployment
metadata: {name: operand, namespace: operators, annotations: {moorline/operator: manager}}
spec:
  selector: {matchLabels: {app: operand}}
  template:
    metadata: {labels: {app: operand}}
    spec:
      nodeSelector: {kubernetes.io/os: linux}
      containers: [{name: main, image: 'registry.example.com/app:1'}]
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: configured-operand, namespace: operators}
spec:
  selector: {matchLabels: {app: configured-operand}}
  template:
    metadata: {labels: {app: configured-operand}}
    spec:
      nodeSelector: {kubernetes.io/os: linux}
      containers: [{name: main, image: 'registry.example.com/app:1'}]
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: ignored-operand
  namespace: operators
  annotations: {moorline/operator: manager, moorline/ignore.operand-parity: It is placed apart.}
spec:
  selector: {matchLabels: {app: ignored-operand}}
  template:
    metadata: {labels: {app: ignored-operand}}
    spec:
      nodeSelector: {kubernetes.io/os: linux}
      containers: [{name: main, image: 'registry.example.com/app:1'}]
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: orphan, annotations: {moorline/operator: gone}}
spec:
  selector: {matchLabels: {app: orphan}}
  template:
    metadata: {labels: {app: orphan}}
    spec:
      nodeSelector: {kubernetes.io/os: linux}
      containers: [{name: main, image: 'registry.example.com/app:1'}]
---
apiVersion: hypershift.openshift.io/v1beta1
kind: HostedControlPlane
metadata: {name: demo, namespace: hosted}
spec: {nodeSelector: {pool: general}}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: hosted-operand, namespace: hosted}
spec:
  selector: {matchLabels: {app: hosted-operand}}
  template:
    metadata: {labels: {app: hosted-operand}}
    spec:
      nodeSelector: {kubernetes.io/os: linux}
      containers: [{name: main, image: 'registry.example.com/app:1'}]
