{{- if not (include "moorline.mountsCertificate" .) }}
# Made here, since the right to create a Secret cannot be narrowed to one name.
apiVersion: v1
kind: Secret
metadata:
  name: moorline-tls
  namespace: {{ .Release.Namespace | quote }}
  labels: {{ include "moorline.labels" . }}
{{- else if .Values.certificate.certManager }}
{{- $issuer := .Values.certificate.certManager }}
apiVersion: cert-manager.io/v1
kind: Certificate
metadata: {{- include "moorline.metadata" . | nindent 2 }}
spec:
  secretName: moorline-tls
  dnsNames: [moorline.{{ .Release.Namespace }}.svc]
  issuerRef:
    kind: {{ ternary "ClusterIssuer" "Issuer" (hasPrefix "ClusterIssuer/" $issuer) }}
    name: {{ base $issuer | quote }}
{{- end }}
