# want: error no-state-on-spot StatefulSet/tolerant
# never: no-state-on-spot StatefulSet/plain
apiVersion: v1
kind: Node
metadata:
  name: spot-0
  labels: {karpenter.sh/capacity-type: spot}
spec:
  taints: [{key: spot, effect: NoSchedule}]
---
apiVersion: v1
kind: Node
metadata:
  name: steady-0
  labels: {karpenter.sh/capacity-type: on-demand}
---
apiVersion: apps/v1
kind: StatefulSet
metadata: {name: tolerant}
spec:
  template:
    spec:
      tolerations: [{key: spot, operator: Exists}]
      containers: [{name: db, image: db}]
---
apiVersion: apps/v1
kind: StatefulSet
metadata: {name: plain}
spec:
  template:
    spec:
      containers: [{name: db, image: db}]
