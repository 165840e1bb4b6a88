apiVersion: v1
kind: Service
metadata: {name: public}
spec: {type: NodePort, ports: [{port: 80}]}
---
apiVersion: v1
kind: Service
metadata: {name: private}
spec: {ports: [{port: 80}]}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: many}
spec:
  replicas: 4
  selector: {matchLabels: {app: many}}
  template:
    metadata: {labels: {app: many}}
    spec:
      nodeSelector: {kubernetes.io/os: linux}
      containers: [{name: main, image: 'registry.example.com/app:1'}]
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: foreign, namespace: operators}
spec:
  selector: {matchLabels: {app: foreign}}
  template:
    metadata: {labels: {app: foreign}}
    spec:
      nodeSelector: {kubernetes.io/os: linux}
      containers: [{name: main, image: 'example.org/app:1'}]
---
apiVersion: operators.coreos.com/v1alpha1
kind: ClusterServiceVersion
metadata: {name: bundle.v1}
spec:
  install:
    strategy: deployment
    spec:
      deployments:
      - name: bundled
        spec:
          replicas: 4
          selector: {matchLabels: {app: bundled}}
          template:
            metadata: {labels: {app: bundled}}
            spec:
              nodeSelector: {beta.kubernetes.io/os: linux, kubernetes.io/os: linux}
              tolerations:
              - {key: node-role.kubernetes.io/master, operator: Exists, effect: NoSchedule}
              containers: [{name: main, image: 'registry.example.com/app:1'}]
