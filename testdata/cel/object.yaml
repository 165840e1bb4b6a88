apiVersion: example.com/v1
kind: Sample
metadata: {name: sample, namespace: default, labels: {app: web, tier: front}}
spec:
  count: 3
  negative: -7
  ratio: 1.5
  enabled: true
  nothing: null
  name: héllo world
  empty: ""
  memory: 1.5Gi
  image: registry.example.com:5000/team/app:v1.2.3
  numbers: [3, 1, 2]
  words: [a, b, ab]
  mixed: [1, a, 2.5, null]
  none: []
  limits: {cpu: 500m}
  ports: [{name: http, port: 80}, {port: 443}]
