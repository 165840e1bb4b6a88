apiVersion: apps/v1
kind: Deployment
metadata: {name: web}
spec:
  replicas: 8
  template:
    spec:
      containers:
      - {name: app, image: "example.com/web:latest"}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: legacy}
spec:
  template:
    spec:
      containers:
      - {name: app, image: "example.com/legacy:1"}
---
apiVersion: v1
kind: ConfigMap
metadata: {name: scalars}
data: {on: yes, mode: 0644, version: 1.10, none: ~}
