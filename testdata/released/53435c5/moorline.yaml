# Every key of version 1.
version: 1
policies: [policy]
data: [data]
packages: ["team.*", main, NeedsLabel]
builtin: true
rules:
  over-toleration: error
  ored-terms: warning
  quoted-off: "off"
  bare-off: off
  operand-parity: {ignorable: true}
  role-key-migration:
    params: {require_master: true}
  replica-ceiling:
    severity: warning
    params: {most: 3}
critical:
- {namespace: default, name: "configured-*"}
notCritical:
- {selector: "app=configured-debugger"}
operators:
- operator: operators/manager
  operands:
  - {kind: Deployment.apps, namespace: operators, name: configured-operand}
exceptions:
- rule: deprecated-label
  objects: {kind: Deployment, name: excepted}
  reason: It runs on an old cluster.
  expires: 2099-12-31
- rule: deprecated-label
  objects: {name: expired}
  reason: It ran on an old cluster.
  expires: 2020-01-31
cluster:
  openshift: false
  admissionPlugins: [PodNodeSelector, PodTolerationRestriction, ExtendedResourceToleration]
  defaultNodeSelector: tier=shared
  comparisonTolerations: true
pools:
- name: batch
  labels: {pool: batch, tier: shared, kubernetes.io/os: linux}
  taints:
  - {key: batch, value: "true", effect: NoSchedule}
  - {key: slow, effect: PreferNoSchedule}
  - {key: batch, effect: NoExecute}
  allocatable: {cpu: 64, memory: 256Gi, pods: "110"}
workloads:
- {kind: CloneSet.apps.kruise.io, template: spec.template}
