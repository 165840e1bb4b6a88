{{- if .Values.clientCA }}
{{- if contains "PRIVATE KEY" .Values.clientCA }}
{{- fail "clientCA holds a private key, which a ConfigMap would publish" }}
{{- else if not (contains "BEGIN CERTIFICATE" .Values.clientCA) }}
{{- fail "clientCA holds no certificate in PEM form; give a file with --set-file" }}
{{- end }}
apiVersion: v1
kind: ConfigMap
metadata:
  name: moorline-client-ca
  namespace: {{ .Release.Namespace | quote }}
  labels: {{ include "moorline.labels" . }}
data:
  ca.crt: {{ toJson .Values.clientCA }}
{{- else if .Values.clientNames }}
{{- fail "clientNames needs clientCA" }}
{{- end }}
