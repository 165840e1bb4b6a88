# want: error trusted-registry Pod/debugged
# want: error trusted-registry Deployment/lookalike
# never: trusted-registry Pod/trusted
apiVersion: v1
kind: Pod
metadata: {name: trusted}
spec:
  containers: [{name: web, image: registry.example.com/web}]
---
apiVersion: v1
kind: Pod
metadata: {name: debugged}
spec:
  containers: [{name: web, image: registry.example.com/web}]
  ephemeralContainers: [{name: debugger, image: busybox}]
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: lookalike}
spec:
  template:
    spec:
      initContainers: [{name: setup, image: registry.example.com.test/setup}]
      containers: [{name: web, image: registry.example.com/web}]
