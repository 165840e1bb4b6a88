# want: warning removed-api CronJob/beta
# want: warning removed-api PodSecurityPolicy/gone
# never: removed-api PodDisruptionBudget/current
apiVersion: batch/v1beta1
kind: CronJob
metadata: {name: beta}
---
apiVersion: policy/v1beta1
kind: PodSecurityPolicy
metadata: {name: gone}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata: {name: current}
