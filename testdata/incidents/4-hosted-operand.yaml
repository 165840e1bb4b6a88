# OCPBUGS-8692: an operand of a hosted control plane lacked its operator's placement.
# want: error operand-parity Deployment/admission-controller
# never: * Deployment/network-operator
apiVersion: apps/v1
kind: Deployment
metadata:
  name: network-operator
  namespace: clusters-demo
  ownerReferences:
  - {apiVersion: hypershift.openshift.io/v1beta1, kind: HostedControlPlane, name: demo, uid: 0b0e6f0c-0000-4000-8000-000000000001}
spec:
  selector:
    matchLabels: {app: network-operator}
  template:
    metadata:
      labels: {app: network-operator, hypershift.openshift.io/hosted-control-plane: clusters-demo}
    spec:
      priorityClassName: hypershift-control-plane
      tolerations:
      - {key: hypershift.openshift.io/control-plane, value: "true", effect: NoSchedule}
      containers:
      - name: operator
        image: registry.example.com/network-operator:1
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: admission-controller
  namespace: clusters-demo
spec:
  selector:
    matchLabels: {app: admission-controller}
  template:
    metadata:
      labels: {app: admission-controller, hypershift.openshift.io/hosted-control-plane: clusters-demo}
    spec:
      priorityClassName: hypershift-control-plane
      containers:
      - name: webhook
        image: registry.example.com/admission-controller:1
