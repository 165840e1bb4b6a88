apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata: {name: history}
spec:
  paramKind: {apiVersion: v1, kind: ConfigMap}
  matchConstraints:
    resourceRules:
    - {apiGroups: [apps], apiVersions: [v1], operations: [CREATE, UPDATE], resources: [deployments]}
  validations:
  # No manifest sets the field, so this needs its default.
  - expression: object.spec.revisionHistoryLimit <= int(params.data.revisions)
    messageExpression: "'it keeps ' + string(object.spec.revisionHistoryLimit) + ' revisions in ' + namespaceObject.metadata.name"
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata: {name: short-history}
spec:
  policyName: history
  validationActions: [Deny]
  paramRef: {name: history, namespace: default, parameterNotFoundAction: Deny}
