# Red Hat bug 1685960: one `taint node` left a node without its network plugin.
# want: error daemonset-tolerations DaemonSet/sdn
# want: warning critical-priority DaemonSet/sdn
apiVersion: apps/v1
kind: DaemonSet
metadata:
  name: sdn
  namespace: sdn
spec:
  selector:
    matchLabels: {app: sdn}
  template:
    metadata:
      labels: {app: sdn}
      annotations:
        scheduler.alpha.kubernetes.io/critical-pod: ""
    spec:
      hostNetwork: true
      containers:
      - name: sdn
        image: registry.example.com/sdn:1
      volumes:
      - name: cni
        hostPath: {path: /etc/cni/net.d}
