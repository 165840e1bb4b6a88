apiVersion: templates.gatekeeper.sh/v1
kind: ConstraintTemplate
metadata:
  name: needslabel
spec:
  crd:
    spec:
      names:
        kind: NeedsLabel
      validation:
        openAPIV3Schema:
          type: object
          properties:
            label: {type: string, default: owner}
  targets:
  - target: admission.k8s.gatekeeper.sh
    rego: |
      package policy

      import data.lib.words

      violation[{"msg": words.say(input.review), "details": {"label": label}}] {
        label := input.parameters.label
        not input.review.object.metadata.labels[label]
      }
    libs:
    - |
      package lib.words

      say(review) = sprintf("%s/%s needs the label %s", [review.namespace, review.name, input.parameters.label])
---
apiVersion: constraints.gatekeeper.sh/v1beta1
kind: NeedsLabel
metadata:
  name: has-owner
spec:
  match:
    kinds:
    - {apiGroups: [""], kinds: [Service]}
    namespaceSelector:
      matchLabels: {tier: prod}
  parameters: {}
