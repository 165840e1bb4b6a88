apiVersion: apps/v1
kind: Deployment
metadata: {name: worsens, namespace: shop, labels: {owner: a, cost: b}}
spec:
  replicas: 1
  selector: {matchLabels: {app: worsens}}
  template:
    metadata: {labels: {app: worsens, version: v1}}
    spec:
      nodeSelector: {pool: a}
      containers: [{name: app, image: registry.example/app}]
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: trades-faults, namespace: shop, labels: {owner: a}}
spec:
  replicas: 5
  selector: {matchLabels: {app: trades-faults}}
  template:
    metadata: {labels: {app: trades-faults, version: v1}}
    spec:
      nodeSelector: {pool: a}
      containers: [{name: app, image: app}]
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: stays, namespace: lab, labels: {}}
spec:
  replicas: 1
  selector: {matchLabels: {app: stays}}
  template:
    metadata: {labels: {app: stays}}
    spec:
      nodeSelector: {pool: b}
      containers: [{name: app, image: app}]
