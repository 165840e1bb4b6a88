# want: warning duplicate-key ConfigMap/twice
# never: duplicate-key ConfigMap/merged
apiVersion: v1
kind: ConfigMap
metadata: {name: twice}
data: {level: debug, level: info}
---
apiVersion: v1
kind: ConfigMap
metadata: {name: merged, labels: &shared {level: debug}}
data: {<<: *shared, level: info}
