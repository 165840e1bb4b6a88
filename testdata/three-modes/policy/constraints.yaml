apiVersion: templates.gatekeeper.sh/v1
kind: ConstraintTemplate
metadata: {name: labels}
spec:
  crd:
    spec:
      names: {kind: Labels}
      validation:
        openAPIV3Schema:
          type: object
          properties:
            required: {type: array, items: {type: string}}
  targets:
  - target: admission.k8s.gatekeeper.sh
    rego: |
      package labels
      violation[{"msg": msg}] {
        label := input.parameters.required[_]
        not input.review.object.metadata.labels[label]
        msg := sprintf("%s lacks the label %s", [input.review.kind.kind, label])
      }
---
apiVersion: constraints.gatekeeper.sh/v1beta1
kind: Labels
metadata: {name: production-labels}
spec:
  match:
    kinds: [{apiGroups: [apps], kinds: [Deployment]}]
    namespaceSelector: {matchLabels: {tier: prod}}
  parameters: {required: [owner, cost]}
---
apiVersion: constraints.gatekeeper.sh/v1beta1
kind: Labels
metadata: {name: pod-labels}
spec:
  enforcementAction: warn
  match:
    kinds: [{apiGroups: [""], kinds: [Pod]}]
  parameters: {required: [version]}
---
apiVersion: expansion.gatekeeper.sh/v1beta1
kind: ExpansionTemplate
metadata: {name: pods}
spec:
  applyTo: [{groups: [apps], versions: [v1], kinds: [Deployment]}]
  templateSource: spec.template
  generatedGVK: {version: v1, kind: Pod}
---
apiVersion: templates.gatekeeper.sh/v1
kind: ConstraintTemplate
metadata: {name: scaled}
spec:
  crd: {spec: {names: {kind: Scaled}}}
  targets:
  - target: admission.k8s.gatekeeper.sh
    rego: |
      package scaled
      violation[{"msg": "it has no autoscaler"}] { not has_autoscaler }
      # The cluster prefers autoscaling/v2.
      has_autoscaler {
        autoscaler := data.inventory.namespace[input.review.namespace]["autoscaling/v1"].HorizontalPodAutoscaler[_]
        autoscaler.spec.scaleTargetRef.name == input.review.name
      }
---
apiVersion: constraints.gatekeeper.sh/v1beta1
kind: Scaled
metadata: {name: scaled}
spec:
  match:
    kinds: [{apiGroups: [apps], kinds: [Deployment]}]
