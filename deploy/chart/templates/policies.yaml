{{- if .Values.policies.items }}
apiVersion: v1
kind: ConfigMap
metadata: {{- include "moorline.metadata" . | nindent 2 }}
data: {{ toJson .Values.policies.data }}
binaryData: {{ toJson .Values.policies.binaryData }}
{{- end }}
