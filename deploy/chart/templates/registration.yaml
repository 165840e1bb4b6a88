{{- $judged := .Values.policies.judged }}
{{- $excluded := prepend .Values.excludeNamespaces .Release.Namespace }}
{{- $controllers := list "system:kube-controller-manager" }}
{{- range list "cronjob" "daemon-set" "deployment" "job" "replicaset" "replication" "statefulset" }}
{{- $controllers = append $controllers (printf "system:serviceaccount:kube-system:%s-controller" .) }}
{{- end }}
{{- $controllers = append $controllers "system:serviceaccount:openshift-infra:deploymentconfig-controller" }}
{{- $byController := include "moorline.userIs" (dict "names" (concat $controllers .Values.controllers) "starts" (list "system:node:")) }}
{{- $keepers := list "system:node:" "system:kube-controller-manager" "system:cloud-controller-manager" "system:serviceaccount:kube-system:" "system:serviceaccount:openshift-" }}
{{- $byKeeper := include "moorline.userIs" (dict "names" .Values.controllers "starts" $keepers) }}
{{- $manifests := list }}
{{- range $judged }}
{{- if has "*" .resources }}
{{- $manifests = list (dict "name" "manifest" "expression" "!(request.resource.resource in ['events', 'nodes'] && request.resource.group in ['', 'events.k8s.io']) && !(request.resource.group in ['authentication.k8s.io', 'authorization.k8s.io', 'coordination.k8s.io'])") }}
{{- end }}
{{- end }}
# A request reaches at most one of these webhooks, and only the first can fail closed: the others carry what a
# cluster needs in order to recover while Moorline is down.
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingWebhookConfiguration
metadata:
  name: moorline
  labels: {{ include "moorline.labels" . }}
  {{- if .Values.certificate.certManager }}
  annotations: {cert-manager.io/inject-ca-from: {{ .Release.Namespace }}/moorline}
  {{- else if .Values.certificate.openshift }}
  annotations: {service.beta.openshift.io/inject-cabundle: "true"}
  {{- end }}
webhooks:
{{- if $judged }}
- name: validate.moorline.webhook
  {{- include "moorline.client" . | nindent 2 }}
  failurePolicy: {{ .Values.failurePolicy | default (ternary "Fail" "Ignore" (eq .Values.mode "enforce")) }}
  timeoutSeconds: 10
  rules: {{- include "moorline.rules" (dict "resources" $judged "scope" "*") | trim | nindent 2 }}
  namespaceSelector:
    matchExpressions:
    - {key: kubernetes.io/metadata.name, operator: NotIn, values: {{ toJson (append $excluded "kube-system") }}}
  matchConditions: {{ toRawJson (prepend $manifests (dict "name" "not-a-controller" "expression" (printf "!(%s)" $byController))) }}
- name: controllers.moorline.webhook
  {{- include "moorline.client" . | nindent 2 }}
  failurePolicy: Ignore
  timeoutSeconds: 3
  rules: {{- include "moorline.rules" (dict "resources" $judged "scope" "*") | trim | nindent 2 }}
  namespaceSelector:
    matchExpressions:
    - {key: kubernetes.io/metadata.name, operator: NotIn, values: {{ toJson (append $excluded "kube-system") }}}
  matchConditions: {{ toRawJson (prepend $manifests (dict "name" "controller" "expression" $byController)) }}
- name: kube-system.moorline.webhook
  {{- include "moorline.client" . | nindent 2 }}
  failurePolicy: Ignore
  timeoutSeconds: 3
  rules: {{- include "moorline.rules" (dict "resources" $judged "scope" "Namespaced") | trim | nindent 2 }}
  namespaceSelector:
    matchExpressions:
    - {key: kubernetes.io/metadata.name, operator: In, values: [kube-system]}
    - {key: kubernetes.io/metadata.name, operator: NotIn, values: {{ toJson $excluded }}}
  matchConditions: {{ toRawJson $manifests }}
{{- end }}
{{- if .Values.policies.judgesNodes }}
- name: nodes.moorline.webhook
  {{- include "moorline.client" . | nindent 2 }}
  failurePolicy: Ignore
  timeoutSeconds: 3
  rules:
  - {apiGroups: [""], apiVersions: ["*"], resources: [nodes], operations: [CREATE, UPDATE], scope: Cluster}
  matchConditions:
  - {name: not-the-cluster, expression: {{ printf "!(%s)" $byKeeper | quote }}}
{{- end }}
