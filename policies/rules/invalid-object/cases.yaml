# want: error invalid-object Deployment/misspelt
# want: error invalid-object Deploymnet/kind
# want: warning invalid-object Pod/newer
# never: invalid-object Pod/valid
# never: invalid-object Pod/templated
apiVersion: apps/v1
kind: Deployment
metadata: {name: misspelt}
spec:
  selector: {matchLabels: {app: a}}
  template:
    metadata: {labels: {app: a}}
    spec: {containers: [{name: app, image: "app:1", resouces: {}}]}
---
apiVersion: apps/v1
kind: Deploymnet
metadata: {name: kind}
---
apiVersion: v1
kind: Pod
metadata: {name: newer}
spec: {containers: [{name: app, image: "app:1"}], fieldOfTheFuture: true}
---
apiVersion: v1
kind: Pod
metadata: {name: valid}
spec: {containers: [{name: app, image: "app:1"}]}
---
apiVersion: v1
kind: Pod
metadata: {name: templated, namespace: "${NAMESPACE}"}
spec: {containers: [{name: app, image: "app:1", ports: [{containerPort: "${PORT}"}]}]}
