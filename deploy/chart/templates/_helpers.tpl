{{- define "moorline.labels" -}}
{app.kubernetes.io/name: moorline}
{{- end }}

{{- define "moorline.metadata" -}}
name: moorline
namespace: {{ .Release.Namespace | quote }}
labels: {{ include "moorline.labels" . }}
{{- end }}

{{/* Not empty if someone other than Moorline fills the Secret moorline-tls. */}}
{{- define "moorline.mountsCertificate" -}}
{{- $issuers := compact (values .Values.certificate) }}
{{- if gt (len $issuers) 1 }}{{ fail "set at most one of certificate.certManager, openshift and caBundle" }}{{ end }}
{{- if contains "PRIVATE KEY" .Values.certificate.caBundle }}
{{- fail "certificate.caBundle holds a private key, which the registration would publish" }}
{{- end }}
{{- if $issuers }}true{{ end }}
{{- end }}

{{/* In CEL: the user has one of these names, or a name with one of these starts. */}}
{{- define "moorline.userIs" -}}
request.userInfo.username in {{ toRawJson .names }} || {{ toRawJson .starts }}.exists(start, request.userInfo.username.startsWith(start))
{{- end }}

{{- define "moorline.rules" -}}
{{- range .resources }}
- apiGroups: {{ toJson .apiGroups }}
  apiVersions: ["*"]
  resources: {{ toJson .resources }}
  operations: [CREATE, UPDATE]
  scope: {{ $.scope | quote }}
{{- end }}
{{- end }}

{{/* What every webhook of the registration has. */}}
{{- define "moorline.client" -}}
admissionReviewVersions: [v1]
sideEffects: None
clientConfig:
  service: {namespace: {{ .Release.Namespace | quote }}, name: moorline, path: /validate}
  {{- with .Values.certificate.caBundle }}
  caBundle: {{ b64enc . }}
  {{- end }}
{{- end }}
