apiVersion: templates.gatekeeper.sh/v1
kind: ConstraintTemplate
metadata: {name: needslabel}
spec:
  crd:
    spec:
      names: {kind: NeedsLabel}
      validation:
        openAPIV3Schema:
          type: object
          properties:
            label: {type: string}
  targets:
  - target: admission.k8s.gatekeeper.sh
    rego: |
      package needslabel

      violation[{"msg": msg, "details": {"label": input.parameters.label}}] {
        not input.review.object.metadata.labels[input.parameters.label]
        msg := sprintf("%s needs the label %s", [input.review.name, input.parameters.label])
      }
---
apiVersion: constraints.gatekeeper.sh/v1beta1
kind: NeedsLabel
metadata: {name: has-tier}
spec:
  match:
    kinds: [{apiGroups: [""], kinds: [Service]}]
  parameters: {label: tier}
---
apiVersion: constraints.gatekeeper.sh/v1beta1
kind: NeedsLabel
metadata: {name: has-cost-centre}
spec:
  enforcementAction: dryrun
  match:
    kinds: [{apiGroups: [""], kinds: [Service]}]
  parameters: {label: cost-centre}
