# Its package and its lib have the same names as those in owner.yaml.
apiVersion: templates.gatekeeper.sh/v1
kind: ConstraintTemplate
metadata:
  name: uniquealias
spec:
  crd:
    spec:
      names:
        kind: UniqueAlias
  targets:
  - target: admission.k8s.gatekeeper.sh
    code:
    - engine: Rego
      source:
        version: v1
        rego: |
          package policy

          import data.lib.words

          violation contains {"msg": words.say(other)} if {
            some namespace, name
            other := data.inventory.namespace[namespace].v1.Service[name]
            other.spec.externalName == input.review.object.spec.externalName
            [namespace, name] != [input.review.namespace, input.review.name]
          }
        libs:
        - |
          package lib.words

          say(other) := sprintf("%s is an alias of the same host", [other.metadata.name])
---
apiVersion: constraints.gatekeeper.sh/v1beta1
kind: UniqueAlias
metadata:
  name: one-alias
spec:
  enforcementAction: warn
  match:
    kinds:
    - {apiGroups: [""], kinds: [Service]}
