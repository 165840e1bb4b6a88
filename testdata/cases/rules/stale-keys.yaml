# Keys and values that once worked, or work only on some clusters.
# want: warning role-key-migration DaemonSet/master-only
# want: warning role-value-mismatch DaemonSet/demands-true
# want: warning deprecated-label Deployment/beta-os
# want: warning critical-priority DaemonSet/csi-node
# never: * DaemonSet/both-keys
---
apiVersion: apps/v1
kind: DaemonSet
metadata: {name: master-only, namespace: default}
spec:
  selector:
    matchLabels: {app: master-only}
  template:
    metadata:
      labels: {app: master-only}
    spec:
      tolerations:
      - {key: node-role.kubernetes.io/master, effect: NoSchedule}
      containers:
      - {name: main, image: 'registry.example.com/app:1'}
---
apiVersion: apps/v1
kind: DaemonSet
metadata: {name: demands-true, namespace: default}
spec:
  selector:
    matchLabels: {app: demands-true}
  template:
    metadata:
      labels: {app: demands-true}
    spec:
      tolerations:
      - {key: node-role.kubernetes.io/master, value: 'true', effect: NoSchedule}
      - {key: node-role.kubernetes.io/control-plane, effect: NoSchedule}
      containers:
      - {name: main, image: 'registry.example.com/app:1'}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: beta-os, namespace: default}
spec:
  selector:
    matchLabels: {app: beta-os}
  template:
    metadata:
      labels: {app: beta-os}
    spec:
      nodeSelector: {beta.kubernetes.io/os: linux}
      containers:
      - {name: main, image: 'registry.example.com/app:1'}
---
apiVersion: apps/v1
kind: DaemonSet
metadata: {name: csi-node, namespace: default}
spec:
  selector:
    matchLabels: {app: csi-node}
  template:
    metadata:
      labels: {app: csi-node}
    spec:
      tolerations:
      - {operator: Exists}
      volumes:
      - name: registry
        hostPath: {path: /var/lib/kubelet/plugins_registry}
      containers:
      - {name: main, image: 'registry.example.com/csi-driver:1'}
---
apiVersion: apps/v1
kind: DaemonSet
metadata: {name: both-keys, namespace: default}
spec:
  selector:
    matchLabels: {app: both-keys}
  template:
    metadata:
      labels: {app: both-keys}
    spec:
      tolerations:
      - {key: node-role.kubernetes.io/master, effect: NoSchedule}
      - {key: node-role.kubernetes.io/control-plane, effect: NoSchedule}
      containers:
      - {name: main, image: 'registry.example.com/app:1'}
