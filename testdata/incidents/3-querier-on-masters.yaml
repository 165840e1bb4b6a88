# Red Hat bug 1812834: the querier tolerated masters without selecting them, and landed there by chance.
# want: warning role-tolerated-not-selected Deployment/thanos-querier
apiVersion: apps/v1
kind: Deployment
metadata:
  name: thanos-querier
  namespace: openshift-monitoring
spec:
  replicas: 2
  selector:
    matchLabels: {app: thanos-querier}
  template:
    metadata:
      labels: {app: thanos-querier}
    spec:
      tolerations:
      - key: node-role.kubernetes.io/master
        operator: Exists
        effect: NoSchedule
      containers:
      - name: querier
        image: registry.example.com/thanos:1
