apiVersion: v1
kind: Pod
metadata: {name: debugged, labels: {app: debugged}}
spec:
  tolerations: [{key: spot, operator: Exists}]
  initContainers: [{name: setup, image: setup, resources: {requests: {cpu: 2}}}]
  containers: [{name: main, image: app, resources: {limits: {cpu: 1, ephemeral-storage: 20Gi}}}]
  ephemeralContainers: [{name: debugger, image: shell}]
